import { oneOf } from '../component/setting.js'
import * as T from '../tensor/index.js'
import type { Tensor } from '../tensor/node.js'
import { materns } from './stationary.js'

/** The orders at which the Matérn kernel has a closed form. */
export const maternOrder = oneOf(0.5, 1.5, 2.5)

/** variance·correlation of the Matérn kernel of this order, from r². */
export const maternOfOrder = (order: number, variance: Tensor, squared: Tensor): Tensor =>
  order === 0.5
    ? T.mul(variance, T.exp(T.neg(T.safeSqrt(squared))))
    : materns(2 * order)[order === 1.5 ? 'threeHalves' : 'fiveHalves'](variance, squared)
