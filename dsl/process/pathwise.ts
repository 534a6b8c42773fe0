// Matheron's rule (Wilson and others, 2020): a draw of the posterior is a draw g of the prior, plus the posterior mean of
// what g leaves unexplained. Only g is approximate, as a sum of random features.
import { type Feature, type Featured, featureOf, randomSigns } from '../kernel/feature.js'
import { diagonalOf, matrixOf, type PairFunction } from '../kernel/kernel.js'
import { atEachRow, type Located } from '../points.js'
import * as T from '../tensor/index.js'
import type { Tensor } from '../tensor/node.js'
import type { RandomSource } from '../tensor/random.js'
import type { EvalOptions, PathwiseOptions, Summary } from './process.js'

/** Draws of a prior with a mean of 0, as [functions, rows]. */
interface PriorDraws {
  /** The component that is asked for, or the whole, at the points that are asked for. */
  readonly asked: Tensor
  /** The whole, at the points that it is conditioned on. */
  readonly given: Tensor
}

/** Σⱼ wⱼ·φⱼ/√J with standard normal w, for each of some uncorrelated `functions`. Its covariance is the kernel, for any J. */
export const priorDraws = (
  kernel: PairFunction,
  points: { readonly asked: Located; readonly given?: Located },
  { random, pathwise: { features, terms = [{ kernel, chosen: true }] } }: PathwiseOptions,
  functions: number = 1,
): PriorDraws => {
  const sets = [points.asked, points.given ?? points.asked]
  let [asked, given] = sets.map(({ x }) => T.zeros([functions, x.shape[0]]))
  for (const term of terms) {
    const values = random.repeat(features, (own) => {
      const feature = featureOf(term.kernel, own)
      return sets.map((set) => atEachRow(feature, set))
    })
    const weights = T.mul(random.normal([functions, features]), 1 / Math.sqrt(features))
    if (term.chosen) asked = T.add(asked, T.matmul(weights, values[0]))
    given = T.add(given, T.matmul(weights, values[1]))
  }
  return { asked, given }
}

/** Some points, with the lower factor L of their covariance: the kernel's matrix, plus a diagonal. */
interface Factorized {
  readonly points: Located
  readonly factor: Tensor
  /** [rows]: 0 in rows that are only padding. */
  readonly mask?: Tensor
}

/**
 * L⁻¹·(g + ε) at the points, as [functions, rows]. The variance of ε is what L·Lᵀ has on its diagonal beyond the kernel:
 * the noise, and any jitter.
 */
const whitenedDraws = (
  kernel: PairFunction,
  { points, factor, mask }: Factorized,
  drawn: Tensor,
  { random }: EvalOptions,
): Tensor => {
  const noise = T.sub(T.sum(T.square(factor), 1), diagonalOf(kernel, points))
  const noisy = T.add(drawn, T.mul(T.safeSqrt(noise), random.normal(drawn.shape)))
  return T.transpose(T.solveTriangular(factor, T.transpose(mask ? T.where(mask, noisy, 0) : noisy)))
}

/**
 * g(x) + k(x, X)·L⁻ᵀ·(whitened − L⁻¹·(g(X) + ε)): draws, as [functions, rows], of a GP with a mean of 0 that has the values
 * L·whitened at X. `whitened` is [functions, rows of X]. With no such evidence they are draws of the prior.
 */
export const posteriorDraws = (
  kernel: PairFunction,
  asked: Located,
  evidence: (Factorized & { readonly whitened: Tensor }) | undefined,
  options: PathwiseOptions,
  functions: number = 1,
): Tensor => {
  const prior = priorDraws(kernel, { asked, given: evidence?.points }, options, functions)
  if (!evidence) return prior.asked
  const { points, factor, mask, whitened } = evidence
  const unexplained = T.sub(whitened, whitenedDraws(kernel, evidence, prior.given, options))
  const weights = T.transpose(T.solveTriangular(factor, T.transpose(unexplained), { transposed: true }))
  const cross = matrixOf(options.component?.kernel ?? kernel, points, asked)
  return T.add(prior.asked, T.matmul(mask ? T.where(mask, weights, 0) : weights, cross))
}

/** The same options for `outputs` independent functions of one kernel: a feature has a sign of its own for each. */
export const forIndependentOutputs = (
  kernel: PairFunction,
  outputs: number,
  options: PathwiseOptions,
): PathwiseOptions => {
  const { features, terms = [{ kernel, chosen: true }] } = options.pathwise
  const signed = (shared: Featured): Featured => ({
    feature: (random: RandomSource): Feature => {
      const [feature, signs] = [featureOf(shared, random), randomSigns(random, [outputs])]
      return (x, output) => T.mul(T.gather(signs, output ?? 0), feature(x))
    },
  })
  return { ...options, pathwise: { features, terms: terms.map((term) => ({ ...term, kernel: signed(term.kernel) })) } }
}

/** L⁻¹·(u − the prior's mean), as [outputs, rows], for one draw u of the q that `Process.latentGp` keeps. */
export const whitenedFromQ = ({ weights, priorFactor, covariance }: Summary, { random }: EvalOptions): Tensor => {
  const remedy = 'Use float64 on cpu(), or Process.sparse'
  const factors = T.vmap((one) => T.factorize(one, { name: 'the covariance of the posterior', remedy }))(covariance)
  const deviations = T.at(T.matmul(factors, T.expandDims(random.normal(weights.shape), 2)), 0, 2)
  return T.add(T.matmul(weights, priorFactor), T.transpose(T.solveTriangular(priorFactor, T.transpose(deviations))))
}
