import { unchanging } from '../state-space/block.js'
import * as T from '../tensor/index.js'
import type { Operand, Tensor } from '../tensor/node.js'
import { range } from '../tensor/shape.js'
import * as forms from './forms.js'
import { hashedSign } from './hashed-sign.js'
import { define } from './kernel.js'
import { gaussianSpectrum, maternSpectrum, radialFeature, rationalQuadraticSpectrum } from './spectra.js'
import * as starts from './starts.js'

/** r² = Σ ((x − y)/ℓ)². Subtracting first keeps it exact under any shift of the inputs. */
export const squaredDistance = (x: Tensor, y: Tensor, lengthscale: Operand = 1): Tensor =>
  T.sum(T.mul(T.square(T.sub(x, y)), T.div(1, T.square(lengthscale))))

/** r, with a gradient of 0 where the points coincide. */
export const distance = (x: Tensor, y: Tensor, lengthscale: Operand = 1): Tensor =>
  T.safeSqrt(squaredDistance(x, y, lengthscale))

/** The product of a number for each column. */
export const productOverColumns = (factors: Tensor): Tensor =>
  range(factors.shape[0]).reduce((product, column) => T.mul(product, T.at(factors, column)), T.constant(1))

const scaled = {
  params: { variance: 1, lengthscale: 1 },
  perColumn: ['lengthscale'],
  zeroIfFixed: ['variance'],
  isotropic: true,
  differentiable: true,
  start: starts.radial,
} as const

/**
 * variance·exp(−r²/2), where r² = Σ ((x − x′)/lengthscale)². Both default to 1; the lengthscale may be one per column.
 *
 * @example Kernel.rbf({ lengthscale: [1, 10], variance: 4 })
 */
export const rbf = define({
  name: 'rbf',
  ...scaled,
  value: (x, y, { variance, lengthscale }) => T.mul(variance, T.exp(T.mul(-0.5, squaredDistance(x, y, lengthscale)))),
  feature: radialFeature(gaussianSpectrum),
})

/** variance·exp(−r): continuous functions with no derivative. Options and r as for `rbf`. */
export const matern12 = define({
  name: 'matern12',
  ...scaled,
  differentiable: false,
  value: (x, y, { variance, lengthscale }) => T.mul(variance, T.exp(T.neg(distance(x, y, lengthscale)))),
  feature: radialFeature(maternSpectrum(1 / 2)),
  stateSpace: forms.matern12,
})

/** variance·correlation, from the variance and r². */
type Radial = (variance: Tensor, squared: Tensor) => Tensor

/** The same function, with its slope by r² in closed form. The chain rule through r would divide by r what cancels to order r. */
const withSlope = (value: Radial, slope: Radial): Radial => {
  const radial: Radial = (variance, squared) =>
    T.withGradient(value(variance, squared), {
      inputs: [variance, squared],
      saved: [variance, squared],
      rule: (gradient, saved) => [radial(gradient, saved[1]), slope(T.mul(gradient, saved[0]), saved[1])],
    })
  return radial
}

/** The Matérn kernels of orders 3/2 and 5/2 in a = √c·r. The slope of each is a multiple of the order below. */
export const materns = (c: number): Record<'threeHalves' | 'fiveHalves', Radial> => {
  const timesDecay =
    (polynomial: (a: Tensor) => Operand): Radial =>
    (variance, squared) => {
      const a = T.mul(Math.sqrt(c), T.safeSqrt(squared))
      return T.mul(variance, polynomial(a), T.exp(T.neg(a)))
    }
  const threeHalves = withSlope(
    timesDecay((a) => T.add(1, a)),
    timesDecay(() => -c / 2),
  )
  const fiveHalves = withSlope(
    timesDecay((a) => T.add(1, a, T.mul(1 / 3, T.square(a)))),
    (variance, squared) => threeHalves(T.mul(variance, -c / 6), squared),
  )
  return { threeHalves, fiveHalves }
}

