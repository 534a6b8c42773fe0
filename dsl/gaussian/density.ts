import { maskedSum } from '../points.js'
import * as T from '../tensor/index.js'
import type { Tensor } from '../tensor/node.js'
import { denseEvidence, lowRankEvidence } from './conditioning.js'
import {
  asDense,
  type DenseGaussian,
  diagonal,
  type Gaussian,
  type LowRankGaussian,
  masked,
  type Solver,
  solverOf,
} from './gaussian.js'

const logTwoPi = Math.log(2 * Math.PI)

export const outer = (first: Tensor, second: Tensor): Tensor => T.mul(T.expandDims(first, 1), second)
export const halfLogDeterminant = (factor: Tensor): Tensor => T.sum(T.log(T.diagonal(factor)))

/** log N(y; mean, variance), element by element. */
export const normalLogDensity = (values: Tensor, mean: Tensor, variance: Tensor): Tensor =>
  T.mul(-0.5, T.add(T.div(T.square(T.sub(values, mean)), variance), T.log(variance), logTwoPi))

/** With α = K⁻¹(y − m), the gradient by K is ½(ααᵀ − K⁻¹): a third of the work of going back through the factorization. */
const denseLogDensity = (gaussian: DenseGaussian, values: Tensor, mask?: Tensor): Tensor => {
  const { factor, whitened } = denseEvidence(gaussian, values)
  // Jitter reaches the padding's diagonal too, so that is left out of the determinant.
  const value = T.sub(
    T.mul(-0.5, T.add(T.sum(T.square(whitened)), mask ? T.mul(T.sum(mask), logTwoPi) : values.shape[0] * logTwoPi)),
    maskedSum(T.log(T.diagonal(factor)), mask),
  )
  return T.withGradient(value, {
    inputs: [gaussian.matrix, T.sub(values, gaussian.mean)],
    saved: [factor, T.solveTriangular(factor, whitened, { transposed: true })],
    rule: (gradient, [lower, weights]) => [
      T.mul(T.mul(0.5, gradient), T.sub(outer(weights, weights), T.choleskyInverse(lower))),
      T.mul(T.neg(gradient), weights),
    ],
  })
}

/** Woodbury: the density under the diagonal alone, plus ½‖L⁻¹WᵀD⁻¹r‖² − log det L. It costs values·rank². */
const lowRankLogDensity = (gaussian: LowRankGaussian, values: Tensor): Tensor => {
  const { factor, whitened } = lowRankEvidence(gaussian, values)
  const independent = logDensity(diagonal(gaussian.mean, gaussian.residual), values)
  return T.add(independent, T.sub(T.mul(0.5, T.sum(T.square(whitened))), halfLogDeterminant(factor)))
}

/** The joint log-density of the values whose mask is not 0, in nats. */
export const logDensity = (gaussian: Gaussian, values: Tensor, mask?: Tensor): Tensor => {
  const solver = solverOf(gaussian)
  if (solver) return solver.logDensity(T.sub(values, gaussian.mean), solver.noise, mask)
  if (mask && gaussian.structure === 'dense') return denseLogDensity(...masked(gaussian, values, mask), mask)
  if (mask) return T.add(logDensity(...masked(gaussian, values, mask)), T.mul(0.5 * logTwoPi, T.sum(T.sub(1, mask))))
  if (gaussian.structure === 'diagonal') return T.sum(normalLogDensity(values, gaussian.mean, gaussian.variance))
  const thin = gaussian.structure === 'lowRank' && gaussian.features.shape[1] < values.shape[0]
  return thin ? lowRankLogDensity(gaussian, values) : denseLogDensity(asDense(gaussian), values)
}

/** Z·r and the diagonal of Z, for Z = K⁻¹ and the residuals r. */
const denseSolve = (gaussian: Gaussian, values: Tensor): ReturnType<Solver['solve']> => {
  const full = asDense(gaussian)
  const inverse = T.choleskyInverse(denseEvidence(full, values).factor)
  const precision = T.withGradient(inverse, {
    inputs: [full.matrix],
    saved: [inverse],
    rule: (gradient, [saved]) => [T.neg(T.matmul(T.matmul(saved, gradient), saved))],
  })
  return { weights: T.matmul(precision, T.sub(values, full.mean)), precisions: T.diagonal(precision) }
}

/**
 * For each value, its log-density given all the others: with Z = K⁻¹, its residual is (Z·r)ᵢ/Zᵢᵢ and its variance 1/Zᵢᵢ.
 * A value whose mask is 0 tells nothing of the others.
 */
export const leaveOneOut = (gaussian: Gaussian, values: Tensor, mask?: Tensor): Tensor => {
  const solver = solverOf(gaussian)
  const { weights, precisions } = solver
    ? solver.solve(T.sub(values, gaussian.mean), solver.noise, mask)
    : denseSolve(...masked(gaussian, values, mask))
  const variance = T.div(1, precisions)
  return normalLogDensity(T.mul(weights, variance), T.zeros([]), variance)
}
