import { failure } from '../errors.js'

export type Shape = readonly number[]

// These run mostly before V8 has optimised them, where plain loops are several times as fast as callbacks.
export const range = (count: number): number[] => {
  // An absurd count must fail at once, and not by filling the heap.
  if (count > 2 ** 20) return Array.from({ length: count }, (_, index) => index)
  const numbers: number[] = []
  for (let index = 0; index + 1 <= count; index++) numbers.push(index)
  return numbers
}

export const sizeOf = (shape: Shape): number => {
  let size = 1
  for (let axis = 0; axis < shape.length; axis++) size *= shape[axis]
  return size
}

export const sameShape = (first: Shape, second: Shape): boolean => {
  for (let axis = 0; axis < first.length; axis++) if (first[axis] !== second[axis]) return false
  return first.length === second.length
}

export const showShape = (shape: Shape): string => `[${shape.join(', ')}]`

/** Row-major strides, in numbers. */
export const stridesOf = (shape: Shape): number[] => {
  const strides = shape.slice()
  for (let axis = shape.length - 1, size = 1; axis >= 0; size *= shape[axis--]) strides[axis] = size
  return strides
}

export const shapeError = (operation: string, problem: string, remedy: string): Error =>
  failure('ShapeError', { place: `Tensor.${operation}`, problem, remedy })

export const checkShape = (operation: string, shape: Shape): Shape => {
  if (Array.isArray(shape) && shape.every((extent) => Number.isInteger(extent) && extent >= 0)) return shape
  throw shapeError(operation, `${JSON.stringify(shape)} is not a shape`, 'Give a list of whole numbers')
}

/** Shapes are aligned at their last axes, where an extent of 1 stretches to meet the other. An error quotes `given`. */
export const broadcastShapes = (operation: string, shapes: readonly Shape[], given: readonly Shape[] = shapes): Shape =>
  range(Math.max(...shapes.map((shape) => shape.length)))
    .map((fromEnd) => {
      const extents = new Set(shapes.map((shape) => shape.at(-1 - fromEnd) ?? 1).filter((extent) => extent !== 1))
      if (extents.size <= 1) return [...extents][0] ?? 1
      throw shapeError(
        operation,
        `shapes ${given.map(showShape).join(' and ')} do not match`,
        'Counted from the last axis, extents must be equal or 1',
      )
    })
    .reverse()

/** Resolves an axis, which counts from the end when negative. */
export const axisOf = (operation: string, shape: Shape, axis: number, rank: number = shape.length): number => {
  if (Number.isInteger(axis) && axis >= -rank && axis < rank) return axis < 0 ? axis + rank : axis
  if (typeof axis === 'object') {
    const remedy = 'It reduces one tensor; Tensor.add, Tensor.maximum and Tensor.minimum take two'
    throw shapeError(operation, 'expected an axis, got a second tensor', remedy)
  }
  throw shapeError(
    operation,
    `shape ${showShape(shape)} has no axis ${axis}`,
    'Count axes from 0, or back from the end from -1',
  )
}

/** A count that the user chose, which axes are made of, and which can be lowered if a problem is too large. */
export interface Size {
  /** It completes the sentence "Lower …". */
  readonly name: string
  readonly value: number
  /** What the user gave, if `value` includes padding. */
  readonly unpadded?: number
  /** What to use in place of the model, if a matrix with this many rows is too large to factorise. It follows "use". */
  readonly instead?: string
}
