import { real } from '../component/param.js'
import { scaled } from '../state-space/matrix.js'
import * as T from '../tensor/index.js'
import type { Operand, Tensor } from '../tensor/node.js'
import { define } from './kernel.js'
import * as starts from './starts.js'
import { productOverColumns } from './stationary.js'

const motion = {
  params: { variance: 1, origin: real(0) },
  perColumn: ['origin'],
  zeroIfFixed: ['variance'],
  inUnitsOfX: ['origin'],
} as const

const since = (origin: Tensor, time: Tensor): Tensor => T.relu(T.sub(time, origin))

/** The part of a step that lies after the origin. The two times are subtracted first, so that a far origin costs no digits. */
const stepAfter = (origin: Tensor, from: Tensor, to: Tensor): Tensor =>
  T.where(T.lessEqual(from, origin), since(origin, to), T.sub(to, from))

/** The lesser and the greater of two times since the origin. */
const ordered = (origin: Tensor, x: Tensor, y: Tensor): [Tensor, Tensor] => {
  const inOrder = T.lessEqual(x, y)
  return [since(origin, T.where(inOrder, x, y)), since(origin, T.where(inOrder, y, x))]
}

/**
 * variance·min(s, t), for the times s and t since the origin: a random walk, whose variance grows by `variance` in each
 * unit of x. It is 0 up to the origin. Defaults: 1 and 0. Several columns multiply.
 *
 * @example Kernel.brownian({ origin: Param.fixed(1900) })
 */
export const brownian = define({
  name: 'brownian',
  ...motion,
  start: starts.brownian(0),
  value: (x, y, { variance, origin }) => T.mul(variance, productOverColumns(since(origin, T.minimum(x, y)))),
  stateSpace: ({ variance, origin }) => ({
    covariance: (time) => [[T.mul(variance, since(origin, time))]],
    transition: () => [[1]],
    noise: (from, to) => [[T.mul(variance, stepAfter(origin, from, to))]],
  }),
})

/** The covariance that a value and its slope gain in a time t. */
const gainedIn = (variance: Tensor, t: Tensor): readonly (readonly Operand[])[] => {
  const cross = T.mul(0.5, T.square(t))
  return scaled(variance, [
    [T.mul(2 / 3, t, cross), cross],
    [cross, t],
  ])
}

/**
 * variance·s²·(3t − s)/6, for the times s ≤ t since the origin: a function whose slope is `brownian`, with the same
 * options. Its posterior mean is a cubic smoothing spline, which goes on in a straight line.
 */
export const integratedBrownian = define({
  name: 'integratedBrownian',
  ...motion,
  differentiable: true,
  start: starts.brownian(1),
  value: (x, y, { variance, origin }) => {
    const [s, t] = ordered(origin, x, y)
    return T.mul(variance, productOverColumns(T.mul(1 / 6, T.square(s), T.sub(T.mul(3, t), s))))
  },
  stateSpace: ({ variance, origin }) => ({
    covariance: (time) => gainedIn(variance, since(origin, time)),
    transition: (from, to) => [
      [1, T.sub(to, from)],
      [0, 1],
    ],
    noise: (from, to) => gainedIn(variance, stepAfter(origin, from, to)),
  }),
})
