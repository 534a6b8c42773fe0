import { expect, it } from 'vitest'
import {
  fit,
  freeze,
  Kernel,
  learned,
  Likelihood,
  load,
  model,
  Models,
  Objective,
  Optimizer,
  parameters,
  predict,
  Process,
  run,
  save,
  score,
  Tensor,
} from '../../src/index.js'
import { expectClose, expectFailure, untyped } from '../support/expectations.support.js'

const x = Array.from({ length: 100 }, (_, row) => row / 10)
const wave = { x, y: x.map((value, row) => Math.sin(5 * value) + 0.05 * (-1) ** row) }
const collapsed = { objective: Objective.collapsed(), steps: 30 }

it('a sparse GP from float64 predicts the same in float32, also when it is loaded so and saved again', async () => {
  const crowded = Process.sparse(Kernel.rbf(), { inducing: 60, jitter: 1e-7 })
  const fitted = await run(
    fit(model(crowded, Likelihood.gaussian()), wave, { steps: 50, optimizer: Optimizer.adam({ rate: 0.1 }) }),
  )
  // Rounding a kernel value by 1e-7 is magnified by up to 1/√jitter, and sums over 60 features.
  const expected = await run(predict(fitted, x))
  expectClose(await run(predict(fitted, x, { precision: 'float32' })), expected, 2e-3)
  const loaded = await run(load(save(fitted), { precision: 'float32' }))
  expectClose(await run(predict(loaded, x)), expected, 2e-3)
  expectClose(await run(predict(await run(load(save(loaded))), x)), expected, 2e-3)
})

it('the sparse preset starts short enough for fine detail', async () => {
  const fitted = await run(fit(Models.svgp({ inputs: 1, inducing: 40 }), wave, { steps: 400 }))
  expect((await run(score(fitted, wave))).rmse).toBeLessThan(0.2)
})

it.each([Models.svgp, Models.vip])('a preset gives each output its own noise (%#)', (preset) => {
  expect(parameters(preset({ inputs: 1, outputs: 2 }))['likelihood.variance']).toHaveLength(2)
})

it('a preset takes a kernel as a value, which learned then finds', async () => {
  const kernel = Kernel.matern52()
  const fitted = await run(fit(Models.svgp({ inputs: 1, inducing: 5, kernel }), wave, { steps: 2 }))
  expect(learned(fitted, kernel).name).toBe('matern52')
})

it('a preset refuses outputs that its likelihood does not read', async () => {
  const classifier = Models.svgp({ inputs: 1, outputs: 2, likelihood: Likelihood.multiclass({ classes: 3 }) })
  await expectFailure(fit(classifier, wave), 'ModelError', 'reads 3 outputs')
})

it('the collapsed bound refuses a frozen posterior', async () => {
  const frozen = model(freeze(Process.sparse(Kernel.rbf(), { inducing: 3 })), Likelihood.gaussian())
  await expectFailure(fit(frozen, wave, collapsed), 'ModelError', 'process.posteriorMean', 'frozen')
})

it('an inducing point may have no variance', async () => {
  const line = model(Process.sparse(Kernel.linear(), { inducing: [0, 1] }), Likelihood.gaussian())
  const fitted = await run(fit(line, { x: [0, 1, 2, 3], y: [0.01, 2, 3.99, 6] }, collapsed))
  expect((await run(predict(fitted, [4]))).mean[0]).toBeCloseTo(8, 1)
})

it('a likelihood must say what it predicts', async () => {
  const bare = Likelihood.define(untyped({ name: 'bare', logDensity: Tensor.sub }))
  await expectFailure(fit(model(Process.sparse(Kernel.rbf()), bare()), wave), 'ModelError', 'has no mean')
})

it('labels of another form are told how to become numbers', async () => {
  const classifier = Models.svgp({ inputs: 1, likelihood: Likelihood.multiclass({ classes: 2 }) })
  await expectFailure(fit(classifier, { x: [0], y: untyped([true]) }), 'DataError', 'Convert it')
  await expectFailure(fit(classifier, { x: [0], y: [[0, 1]] }), 'DataError', 'one-hot')
})
