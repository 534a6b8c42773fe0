import { afterEach, describe, expect, it, vi } from 'vitest'
import { range } from '../../dsl/tensor/shape.js'
import * as stochos from '../../src/index.js'
import { expectFailure } from '../support/expectations.support.js'

const { condition, evaluate, fit, Implicit, Kernel, Likelihood, model, Models, Network, Objective } = stochos
const { Optimizer, predict, Process, run, sample, Spec, Tasks } = stochos

const rowsOf = (count: number) => ({ x: range(count), y: range(count).map((row) => row % 2) })
const [data, once] = [rowsOf(3), { steps: 1 }]
const regression = (process) => model(process, Likelihood.gaussian())
const sparse = (inducing: number) => regression(Process.sparse(Kernel.rbf(), { inducing }))
const deepKernel = (width: number) =>
  regression(Process.gp(Kernel.warp(Network.mlp({ hidden: [width, width], outputs: 2 }))(Kernel.rbf())))
const features = Implicit.randomFeatures({ features: 1e9 })
const curves = (options?: object) => Tasks.draw(Models.curves({ kind: 'rbf' }), options)
const classifier = (classes: number) => ({ inputs: 1, likelihood: Likelihood.multiclass({ classes }) })

/** Counts the bytes of the arrays of doubles that are made with a length. */
const allocations = (): { bytes: number } => {
  const counter = { bytes: 0 }
  const construct = (target: Float64ArrayConstructor, args: unknown[]): object => {
    if (typeof args[0] === 'number') counter.bytes += 8 * args[0]
    return Reflect.construct(target, args)
  }
  vi.stubGlobal('Float64Array', new Proxy(Float64Array, { construct }))
  return counter
}
afterEach(() => void vi.unstubAllGlobals())

const tooLarge: Record<string, [verb: () => unknown, lowered: string]> = {
  'inducing points whose optimiser state is too much': [() => fit(sparse(11_000), data, once), 'process.inducing'],
  'a million inducing points': [() => fit(sparse(1e6), data, once), 'process.inducing (now 1000000)'],
  'inducing points from a spec': [
    async () => fit(await run(Spec.decode(Spec.encode(sparse(15_000)))), data, once),
    'process.inducing',
  ],
  'inducing points under a search': [
    () => fit(sparse(15_000), data, { optimizer: Optimizer.lbfgs() }),
    'process.inducing',
  ],
  'inducing points under the collapsed bound': [
    () => fit(sparse(15_000), data, { objective: Objective.collapsed() }),
    'process.inducing',
  ],
  'inducing points in evaluate': [() => evaluate(sparse(15_000), data), 'process.inducing'],
  features: [() => fit(regression(Process.vip(features)), data, once), 'process.prior.features'],
  'features of a prior': [() => sample(features, data.x), 'implicit prior.features'],
  functions: [() => fit(Models.vip({ inputs: 1, functions: 1e6 }), data, once), 'process.functions'],
  'hidden widths in fit': [() => fit(deepKernel(20_000), data), 'the hidden width'],
  'hidden widths in condition': [() => condition(deepKernel(1e5), data), 'the hidden width'],
  'hidden widths in sample': [() => sample(deepKernel(1e5), data.x), 'the hidden width'],
  'the width of a neural preset': [() => fit(Models.cnp({ inputs: 1, width: 1e5 }), curves()), 'the hidden width'],
  'Fourier features, which are joined to x': [
    () => condition(Models.cnp({ inputs: 1, fourier: { count: 1e9, highest: 3 } }), data),
    'process.encoder.of.parts[0].parts[0].of.of.of.parts[0].network.layers[0].count (now 1000000000)',
  ],
  'a rank that is too large for any number of rows': [
    () => {
      const kernel = Kernel.coregionalize({ outputs: 2, rank: 1e9 })(Kernel.rbf())
      return fit(regression(Process.gp(kernel)), { ...data, output: data.x.map(() => 0) }, once)
    },
    'process.kernel.rank',
  ],
  classes: [() => fit(Models.svgp(classifier(60_000)), data), 'process.outputs or likelihood.classes'],
  'paths in training': [
    () => fit(Models.dvip({ inputs: 1 }), data, { objective: Objective.elbo({ paths: 1e9 }) }),
    'Objective.elbo.paths',
  ],
  'paths in prediction': [
    async () => predict(await run(fit(Models.dvip({ inputs: 1, layers: 2 }), data, once)), [0], { paths: 1e9 }),
    'paths',
  ],
  samples: [() => sample(sparse(3), range(100), { count: 4e6 }), 'count'],
  'samples of no points': [() => sample(sparse(3), [], { count: 1e9 }), 'count'],
  'a batch of tasks': [() => fit(Models.cnp({ inputs: 1 }), curves(), { batchSize: 1e9 }), 'batchSize'],
  'the points of a task': [() => Tasks.take(curves({ context: 1e9 }), { count: 1 }), 'the most points in a task'],
}

