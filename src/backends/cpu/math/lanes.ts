import type { Precision } from '../../../precision.js'
import type { Coefficients } from '../../coefficients.js'
import type { Vector, VectorCode } from './vector-code.js'

/** A number stands for a vector with that number in every lane. */
export type Operand = Vector | number

type Unary = (value: Operand) => Vector
type Binary = (left: Operand, right: Operand) => Vector

/** The IEEE 754 layout of a precision. */
export interface Format {
  readonly laneBits: 32 | 64
  readonly fractionBits: number
  readonly exponentBias: number
  readonly smallestNormal: number
  /** Adding it to a much smaller number rounds that to a whole number, which lands in the low bits of the sum. */
  readonly rounder: number
}

export const formats: Readonly<Record<Precision, Format>> = {
  float64: { laneBits: 64, fractionBits: 52, exponentBias: 1023, smallestNormal: 2 ** -1022, rounder: 1.5 * 2 ** 52 },
  float32: { laneBits: 32, fractionBits: 23, exponentBias: 127, smallestNormal: 2 ** -126, rounder: 1.5 * 2 ** 23 },
}

/** Lane-wise instructions of one precision. Comparisons give masks; a mask of ones, read as a float, is NaN. */
export interface Lanes
  extends
    Format,
    Readonly<Record<'add' | 'subtract' | 'multiply' | 'divide', Binary>>,
    Readonly<Record<'equal' | 'less' | 'lessOrEqual', Binary>>,
    Readonly<Record<'and' | 'andNot' | 'or' | 'xor' | 'addBits' | 'subtractBits', Binary>> {
  readonly precision: Precision
  readonly keep: (value: Vector) => Vector
  readonly bits: (pattern: bigint) => Vector
  /** The left operand, bounded by the right one. A NaN on the left is kept. */
  readonly atMost: Binary
  readonly atLeast: Binary
  readonly abs: Unary
  readonly signBit: Unary
  readonly shiftLeft: (value: Operand, count: number) => Vector
  readonly shiftRight: (value: Operand, count: number) => Vector
  readonly select: (mask: Vector, whereSet: Operand, elsewhere: Operand) => Vector
}

export const lanesOf = (code: VectorCode): Lanes => {
  const format = formats[code.precision]
  const [float, integer] = code.precision === 'float64' ? ['f64x2', 'i64x2'] : ['f32x4', 'i32x4']
  const vector = (operand: Operand): Vector => (typeof operand === 'number' ? code.constant(operand) : operand)
  const instruction =
    (name: string) =>
    (...operands: Operand[]): Vector =>
      `(${name} ${operands.map(vector).join(' ')})`
  const bits = (pattern: bigint): Vector => code.bits(pattern, format.laneBits)
  const sign = 1n << BigInt(format.laneBits - 1)
  const and = instruction('v128.and')
  return {
    ...format,
    precision: code.precision,
    keep: (value) => code.keep(value),
    bits,
    add: instruction(`${float}.add`),
    subtract: instruction(`${float}.sub`),
    multiply: instruction(`${float}.mul`),
    divide: instruction(`${float}.div`),
    equal: instruction(`${float}.eq`),
    less: instruction(`${float}.lt`),
    lessOrEqual: instruction(`${float}.le`),
    and,
    andNot: instruction('v128.andnot'),
    or: instruction('v128.or'),
    xor: instruction('v128.xor'),
    addBits: instruction(`${integer}.add`),
    subtractBits: instruction(`${integer}.sub`),
    atMost: instruction(`${float}.pmin`),
    atLeast: instruction(`${float}.pmax`),
    abs: (value) => and(value, bits(sign - 1n)),
    signBit: (value) => and(value, bits(sign)),
    shiftLeft: (value, count) => `(${integer}.shl ${vector(value)} (i32.const ${count}))`,
    shiftRight: (value, count) => `(${integer}.shr_u ${vector(value)} (i32.const ${count}))`,
    select: (mask, whereSet, elsewhere) => instruction('v128.bitselect')(whereSet, elsewhere, mask),
  }
}

const estrin = (lanes: Lanes, terms: readonly Operand[], x: Vector): Vector => {
  const { add, multiply, keep } = lanes
  if (terms.length === 2) return add(terms[0], multiply(x, terms[1]))
  const pairs = Array.from({ length: Math.ceil(terms.length / 2) }, (_, pair) =>
    2 * pair + 1 < terms.length ? add(terms[2 * pair], multiply(x, terms[2 * pair + 1])) : terms[2 * pair],
  )
  return estrin(lanes, pairs, keep(multiply(x, x)))
}

/** Σ cₖ xᵏ by Estrin's scheme, whose chain of dependent operations grows with the logarithm of the degree. */
export const polynomial = (lanes: Lanes, coefficients: Coefficients, x: Vector): Vector =>
  estrin(lanes, coefficients[lanes.precision], x)

/** The same with Horner's rule for the leading terms: slower, but they are rounded fewer times. */
export const carefulPolynomial = (lanes: Lanes, coefficients: Coefficients, x: Vector): Vector => {
  const terms = coefficients[lanes.precision]
  const leading = 3
  return terms
    .slice(0, leading)
    .reduceRight((sum, term) => lanes.add(term, lanes.multiply(x, sum)), estrin(lanes, terms.slice(leading), x))
}
