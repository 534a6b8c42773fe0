import type { Shape } from './shape.js'

/** Numbers in row-major order, with their shape. */
export interface NumberArray {
  readonly shape: Shape
  readonly data: Float64Array
}

/** A number, or lists of numbers nested to any depth. */
export type Nested = number | readonly Nested[]

export const isList = (value: unknown): value is ArrayLike<unknown> =>
  Array.isArray(value) || (ArrayBuffer.isView(value) && !(value instanceof DataView))

export const singleNumber = (value: number): NumberArray => ({ shape: [], data: Float64Array.of(value) })

/** Copies nested lists, or gives `undefined` if they are ragged or hold anything but numbers. */
export const fromNested = (value: unknown): NumberArray | undefined => {
  const shape: number[] = []
  for (let level = value; isList(level); level = level[0]) shape.push(level.length)
  const numbers: number[] = []
  // Every weight of a network is read through here, so it is a plain loop.
  const read = (item: unknown, depth: number): boolean => {
    if (depth === shape.length) return typeof item === 'number' && numbers.push(item) > 0
    if (!isList(item) || item.length !== shape[depth]) return false
    for (let place = 0; place < item.length; place++) if (!read(item[place], depth + 1)) return false
    return true
  }
  return read(value, 0) ? { shape, data: new Float64Array(numbers) } : undefined
}

export const toNested = ({ shape, data }: NumberArray): Nested => {
  let next = 0
  // Data of a million rows come through here, so it is a plain loop that makes no view of a row.
  const read = (depth: number): Nested => {
    if (depth === shape.length) return data[next++]
    const list = new Array<Nested>(shape[depth])
    for (let place = 0; place < list.length; place++) list[place] = read(depth + 1)
    return list
  }
  return read(0)
}

/** An empty JavaScript list takes about the memory of this many numbers. */
export const numbersPerList = 4
