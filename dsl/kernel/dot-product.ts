import { oneOf, optional, wholeNumber } from '../component/setting.js'
import { unchanging } from '../state-space/block.js'
import * as T from '../tensor/index.js'
import type { Tensor } from '../tensor/node.js'
import { range } from '../tensor/shape.js'
import { randomSigns } from './feature.js'
import { define } from './kernel.js'
import { distance } from './stationary.js'
import * as starts from './starts.js'

/** Σ variance·x·x′: straight lines through the origin. The variance defaults to 1, and may be one per column. */
export const linear = define({
  name: 'linear',
  params: { variance: 1 },
  zeroIfFixed: ['variance'],
  differentiable: true,
  start: starts.linear,
  value: (x, y, { variance }) => T.sum(T.mul(T.mul(x, y), variance)),
  feature: (x, { variance }, { random }) => T.dot(x, T.mul(T.safeSqrt(variance), randomSigns(random, x.shape))),
  stateSpace: ({ variance }) => unchanging(variance, (time) => [time]),
})

/** variance·(x·x′ + offset)^degree. Defaults: 1, 1 and degree 2. */
export const polynomial = define({
  name: 'polynomial',
  params: { variance: 1, offset: 1 },
  settings: { degree: optional(wholeNumber(1), 2) },
  perColumn: [],
  zeroIfFixed: ['variance', 'offset'],
  differentiable: true,
  inUnitsOfX: ['offset'],
  start: starts.polynomial,
  value: (x, y, { variance, offset, degree }) => T.mul(variance, T.pow(T.add(T.dot(x, y), offset), degree)),
  feature: (x, { variance, offset, degree }, { random }) =>
    range(degree).reduce(
      (total) => T.mul(total, T.add(T.dot(x, randomSigns(random, x.shape)), T.safeSqrt(offset))),
      T.safeSqrt(variance),
    ),
})

/** J₀, J₁ and J₂ of Cho and Saul (2009), from the angle θ and π − θ. */
const angular = [
  (_angle: Tensor, rest: Tensor): Tensor => rest,
  (angle: Tensor, rest: Tensor): Tensor => T.add(T.sin(angle), T.mul(rest, T.cos(angle))),
  (angle: Tensor, rest: Tensor): Tensor =>
    T.add(T.mul(3, T.sin(angle), T.cos(angle)), T.mul(rest, T.add(1, T.mul(2, T.square(T.cos(angle)))))),
]

/**
 * The covariance of an infinitely wide layer of steps (order 0), ReLUs (order 1, the default) or squared ReLUs (order 2):
 * variance·(‖u‖‖u′‖)^order·J(θ)/π, where u = [x/lengthscale, √bias] and θ is the angle between u and u′.
 * The three parameters default to 1; the lengthscale may be one per column.
 */
export const arcCosine = define({
  name: 'arcCosine',
  params: { variance: 1, lengthscale: 1, bias: 1 },
  settings: { order: optional(oneOf(0, 1, 2), 1) },
  perColumn: ['lengthscale'],
  zeroIfFixed: ['variance'],
  differentiable: ({ order }) => order !== 0,
  start: starts.arcCosine,
  value: (x, y, { variance, lengthscale, bias, order }) => {
    const [first, second] = [x, y].map((point) => {
      const lifted = T.concat([T.div(point, lengthscale), T.reshape(T.sqrt(bias), [1])])
      const length = T.sqrt(T.dot(lifted, lifted))
      return { length, direction: T.div(lifted, length) }
    })
    // θ = 2·atan(‖a − b‖/‖a + b‖) for unit vectors. Unlike acos(a·b), it is accurate and has a finite gradient at θ = 0.
    const angle = T.mul(
      2,
      T.atan(T.div(distance(first.direction, second.direction), distance(first.direction, T.neg(second.direction)))),
    )
    const size = T.pow(T.mul(first.length, second.length), order)
    return T.mul(T.div(variance, Math.PI), size, angular[order](angle, T.sub(Math.PI, angle)))
  },
  // One unit of that layer.
  feature: (x, { variance, lengthscale, bias, order }, { random }) => {
    const input = T.add(T.dot(x, T.div(random.normal(x.shape), lengthscale)), T.mul(T.sqrt(bias), random.normal([])))
    return T.mul(T.safeSqrt(T.mul(2, variance)), T.where(T.less(0, input), T.pow(input, order), 0))
  },
})
