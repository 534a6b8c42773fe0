// The state-space forms of the Matérn and periodic kernels. A Matérn's state is f and its derivatives, the k-th divided by
// λᵏ, where λ = √(2ν)/lengthscale. Its transition is then a function of a = λ·(to − from) alone.
import { type StateSpaceBlock, unchanging } from '../state-space/block.js'
import { type Matrix, plus, scaled, tabulated, times, total } from '../state-space/matrix.js'
import * as T from '../tensor/index.js'
import type { Operand, Tensor } from '../tensor/node.js'
import { range } from '../tensor/shape.js'
import type { FormOptions } from './form.js'

type Scales = Readonly<Record<'variance' | 'lengthscale', Tensor>>

/** Coefficients, from the constant term up. */
type Polynomial = readonly number[]

const valueOf = (coefficients: Polynomial, terms: readonly Operand[]): Operand =>
  total(coefficients.map((coefficient, power) => times(coefficient, terms[power])))

const productOf = (first: Polynomial, second: Polynomial): Polynomial =>
  range(first.length + second.length - 1).map((power) =>
    first.reduce((sum, coefficient, own) => sum + coefficient * (second[power - own] ?? 0), 0),
  )

/** Below this a, `seriesTerms` terms reach rounding error. Above it, the closed form is not small enough to cancel much. */
const seriesReach = 1 / 8
const seriesTerms = 10

/**
 * Jₖ = ∫ sᵏ·e⁻²ˢ ds from 0 to a, for k up to `highest`, from the terms wₖ = aᵏ·e⁻²ᵃ. By parts, 2·Jₖ = k·Jₖ₋₁ − wₖ. That cancels
 * upwards for a small a, so there the highest comes from its series, and all the others come from the highest.
 */
const integralsOf = (a: Tensor, decay: Tensor, highest: number): Operand[] => {
  const weights = range(highest).reduce((lower, power) => [...lower, T.mul(lower[power], a)], [T.square(decay)])
  const closed = weights.reduce<Operand>((lower, weight, k) => T.mul(0.5, T.sub(times(k || 1, lower), weight)), 1)
  // Jₖ = wₖ·a·Σⱼ (2a)ʲ·k!/(k + 1 + j)!
  const series = range(seriesTerms)
    .reduce((lower, term) => [...lower, (2 * lower[term]) / (highest + 2 + term)], [1 / (highest + 1)])
    .reduceRight<Operand>((rest, coefficient) => plus(coefficient, times(rest, a)), 0)
  const top = T.withGradient(T.where(T.less(a, seriesReach), T.mul(weights[highest], a, series), closed), {
    inputs: [a],
    saved: [weights[highest]],
    rule: (gradient, [weight]) => [T.mul(gradient, weight)],
  })
  return range(highest).reduceRight<Operand[]>(
    (higher, k) => [times(1 / (k + 1), T.add(T.mul(2, higher[0]), weights[k + 1])), ...higher],
    [top],
  )
}

/**
 * The transition is e⁻ᵃ times a matrix of polynomials in a. White noise of the given `density` drives the last entry, so
 * the noise of a step is density·∫ g·gᵀ, for the transition's last column g. That keeps its digits where a is small.
 */
const matern =
  (correlation: Matrix, density: number, polynomials: readonly (readonly Polynomial[])[]) =>
  ({ variance, lengthscale }: Scales): StateSpaceBlock => {
    const size = correlation.length
    const [covariance, rate] = [scaled(variance, correlation), T.div(Math.sqrt(2 * size - 1), lengthscale)]
    const stepOf = (from: Tensor, to: Tensor): [a: Tensor, decay: Tensor] => {
      const a = T.mul(rate, T.sub(to, from))
      return [a, T.exp(T.neg(a))]
    }
    return {
      covariance: () => covariance,
      transition: (from, to) => {
        const [a, decay] = stepOf(from, to)
        const terms = range(size - 1).reduce((lower, power) => [...lower, T.mul(lower[power], a)], [decay])
        return polynomials.map((row) => row.map((entry) => valueOf(entry, terms)))
      },
      noise: (from, to) => {
        const integrals = integralsOf(...stepOf(from, to), 2 * size - 2)
        const driven = polynomials.map((row) => row[size - 1])
        const unit = tabulated(size, (row, column) => valueOf(productOf(driven[row], driven[column]), integrals))
        return scaled(T.mul(density, variance), unit)
      },
    }
  }

export const matern12 = matern([[1]], 2, [[[1]]])

// prettier-ignore
export const matern32 = matern([[1, 0], [0, 1]], 4, [
  [[1, 1], [0, 1]],
  [[0, -1], [1, -1]],
])

// prettier-ignore
export const matern52 = matern([[1, 0, -1 / 3], [0, 1 / 3, 0], [-1 / 3, 0, 1]], 16 / 3, [
  [[1, 1, 1 / 2], [0, 1, 1], [0, 0, 1 / 2]],
  [[0, 0, -1 / 2], [1, 1, -1], [0, 1, -1 / 2]],
  [[0, -1, 1 / 2], [0, -3, 1], [1, -2, 1 / 2]],
])

/** Enough points on a period that no harmonic which matters is mistaken for a lower one. */
const pointsFor = (harmonics: number): number => 4 * harmonics + 64

/**
 * The shares q₀ … q_harmonics of the periodic kernel's cosine series, by the trapezoid rule over one period.
 * In closed form qⱼ = 2·e⁻ᶻ·Iⱼ(z) for z = 1/lengthscale², and half of that for j = 0 (Solin and Särkkä, 2014).
 */
const sharesOf = (lengthscale: Tensor, harmonics: number): Tensor => {
  const points = pointsFor(harmonics)
  const [steps, orders] = [T.iota(points), T.iota(harmonics + 1)]
  const correlation = T.exp(T.mul(T.square(T.sin(T.mul(steps, Math.PI / points))), T.div(-2, T.square(lengthscale))))
  const waves = T.cos(T.mul(T.expandDims(orders, 1), steps, (2 * Math.PI) / points))
  return T.mul(T.matmul(waves, correlation), T.where(orders, 2 / points, 1 / points))
}

/** A constant, and a cosine and a sine for each harmonic, whose coefficients are independent and never change. */
export const periodic = (
  { variance, lengthscale, period }: Scales & { readonly period: Tensor },
  { epoch, harmonics }: FormOptions,
): StateSpaceBlock => {
  const copies = range(2 * harmonics + 1)
  const orders = T.constant(copies.map((copy) => Math.ceil(copy / 2)))
  const lags = T.constant(copies.map((copy) => ((copy % 2) * Math.PI) / 2))
  const amplitudes = T.safeSqrt(T.gather(sharesOf(lengthscale, harmonics), orders))
  return unchanging(variance, (time) => {
    const turns = T.div(T.sub(time, epoch), period)
    const angle = T.mul(2 * Math.PI, T.sub(turns, T.floor(turns)))
    return [T.mul(amplitudes, T.cos(T.sub(T.mul(orders, angle), lags)))]
  })
}
