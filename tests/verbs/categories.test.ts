import { describe, expect, it } from 'vitest'
import {
  condition,
  Data,
  fit,
  type Fitted,
  gram,
  Kernel,
  Likelihood,
  load,
  model,
  Models,
  observe,
  predict,
  Process,
  run,
  save,
  score,
  Spec,
  type Verb,
} from '../../src/index.js'
import { plotEffect } from '../../src/plot/index.js'
import { textsIn } from '../plot/reading.support.js'
import { convergence, expectClose, expectFailure } from '../support/expectations.support.js'

const levels = { a: 0, b: 3, c: -1, d: 2 }
const records = Object.entries(levels).flatMap(([site, level]) =>
  [0, 1, 2, 3, 4, 5].map((time) => ({ site, time, y: level + time / 5 })),
)
const options = { x: ['site', 'time'], y: 'y', categories: ['site'] } as const
const data = Data.fromRecords(records, options)

describe('reading', () => {
  const read = (cells: unknown[], categories: string[] | Record<string, string[]> = ['A']) =>
    Data.fromRecords(
      cells.map((a) => ({ a })),
      { x: 'a', categories, dropInvalid: true },
    )

  it('numbers the labels in sorted order, and new ones after those that are known', () => {
    expect(read(['us', 'NA', 'eu', null, 15, '1.5'])).toMatchObject({
      x: [3, 2, 1, 0],
      coding: { categories: { a: ['1.5', '15', 'eu', 'us'] } },
    })
    expect(read(['us', 'NA', 'jp', 'cn'], { a: ['us', 'NA'] }).x).toEqual([0, 1, 3, 2])
  })

  it('refuses a second spelling, and a column that is not in x', () => {
    expect(() => read(['US'], { a: ['us'] })).toThrow('"US" looks like another spelling of "us"')
    expect(() => read(['us'], ['b'])).toThrow('"b" is not in x')
  })
})

it('Kernel.categorical has its formula', async () => {
  const kernel = Kernel.categorical({ variance: 3, lengthscale: [2, 4] })
  expectClose(
    await run(
      gram(
        kernel,
        [[1, 7]],
        [
          [1, 7],
          [9, 7],
          [1, 0],
          [2, 6],
        ],
      ),
    ),
    [[0, 1 / 2, 1 / 4, 3 / 4].map((sum) => 3 * Math.exp(-sum))],
  )
})

describe('an exact GP on labels', () => {
  const kernel = Kernel.product(Kernel.select([0])(Kernel.categorical()), Kernel.select([1])(Kernel.rbf()))
  const gp = model(Process.gp(kernel), Likelihood.gaussian(), { standardize: true })
  const asked = ['b', 'new', 'other'].map((site) => ({ site, time: 2.5 }))

  it('does not depend on their numbering, and treats all unseen ones alike', async () => {
    const renumbered = Data.fromRecords(records, {
      ...options,
      categories: { site: ['c', 'x', 'y', 'a', 'z', 'd', 'b'] },
    })
    const fitted = await run(condition(gp, data))
    const { mean, variance } = await run(predict(fitted, asked))
    expectClose(await run(predict(await run(condition(gp, renumbered)), asked)), { mean, variance })
    expectClose([mean[2], variance[2]], [mean[1], variance[1]])
    expect(variance[1]).toBeGreaterThan(2 * variance[0])
    await expectFailure(score(fitted, renumbered), 'DataError', '"site" numbers the labels "c"')
  })

  it('learns a new label from observe', async () => {
    const more = [{ site: 'new', time: 2, y: 9 }]
    const fitted = await run(observe(await run(condition(gp, data)), Data.fromRecords(more, data.coding)))
    const { mean } = await run(predict(fitted, [{ site: 'another', time: 2 }, ...more]))
    expect(mean[1] - mean[0]).toBeGreaterThan(4)
  })

  it('is warned of where no kernel reads them as labels', async () => {
    const ordered = model(Process.gp(Kernel.rbf()), Likelihood.gaussian())
    const codes = async (made: Verb<Fitted>): Promise<string[]> => (await run(made)).warnings.map(({ code }) => code)
    expect(await codes(condition(gp, data))).toEqual([])
    expect(await codes(condition(ordered, data))).toEqual(['labels-as-numbers'])
    expect(await codes(fit(ordered, data, { steps: 0 }))).toEqual(['labels-as-numbers'])
  })

  it('refuses measurements', async () => {
    await expectFailure(condition(gp, { x: [[0.5, 1]], y: [1] }), 'DataError', 'x, row 0, column 0', 'no whole number')
  })
})

describe('a preset', () => {
  it('uses a categorical kernel by itself', async () => {
    const fitted = await run(load(save(await run(fit(Models.svgp({ inputs: 2, inducing: 12 }), data, { steps: 400 })))))
    expect(String(fitted)).toMatch(/categorical[^]*\n {2}time [^]*\n {2}site /)
    // The levels are 1 or more apart.
    expect((await run(score(fitted, data))).rmse).toBeLessThan(0.2)
    expect(textsIn(await run(plotEffect(fitted, { column: 'site' })))).toEqual(
      expect.arrayContaining(['a', 'b', 'c', 'd']),
    )
  })

  it('such as Models.gp does not depend on how the labels are numbered', async () => {
    const renumbered = Data.fromRecords(records, { ...options, categories: { site: ['c', 'a', 'd', 'b'] } })
    const [first, second] = [await run(fit(Models.gp(), data)), await run(fit(Models.gp(), renumbered))]
    expect(String(first)).toContain('categorical')
    const asked = ['a', 'c', 'new'].map((site) => ({ site, time: 2.5 }))
    expectClose((await run(predict(second, asked))).mean, (await run(predict(first, asked))).mean, convergence)
  })

  it('does so in the first layer alone, also with no other column, and keeps a kernel that it was given', async () => {
    const count = async (subject: Parameters<typeof fit>[0], rows: Data): Promise<number> =>
      JSON.stringify(Spec.encode((await run(fit(subject, rows, { steps: 1 }))).model)).split('Kernel.categorical')
        .length - 1
    expect(await count(Models.dgp({ inputs: 2, inducing: 4 }), data)).toBe(1)
    expect(
      await count(Models.svgp({ inputs: 1, inducing: 6 }), Data.fromRecords(records, { ...options, x: 'site' })),
    ).toBe(1)
    expect(await count(Models.svgp({ inputs: 2, inducing: 4, kernel: Kernel.rbf() }), data)).toBe(0)
  })
})
