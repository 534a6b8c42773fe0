import { describe, expect, it } from 'vitest'
import {
  condition,
  evaluate,
  Implicit,
  isStochosError,
  Kernel,
  Likelihood,
  model,
  type Model,
  Models,
  Network,
  Objective,
  Process,
} from '../../src/index.js'
import { expectFailure, untyped } from '../support/expectations.support.js'
import { interpreted, regression } from './models.support.js'

const noisy = (process: Process<number>) => model(process, Likelihood.gaussian())
const prior = (outputs: number = 1) => Implicit.bayesianNetwork({ hidden: [], outputs })
const sparse = (options: { inputs?: number; outputs?: number } = {}) =>
  Process.sparse(Kernel.rbf(), { inducing: 2, ...options })
const through = (...layers: Network[]) =>
  Process.vip(Implicit.fromNetwork(Network.compose(...layers, Network.bayesianAffine({ outputs: 1 }))))

describe('a model that cannot work says where and why', () => {
  const narrow: Network = Network.affine({ inputs: 2, outputs: 1 })
  const row = Network.image({ height: 1, width: 2 })

  it.each<[string, Process<number>, string[]]>([
    ['layers', Process.stack(sparse({ outputs: 3 }), sparse({ inputs: 2 })), ['layers[1]', '2 inputs', 'gives 3']],
    ['affine maps', through(Network.affine({ outputs: 3 }), narrow), ['layers[1].inputs', '2 inputs', 'gets 3']],
    ['an mlp', through(Network.mlp({ inputs: 4, hidden: [2], outputs: 1 })), ['4 inputs', 'gets 2']],
    ['a wide prior', Process.vip(prior(3)), ['process.prior', '3 values', '1 output']],
    ['a wide matched prior', Process.momentMatched(prior(3)), ['process.prior', '3 values', '1 output']],
    ['inducing points', Process.sparse(Kernel.rbf(), { inducing: [0, 1] }), ['inducing', '1 column', 'have 2']],
    ['layer noise', Process.stack(Process.inner({ noise: [1, 1] })(sparse({ outputs: 3 })), sparse()), ['2 values']],
    ['an image', through(Network.image({ height: 2, width: 2 })), ['4 numbers', 'has 2']],
    ['no image', through(Network.convolution({ channels: 1 })), ['expected an image', 'Network.image']],
    ['a window', through(row, Network.pooling()), ['window of 2', '1 × 2']],
    ['no noise', Process.vip(Implicit.fromNetwork(narrow)), ['draws no random numbers']],
    ['noise', Process.gp(Kernel.warp(Network.bayesianAffine({ outputs: 1 }))(Kernel.rbf())), ['random weights']],
    [
      'an exact layer',
      Process.stack(Process.gp(Kernel.rbf()), sparse()),
      ['layers[0]', 'this gp process is not a layer'],
    ],
    ['a nested stack', Process.stack(Process.stack(sparse(), sparse()), sparse()), ['layers[0]', 'not a layer']],
    ['an empty stack', Process.stack(), ['one or more layers']],
  ])('%s', async (_name, process, phrases) => {
    await expectFailure(evaluate(noisy(process), regression, interpreted), 'ModelError', ...phrases)
  })

  it('data of another width than it declares', async () => {
    await expectFailure(evaluate(Models.dvip({ inputs: 3 }), regression), 'DataError', '2 columns', 'have 3')
  })

  it('verbs and objectives that do not suit it', async () => {
    const subject = noisy(sparse())
    await expectFailure(condition(subject, regression), 'ModelError', 'Use fit')
    const exact = untyped({ objective: Objective.exact() })
    await expectFailure(evaluate(subject, regression, exact), 'ModelError', 'closed-form')
    const objective = Objective.elbo({ alpha: 2 })
    await expectFailure(evaluate(subject, regression, { objective }), 'OptionError', 'alpha', 'from 0 to 1')
  })
})

