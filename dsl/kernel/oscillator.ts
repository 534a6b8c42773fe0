import type { StateSpaceBlock } from '../state-space/block.js'
import { scaled } from '../state-space/matrix.js'
import * as T from '../tensor/index.js'
import type { Operand, Tensor } from '../tensor/node.js'
import { range } from '../tensor/shape.js'
import { randomSigns } from './feature.js'
import { define } from './kernel.js'
import { fourierFeature } from './spectra.js'
import * as starts from './starts.js'
import { productOverColumns } from './stationary.js'

/** Where |u| is below this, the terms of the series reach rounding error. Beyond it, the closed forms lose no more than a digit. */
const seriesReach = 0.25
const seriesTerms = 8

/** Σ (−u)ᵏ/(2k + shift)!, for a shift of 0 or 1: cos √u, or sin √u/√u. */
const series = (u: Tensor, shift: number): Operand =>
  range(seriesTerms - 1).reduceRight<Operand>(
    (rest, k) => T.sub(1, T.mul(u, rest, 1 / ((2 * k + 1 + shift) * (2 * k + 2 + shift)))),
    1,
  )

/**
 * After a phase a ≥ 0 with the damping ratio ζ, and with u = (1 − ζ²)·a²: e^(−ζa)·cos √u, and e^(−ζa)·a·sin √u/√u. Both are
 * smooth in u, and hyperbolic where it is negative, so one formula serves under-, critically and over-damped motion.
 */
const ringing = (a: Tensor, damping: Tensor): { even: Tensor; odd: Tensor } => {
  const discriminant = T.mul(T.sub(1, damping), T.add(1, damping))
  const u = T.mul(discriminant, T.square(a))
  const [isNear, isUnder] = [T.less(T.abs(u), seriesReach), T.less(0, discriminant)]
  // Each branch gets harmless numbers where it is not taken, since all of them are differentiated.
  const small = T.where(isNear, u, 0)
  const rate = T.sqrt(T.where(T.equal(discriminant, 0), 1, T.abs(discriminant)))
  const decay = T.exp(T.neg(T.mul(damping, a)))
  // The two real rates are ζ ± rate, and their product is 1.
  const fastRate = T.add(damping, rate)
  const [slow, fast] = [T.div(a, fastRate), T.mul(a, fastRate)].map((exponent) => T.mul(0.5, T.exp(T.neg(exponent))))
  const angle = T.mul(rate, a)
  const even = T.where(isUnder, T.mul(decay, T.cos(angle)), T.add(slow, fast))
  const odd = T.div(T.where(isUnder, T.mul(decay, T.sin(angle)), T.sub(slow, fast)), rate)
  return {
    even: T.where(isNear, T.mul(decay, series(small, 0)), even),
    odd: T.where(isNear, T.mul(decay, a, series(small, 1)), odd),
  }
}

/** The state is f, and its slope by the phase. */
const blockOf = ({ variance, period, damping }: Record<'variance' | 'period' | 'damping', Tensor>): StateSpaceBlock => {
  const phaseOf = (from: Tensor, to: Tensor): Tensor => T.mul(T.sub(to, from), T.div(2 * Math.PI, period))
  const transition = (from: Tensor, to: Tensor): Tensor[][] => {
    const { even, odd } = ringing(phaseOf(from, to), damping)
    return [
      [T.add(even, T.mul(damping, odd)), odd],
      [T.neg(odd), T.sub(even, T.mul(damping, odd))],
    ]
  }
  return {
    covariance: () => [
      [variance, 0],
      [0, variance],
    ],
    transition,
    // I − A·Aᵀ, rewritten by det A = e^(−2ζa) so that each term has a factor ζa. Its rounding error then shrinks with the step.
    noise: (from, to) => {
      const [[ofValue, odd], [, ofSlope]] = transition(from, to)
      const lost = T.neg(T.expm1(T.mul(-2, damping, phaseOf(from, to))))
      const driven = T.mul(2, damping, odd)
      const cross = T.mul(driven, odd)
      return scaled(variance, [
        [T.sub(lost, T.mul(driven, ofValue)), cross],
        [cross, T.add(lost, T.mul(driven, ofSlope))],
      ])
    },
  }
}

/**
 * A damped harmonic oscillator that is driven by white noise. For a = 2π·|x − x′|/period, the damping ratio ζ and
 * η = √(1 − ζ²), it is variance·e^(−ζa)·(cos ηa + ζ/η·sin ηa). Below a damping of 1 it rings for about 1/(2πζ) cycles; at 1
 * it is `matern32`; and above 1, the functions are hyperbolic. The quality factor is 1/(2ζ). Defaults: 1, 1 and a damping
 * of 0.1. Several columns multiply, and the period may be one per column.
 *
 * @example Kernel.oscillator({ period: 11, damping: 0.2 })
 */
export const oscillator = define({
  name: 'oscillator',
  params: { variance: 1, period: 1, damping: 0.1 },
  perColumn: ['period'],
  zeroIfFixed: ['variance'],
  inUnitsOfX: ['period'],
  stationary: true,
  differentiable: true,
  start: starts.oscillator,
  value: (x, y, { variance, period, damping }) => {
    // Unlike `abs`, this has a slope at 0, from which the second derivative there comes.
    const gap = T.where(T.less(x, y), T.sub(y, x), T.sub(x, y))
    const { even, odd } = ringing(T.mul(gap, T.div(2 * Math.PI, period)), damping)
    return T.mul(variance, productOverColumns(T.add(even, T.mul(damping, odd))))
  },
  // The spectral density of the relative frequency w is ∝ 1/((1 − w²)² + 4ζ²w²). Times 1 + w², that is a Cauchy density of w − 1/w.
  feature: (x, { variance, period, damping }, { random }) => {
    const angle = T.mul(Math.PI, T.sub(random.uniform(x.shape), 0.5))
    const half = T.mul(damping, T.div(T.sin(angle), T.cos(angle)))
    const above = T.add(T.abs(half), T.sqrt(T.add(1, T.square(half))))
    const relative = T.where(T.less(half, 0), T.div(1, above), above)
    const weight = productOverColumns(T.div(2, T.add(1, T.square(relative))))
    const wave = fourierFeature(x, T.mul(relative, randomSigns(random, x.shape), T.div(2 * Math.PI, period)), random)
    return T.mul(T.safeSqrt(variance), T.sqrt(weight), wave)
  },
  stateSpace: (params) => blockOf(params),
})
