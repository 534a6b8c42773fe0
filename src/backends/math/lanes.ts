import type { Precision } from '../../precision.js'
import type { Coefficients } from '../coefficients.js'

/** A number stands for a value with that number in every lane, rounded to the precision. */
export type Operand<Value> = Value | number

type Unary<Value> = (value: Operand<Value>) => Value
type Binary<Value> = (left: Operand<Value>, right: Operand<Value>) => Value
type Ternary<Value> = (first: Operand<Value>, second: Operand<Value>, third: Operand<Value>) => Value
type Shift<Value> = (value: Operand<Value>, count: number) => Value

/** The IEEE 754 layout of a precision. */
export interface Format {
  readonly laneBits: 32 | 64
  readonly fractionBits: number
  readonly exponentBias: number
  readonly smallestNormal: number
  /** Adding this rounds a small number to a whole one, and leaves that in the low bits of the sum. */
  readonly rounder: number
}

export const formats: Readonly<Record<Precision, Format>> = {
  float64: { laneBits: 64, fractionBits: 52, exponentBias: 1023, smallestNormal: 2 ** -1022, rounder: 1.5 * 2 ** 52 },
  float32: { laneBits: 32, fractionBits: 23, exponentBias: 127, smallestNormal: 2 ** -126, rounder: 1.5 * 2 ** 23 },
}

/**
 * The lane-wise operations that a printer gives the maths functions. A value is the bits of one or more lanes, which each
 * operation reads as floats or as integers. It may be read any number of times. Sums must not be reassociated.
 */
export interface Lanes<Value>
  extends
    Format,
    Readonly<Record<'add' | 'subtract' | 'multiply' | 'divide', Binary<Value>>>,
    /** Masks: all ones in the lanes where the comparison holds, and zeros elsewhere. */
    Readonly<Record<'equal' | 'less' | 'lessOrEqual', Binary<Value>>>,
    /** On a lane's bits. `andNot` complements its right operand. */
    Readonly<Record<'and' | 'andNot' | 'or' | 'xor' | 'addBits' | 'subtractBits', Binary<Value>>>,
    Readonly<Record<'shiftLeft' | 'shiftRight', Shift<Value>>> {
  readonly precision: Precision
  /** a·b + c, rounded once or twice. */
  readonly multiplyAdd: Ternary<Value>
  /** c − a·b, rounded once or twice. */
  readonly negatedMultiplyAdd: Ternary<Value>
  /** The left operand, bounded by the right one. A NaN on the left is kept. */
  readonly atMost: Binary<Value>
  readonly atLeast: Binary<Value>
  readonly abs: Unary<Value>
  readonly signBit: Unary<Value>
  readonly select: (mask: Value, whereSet: Operand<Value>, elsewhere: Operand<Value>) => Value
  readonly nanWhere: (mask: Value, elsewhere: Value) => Value
  readonly bits: (pattern: bigint) => Value
  /** A word is the low 32 bits of a lane, and any other bits are ignored. This one is constant. */
  readonly word: (pattern: number) => Value
  /** Whole numbers below 2²⁴ as words. */
  readonly toWords: Unary<Value>
  readonly addWords: Binary<Value>
  readonly rotateWords: Shift<Value>
  /** `usual`, but for the rare lanes of the mask, which get the function of x by a method that suits any size. */
  readonly ofLargeAngle: (name: 'sin' | 'cos', x: Value, mask: Value, usual: Value) => Value
}

/** Writes one elementwise function inline. */
export type LaneFunction = <Value>(lanes: Lanes<Value>, ...operands: Value[]) => Value

/** Σ cₖ xᵏ by Horner's rule, for two terms or more. */
export const horner = <Value>({ multiplyAdd }: Lanes<Value>, terms: readonly Operand<Value>[], x: Value): Value =>
  terms
    .slice(0, -2)
    .reduceRight<Value>(
      (sum, term) => multiplyAdd(x, sum, term),
      multiplyAdd(x, terms[terms.length - 1], terms[terms.length - 2]),
    )

/** Σ cₖ xᵏ, with Horner's rule in x² for the even and for the odd terms: two chains, each half as long. */
const inTwoChains = <Value>(lanes: Lanes<Value>, terms: readonly number[], x: Value, square?: Value): Value => {
  if (terms.length < 4) return horner(lanes, terms, x)
  const z = square ?? lanes.multiply(x, x)
  const chain = (parity: number): Value =>
    horner(
      lanes,
      terms.filter((_, power) => power % 2 === parity),
      z,
    )
  return lanes.multiplyAdd(x, chain(1), chain(0))
}

/** Σ cₖ xᵏ. A caller that has x² passes it. */
export const polynomial = <Value>(lanes: Lanes<Value>, coefficients: Coefficients, x: Value, square?: Value): Value =>
  inTwoChains(lanes, coefficients[lanes.precision], x, square)

/** The same with Horner's rule for the leading terms: slower, but they are rounded fewer times. */
export const carefulPolynomial = <Value>(lanes: Lanes<Value>, coefficients: Coefficients, x: Value): Value => {
  const terms = coefficients[lanes.precision]
  const leading = 3
  return horner(lanes, [...terms.slice(0, leading), inTwoChains(lanes, terms.slice(leading), x)], x)
}