describe('constructors never throw, and the first verb reports their faults', () => {
  const junk = [null, 3, 'wide', [], NaN, () => 1]
  const badValues = [null, -1.5, 'wide', [NaN], { many: 1 }]
  const inner = (options: never) => Process.stack(Process.inner(options)(sparse()), sparse())
  const observing = (likelihood: Likelihood<string, number>) => model(sparse(), likelihood)
  const preset = ['inputs', 'outputs', 'likelihood', 'standardize', 'recipe']

  /** Each faulty argument that the constructor throws on, or that `evaluate` does not refuse as a fault of the model. */
  const unrefused = async (build: (given: never) => Model<number>, cases: unknown[]): Promise<string[]> => {
    const missed: string[] = []
    for (const given of cases) {
      const outcome = await evaluate(build(untyped(given)), regression, interpreted)()
      const error = outcome._tag === 'Left' ? outcome.left : 'accepted'
      if (!isStochosError(error) || error._tag !== 'ModelError') missed.push(`${JSON.stringify(given)}: ${error}`)
    }
    return missed
  }

  it.each<[string, (options: never) => Model<number>, object, string[]]>([
    ['Models.vip', Models.vip, { inputs: 2 }, [...preset, 'functions', 'prior', 'image']],
    ['Models.dvip', Models.dvip, { inputs: 2 }, [...preset, 'layers', 'width', 'image']],
    ['Models.svgp', Models.svgp, { inputs: 2 }, [...preset, 'inducing', 'kernel']],
    ['Models.dgp', Models.dgp, { inputs: 2 }, ['layers', 'width', 'inducing']],
    ['Process.vip', (options) => noisy(Process.vip(prior(), options)), {}, ['inputs', 'outputs', 'functions']],
    ['Process.momentMatched', (options) => noisy(Process.momentMatched(prior(), options)), {}, ['functions']],
    ['Process.sparse', (options) => noisy(Process.sparse(Kernel.rbf(), options)), {}, ['inducing', 'jitter', 'mean']],
    ['Process.inner', (options) => noisy(inner(options)), {}, ['skip', 'noise']],
    ['bayesianNetwork', (options) => noisy(Process.vip(Implicit.bayesianNetwork(options))), {}, ['hidden', 'outputs']],
    ['randomFeatures', (options) => noisy(Process.vip(Implicit.randomFeatures(options))), {}, ['features', 'variance']],
    ['convolutional', (options) => noisy(Process.vip(Implicit.convolutional(options))), { height: 1 }, ['width']],
    ['mlp', (options) => noisy(through(Network.mlp(options))), { hidden: [], outputs: 1 }, ['hidden', 'activation']],
    ['multiclass', (options) => observing(Likelihood.multiclass(options)), {}, ['classes']],
    ['studentT', (options) => observing(Likelihood.studentT(options)), {}, ['scale', 'degrees']],
  ])('%s', async (_name, build, valid, keys) => {
    const faulty = [...keys, 'misspelt'].flatMap((key) => badValues.map((value) => ({ ...valid, [key]: value })))
    expect(await unrefused(build, [...junk, ...faulty])).toEqual([])
  })

  it.each<[string, (part: never) => Process<number>]>([
    ['Process.vip', (part) => Process.vip(part)],
    ['Process.sparse', (part) => Process.sparse(part)],
    ['Process.inner', (part) => Process.stack(Process.inner()(part), sparse())],
    ['Process.stack', (part) => Process.stack(...[part, sparse()])],
    ['Network.compose', (part) => through(part)],
  ])('%s on a part that is none', async (_name, build) => {
    expect(await unrefused((part) => noisy(build(part)), [undefined, ...junk])).toEqual([])
  })

  it('presets whose makers of priors and kernels return none', async () => {
    const [dvip, dgp] = [
      (part: never) => Models.dvip({ inputs: 2, prior: () => part }),
      (part: never) => Models.dgp({ inputs: 2, kernel: () => part }),
    ]
    for (const build of [dvip, dgp]) expect(await unrefused(build, [undefined, ...junk])).toEqual([])
  })
})
