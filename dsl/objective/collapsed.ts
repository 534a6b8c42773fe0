import type { LowRankGaussian } from '../gaussian/gaussian.js'
import * as Gaussian from '../gaussian/index.js'
import { gaussianNoise } from '../likelihood/likelihood.js'
import { valueMask, weightedNoise } from '../points.js'
import type { LinearForm } from '../process/basis.js'
import { linear } from '../process/process.js'
import * as T from '../tensor/index.js'
import type { Tensor } from '../tensor/node.js'
import { vmapTree } from '../tensor/vmap.js'
import { define, type Problem } from './objective.js'
import { withWeightTerms } from './weights.js'

/** One output, or all outputs if they are coupled, as Bayesian linear regression. */
interface Regression {
  readonly gaussian: LowRankGaussian
  readonly y: Tensor
  /** 1 in the rows that observed this output, and are no padding. */
  readonly mask: Tensor
  /** The variance that the features leave out. */
  readonly leftOut: Tensor
}

/** Every output's regression, along a first axis. The traits that the objective needs ensure `linear` and `noise`. */
const regressionsOf = ({ process, observer, data, given }: Problem): Regression => {
  const form = process.linear as LinearForm
  const { mean, features, residual } = form.basis(data.x, given, data)
  const shape = form.coupled ? [1, data.y.shape[0]] : [process.outputs, data.x.shape[0]]
  const byOutput = (flat: Tensor): Tensor =>
    data.output ? T.broadcast(flat, shape) : T.transpose(T.reshape(flat, shape.toReversed()))
  const columns = T.transpose(features)
  const mask = form.coupled ? valueMask(data) : data.mask
  const observed = data.output && !form.coupled ? T.equal(T.expandDims(T.iota(shape[0]), 1), data.output) : 1
  return {
    gaussian: Gaussian.lowRank(
      T.broadcast(mean ?? 0, shape),
      T.broadcast(columns, [...shape, ...columns.shape.slice(-1)]),
      byOutput(weightedNoise(observer.noise as Tensor, data)),
    ),
    y: byOutput(data.y),
    mask: T.broadcast(mask ? T.mul(observed, mask) : observed, shape),
    leftOut: T.broadcast(residual ? Gaussian.variance(residual) : 0, shape),
  }
}

/**
 * The ELBO of one layer at its best q (Titsias, 2009): log N(y; m, ΦᵀΦ + σ²) − Σ residual variance/2σ². It needs all
 * rows at once, in time rows·M², and suits L-BFGS. A fit ends by setting q to that best.
 */
export const collapsed = define({
  name: 'collapsed',
  needs: [linear, gaussianNoise],
  weighted: true,
  takesPadding: true,
  value: (problem) => {
    const bound = ({ gaussian, y, mask, leftOut }: Regression): Tensor =>
      T.sub(Gaussian.logDensity(gaussian, y, mask), T.mul(0.5, T.dot(mask, T.div(leftOut, gaussian.residual))))
    return withWeightTerms(
      T.sum(vmapTree(bound, regressionsOf(problem))),
      problem.observer.noise as Tensor,
      problem.data,
    )
  },
  // With L·Lᵀ = I + ΦΦᵀ/σ², the best q is N((L·Lᵀ)⁻¹·Φ(y − m)/σ², (L·Lᵀ)⁻¹).
  closedFormOptimum: (problem) => {
    const best = vmapTree(({ gaussian, y, mask }) => {
      const { factor, whitened } = Gaussian.lowRankEvidence(...Gaussian.masked(gaussian, y, mask))
      return {
        mean: T.solveTriangular(factor, whitened, { transposed: true }),
        factor: T.factorize(T.choleskyInverse(factor), { name: 'the covariance of the weights' }),
      }
    }, regressionsOf(problem))
    return (problem.process.linear as LinearForm).parametersFor(best)
  },
})
