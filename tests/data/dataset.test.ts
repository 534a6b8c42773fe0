import { describe, it } from 'vitest'
import { evaluate, fit, Models, run, score, condition } from '../../src/index.js'
import { expectClose, expectFailure, untyped } from '../support/expectations.support.js'
import { gp, noRows, smooth, smoothRegression, twoOutputKernel } from '../support/problems.support.js'
import { logEvidence } from '../support/textbook.support.js'

const [x, y] = [
  [0, 1, 2],
  [1, 2, 3],
]
const twoColumns = y.map((value) => [value, value])

describe('data for one output', () => {
  it.each<[string, unknown, string]>([
    ['fewer targets than inputs', { x, y: [1, 2] }, 'y: it has 2 rows, and x has 3'],
    ['more targets than inputs', { x: [0], y }, 'y: it has 3 rows, and x has 1'],
    ['a single target, which is not broadcast', { x, y: [1] }, 'y: it has 1 row, and x has 3'],
    ['targets in one row', { x, y: [y] }, 'y: it has 1 row, and x has 3'],
    ['two columns of targets', { x, y: twoColumns }, 'y: expected 1 column, got 2'],
    ['a single noise, which is not broadcast', { x, y, noise: [1] }, 'noise: it has 1 row, and x has 3'],
    ['a negative noise', { x, y, noise: [1, 1, -0.5] }, 'noise, row 2: expected a variance, 0 or more, got -0.5'],
    ['no targets', { x }, 'y: expected a list of rows, got undefined'],
    ['a misspelt field', { x, y, noises: y }, 'Write noise'],
    ['a capital X', { X: x, y }, 'Write x'],
    ['a list in place of the record', [x, y], 'expected { x, y }'],
    ['nothing', undefined, 'expected { x, y }'],
  ])('are refused with %s', async (_title, data, phrase) => {
    await expectFailure(evaluate(smooth(), untyped(data)), 'DataError', phrase)
  })

  it('may carry other fields', async () => {
    const labelled = { x, y, label: 'three points' }
    expectClose((await run(evaluate(smooth(), labelled))).value, logEvidence({ ...smoothRegression(), x, y }))
  })

  it('must have rows for the verbs that evaluate them', async () => {
    const prior = await run(condition(smooth(), noRows))
    for (const verb of [evaluate(prior, noRows), fit(prior, noRows), score(prior, noRows)])
      await expectFailure(verb, 'DataError', 'there are no rows')
  })
})

describe('data for two outputs', () => {
  it.each<[string, unknown, string]>([
    ['one column of targets', { x, y }, 'y: expected 2 columns, got 1'],
    ['one column of noise', { x, y: twoColumns, noise: y }, 'noise: expected 2 columns, got 1'],
    ['two columns beside output', { x, y: twoColumns, output: [0, 1, 0] }, 'y: expected 1 column, got 2'],
    ['too few outputs', { x, y, output: [0, 1] }, 'output: it has 2 rows, and x has 3'],
    ['outputs counted from 1', { x, y, output: [1, 2, 1] }, 'row 1: expected a whole number from 0 to 1, got 2'],
    ['a negative output', { x, y, output: [0, 0, -1] }, 'row 2: expected a whole number from 0 to 1, got -1'],
    ['a fractional output', { x, y, output: [0.5, 0, 0] }, 'row 0: expected a whole number from 0 to 1, got 0.5'],
    ['NaN for a gap', { x: [0], y: [[1, NaN]] }, 'null may mark one that is not known'],
    ['a gap beside output', { x: [0], y: [null], output: [0] }, 'y, row 0, column 0'],
    ['nothing but gaps', { x: [0], y: [[null, null]] }, 'there are no rows'],
  ])('are refused with %s', async (_title, data, phrase) => {
    await expectFailure(evaluate(gp(twoOutputKernel), untyped(data)), 'DataError', phrase)
  })
})

describe('a neural process is given advice that it accepts', () => {
  const cnp = (outputs: number) => Models.cnp({ inputs: 1, outputs, width: 4 })

  it.each<[string, number, unknown, string]>([
    ['NaN', 2, { x: [0], y: [[1, NaN]] }, 'Drop the row, or fill in the value. Except for a neural process, null'],
    ['too few columns', 2, { x: [0], y: [1] }, 'except for a neural process, one column and the field output'],
    ['too many columns', 1, { x: [0], y: [[1, 2]] }, 'from the option outputs'],
    ['a field like noise', 1, { x: [0], y: [1], stderr: [1] }, 'or take the field out'],
  ])('for %s', async (_title, outputs, data, phrase) => {
    await expectFailure(condition(cnp(outputs), untyped(data)), 'DataError', phrase)
  })

  it('for inputs that float32 cannot tell apart', async () => {
    const data = { x: [1e9 + 1, 1e9 + 2], y: [1, 2] }
    const advice = "Subtract the offset first, or give the option precision: 'float64'"
    await expectFailure(condition(cnp(1), data), 'DataError', advice)
    await run(condition(cnp(1), data, { precision: 'float64' }))
  })
})
