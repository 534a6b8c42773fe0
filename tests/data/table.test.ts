import { describe, expect, it } from 'vitest'
import {
  condition,
  evaluate,
  fit,
  gram,
  Kernel,
  observe,
  predict,
  run,
  sample,
  score,
  type Verb,
} from '../../src/index.js'
import { expectClose, expectFailure, untyped } from '../support/expectations.support.js'
import { smooth, smoothRegression, wave } from '../support/problems.support.js'
import { logEvidence } from '../support/textbook.support.js'

const valid = { x: [0, 1, 2], y: [1, 2, 3] }
const fitted = await run(condition(smooth(), valid))

type Entrance = [title: string, field: string, enter: (rows: never) => Verb<unknown>]

const dataVerbs: Record<string, (subject: typeof fitted, data: never) => Verb<unknown>> = {
  evaluate,
  fit,
  condition,
  observe,
  score,
}

/** Every way that rows get into the library. */
const entrances: Entrance[] = [
  ...Object.entries(dataVerbs).flatMap(([name, verb]) =>
    ['x', 'y', 'noise', 'output'].map((field): Entrance => [
      `${field} of ${name}`,
      field,
      (rows) => verb(fitted, untyped({ ...valid, [field]: rows })),
    ]),
  ),
  ['x of predict', 'x', (rows) => predict(fitted, rows)],
  ['x of sample', 'x', (rows) => sample(fitted, rows)],
  ['x of gram', 'x', (rows) => gram(Kernel.rbf(), rows)],
  ['x2 of gram', 'x2', (rows) => gram(Kernel.rbf(), valid.x, rows)],
]

const withHole = Object.assign(Array(3), { 0: 0, 2: 0 })

describe.each(entrances)('%s', (_title, field, enter) => {
  it('refuses a cell that is not a finite number, with its row, its column and what came', async () => {
    const cases: [rows: unknown, shown: string][] = [
      [[0, NaN, 0], 'NaN'],
      [[0, Infinity, 0], 'Infinity'],
      [[[0], [-Infinity], [0]], '-Infinity'],
      [Float64Array.of(0, NaN, 0), 'NaN'],
      [[0, '1', 0], '"1"'],
      [[0, '', 0], '""'],
      [[0, true, 0], 'true'],
      [[0, 1n, 0], '1n'],
      [[0, new Date(0), 0], 'a Date'],
      [[0, undefined, 0], 'undefined'],
      [withHole, 'undefined'],
      [[[0], [[0]], [0]], '[0]'],
    ]
    if (field !== 'noise') cases.push([[0, null, 0], 'null'])
    for (const [rows, shown] of cases)
      await expectFailure(enter(untyped(rows)), 'DataError', `${field}, row 1, column 0`, `got ${shown}`)
  })

  it('refuses rows of unequal length, with both lengths', async () => {
    await expectFailure(enter(untyped([[0], [0], [0, 0]])), 'DataError', `${field}, row 2`, '2 columns', 'row 0 has 1')
    await expectFailure(enter(untyped([[], [], []])), 'DataError', `${field}, row 0`, 'empty')
  })

  it('refuses what is not a list', async () => {
    for (const rows of [3, '012', null, new Set([0, 1, 2])])
      await expectFailure(enter(untyped(rows)), 'DataError', `${field}: expected a list of rows`)
  })
})

describe('a table', () => {
  it('counts the column of a bad cell from 0', async () => {
    await expectFailure(gram(Kernel.rbf(), [[0, 1, 2], withHole]), 'DataError', 'x, row 1, column 1')
  })

  it.each([Float64Array, Float32Array, Int32Array, Uint8Array])('may be a $name, or rows of them', async (Typed) => {
    const expected = logEvidence({ ...smoothRegression(), ...valid })
    const whole = { x: new Typed(valid.x), y: new Typed(valid.y) }
    const byRow = { ...valid, x: valid.x.map((value) => new Typed([value])) }
    for (const data of [whole, byRow]) expectClose((await run(evaluate(smooth(), data))).value, expected)
  })

  it('is copied, so that changing it later leaves a fitted model alone', async () => {
    const data = { x: Float64Array.from(wave.x), y: Float64Array.from(wave.y) }
    const earlier = await run(condition(smooth(), data))
    const forecast = async (): Promise<unknown> => run(predict(await run(observe(earlier, valid)), [0.5]))
    const before = await forecast()
    data.x.fill(0)
    data.y.fill(0)
    expect(await forecast()).toEqual(before)
  })

  it('must have the columns that the model has met', async () => {
    const wide = { x: [[0, 1]], y: [1] }
    const verbs = [predict(fitted, wide.x), sample(fitted, wide.x), gram(Kernel.rbf(), valid.x, wide.x)]
    for (const verb of [...verbs, ...Object.values(dataVerbs).map((verb) => verb(fitted, untyped(wide)))])
      await expectFailure(verb, 'DataError', 'it has 2 columns', 'have 1')
  })

  it('says how to write a single point with several columns', async () => {
    const plane = await run(condition(smooth(), { x: [[0, 1]], y: [1] }))
    await expectFailure(predict(plane, [0, 1]), 'DataError', 'wrap it in a list')
  })
})
