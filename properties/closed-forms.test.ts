import fc from 'fast-check'
import { pipe } from 'fp-ts/lib/function.js'
import {
  condition,
  evaluate,
  gram,
  Kernel,
  learned,
  Likelihood,
  model,
  Network,
  Param,
  parameters,
  predict,
  Process,
  reference,
  run,
} from 'stochos'
import { describe, expect, it } from 'vitest'
import {
  differencing,
  dot,
  expectClose,
  logDensity,
  plusDiagonal,
  type Point,
  rounding,
  slopes,
  solving,
  tabulate,
  transposed,
} from './arithmetic.support.js'
import { onBothBackends, paramsOf, real, situation, type Values } from './situations.support.js'
import { matrixOf, specimens } from './specimens.support.js'

const options = { backend: reference() }
const gpOf = (kernel: Kernel<number>) => model(Process.gp(kernel), Likelihood.gaussian())

describe.each(specimens)('$name', ({ kernel, formula, stationary }) => {
  it('gives its formula between two sets of points', () =>
    onBothBackends(situation, async ({ values, x, x2 }, options) => {
      const built = kernel(paramsOf(values), x[0].length)
      const others = [...x2, x[0]]
      expectClose(
        await run(gram(built, x, others, options)),
        matrixOf(formula(values), built.outputs, x, others),
        rounding,
      )
    }))

  it('gives the diagonal of its formula as the prior variance', () =>
    onBothBackends(situation, async ({ values, x }, options) => {
      const built = kernel(paramsOf(values), x[0].length)
      const prior = await run(condition(gpOf(built), { x: [], y: [] }, options))
      const { variance } = await run(predict(prior, x, { latent: true }))
      const diagonal = matrixOf(formula(values), built.outputs, x).map((row, place) => row[place])
      expectClose(variance.flat(), diagonal, rounding)
    }))

  it('gives the marginal likelihood of its formula and the slopes of that, with a repeated point', () =>
    onBothBackends(
      fc.tuple(situation, fc.array(real, { minLength: 12, maxLength: 12 })),
      async ([{ values, x: drawn }, observed], options) => {
        const x = [...drawn, drawn[0]]
        const built = kernel(paramsOf(values), x[0].length)
        const { outputs } = built
        const y = x.map((_, row) => observed.slice(row * outputs, (row + 1) * outputs))
        const evidence = (at: Values): number =>
          logDensity(plusDiagonal(matrixOf(formula(at), outputs, x), 0.5), y.flat())

        const gp = model(Process.gp(built), Likelihood.gaussian({ variance: Param.fixed(0.5) }))
        const { value, gradient } = await run(evaluate(gp, { x, y }, options))
        expectClose(value, evidence(values), solving)
        for (const [name, at] of Object.entries(values)) {
          if (!(name in parameters(gp))) continue
          expectClose(
            gradient[name],
            slopes((moved) => evidence({ ...values, [name]: moved }), at),
            differencing,
            name,
          )
        }
      },
    ))

  it('declares whether it is stationary', () => {
    const [{ values, x }] = fc.sample(situation, { seed: 1, numRuns: 1 })
    expect(kernel(paramsOf(values), x[0].length).stationary).toBe(stationary)
  })
})

it('has a specimen for every kernel and combinator', () => {
  const tools = [
    'define',
    'distance',
    'matrix',
    'terms',
    'fourierFeature',
    'squaredDistance',
    'sumMonoid',
    'productMonoid',
  ]
  const words = specimens.flatMap(({ name }) => name.split(' '))
  expect(Object.keys(Kernel).filter((name) => !tools.includes(name) && !words.includes(name))).toEqual([])
})

