import { pipe } from 'fp-ts/lib/function.js'
import {
  condition,
  evaluate,
  fit,
  gram,
  Kernel,
  learned,
  Likelihood,
  Mean,
  model,
  Network,
  Param,
  parameters,
  predict,
  Prior,
  Process,
  run,
  Setting,
  Tensor,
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
  total,
  transposed,
} from './arithmetic.support.js'

const x = [
  [0, 1],
  [0.5, -1],
  [0, 1],
  [-1.5, 0.25],
]
const y = [0.3, -0.8, 0.5, 1.1]
const noise = Likelihood.gaussian({ variance: Param.fixed(0.25) })
const evidence = (kernel: (first: Point, second: Point) => number, values = y): number =>
  logDensity(plusDiagonal(tabulate(kernel, x), 0.25), values)

/** L-BFGS stops when a step gains under 1e-9 of an objective near 10, and a gain g leaves a parameter about √g away. */
const convergence = 1e-4

const failure = (_tag: string, place: string, problem: string) => ({
  _tag,
  faults: [{ place, problem: expect.stringContaining(problem) }],
})

describe('a kernel', () => {
  const cauchy = Kernel.define({
    name: 'cauchy',
    params: { variance: 1, lengthscale: 2 },
    settings: { power: Setting.optional(Setting.wholeNumber(1), 1) },
    perColumn: ['lengthscale'],
    zeroIfFixed: ['variance'],
    value: (x, y, { variance, lengthscale, power }) =>
      Tensor.div(variance, Tensor.pow(Tensor.add(1, Kernel.squaredDistance(x, y, lengthscale)), power)),
  })
  const formula = (variance: number, scales: Point, power: number) => (first: Point, second: Point) =>
    variance / (1 + total(scales.map((scale, column) => ((first[column] - second[column]) / scale) ** 2))) ** power

  it('has its defaults, and takes options', async () => {
    expectClose(await run(gram(cauchy(), x)), tabulate(formula(1, [2, 2], 1), x), rounding)
    const given = cauchy({ variance: 3, lengthscale: [0.5, 4], power: 2 })
    expectClose(await run(gram(given, x, x.slice(1))), tabulate(formula(3, [0.5, 4], 2), x, x.slice(1)), rounding)
  })

  it('has a gradient for each parameter, by its path', async () => {
    const { value, gradient } = await run(
      evaluate(model(Process.gp(cauchy({ variance: 3, lengthscale: [0.5, 4] })), noise), { x, y }),
    )
    expectClose(value, evidence(formula(3, [0.5, 4], 1)), solving)
    expect(Object.keys(gradient)).toEqual(['process.kernel.variance', 'process.kernel.lengthscale'])
    expectClose(
      Object.values(gradient),
      [
        slopes((variance) => evidence(formula(variance as number, [0.5, 4], 1)), 3),
        slopes((scales) => evidence(formula(3, scales as Point, 1)), [0.5, 4]),
      ],
      differencing,
    )
  })

  it('is fitted: with one point, the variance and the noise add up to y²', async () => {
    const variance = Param.positive(1)
    const fitted = await run(fit(model(Process.gp(cauchy({ variance })), noise), { x: [0], y: [2] }))
    expectClose(learned(fitted, variance).value, 4 - 0.25, convergence)
  })

  it('may be fixed at 0 where it says so', async () => {
    expectClose(await run(gram(cauchy({ variance: Param.fixed(0) }), [0], [1])), [[0]], 0)
  })

  it.each([
    [{ lengthscale: [1, 2, 3] }, 'kernel.lengthscale', 'got 3 values for 2 columns'],
    [{ lengthscale: [1] }, 'kernel.lengthscale', 'got 1 value for 2 columns'],
    [{ lengthscale: Param.fixed(0) }, 'kernel.lengthscale', 'expected a positive value'],
    [{ variance: [1, 2] }, 'kernel.variance', 'expected one number'],
    [{ power: 1.5 }, 'kernel.power', 'a whole number'],
  ])('is validated as a built-in one is: %#', async (options, place, problem) => {
    await expect(run(gram(cauchy(options), x))).rejects.toMatchObject(failure('ModelError', place, problem))
  })

  it.each<[string, (x: Tensor, y: Tensor) => Tensor | number, object]>([
    ['forgets to sum', (x, y) => Tensor.mul(x, y), failure('ModelError', 'kernel.parts[1]', 'shape [2]')],
    [
      'mixes shapes',
      (x) => Tensor.add(x, Tensor.iota(3)),
      failure('ShapeError', 'kernel.parts[1] (mine), in Tensor.add', '[2] and [3]'),
    ],
    [
      'uses Math',
      (x) => Math.exp(Number(x)),
      failure('ShapeError', 'kernel.parts[1] (mine), in Tensor.valueOf', 'JavaScript number'),
    ],
    ['throws', () => expect.fail('my own fault'), failure('UnexpectedError', 'kernel.parts[1] (mine)', 'my own fault')],
  ])('is named by its path if it %s', async (_, value, expected) => {
    const mine = Kernel.define({ name: 'mine', value })
    await expect(run(gram(Kernel.sum(Kernel.rbf(), mine()), x))).rejects.toMatchObject(expected)
  })

  it('may have several outputs', async () => {
    const opposed = Kernel.define({
      name: 'opposed',
      outputs: () => 2,
      value: (x, y, _, { outputs }) => Tensor.mul(Tensor.dot(x, y), Tensor.where(Tensor.equal(...outputs), 1, -1)),
    })
    expectClose(
      await run(gram(opposed(), [2], [3, 5])),
      [
        [6, -6, 10, -10],
        [-6, 6, -10, 10],
      ],
      0,
    )
  })
})

