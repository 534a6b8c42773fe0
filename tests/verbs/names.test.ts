import { describe, expect, it } from 'vitest'
import {
  condition,
  Data,
  evaluate,
  fit,
  Kernel,
  Likelihood,
  load,
  model,
  observe,
  predict,
  Process,
  run,
  save,
  score,
  Tensor,
} from '../../src/index.js'
import { expectFailure } from '../support/expectations.support.js'

const records = [0, 1, 2, 3, 4, 5].map((row) => ({
  day: `2024-01-0${row + 1}`,
  size: row ** 2,
  cost: Math.sin(row),
  base: row / 2,
  pet: row < 3 ? 'dog' : 'cat',
}))
const columns = { x: ['day', 'size'], dates: { day: 'days' } } as const
const costs = Data.fromRecords(records, { ...columns, y: 'cost', offset: 'base' })
const pets = Data.fromRecords(records, { ...columns, y: 'pet' })
const gp = model(Process.gp(Kernel.rbf()), Likelihood.gaussian(), { standardize: true })
const classifier = model(Process.sparse(Kernel.rbf(), { inducing: 3 }), Likelihood.bernoulli(), { standardize: true })

describe('a model fitted to named columns', () => {
  it('predicts at records as at their numbers, also when loaded or given more rows', async () => {
    const fitted = await run(fit(gp, costs, { steps: 2 }))
    const asked = [{ base: 7, role: 'unused', SIZE: '2.5', day: '3 Jan 2024' }]
    for (const subject of [
      fitted,
      await run(load(save(fitted))),
      await run(observe(fitted, { x: [[19730, 1]], y: [0] })),
    ]) {
      expect(subject.coding).toEqual(costs.coding)
      expect(await run(predict(subject, asked))).toEqual(await run(predict(subject, [[19725, 2.5]], { offset: [7] })))
    }
    const { mean } = await run(predict(fitted, [{ size: 2.5, day: '2024-01-03' }], { offset: [0] }))
    expect(mean).toEqual((await run(predict(fitted, [[19725, 2.5]]))).mean)
    await expectFailure(predict(fitted, [{ day: '2024-01-03', base: 1 }]), 'DataError', 'no column "size"')
  })

  it('answers records with labels, and numbers with numbers', async () => {
    const fitted = await run(load(save(await run(fit(classifier, pets, { steps: 200 }))), { like: classifier }))
    expect(await run(predict(fitted, [records[0], records[5]]))).toMatchObject({
      labels: ['dog', 'cat'],
      classes: ['cat', 'dog'],
    })
    expect((await run(predict(fitted, [pets.x[0], pets.x[5]]))).labels).toEqual([1, 0])
  })

  it('refuses data that were coded otherwise', async () => {
    const [regression, fitted] = [await run(condition(gp, costs)), await run(fit(classifier, pets, { steps: 0 }))]
    const swapped = Data.fromRecords(records, { ...costs.coding, x: ['size', 'day'] })
    const inYears = Data.fromRecords(records, { ...costs.coding, dates: { day: 'years' } })
    const dogs = Data.fromRecords(records.slice(0, 3), { ...columns, y: 'pet' })
    await expectFailure(observe(regression, swapped), 'DataError', 'x has the columns "size", "day"')
    await expectFailure(condition(regression, swapped), 'DataError', 'x has the columns "size", "day"')
    await expectFailure(condition(regression, inYears), 'DataError', '"day" is in years')
    await expectFailure(evaluate(fitted, dogs), 'DataError', 'y numbers the classes "dog"')
    await expectFailure(score(regression, inYears), 'DataError', '"day" is in years, and the model has it in days')
    await expectFailure(score(fitted, dogs), 'DataError', 'y numbers the classes "dog"')
  })
})

it.each([undefined, 'my own', { x: 'one column' }])('the coding %j gives a model no names', async (coding) => {
  const data = { x: costs.x, y: costs.y, coding }
  await expectFailure(predict(await run(condition(gp, data)), records), 'DataError', 'does not know the names')
})

describe('printing', () => {
  const printed = async (kernel: Kernel, data: Data): Promise<string> =>
    String(await run(condition(model(Process.gp(kernel), Likelihood.gaussian()), data)))

  it('shows each lengthscale beside the column that it scales', async () => {
    const kernel = Kernel.rbf({ lengthscale: [3, 4] })
    expect(await printed(kernel, costs)).toMatch(/\n {2}day +3\n {2}size +4\n/)
    expect(await printed(Kernel.select([1, 0])(kernel), costs)).toMatch(/\n {2}size +3\n {2}day +4\n/)
    expect(await printed(Kernel.warp(Tensor.sin)(kernel), costs)).not.toContain('size')
  })

  it('numbers many columns that have no names', async () => {
    const nine = [1, 2, 3, 4, 5, 6, 7, 8, 9]
    const text = await printed(Kernel.rbf({ lengthscale: nine }), { x: [nine], y: [0] })
    expect(text).toMatch(/column 8 +9\n/)
    expect(text).not.toContain('numbers')
  })
})
