import { describe, expect, it } from 'vitest'
import {
  fit,
  Implicit,
  Kernel,
  learned,
  Likelihood,
  model,
  Models,
  parameters,
  predict,
  Process,
  run,
} from '../../src/index.js'
import { expectClose } from '../support/expectations.support.js'
import { average, covarianceOf } from '../support/textbook.support.js'
import { dot } from './formulas.support.js'
import { interpreted, numbersIn, plane, regression, started } from './models.support.js'

const briefly = { steps: 3, ...interpreted }
const noisy = (process: Process, standardize: boolean = false) =>
  model(process, Likelihood.gaussian({ variance: 0.1 }), { standardize })

describe('the draws of a prior', () => {
  it('stay as they are through fits with other seeds, and through learned', async () => {
    const layer = Process.vip(Implicit.randomFeatures({ features: 4 }), { functions: 3 })
    const frozenIn = (values: Record<string, unknown>): unknown[] =>
      ['draws', 'prior.frequencies', 'prior.phases'].map((name) => numbersIn(values[`process.${name}`]))
    const first = await run(fit(noisy(layer), regression, briefly))
    const again = await run(fit(first, regression, { ...briefly, seed: 5 }))
    const reused = await run(fit(noisy(learned(again, layer)), regression, { ...briefly, steps: 0, seed: 9 }))
    const fresh = await run(fit(noisy(layer), regression, { ...briefly, seed: 9 }))

    const drawn = frozenIn(parameters(await started(noisy(layer), regression)))
    expect(numbersIn(drawn).filter(Number.isFinite)).toHaveLength(3 * 4 + 2 * 4 + 4)
    for (const fitted of [first, again, reused]) expect(frozenIn(parameters(fitted))).toEqual(drawn)
    expect(frozenIn(parameters(fresh))).not.toEqual(drawn)
    expect(parameters(again)['process.prior.lengthscale']).not.toBe(parameters(first)['process.prior.lengthscale'])
    const [kept, carried] = await Promise.all(
      [again, reused].map((one) => run(predict(one, plane.x, { latent: true }))),
    )
    expectClose({ ...carried }, { ...kept })
  })

  it('are of the kinds that it declares', async () => {
    const prior = Implicit.define({
      name: 'kinds',
      value: (_point, _params, { noise }) => [noise.normal([]), noise.uniform([]), noise.normal([])][1],
    })
    const fitted = await started(noisy(Process.momentMatched(prior(), { functions: 40 })), regression)
    const draws = parameters(fitted)['process.draws'] as number[][]
    const columns = [0, 1, 2].map((place) => draws.map((row) => row[place]))
    expect(columns.map((column) => column.every((value) => value > 0 && value < 1))).toEqual([false, true, false])
    const { mean, variance } = await run(predict(fitted, [[0, 0]], { latent: true }))
    const [level, spread] = [average(columns[1]), (covarianceOf(columns[1], columns[1]) * 40) / 39]
    // A constant with a Gaussian prior, seen seven times under noise of 0.1.
    const precision = 1 / spread + 70
    expectClose([mean, variance], [[(level / spread + 70 * average(plane.y)) / precision], [1 / precision]])
  })
})

describe('a DVIP', () => {
  it('starts with quiet inner layers, each with draws of its own', async () => {
    const values = parameters(await started(Models.dvip({ inputs: 2, functions: 2 }), regression))
    const quiet = [1e-5, 0, 1e-5]
    for (const layer of ['process.layers[0]', 'process.layers[1]']) {
      expect(values[`${layer}.of.posteriorFactor`]).toEqual([quiet, quiet])
      expect(numbersIn(values[`${layer}.of.posteriorMean`])).toEqual([0, 0, 0, 0])
      expectClose(values[`${layer}.noise`], [Math.exp(-5), Math.exp(-5)])
    }
    expect(values['process.layers[2].posteriorFactor']).toEqual([[1, 0, 1]])
    expect(values['process.layers[0].of.draws']).not.toEqual(values['process.layers[1].of.draws'])
  })
})

describe('inducing points', () => {
  // x has mean 120 and deviation 10.
  const data = { x: [110, 110, 130, 130], y: [1, 2, 4, 3] }

  it("are given in the data's units, and move unless they are held", async () => {
    const after = async (learnInducing: boolean, steps: number): Promise<unknown> => {
      const process = Process.sparse(Kernel.rbf(), { inducing: [115, 140], learnInducing })
      return parameters(await run(fit(noisy(process, true), data, { ...briefly, steps })))['process.inducingPoints']
    }
    expect(await after(true, 0)).toEqual([[-0.5], [2]])
    expect(await after(false, 3)).toEqual([[-0.5], [2]])
    expect(await after(true, 3)).not.toEqual([[-0.5], [2]])
  })

  it('start at the centres of clusters, in the units of the model', async () => {
    const fitted = await started(noisy(Process.sparse(Kernel.rbf(), { inducing: 2 }), true), data)
    expectClose(numbersIn(parameters(fitted)['process.inducingPoints']).sort(), [-1, 1])
  })

  describe('of a deeper layer', () => {
    // Two clusters, along the direction (0.6, 0.8).
    const line = { x: [-5.5, -4.5, 9, 11].map((along) => [0.6 * along, 0.8 * along]), y: data.y }
    const hidden = (outputs: number) => Process.sparse(Kernel.rbf(), { outputs, inducing: 1 })
    const last = () => Process.sparse(Kernel.rbf(), { inducing: 2 })
    const centresIn = (values: Record<string, unknown>, along: number[]): number[] =>
      (values['process.layers[1].inducingPoints'] as number[][]).map((z) => dot(z, along)).sort((a, b) => a - b)
    const expectProjected = (values: Record<string, unknown>): void => {
      const direction = numbersIn(values['process.layers[0].projection'])
      const sign = Math.sign(direction[0])
      expectClose(direction, [0.6 * sign, 0.8 * sign])
      expectClose(centresIn(values, [sign]), [-5, 10])
    }

    it('go through a narrowing skip, which is the principal direction', async () => {
      expectProjected(parameters(await started(noisy(Process.stack(hidden(1), last())), line)))
    })

    it('go through a widening skip', async () => {
      const values = parameters(await started(noisy(Process.stack(hidden(3), last())), line))
      expectClose([centresIn(values, [0.6, 0.8, 0]), centresIn(values, [0, 0, 1])].flat(), [-5, 10, 0, 0])
    })

    it('go through the skip of a layer that has been fitted before', async () => {
      const first = Process.inner()(hidden(1))
      const fitted = await started(noisy(Process.stack(first, last())), line)
      expectProjected(parameters(await started(noisy(Process.stack(learned(fitted, first), last())), line)))
    })
  })
})
