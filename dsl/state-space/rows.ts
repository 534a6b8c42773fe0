// Observations in the order of their times.
import { ascendingOrder } from '../order.js'
import { table } from '../tables.js'
import * as T from '../tensor/index.js'
import type { Operand, Tensor } from '../tensor/node.js'
import { range } from '../tensor/shape.js'
import { mapTensors } from '../tensor/vmap.js'
import type { Reading } from './system.js'

/** One observation or, with a first axis, many. A row whose mask is 0 only marks a time, and has the value 0 and the noise 1. */
export interface Row extends Reading {
  /** What was observed, less its prior mean. */
  readonly value: Tensor
  /** The variance of its noise. */
  readonly noise: Tensor
  readonly mask: Tensor
}

export const rowsOf = (readings: Reading, value: Tensor, noise: Operand, mask: Tensor | undefined): Row =>
  mask
    ? { ...readings, value: T.where(mask, value, 0), noise: T.where(mask, noise, 1), mask }
    : { ...readings, value, noise: T.broadcast(noise, value.shape), mask: T.broadcast(1, value.shape) }

export const unobserved = (readings: Reading): Row => {
  const zeros = T.zeros(readings.time.shape)
  return { ...readings, value: zeros, noise: T.broadcast(1, zeros.shape), mask: zeros }
}

export const countOf = ({ time }: Reading): number => time.shape[0]

export const picked = <Rows>(rows: Rows, positions: Tensor): Rows =>
  mapTensors(rows, (field) => T.gather(field, positions))

/** Combines each field of two sets of rows. If only one has slopes, the other stands for values. */
export const zipped = (first: Row, second: Row, combine: (first: Tensor, second: Tensor) => Tensor): Row => {
  const slopesOf = ({ derivative, time }: Row): Tensor => derivative ?? T.broadcast(-1, time.shape)
  return {
    time: combine(first.time, second.time),
    value: combine(first.value, second.value),
    noise: combine(first.noise, second.noise),
    mask: combine(first.mask, second.mask),
    ...((first.derivative ?? second.derivative) && { derivative: combine(slopesOf(first), slopesOf(second)) }),
  }
}

export const concatenated = (first: Row, second: Row): Row => zipped(first, second, (...fields) => T.concat(fields))

/** The positions of some times in ascending order. Equal ones keep their order, and those whose `mask` is 0 come last. */
export const orderOf = (times: Tensor, mask?: Tensor): Tensor =>
  table({
    name: 'the order of the times',
    shape: times.shape,
    from: mask ? [times, mask] : [times],
    compute: ({ data }, real) =>
      ascendingOrder(real ? data.map((time, row) => (real.data[row] ? time : Infinity)) : data),
  })

/** Values in the `order` of their times, back in the order in which they came. */
export const unsorted = (values: Tensor, order: Tensor): Tensor => T.scatterAdd(values, order, order.shape[0])

/** The rows at some positions. Past the end there are unobserved rows at the last time. */
export const rowsAt = (rows: Row, positions: Tensor): Row => {
  const { value, noise, mask, ...readings } = picked(rows, positions)
  return rowsOf(readings, value, noise, T.mul(mask, T.less(positions, countOf(rows))))
}

/** The rows as [segments, length], with the last segment padded. */
export const inSegments = (rows: Row, length: number): Row => {
  const count = Math.ceil(countOf(rows) / length)
  const last = (field: Tensor): Tensor => T.broadcast(T.at(field, countOf(rows) - 1), [count * length - countOf(rows)])
  const padded =
    count * length === countOf(rows)
      ? rows
      : zipped(rows, unobserved(mapTensors(rows, last)), (...both) => T.concat(both))
  return mapTensors(padded, (field) => T.reshape(field, [count, length]))
}

/** The first `count` rows of some segments. */
export const joined = <Segments>(segments: Segments, count: number): Segments =>
  mapTensors(segments, (field) => {
    const [number, length, ...rest] = field.shape
    return T.slice(T.reshape(field, [number * length, ...rest]), 0, count)
  })

/** How many of some ascending times are no later than one, by binary search. */
export const countUpTo = (times: Tensor, time: Tensor): Tensor => {
  const [size] = times.shape
  return range(32 - Math.clz32(size)).reduceRight((count, bit) => {
    const more = T.minimum(T.add(count, 2 ** bit), size)
    return T.where(T.lessEqual(T.gather(times, T.sub(more, 1)), time), more, count)
  }, T.zeros(time.shape))
}
