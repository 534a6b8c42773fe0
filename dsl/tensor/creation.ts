import { fromNested, type Nested } from './number-array.js'
import { quote } from '../wording.js'
import { equal } from './elementwise.js'
import { broadcast, expandDims } from './movement.js'
import { node, scalar, type Tensor } from './node.js'
import { checkShape, type Shape, shapeError } from './shape.js'

/** A tensor of given numbers, from a number or nested lists. */
export const constant = (values: Nested): Tensor => {
  const array = fromNested(values)
  if (array === undefined) {
    throw shapeError('constant', `${quote(values)} is not an array of numbers`, 'Give lists of equal length')
  }
  return array.shape.length === 0
    ? scalar(array.data[0])
    : node({ kind: 'constant', data: array.data }, [], array.shape)
}

/** A tensor of this shape, full of 0. */
export const zeros = (shape: Shape): Tensor => broadcast(0, checkShape('zeros', shape))

/** 0, 1, …, count − 1. */
export const iota = (count: number): Tensor => node({ kind: 'iota' }, [], checkShape('iota', [count]))

/** The identity matrix. */
export const eye = (size: number): Tensor => {
  checkShape('eye', [size])
  return equal(expandDims(iota(size), 1), iota(size))
}
