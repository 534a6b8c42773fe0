import type { Deferred } from '../component/component.js'
import { numberWhere, optional, wholeNumber } from '../component/setting.js'
import type { DenseGaussian } from '../gaussian/gaussian.js'
import * as Gaussian from '../gaussian/index.js'
import { deferred } from '../param.js'
import { type Points, pickOutputs } from '../points.js'
import * as T from '../tensor/index.js'
import type { Tensor } from '../tensor/node.js'
import { range } from '../tensor/shape.js'
import { type Given, oneLayer, type Process, type ProcessContext, type ProcessMethods, variational } from './process.js'

/** Output h is mean + aₕ·features + a residual, where the weights aₕ are standard normal a priori. */
export interface Basis {
  /** [1 or outputs, rows] */
  readonly mean: Tensor
  /** [size, rows] if all outputs share them, else [outputs, size, rows]. */
  readonly features: Tensor
  /** What the features leave of each output's prior, with mean 0. */
  readonly residual?: DenseGaussian
}

/** q(aₕ) = N(meanₕ, Cₕ·Cₕᵀ), as [outputs, size] and as the rows of each lower triangle C laid end to end. */
export interface Weights {
  readonly mean: Tensor
  readonly factor: Tensor
}

export interface LinearBehaviour {
  basis(x: Tensor, given: Given): Basis
  weights(size: number, given: Given): Weights
}

export const layerTraits = [variational, oneLayer] as const

/** A process that can stand alone, or in a stack. */
export type Layer<Inputs extends number = number, Outputs extends number = number> = Process<
  Outputs,
  (typeof layerTraits)[number],
  Inputs
>

export interface LayerWidths<Inputs extends number, Outputs extends number> {
  /** Default: whatever arrives. Give it to have it checked. */
  readonly inputs?: Inputs
  /** Independent functions. Default 1. */
  readonly outputs?: Outputs
}

const outputCount = numberWhere(
  'a whole number from 1 to 65536',
  (value) => wholeNumber(1).is(value) && value <= 2 ** 16,
)

export const layerWidths = { inputs: optional(wholeNumber(1)), outputs: optional(outputCount, 1) }
export const layerParams = { posteriorMean: deferred(), posteriorFactor: deferred() }

const rowStart = (row: Tensor): Tensor => T.mul(0.5, row, T.add(row, 1))

/** Each Cᵀ, as [outputs, size, size]. */
const transposedFactors = ({ mean, factor }: Weights): Tensor => {
  const row = T.iota(mean.shape[1])
  const column = T.expandDims(row, 1)
  return T.where(T.lessEqual(column, row), T.gather(factor, T.add(rowStart(row), column), 1), 0)
}

/** From lower triangular matrices, as [outputs, size, size], to the `factor` of `Weights`. */
export const packed = (lower: Tensor): Tensor => {
  const [outputs, size] = lower.shape
  const positions = range(size).flatMap((row) => range(row + 1).map((column) => row * size + column))
  return T.gather(T.reshape(lower, [outputs, size * size]), T.constant(positions), 1)
}

/** KL(q ‖ N(0, I)) = ½(‖C‖² + ‖mean‖² − size) − Σ log |Cᵢᵢ|, summed over the outputs. */
const divergenceOf = ({ mean, factor }: Weights): Tensor => {
  const [outputs, size] = mean.shape
  const diagonal = T.gather(factor, T.add(rowStart(T.iota(size)), T.iota(size)), 1)
  const squares = T.add(T.sum(T.square(factor)), T.sum(T.square(mean)), -outputs * size)
  return T.sub(T.mul(0.5, squares), T.sum(T.log(T.abs(diagonal))))
}

/** From [outputs, rows] to flat values. */
const byRow = (values: Tensor): Tensor => T.reshape(T.transpose(values), [values.shape[0] * values.shape[1]])

/** The matrix of flat values, from one [rows, rows] block for each independent output. */
const interleaved = (blocks: Tensor): Tensor => {
  const [outputs, rows] = blocks.shape
  const spread = T.where(T.expandDims(T.eye(outputs), 1), T.expandDims(T.moveAxis(blocks, 0, 1), -1), 0)
  return T.reshape(spread, [rows * outputs, rows * outputs])
}

/** mean + a·features, as [outputs, rows]. */
const combined = ({ mean, features }: Basis, weights: Tensor): Tensor =>
  T.add(mean, T.at(T.matmul(T.expandDims(weights, 1), features), 0, 1))

export interface LayerParts extends Record<keyof typeof layerParams, Deferred>, Pick<LinearBehaviour, 'basis'> {
  /** One draw of the prior that the basis approximates, as [outputs, rows]. */
  prior(x: Tensor, given: Given): Tensor
}

/** Bayesian linear regression on a basis, with a Gaussian q. VIP and sparse GP layers differ in their basis alone. */
export const layerMethods = (parts: LayerParts, { outputs }: ProcessContext): ProcessMethods => {
  const weights: LinearBehaviour['weights'] = (size, { start }) => {
    const entries = (size * (size + 1)) / 2
    const diagonal = new Set(range(size).map((row) => (row * (row + 3)) / 2))
    const deviation = start.quiet ? 1e-5 : 1
    return {
      mean: parts.posteriorMean([outputs, size], () => 0),
      factor: parts.posteriorFactor([outputs, entries], (_, index) => (diagonal.has(index % entries) ? deviation : 0)),
    }
  }
  const posteriorAt = ({ x }: Points, given: Given): [Basis, Weights] => {
    const basis = parts.basis(x, given)
    return [basis, weights(T.transpose(basis.features).shape.at(-1) ?? 0, given)]
  }
  return {
    linear: { basis: parts.basis, weights },
    at: (points, given) => {
      const [basis, q] = posteriorAt(points, given)
      const { residual } = basis
      const spread = T.matmul(transposedFactors(q), basis.features)
      const variance = T.sum(T.square(spread), 1)
      const everything: DenseGaussian = {
        structure: 'dense',
        mean: byRow(combined(basis, q.mean)),
        matrix: interleaved(T.add(T.matmul(T.transpose(spread), spread), residual?.matrix ?? 0)),
        variance: byRow(T.add(variance, residual?.variance ?? 0)),
        scale: byRow(T.add(variance, residual?.scale ?? 0)),
      }
      const gaussian = Gaussian.select(everything, (values) => pickOutputs(points, values))
      return { gaussian, variational: true, divergence: divergenceOf(q) }
    },
    draw: (points, given) => {
      if (given.purpose === 'prior') return pickOutputs(points, byRow(parts.prior(points.x, given)))
      const [basis, q] = posteriorAt(points, given)
      const deviations = T.matmul(T.expandDims(given.random.normal(q.mean.shape), 1), transposedFactors(q))
      const rest = basis.residual ? Gaussian.sample(basis.residual, given.random, outputs) : 0
      return pickOutputs(points, byRow(T.add(combined(basis, T.add(q.mean, T.at(deviations, 0, 1))), rest)))
    },
  }
}
