// The Gaussians of dsl/gaussian are expressions, and the language cannot run them, so their values are tested here.
import { describe, expect, it } from 'vitest'
import type { Gaussian } from '../../dsl/gaussian/gaussian.js'
import * as G from '../../dsl/gaussian/index.js'
import { type Nested, toNested } from '../../dsl/tensor/number-array.js'
import * as T from '../../dsl/tensor/index.js'
import { input, type Tensor, topologicalOrder } from '../../dsl/tensor/node.js'
import { randomSource } from '../../dsl/tensor/random.js'
import { range, sizeOf } from '../../dsl/tensor/shape.js'
import { interpret } from '../../src/backends/reference/interpret.js'
import { differentiate } from '../../dsl/tensor/differentiate.js'
import { differencing, expectClose } from '../support/expectations.support.js'
import {
  average,
  covarianceOf,
  finiteDifferences,
  logEvidence,
  matrixOf,
  normalLogDensity,
  posterior,
  total,
} from '../support/textbook.support.js'

/** Every input is 0: no jitter, no flushing of small entries, and the first seed. */
const valueOf = (tensor: Tensor): Nested => {
  const names = topologicalOrder([tensor]).flatMap(({ operation }) =>
    operation.kind === 'input' ? operation.name : [],
  )
  const [data] = interpret([tensor], new Map(names.map((name) => [name, Float64Array.of(0)])))
  return toNested({ shape: tensor.shape, data })
}

const rows = range(5)
const numbers = (rank: number) => ({
  mean: [0.3, -1, 0, 2, 0.5],
  features: rows.map((row) => range(rank).map((column) => Math.sin(1 + 2 * row * row + 5 * column * (row + 1)))),
  residual: [0.5, 1.5, 0.25, 2, 0.75],
  values: [1, -0.4, 0.9, 0.2, -1.3],
})
type Numbers = ReturnType<typeof numbers>
type Tensors = Record<keyof Numbers, Tensor>

const tensorsOf = ({ mean, features, residual, values }: Numbers): Tensors => ({
  mean: T.constant(mean),
  features: T.constant(features),
  residual: T.constant(residual),
  values: T.constant(values),
})

/** The covariance W·Wᵀ + diag(residual) between two rows. */
const between =
  ({ features, residual }: Numbers) =>
  (first: number, second: number): number =>
    total(features[first].map((value, column) => value * features[second][column])) +
    (first === second ? residual[first] : 0)

const given = (at: Numbers, known: readonly number[], noise: number | number[] = 0) => ({
  kernel: between(at),
  x: known,
  y: known.map((row) => at.values[row] - at.mean[row]),
  noise,
})

const leftOut = (at: Numbers): number[] =>
  rows.map((row) => {
    const { mean, variance } = posterior(given(at, rows.toSpliced(row, 1)), [row])
    return normalLogDensity(at.values[row], at.mean[row] + mean[0], variance[0])
  })

const slopes = (value: (at: Nested) => number, at: Nested): Nested =>
  typeof at === 'number'
    ? finiteDifferences(({ moved }) => value(moved), { moved: at }).moved
    : at.map((item, place) => slopes((moved) => value(at.with(place, moved)), item))

const expectGradients = (
  at: Numbers,
  expression: (tensors: Tensors) => Tensor,
  plain: (at: Numbers) => number,
): void => {
  const tensors = tensorsOf(at)
  const keys = Object.keys(at) as (keyof Numbers)[]
  const gradients = differentiate(
    expression(tensors),
    keys.map((key) => tensors[key]),
  )
  const expected = keys.map((key) => slopes((moved) => plain({ ...at, [key]: moved }), at[key]))
  expectClose(gradients.map(valueOf), expected, differencing)
}

const fullMatrix = ({ features, residual }: Tensors): Tensor =>
  T.add(T.matmul(features, T.transpose(features)), T.diagonalMatrix(residual))
const asLowRank = ({ mean, features, residual }: Tensors) => G.lowRank(mean, features, residual)
const asDense = (tensors: Tensors) => G.dense(tensors.mean, fullMatrix(tensors))

/** Each sample moment lies within 4.5 of its standard errors, as all but 1 in 100,000 do. */
const expectMoments = (gaussian: Gaussian, mean: readonly number[], covariance: readonly number[][]): void => {
  const count = 4000
  const columns = valueOf(T.transpose(G.sample(gaussian, randomSource(), count))) as number[][]
  expect(columns.map((column) => column.length)).toEqual(mean.map(() => count))
  columns.forEach((first, i) => {
    expect(Math.abs(average(first) - mean[i])).toBeLessThanOrEqual(4.5 * Math.sqrt(covariance[i][i] / count))
    columns.forEach((second, j) => {
      const error = Math.sqrt((covariance[i][i] * covariance[j][j] + covariance[i][j] ** 2) / count)
      expect(Math.abs(covarianceOf(first, second) - covariance[i][j])).toBeLessThanOrEqual(4.5 * error)
    })
  })
}