describe('a problem that is too large', () => {
  it.each(Object.entries(tooLarge))('is refused from its shapes: %s', async (_name, [verb, lowered]) => {
    const counter = allocations()
    const { message } = await expectFailure((await verb()) as never, 'MemoryError', `Lower ${lowered}`)
    expect(counter.bytes).toBeLessThan(2 ** 22)
    expect(message).not.toMatch(/Process\.sparse|number of rows/)
  })

  it('has its allocations counted, if it fits', async () => {
    const counter = allocations()
    await run(condition(deepKernel(800), data))
    expect(counter.bytes).toBeGreaterThan(8 * 800 ** 2)
  })

  it('makes no batch of a stream', async () => {
    let made = 0
    const counted = stochos.Prior.define({ name: 'counted', logDensity: (value) => value, draw: () => ++made })
    const source = regression(Process.gp(Kernel.rbf({ variance: stochos.Param.positive(1, { prior: counted() }) })))
    await expectFailure(fit(Models.cnp({ inputs: 1 }), Tasks.draw(source), { batchSize: 1e5 }), 'MemoryError')
    // One block of tasks gives the scaling.
    expect(made).toBe(128)
  })

  it.each(Object.entries({ fit, condition }))('is told its rows without their padding: %s', async (_name, verb) => {
    await expectFailure(verb(regression(Process.gp(Kernel.rbf())), rowsOf(30_000)), 'MemoryError', '(now 30000)')
  })

  it('is told of the process that suits the data and the kernel', async () => {
    const series = rowsOf(30_000)
    const field = { x: series.y.map((_, row) => [row % 200, row]), y: series.y }
    const adviceFor = async (kernel: Kernel, rows: Parameters<typeof fit>[1]): Promise<string[]> => {
      const { message } = await expectFailure(fit(regression(Process.gp(kernel)), rows), 'MemoryError')
      return message.match(/Process\.\w+|matern52/g) ?? []
    }
    expect(await adviceFor(Kernel.matern32(), series)).toEqual(['Process.stateSpace'])
    expect(await adviceFor(Kernel.rbf(), series)).toEqual(['Process.stateSpace', 'matern52', 'Process.sparse'])
    expect(await adviceFor(Kernel.matern32(), field)).toEqual(['Process.nearest', 'Process.sparse'])
  })

  it('is told to use Process.sparse, or float32, only where that would help', async () => {
    const exact = regression(Process.gp(Kernel.rbf()))
    await expectFailure(fit(exact, rowsOf(30_000)), 'MemoryError', 'Process.sparse', 'float32')
    const messages = await Promise.all([
      expectFailure(sample(sparse(3), range(50_000), { pathwise: false }), 'MemoryError', 'Lower the number of points'),
      expectFailure(fit(sparse(4000), rowsOf(200_003), { batchSize: 200_001 }), 'MemoryError', 'batchSize'),
    ])
    for (const { message } of messages) expect(message).not.toMatch(/Process\.sparse|float32/)
  })
})

it.each(
  Object.entries({
    'svgp.inputs': () => Models.svgp({ inputs: 1e9 }),
    'dgp.outputs': () => Models.dgp({ inputs: 1, outputs: 1e9 }),
    'dgp.width': () => Models.dgp({ inputs: 1, width: 1e9 }),
    'dvip.layers': () => Models.dvip({ inputs: 1, layers: 1e9 }),
    'cnp.outputs': () => Models.cnp({ inputs: 1, outputs: 1e9 }),
    'process.outputs': () => Models.svgp(classifier(1e9)),
    outputs: () => Models.gp({ likelihood: classifier(1e9).likelihood }),
  }),
)('a preset makes no list as long as a huge %s', async (place, preset) => {
  await expectFailure(sample(preset(), [0]), 'ModelError', `${place}: expected a whole number from 1 to`)
})
