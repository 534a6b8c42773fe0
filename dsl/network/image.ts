import type { Site } from '../component/component.js'
import { oneOf, optional, required, wholeNumber } from '../component/setting.js'
import { deferred } from '../component/param.js'
import * as T from '../tensor/index.js'
import type { Tensor } from '../tensor/node.js'
import { type Shape, showShape, sizeOf } from '../tensor/shape.js'
import { counted } from '../wording.js'
import { fanIn } from './dense.js'
import { define } from './network.js'

export interface ImageShape {
  readonly height: number
  readonly width: number
  /** Default 1. */
  readonly channels?: number
}

export const imageSettings = {
  height: required(wholeNumber(1)),
  width: required(wholeNumber(1)),
  channels: optional(wholeNumber(1), 1),
}

/** Reads a point as an image: row by row, with the channels of a pixel side by side. */
export const image = define({
  name: 'image',
  settings: imageSettings,
  value: (point, { height, width, channels }, { fault }) => {
    const shape = [height, width, channels]
    if (sizeOf(shape) === sizeOf(point.shape)) return T.reshape(point, shape)
    const problem = `a ${shape.join(' × ')} image has ${counted(sizeOf(shape), 'number')}, and the input has ${sizeOf(point.shape)}`
    throw fault('', problem, 'Give each image as one row of x')
  },
})

const requireImage = ({ shape }: Tensor, size: number, { fault }: Site): Shape => {
  if (shape.length !== 3)
    throw fault('', `expected an image, got shape ${showShape(shape)}`, 'Start with Network.image')
  if (size <= Math.min(shape[0], shape[1])) return shape
  throw fault('size', `a window of ${size} does not fit an image of ${shape[0]} × ${shape[1]}`, 'Use a smaller one')
}

const padded = (x: Tensor, padding: number): Tensor =>
  [0, 1].reduce((inner, axis) => {
    const border = T.zeros(inner.shape.with(axis, padding))
    return T.concat([border, inner, border], axis)
  }, x)

/**
 * A convolution to `channels` channels, by square windows of `size` (default 3), `stride` (1) and zero `padding` (0).
 * The weights have shape [size, size, input channels, channels], and start as those of an affine map do.
 */
export const convolution = define({
  name: 'convolution',
  params: { weights: deferred(), bias: deferred() },
  settings: {
    channels: required(wholeNumber(1)),
    size: optional(wholeNumber(1), 3),
    stride: optional(wholeNumber(1), 1),
    padding: optional(wholeNumber(0), 0),
  },
  value: (point, { weights, bias, channels, size, stride, padding }, site) => {
    const x = point.shape.length === 3 ? padded(point, padding) : point
    const [height, width, depth] = requireImage(x, size, site)
    // The windows are taken of the pixels' numbers, so that the pixels themselves are moved only once.
    const numbers = T.reshape(T.iota(height * width), [height, width])
    const windows = T.moveAxis(T.windows(T.windows(numbers, { size, stride }), { size, stride, axis: 2 }), 1, 2)
    const [rows, columns] = windows.shape
    const reach = size * size * depth
    const patches = T.reshape(T.gather(T.reshape(x, [height * width, depth]), windows), [rows * columns, reach])
    const filters = T.reshape(weights([size, size, depth, channels], fanIn(reach)), [reach, channels])
    return T.add(T.reshape(T.matmul(patches, filters), [rows, columns, channels]), bias([channels], fanIn(reach)))
  },
})

/** The 'max' (default) or 'mean' of each square block of `size`, by default 2. Rows and columns left over are dropped. */
export const pooling = define({
  name: 'pooling',
  settings: { size: optional(wholeNumber(1), 2), by: optional(oneOf('max', 'mean'), 'max') },
  value: (point, { size, by }, site) => {
    const [height, width, depth] = requireImage(point, size, site)
    const [rows, columns] = [height, width].map((side) => Math.floor(side / size))
    const covered = T.slice(T.slice(point, 0, rows * size), 0, columns * size, 1)
    return T[by](T.reshape(covered, [rows, size, columns, size, depth]), [1, 3])
  },
})
