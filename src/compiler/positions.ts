import type { Tensor } from '../../dsl/tensor/node.js'
import { type Shape, stridesOf } from '../../dsl/tensor/shape.js'
import type { Affine } from './plan.js'

/** Where a loop stands in a tensor: for each axis of the tensor, an affine function of the loop's own position. */
export type Position = readonly Affine[]

/** A position that does not move. Missing strides are 0. */
export const fixedAt = (offset: number): Affine => ({ offset, strides: [] })

/** The position of a loop over a whole shape. Unit axes get no loop axis, unless they are to be kept. */
export const walk = (shape: Shape, keepUnitAxes: boolean = false): Position => {
  let axes = 0
  return shape.map((extent) =>
    extent === 1 && !keepUnitAxes ? fixedAt(0) : { offset: 0, strides: new Array<number>(++axes).fill(0).fill(1, -1) },
  )
}

export const shifted = (at: Affine, by: number): Affine => ({ ...at, offset: at.offset + by })

/** The place in row-major storage, with one stride for each of the loop's axes. */
export const flatten = (position: Position, shape: Shape, loopRank: number): Affine => {
  const weights = stridesOf(shape)
  const strides = new Array<number>(loopRank).fill(0)
  let offset = 0
  for (let axis = 0; axis < position.length; axis++) {
    const at = position[axis]
    offset += at.offset * weights[axis]
    for (let moving = 0; moving < at.strides.length; moving++) strides[moving] += at.strides[moving] * weights[axis]
  }
  return { offset, strides }
}

const nowhere: Position = []

/** The position in an operand that is broadcast to the shape of its reader. */
export const beforeStretching = (position: Position, shape: Shape): Position =>
  shape.length === 0
    ? nowhere
    : shape.map((extent, axis) => (extent === 1 ? fixedAt(0) : position[axis + position.length - shape.length]))

/** The position in the operand of a view. A reshape here only adds or drops unit axes. */
export const throughView = ({ operation, operands: [operand], shape }: Tensor, position: Position): Position => {
  switch (operation.kind) {
    case 'transpose':
      return position.map((_, axis) => position[operation.order.indexOf(axis)])
    case 'slice':
      return position.with(operation.axis, shifted(position[operation.axis], operation.start))
    case 'diagonal':
      return [...position, position[position.length - 1]]
    case 'reshape': {
      const moving = position.filter((_, axis) => shape[axis] !== 1)
      let next = 0
      return operand.shape.map((extent) => (extent === 1 ? fixedAt(0) : moving[next++]))
    }
    default:
      return beforeStretching(position, operand.shape)
  }
}
