import { describe, expect, it } from 'vitest'
import {
  cpu,
  type Fitted,
  Implicit,
  Kernel,
  Likelihood,
  model,
  Network,
  Param,
  parameters,
  predict,
  Process,
  run,
  sample,
  Tensor,
} from '../../src/index.js'
import { expectClose, expectFailure } from '../support/expectations.support.js'
import { average, covarianceOf, diagonalOf, matrixOf, rbf } from '../support/textbook.support.js'
import { innerLayer, type PlainLayer, sparseLayer, under, vipLayer } from './formulas.support.js'
import { expected, normalBelow } from '../support/integrals.support.js'
import { interpreted, normalRows, plane, regression, shaken } from './models.support.js'
import { mixedStack } from './cases.support.js'

const compiled = { backend: cpu() }
const count = 4000
const network = () => Implicit.bayesianNetwork({ hidden: [3] })
const points = [
  [0.3, -0.4],
  [0.6, 0.1],
  [-2, 1],
]

/** Each mean and covariance of the draws is within four of its own standard errors. */
const expectMoments = (draws: number[][], mean: number[], covariance: number[][]): void => {
  const columns = mean.map((centre, place) => draws.map((draw) => draw[place] - centre))
  const expectMean = (terms: number[], wanted: number): void =>
    expect(Math.abs(average(terms) - wanted)).toBeLessThan(4 * Math.sqrt(covarianceOf(terms, terms) / terms.length))
  columns.forEach((first, row) => {
    expectMean(first, 0)
    columns.slice(0, row + 1).forEach((second, column) => {
      const products = first.map((value, draw) => value * second[draw])
      expectMean(products, covariance[row][column])
    })
  })
}

describe.each([
  ['a VIP', Process.vip(network(), { outputs: 2, functions: 4 }), (own) => vipLayer(own, [3, 1])],
  ['a sparse GP', Process.sparse(Kernel.rbf(), { outputs: 2, inducing: 3 }), (own) => sparseLayer(own)],
] satisfies [string, Process<2>, (own: Record<string, unknown>) => PlainLayer][])('%s', (_name, process, plain) => {
  it('predicts and draws with the mean and the covariance of the formulas', async () => {
    const fitted = await shaken(model(process, Likelihood.gaussian()), { x: plane.x, y: plane.pairs })
    const values = parameters(fitted)
    const [layer, noise] = [plain(under(values, 'process')), values['likelihood.variance'] as number]
    const places = points.flatMap((x) => [0, 1].map((output) => ({ x, output })))
    const mean = points.map((x) => layer.at(x).map((f) => f.mean))
    const latent = matrixOf((a, b) => (a.output === b.output ? layer.between(a.x, b.x, a.output) : 0), places)
    const observed = latent.map((row, place) => row.with(place, row[place] + noise))

    for (const covariance of [latent, observed]) {
      const asked = { latent: covariance === latent }
      const found = await run(predict(fitted, points, { ...asked, covariance: true }))
      expectClose([found.mean, found.variance.flat(), found.covariance], [mean, diagonalOf(covariance), covariance])
      const draws = await run(sample(fitted, points, { ...asked, count, ...compiled }))
      expectMoments(
        draws.map((draw) => draw.flat()),
        mean.flat(),
        covariance,
      )
    }
  })
})

describe('a stack of two layers', async () => {
  const process = Process.stack(
    Process.inner({ noise: 0.1 })(Process.vip(network(), { functions: 4 })),
    Process.sparse(Kernel.rbf(), { inducing: 3 }),
  )
  const fitted = await shaken(model(process, Likelihood.gaussian()), regression)
  const [first, second] = [0, 1].map((depth) => under(parameters(fitted), `process.layers[${depth}]`))
  const [hidden, last] = [innerLayer(first, vipLayer(under(first, 'of'), [3, 1])), sparseLayer(second)]

  /** The average of g over the last layer's marginals at x, and four standard errors of its estimate from `count` paths. */
  const overPaths = (x: number[], g: (mean: number, variance: number) => number) => {
    const [{ mean, variance }] = hidden.at(x)
    const at = (h: number): number => last.at([h]).map((f) => g(f.mean, f.variance))[0]
    const [value, square] = [1, 2].map((power) => expected((h) => at(h) ** power, mean, variance, 100))
    return { value, margin: 4 * Math.sqrt((square - value ** 2) / count) }
  }
  const expectNear = (found: number, { value, margin }: ReturnType<typeof overPaths>): void =>
    expect(Math.abs(found - value)).toBeLessThan(margin)

  it('predicts the moments and the quantiles of the mixture over its hidden value', async () => {
    const asked = { latent: true, paths: count, quantiles: [0.1], ...compiled }
    const { mean, variance, quantiles } = await run(predict(fitted, points, asked))
    points.forEach((x, row) => {
      const [square, share] = [
        overPaths(x, (centre, spread) => centre ** 2 + spread),
        overPaths(x, (centre, spread) => normalBelow((quantiles[0][row] - centre) / Math.sqrt(spread))),
      ]
      expectNear(
        mean[row],
        overPaths(x, (centre) => centre),
      )
      expectNear(variance[row] + mean[row] ** 2, square)
      expectNear(0.1, share)
    })
  })

  it('draws functions with the predicted moments', async () => {
    // With 16 paths for each draw, the prediction's own error is small beside that of the draws.
    const asked = { latent: true, paths: 4 * count, ...compiled }
    const { mean, variance, covariance } = await run(predict(fitted, points, { ...asked, covariance: true }))
    expect(diagonalOf(covariance)).toEqual(variance)
    expectMoments(await run(sample(fitted, points, { count: count / 4, seed: 1, ...compiled })), mean, covariance)
  })

  it('gives a point the same prediction whatever else is asked, across chunks too', async () => {
    const many = normalRows(520, 2, 'many')
    const at = (x: number[][]) => run(predict(fitted, x, { paths: 3, quantiles: [0.2], ...compiled }))
    const [all, rows] = [await at(many), [519, 0, 512, 511]]
    const some = await at(rows.map((row) => many[row]))
    expectClose(
      [some.mean, some.variance, some.quantiles[0]],
      [all.mean, all.variance, all.quantiles[0]].map((values) => rows.map((row) => values[row])),
    )
  })
})

