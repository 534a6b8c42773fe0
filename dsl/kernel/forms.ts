// The state-space forms of the Matérn and periodic kernels. A Matérn's state is f and its derivatives, the k-th divided by
// λᵏ, where λ = √(2ν)/lengthscale. Its transition is then a function of a = λ·(to − from) alone.
import { type StateSpaceBlock, unchanging } from '../state-space/block.js'
import { type Matrix, scaled } from '../state-space/matrix.js'
import * as T from '../tensor/index.js'
import type { Tensor } from '../tensor/node.js'
import { range } from '../tensor/shape.js'
import type { FormOptions } from './form.js'

type Scales = Readonly<Record<'variance' | 'lengthscale', Tensor>>

/** The transition is e⁻ᵃ times a matrix of polynomials in a. */
const matern =
  (order: number, correlation: Matrix, polynomials: (a: Tensor) => Matrix) =>
  ({ variance, lengthscale }: Scales): StateSpaceBlock => {
    const [covariance, rate] = [scaled(variance, correlation), T.div(Math.sqrt(2 * order), lengthscale)]
    return {
      covariance: () => covariance,
      transition: (from, to) => {
        const a = T.mul(rate, T.sub(to, from))
        return scaled(T.exp(T.neg(a)), polynomials(a))
      },
    }
  }

export const matern12 = matern(1 / 2, [[1]], () => [[1]])

export const matern32 = matern(
  3 / 2,
  [
    [1, 0],
    [0, 1],
  ],
  (a) => [
    [T.add(1, a), a],
    [T.neg(a), T.sub(1, a)],
  ],
)

export const matern52 = matern(
  5 / 2,
  [
    [1, 0, -1 / 3],
    [0, 1 / 3, 0],
    [-1 / 3, 0, 1],
  ],
  (a) => {
    const [square, half] = [T.square(a), T.mul(0.5, T.square(a))]
    return [
      [T.add(1, a, half), T.add(a, square), half],
      [T.neg(half), T.sub(T.add(1, a), square), T.sub(a, half)],
      [T.sub(half, a), T.sub(square, T.mul(3, a)), T.add(1, T.mul(-2, a), half)],
    ]
  },
)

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