describe('a kernel combinator', () => {
  const even = Kernel.define({
    name: 'even',
    settings: { of: Setting.required(Setting.kernel) },
    value: (x, y, { of }) => Tensor.add(of(x, y), of(x, Tensor.neg(y))),
  })
  const formula = (lengthscale: number) => (first: Point, second: Point) =>
    total(
      [1, -1].map((sign) =>
        Math.exp(-Math.hypot(...first.map((value, column) => value - sign * second[column])) / lengthscale),
      ),
    )

  it('passes gradients to the kernel inside it', async () => {
    const gp = model(Process.gp(even({ of: Kernel.matern12({ lengthscale: 1.5 }) })), noise)
    const { value, gradient } = await run(evaluate(gp, { x, y }))
    expectClose(value, evidence(formula(1.5)), solving)
    expectClose(
      gradient['process.kernel.of.lengthscale'],
      slopes((at) => evidence(formula(at as number)), 1.5),
      differencing,
    )
  })

  it('passes outputs to the kernel inside it implicitly', async () => {
    const pair = pipe(Kernel.constant(), Kernel.coregionalize({ outputs: 2, mixing: [[1], [2]], variance: [10, 20] }))
    expectClose(
      await run(gram(even({ of: pair }), [1])),
      [
        [22, 4],
        [4, 48],
      ],
      0,
    )
  })

  it('takes a list of kernels, a network and parameters of its own', async () => {
    const blend = Kernel.define({
      name: 'blend',
      params: { shares: [1, 1] },
      settings: { parts: Setting.required(Setting.listOf(Setting.kernel)), by: Setting.required(Setting.network) },
      value: (x, y, { shares, parts, by }) => Tensor.dot(shares, Tensor.stack(parts.map((part) => part(by(x), by(y))))),
    })
    const kernel = blend({ shares: [2, 5], parts: [Kernel.linear(), Kernel.constant()], by: Network.tanh() })
    const expected = tabulate((first, second) => 2 * dot(first.map(Math.tanh), second.map(Math.tanh)) + 5, x)
    expectClose(await run(gram(kernel, x)), expected, rounding)
  })
})

describe('a mean', () => {
  const bowl = Mean.define({
    name: 'bowl',
    params: { depth: 0 },
    value: (point, { depth }) => Tensor.mul(depth, Tensor.dot(point, point)),
  })
  const independent = Kernel.constant({ variance: Param.fixed(0) })

  it('is taken from the data, and has a gradient', async () => {
    const { value, gradient } = await run(
      evaluate(model(Process.gp(Kernel.linear(), { mean: bowl({ depth: -0.4 }) }), noise), { x, y }),
    )
    const at = (depth: number) =>
      evidence(
        dot,
        y.map((value, row) => value - depth * dot(x[row], x[row])),
      )
    expectClose(value, at(-0.4), solving)
    expectClose(
      gradient['process.mean.depth'],
      slopes((depth) => at(depth as number), -0.4),
      differencing,
    )
  })

  it('is fitted by least squares under plain noise, to either sign as its default of 0 allows', async () => {
    const flipped = y.map((value) => -value)
    const fitted = await run(fit(model(Process.gp(independent, { mean: bowl() }), noise), { x, y: flipped }))
    const squares = x.map((point) => dot(point, point))
    const depth = dot(squares, flipped) / dot(squares, squares)
    expect(depth).toBeLessThan(0)
    expectClose((await run(predict(fitted, [[1, 0]]))).mean, [depth], convergence)
  })

  it('may give a value for each output, and no other number of them', async () => {
    const mean = Mean.define({ name: 'itself', value: (point) => point })()
    const meanOf = async (outputs: number) => {
      const gp = model(Process.gp(Kernel.coregionalize({ outputs })(Kernel.rbf()), { mean }), noise)
      return (await run(predict(await run(condition(gp, { x: [], y: [] })), x))).mean
    }
    expectClose(await meanOf(2), x, 0)
    await expect(meanOf(3)).rejects.toMatchObject(
      failure('ModelError', 'process.mean', 'shape [2], and the process has 3 outputs'),
    )
  })
})