describe('with its defaults, between 0.5 and 0.75', () => {
  const [early, late] = [0.5, 0.75].map((x) => 1 / (1 + Math.exp(-x)))
  const angle = Math.atan(0.75) - Math.atan(0.5)
  it.each<[string, Kernel, number]>([
    ['rbf', Kernel.rbf(), Math.exp(-1 / 32)],
    ['matern12', Kernel.matern12(), Math.exp(-1 / 4)],
    ['matern32', Kernel.matern32(), (1 + Math.sqrt(3) / 4) * Math.exp(-Math.sqrt(3) / 4)],
    ['matern52', Kernel.matern52(), (1 + Math.sqrt(5) / 4 + 5 / 48) * Math.exp(-Math.sqrt(5) / 4)],
    ['rationalQuadratic', Kernel.rationalQuadratic(), 32 / 33],
    ['periodic', Kernel.periodic(), Math.exp(-1)],
    ['linear', Kernel.linear(), 3 / 8],
    ['polynomial', Kernel.polynomial(), (11 / 8) ** 2],
    ['constant', Kernel.constant(), 1],
    ['arcCosine', Kernel.arcCosine(), (1 / 4 + (11 / 8) * (Math.PI - angle)) / Math.PI],
    ['scale', Kernel.scale()(Kernel.linear()), 3 / 8],
    [
      'changePoint',
      Kernel.changePoint(Kernel.constant(), Kernel.linear()),
      (1 - early) * (1 - late) + (3 / 8) * early * late,
    ],
  ])('%s', async (_, kernel, expected) => {
    expectClose(await run(gram(kernel, [0.5], [0.75], options)), [[expected]], rounding)
  })
})

it('spectralMixture is by default one component of frequency 1', async () => {
  expectClose(await run(gram(Kernel.spectralMixture(), [0], [0.5], options)), [[-Math.exp(-1 / 8)]], rounding)
})

it('spectralMixture shares one variance and one lengthscale among its components', async () => {
  const kernel = Kernel.spectralMixture({ frequency: [0, 1 / 3], variance: 3, lengthscale: 2 })
  expectClose(await run(gram(kernel, [0], [1], options)), [[3 * Math.exp(-1 / 8) * (1 - 0.5)]], rounding)
})

it.each([0, 1, 2] as const)(
  'arcCosine of order %i is twice the expected product of two hidden units',
  async (order) => {
    // With w = ρ·(cos φ, sin φ) standard normal, E ρ²ⁿ = 2ⁿ·n!, and what is left is an integral over the φ where both are active.
    const [x, y] = [-0.7, 1.9]
    const [from, to] = [Math.atan2(1, x) - Math.PI / 2, Math.atan2(1, y) + Math.PI / 2]
    const count = 10_000
    const angles = Array.from({ length: count }, (_, place) => from + ((place + 0.5) * (to - from)) / count)
    const [first, second] = [x, y].map((at) => angles.map((angle) => (at * Math.cos(angle) + Math.sin(angle)) ** order))
    const expected = (2 * [1, 2, 8][order] * dot(first, second) * (to - from)) / count / (2 * Math.PI)
    // The midpoint rule errs by a 24th of the step squared, 3e-8, times a second derivative below 100.
    expectClose(await run(gram(Kernel.arcCosine({ order }), [x], [y], options)), [[expected]], 2e-7)
  },
)

it.each(['tanh', 'relu'] as const)(
  'a warp by an mlp has %s between its layers, and nothing after the last',
  async (activation) => {
    const kernel = pipe(Kernel.linear(), Kernel.warp(Network.mlp({ hidden: [5], outputs: 3, activation })))
    const x = [
      [0.3, -1],
      [2, 0.5],
      [-1.5, 0.1],
    ]
    const fitted = await run(condition(gpOf(kernel), { x, y: [0, 0, 0] }, options))
    const affine = (layer: number, point: Point): number[] => {
      const [weights, bias] = ['weights', 'bias'].map(
        (key) => parameters(fitted)[`process.kernel.by.layers[${layer}].${key}`],
      )
      return transposed(weights as number[][]).map((column, unit) => dot(point, column) + (bias as number[])[unit])
    }
    const activate = activation === 'tanh' ? Math.tanh : (value: number) => Math.max(0, value)
    const features = x.map((point) => affine(2, affine(0, point).map(activate)))
    expect(features[0]).toHaveLength(3)
    expectClose(await run(gram(learned(fitted, kernel), x, options)), tabulate(dot, features), rounding)
  },
)