describe('a drawn function', () => {
  const gapsOf = async (fitted: Fitted): Promise<number[][]> =>
    (await run(sample(fitted, [points[0], points[2], points[0]], { count: 5 }))).map(([first, other, again]) =>
      [again, other].map((value) => Math.abs(value - first)),
    )
  const vip = <Outputs extends number>(outputs: Outputs) => Process.vip(network(), { outputs, functions: 4 })

  // A residual at a repeated point is singular, and a jitter up to 1e-8 leaves its values a few times 1e-4 apart.
  it.each<[string, Process, number]>([
    ['a DVIP', Process.stack(vip(2), vip(1)), 1e-12],
    ['a mixed stack', mixedStack(), 1e-3],
  ])('of %s has one value at a repeated point', async (_name, process, tolerance) => {
    const gaps = await gapsOf(await shaken(model(process, Likelihood.gaussian()), regression))
    expect(Math.max(...gaps.map(([repeated]) => repeated))).toBeLessThan(tolerance)
    expect(Math.max(...gaps.map(([, apart]) => apart))).toBeGreaterThan(0.1)
  })
})

describe('draws of a prior', () => {
  const x = [-1, 0.5, 2]
  const drawing = { count, ...compiled }
  const lines = Implicit.define({
    name: 'lines',
    params: { slope: 1.5 },
    value: (point, { slope }, { noise }) =>
      Tensor.add(Tensor.mul(slope, Tensor.dot(point, noise.normal(point.shape))), noise.uniform([])),
  })
  const ofLines = matrixOf((first: number, second) => 2.25 * first * second + 1 / 12, x)

  it('have its moments, for a prior of your own', async () => {
    expectMoments(await run(sample(lines(), x, drawing)), [0.5, 0.5, 0.5], ofLines)
  })

  it('come from the prior itself for an unfitted VIP, whose two functions could not span it', async () => {
    const subject = model(Process.vip(lines(), { functions: 2, outputs: 2 }), Likelihood.gaussian())
    const draws = (await run(sample(subject, x, drawing))).map((draw) => draw.flat())
    const covariance = matrixOf(
      (first: number, second) => ((first - second) % 2 === 0 ? ofLines[first >> 1][second >> 1] : 0),
      [0, 1, 2, 3, 4, 5],
    )
    expectMoments(draws, Array(6).fill(0.5), covariance)
  })

  it('have the weights that a Bayesian map declares', async () => {
    const moments = { weightMean: 2, weightDeviation: 0.5, biasMean: -1, biasDeviation: 3 }
    const prior = Implicit.fromNetwork(Network.bayesianAffine({ outputs: 1, ...moments }))
    const covariance = matrixOf((first: number, second) => 0.25 * first * second + 9, x)
    expectMoments(await run(sample(prior, x, drawing)), [-3, 0, 3], covariance)
  })

  it('come from the whole GP for an unfitted sparse one', async () => {
    const process = Process.sparse(Kernel.rbf({ lengthscale: 2, variance: 3 }), { inducing: 1, mean: () => 1 })
    const draws = await run(sample(model(process, Likelihood.gaussian()), x, drawing))
    expectMoments(draws, [1, 1, 1], matrixOf(rbf(2, 3), x))
  })

  it('have the covariance of rbf under many random features', async () => {
    const prior = Implicit.randomFeatures({ features: 1000, lengthscale: 2, variance: Param.fixed(3) })
    // The features add an error of 3/√1000, which is less than half that of the draws.
    expectMoments(await run(sample(prior, x, { ...drawing, count: 300 })), [0, 0, 0], matrixOf(rbf(2, 3), x))
  })

  it('need a model if the prior has several outputs', async () => {
    await expectFailure(sample(Implicit.bayesianNetwork({ outputs: 2 }), x, interpreted), 'ModelError', '2 outputs')
  })
})