describe('a network', () => {
  const waves = Network.define({
    name: 'waves',
    params: { frequencies: Param.deferred() },
    settings: { count: Setting.required(Setting.wholeNumber(1)) },
    value: (point, { frequencies, count }) =>
      Tensor.cos(
        Tensor.matmul(
          point,
          frequencies([point.shape[0], count], (draws) => 2 + draws.uniform()),
        ),
      ),
  })
  const gpOn = (network: Network) => model(Process.gp(pipe(Kernel.linear(), Kernel.warp(network))), noise)
  const formula = (frequencies: number[][]) => (first: Point, second: Point) =>
    total(transposed(frequencies).map((column) => Math.cos(dot(first, column)) * Math.cos(dot(second, column))))
  const path = 'process.kernel.by.frequencies'
  const drawn = async (seed: number) =>
    parameters(await run(condition(gpOn(waves({ count: 3 })), { x, y }, { seed })))[path] as number[][]

  it('draws its weights from the seed, in the shape that the data call for', async () => {
    const weights = await drawn(5)
    expect(weights.map((row) => row.length)).toEqual([3, 3])
    expect(new Set(weights.flat().filter((weight) => weight >= 2 && weight <= 3)).size).toBe(6)
    expect(await drawn(5)).toEqual(weights)
    expect(await drawn(6)).not.toEqual(weights)
  })

  it('has a gradient for each weight', async () => {
    const weights = await drawn(5)
    const { value, gradient } = await run(evaluate(gpOn(waves({ count: 3 })), { x, y }, { seed: 5 }))
    expectClose(value, evidence(formula(weights)), solving)
    expectClose(
      gradient[path],
      slopes((at) => evidence(formula(at as number[][])), weights),
      differencing,
    )
  })

  it('takes given weights, of the right shape only', async () => {
    const frequencies = [[0.5], [-2]]
    const { value } = await run(evaluate(gpOn(waves({ count: 1, frequencies })), { x, y }))
    expectClose(value, evidence(formula(frequencies)), solving)
    await expect(run(evaluate(gpOn(waves({ count: 3, frequencies })), { x, y }))).rejects.toMatchObject(
      failure('ModelError', path, 'shape [2, 1], and this place needs [2, 3]'),
    )
  })
})

describe('a prior', () => {
  const inverseGamma = Prior.define({
    name: 'inverseGamma',
    support: 'positive',
    settings: { scale: Setting.optional(Setting.positiveNumber, 1) },
    // Shape 1: the density is scale·exp(−scale/v)/v².
    logDensity: (value, { scale }) =>
      Tensor.add(Math.log(scale), Tensor.div(-scale, value), Tensor.mul(-2, Tensor.log(value))),
  })

  it('adds its log-density for each element to the objective, and its slope to the gradient', async () => {
    const variance = Param.positive([0.5, 2], { name: 'slopes', prior: inverseGamma({ scale: 3 }) })
    const { value, logPrior, gradient } = await run(
      evaluate(model(Process.gp(Kernel.linear({ variance })), noise), { x, y }),
    )
    const prior = (at: Point) => total(at.map((v) => Math.log((3 * Math.exp(-3 / v)) / v ** 2)))
    const posterior = (at: Point) =>
      prior(at) + evidence((first, second) => total(at.map((v, column) => v * first[column] * second[column])))
    expectClose([logPrior, value], [prior([0.5, 2]), posterior([0.5, 2])], solving)
    expectClose(
      gradient.slopes,
      slopes((at) => posterior(at as Point), [0.5, 2]),
      differencing,
    )
  })

  it('makes a fit find the mode of the conjugate posterior, (scale + Σy²/2)/(2 + n/2)', async () => {
    const variance = Param.positive(5, { prior: inverseGamma() })
    const fitted = await run(fit(model(Process.gp(Kernel.sum()), Likelihood.gaussian({ variance })), { x, y }))
    expectClose(learned(fitted, variance).value, (1 + dot(y, y) / 2) / (2 + y.length / 2), convergence)
  })

  it('is refused on a parameter that could leave its support', async () => {
    const mean = Mean.constant({ value: Param.real(1, { prior: inverseGamma() }) })
    await expect(run(evaluate(model(Process.gp(Kernel.rbf(), { mean }), noise), { x, y }))).rejects.toMatchObject(
      failure('ModelError', 'process.mean.value', 'positive values only'),
    )
  })
})
