// The binding passes no float64, so numbers of both precisions cross it as the int32 words of their bits.
import { sizeOf } from '../../../dsl/tensor/shape.js'
import { arrayOf, type Precision } from '../../precision.js'
import { annotate, type DataType, emit, identity, placeholder, type Value } from './graph.js'

export type Numbers = Float64Array | Float32Array

const wordShape = (count: number, precision: Precision): number[] => (precision === 'float64' ? [count, 2] : [count])

const bitcast = (value: Value, type: DataType, shape: readonly number[]): Value =>
  emit(
    { op: 'Bitcast', inputs: [value], attributes: { T: { type: value.type }, type: { type } }, onHost: true },
    type,
    shape,
  )

/** A place to feed words to, and the flat numbers that they spell. */
export const receive = (name: string, count: number, precision: Precision): { words: Value; numbers: Value } => {
  const words = annotate(placeholder(name, 'int32', wordShape(count, precision)), { onHost: true })
  return { words, numbers: bitcast(words, precision, [count]) }
}

/** Words to fetch. Only what a fetch depends on runs, so assignments go in `after`. */
export const send = (name: string, flat: Value, precision: Precision, after: readonly Value[] = []): Value => {
  const words = bitcast(flat, 'int32', wordShape(sizeOf(flat.shape), precision))
  return annotate(identity(words), { name, after, onHost: true })
}

/**
 * A copy that starts 4 bytes into its buffer. TensorFlow borrows memory that is aligned, and might then give it back
 * from one of its own threads, where a call into Node is fatal. Memory that is not aligned it copies at once.
 */
export const toWords = ({ buffer, byteOffset, byteLength }: Numbers): Int32Array => {
  const words = new Int32Array(1 + byteLength / 4).subarray(1)
  words.set(new Int32Array(buffer, byteOffset, words.length))
  return words
}

export const fromWords = ({ buffer }: Int32Array, precision: Precision): Numbers =>
  new arrayOf[precision](buffer as ArrayBuffer)