describe.each<[string, Numbers, (tensors: Tensors) => Gaussian]>([
  ['diagonal', numbers(0), ({ mean, residual }) => G.diagonal(mean, residual)],
  ['of rank 1', numbers(1), asLowRank],
  ['of rank 3', numbers(3), asLowRank],
  ['of more features than values', numbers(7), asLowRank],
  ['dense', numbers(4), asDense],
])('a Gaussian that is %s', (_, at, build) => {
  const tensors = tensorsOf(at)
  const gaussian = build(tensors)
  const matrix = matrixOf(between(at), rows)

  it('has its covariance and variance', () => {
    expectClose(valueOf(G.covariance(gaussian)), matrix)
    expectClose(
      valueOf(G.variance(gaussian)),
      rows.map((row) => matrix[row][row]),
    )
  })

  it('has the log-density of the dense formula', () => {
    expectClose(valueOf(G.logDensity(gaussian, tensors.values)), logEvidence(given(at, rows)))
  })

  it('has the slopes of that formula, whatever the density is multiplied by', () => {
    expectGradients(
      at,
      (all) => T.mul(-3, G.logDensity(build(all), all.values)),
      (moved) => -3 * logEvidence(given(moved, rows)),
    )
  })

  it('leaves each value out as conditioning on the others does', () => {
    expectClose(valueOf(G.leaveOneOut(gaussian, tensors.values)), leftOut(at))
  })

  it('has the slopes of leaving out, with a different weight on each value', () => {
    expectGradients(
      at,
      (all) => T.dot(T.iota(rows.length), G.leaveOneOut(build(all), all.values)),
      (moved) => total(leftOut(moved).map((density, row) => row * density)),
    )
  })

  it('takes noise on its diagonal only, and keeps its structure', () => {
    const noise = [0.1, 0, 0.3, 0.4, 2]
    const noisy = G.addNoise(gaussian, T.constant(noise))
    expect(noisy.structure).toBe(gaussian.structure)
    expectClose(
      valueOf(G.covariance(noisy)),
      matrix.map((row, place) => row.with(place, row[place] + noise[place])),
    )
    expectClose(valueOf(G.logDensity(noisy, tensors.values)), logEvidence(given(at, rows, noise)))
  })

  it('keeps its density and gradient under vmap', () => {
    const scales = T.constant([1, 2.5])
    const densities = T.vmap((scale) =>
      G.logDensity(build({ ...tensors, residual: T.mul(scale, tensors.residual) }), tensors.values),
    )(scales)
    const plain = (scale: Nested) =>
      logEvidence(given({ ...at, residual: at.residual.map((value) => Number(scale) * value) }, rows))
    expectClose(valueOf(densities), [1, 2.5].map(plain))
    expectClose(
      valueOf(differentiate(T.sum(densities), [scales])[0]),
      [1, 2.5].map((scale) => slopes(plain, scale)),
      differencing,
    )
  })

  it('draws samples with its mean and covariance', () => expectMoments(gaussian, at.mean, matrix))
})

describe('conditioning on the first three values', () => {
  const at = numbers(2)
  const tensors = tensorsOf(at)
  const part = (start: number, end: number) =>
    tensorsOf({
      mean: at.mean.slice(start, end),
      features: at.features.slice(start, end),
      residual: at.residual.slice(start, end),
      values: at.values.slice(start, end),
    })
  const [known, asked] = [part(0, 3), part(3, 5)]
  const cross = T.slice(T.slice(fullMatrix(tensors), 0, 3), 3, 5, 1)
  const expected = posterior(given(at, [0, 1, 2]), [3, 4])
  const mean = expected.mean.map((shift, place) => at.mean[3 + place] + shift)

  describe.each<[string, Gaussian]>([
    ['dense', G.densePosterior(asDense(asked), cross, G.denseEvidence(asDense(known), known.values))],
    ['lowRank', G.lowRankPosterior(asLowRank(asked), G.lowRankEvidence(asLowRank(known), known.values))],
  ])('%s', (structure, gaussian) => {
    it('keeps the structure, and has the moments of the dense formula', () => {
      expect(gaussian.structure).toBe(structure)
      expectClose([gaussian.mean, G.variance(gaussian), G.covariance(gaussian)].map(valueOf), [
        mean,
        expected.variance,
        expected.covariance(),
      ])
    })

    it('obeys the chain rule', () => {
      expectClose(
        valueOf(G.logDensity(gaussian, asked.values)),
        logEvidence(given(at, rows)) - logEvidence(given(at, [0, 1, 2])),
      )
    })

    it('draws samples with those moments', () => expectMoments(gaussian, mean, expected.covariance()))
  })
})

it('a value with no variance is sampled as its mean', () => {
  const mean = T.constant([2, -1])
  const gaussians = [
    G.diagonal(mean, T.constant([0, 4])),
    G.lowRank(mean, T.constant([[0], [2]])),
    G.dense(
      mean,
      T.constant([
        [0, 0],
        [0, 4],
      ]),
    ),
  ]
  for (const gaussian of gaussians)
    expectMoments(
      gaussian,
      [2, -1],
      [
        [0, 0],
        [0, 4],
      ],
    )
})

it('a diagonal or thin Gaussian builds no matrix over its values for its density, gradient, variance or samples', () => {
  const [mean, residual, values] = ['mean', 'residual', 'values'].map((name) => input(name, [100]))
  const features = input('features', [100, 3])
  for (const gaussian of [G.diagonal(mean, residual), G.lowRank(mean, features, residual)]) {
    const density = G.logDensity(gaussian, values)
    const roots = [
      density,
      ...differentiate(density, [mean, residual, features]),
      G.variance(gaussian),
      G.sample(gaussian, randomSource(), 2),
    ]
    expect(Math.max(...topologicalOrder(roots).map(({ shape }) => sizeOf(shape)))).toBeLessThanOrEqual(100 * 3)
  }
})