/** variance·(1 + √3r)·exp(−√3r): functions with one derivative. Options and r as for `rbf`. */
export const matern32 = define({
  name: 'matern32',
  ...scaled,
  value: (x, y, { variance, lengthscale }) => materns(3).threeHalves(variance, squaredDistance(x, y, lengthscale)),
  feature: radialFeature(maternSpectrum(3 / 2)),
  stateSpace: forms.matern32,
})

/** variance·(1 + √5r + 5r²/3)·exp(−√5r): functions with two derivatives. Options and r as for `rbf`. */
export const matern52 = define({
  name: 'matern52',
  ...scaled,
  value: (x, y, { variance, lengthscale }) => materns(5).fiveHalves(variance, squaredDistance(x, y, lengthscale)),
  feature: radialFeature(maternSpectrum(5 / 2)),
  stateSpace: forms.matern52,
})

/** variance·(1 + r²/(2·alpha))^−alpha: a mixture of `rbf` kernels over lengthscales. All three default to 1. */
export const rationalQuadratic = define({
  name: 'rationalQuadratic',
  ...scaled,
  params: { ...scaled.params, alpha: 1 },
  start: (data, args) => ({ ...starts.radial(data, args), alpha: 1 }),
  value: (x, y, { variance, lengthscale, alpha }) =>
    T.mul(variance, T.exp(T.mul(T.neg(alpha), T.log1p(T.mul(squaredDistance(x, y, lengthscale), T.div(0.5, alpha)))))),
  feature: (x, params, site) => radialFeature(rationalQuadraticSpectrum(params.alpha))(x, params, site),
})

/**
 * variance·exp(−2·Σ sin²(π(x − x′)/period)/lengthscale²), summed over columns: the form on Euclidean distance is not
 * positive semi-definite. All three default to 1; the period and the lengthscale may be one per column.
 */
export const periodic = define({
  name: 'periodic',
  ...scaled,
  params: { ...scaled.params, period: 1 },
  perColumn: ['lengthscale', 'period'],
  isotropic: false,
  stationary: true,
  period: 'period',
  start: starts.periodic,
  value: (x, y, { variance, lengthscale, period }) => {
    const phase = T.sin(T.mul(T.sub(x, y), T.div(Math.PI, period)))
    return T.mul(variance, T.exp(T.sum(T.mul(T.square(phase), T.div(-2, T.square(lengthscale))))))
  },
  // It is `rbf` on the circle (cos, sin)(2πx/period).
  feature: (x, { variance, lengthscale, period }, site) => {
    const turns = T.div(x, period)
    const angle = T.mul(2 * Math.PI, T.sub(turns, T.floor(turns)))
    const circle = T.concat([T.cos(angle), T.sin(angle)].map((side) => T.div(side, lengthscale)))
    return radialFeature(gaussianSpectrum)(circle, { variance, lengthscale: T.constant(1) }, site)
  },
  stateSpace: forms.periodic,
})

const level = { params: { variance: 1 }, perColumn: [], zeroIfFixed: ['variance'], isotropic: true } as const

/** The variance everywhere, by default 1: an unknown offset. */
export const constant = define({
  name: 'constant',
  ...level,
  differentiable: true,
  start: (data) => ({ variance: starts.totalVariance(data) }),
  value: (_x, _y, { variance }) => variance,
  feature: (_x, { variance }) => T.safeSqrt(variance),
  stateSpace: ({ variance }) => unchanging(variance),
})

/**
 * The variance, by default 1, where two points are equal in every column and output, else 0.
 * It is part of the function, so repeated inputs share it. Noise that differs between them belongs in the likelihood.
 */
export const white = define({
  name: 'white',
  ...level,
  start: ({ variance, noiseShare }) => ({ variance: noiseShare * variance }),
  value: (x, y, { variance }, { outputs }) =>
    T.mul(variance, T.equal(T.sum(T.abs(T.sub(x, y))), 0), T.equal(...outputs)),
  feature: (x, { variance }, { random, output }) =>
    T.mul(T.safeSqrt(variance), hashedSign(T.concat([x, T.reshape(output, [1])]), random)),
  stateSpace: ({ variance }) => ({ covariance: () => [[variance]], transition: (from, to) => [[T.equal(from, to)]] }),
})
