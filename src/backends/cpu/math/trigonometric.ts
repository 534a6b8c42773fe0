import {
  atanCoefficients,
  cosCoefficients,
  halfPiParts,
  sinCoefficients,
  type Coefficients,
} from '../../coefficients.js'
import { callOnLanes, type ImportedFunction } from './imports.js'
import { lanesOf, polynomial, type Lanes } from './lanes.js'
import type { Vector, VectorCode, VectorFunction } from './vector-code.js'

/** Up to here, `halfPiParts` leaves a remainder with a small relative error even beside a multiple of π/2. */
export const reductionLimit = { float64: 2 ** 23, float32: 2 ** 12 } as const

/** x + x³ P(x²). */
const oddSeries = (lanes: Lanes, coefficients: Coefficients, x: Vector, square: Vector): Vector =>
  lanes.add(x, lanes.multiply(lanes.multiply(x, square), polynomial(lanes, coefficients, square)))

/** angle − count × π/2, largest part first, so that the cancellation is exact (Cody and Waite, 1980). */
const subtractQuarterTurns = (lanes: Lanes, angle: Vector, count: Vector): Vector =>
  halfPiParts[lanes.precision].reduce((rest, part) => lanes.subtract(rest, lanes.multiply(count, part)), angle)

/** sin(angle + quarterTurns × π/2). With angle = n π/2 + r, it is sin r, cos r, −sin r or −cos r in turn. */
const shiftedSine = (lanes: Lanes, angle: Vector, quarterTurns: 0 | 1): Vector => {
  const { add, subtract, multiply, subtractBits, and, xor, select, shiftLeft, signBit, bits, keep } = lanes
  const rounder = lanes.rounder + quarterTurns
  const quadrant = keep(add(multiply(angle, 2 / Math.PI), rounder))
  const remainder = keep(subtractQuarterTurns(lanes, angle, keep(subtract(quadrant, rounder))))
  const square = keep(multiply(remainder, remainder))
  const sine = oddSeries(lanes, sinCoefficients, remainder, square)
  const cosine = add(1, multiply(square, polynomial(lanes, cosCoefficients, square)))
  const even = subtractBits(and(quadrant, bits(1n)), bits(1n))
  return xor(select(even, sine, cosine), signBit(shiftLeft(quadrant, lanes.laneBits - 2)))
}

/** Replaces the lanes beyond the reduction limit, and only those, by the imported function's values. */
const withImportedFallback = (code: VectorCode, name: ImportedFunction, x: Vector, inline: Vector): Vector => {
  const { abs, less, select, keep } = lanesOf(code)
  const huge = keep(less(reductionLimit[code.precision], abs(x)))
  const usual = keep(inline)
  const mended = select(huge, callOnLanes(code, name, x), usual)
  return `(if (result v128) (v128.any_true ${huge}) (then ${mended}) (else ${usual}))`
}

export const sin: VectorFunction = (code, x) => {
  const lanes = lanesOf(code)
  const { abs, xor, signBit, keep } = lanes
  return withImportedFallback(code, 'sin', x, xor(shiftedSine(lanes, keep(abs(x)), 0), signBit(x)))
}

export const cos: VectorFunction = (code, x) => {
  const lanes = lanesOf(code)
  return withImportedFallback(code, 'cos', x, shiftedSine(lanes, lanes.keep(lanes.abs(x)), 1))
}

/** π/4 minus its nearest number of each precision. */
const quarterPiTail = { float64: 3.061616997868383e-17, float32: Math.PI / 4 - Math.fround(Math.PI / 4) } as const

/** atan a = π/4 + atan((a − 1) / (a + 1)) = π/2 + atan(−1/a) brings the argument within tan(π/8) = √2 − 1. */
export const atan: VectorFunction = (code, x) => {
  const lanes = lanesOf(code)
  const { add, subtract, multiply, divide, abs, and, or, less, select, signBit, keep } = lanes
  const size = keep(abs(x))
  const pastSmall = keep(less(Math.SQRT2 - 1, size))
  const large = keep(less(Math.SQRT2 + 1, size))
  const numerator = select(large, -1, subtract(size, and(pastSmall, 1)))
  const denominator = select(large, size, add(and(pastSmall, size), 1))
  const reduced = keep(divide(numerator, denominator))
  const eighthTurns = keep(add(and(pastSmall, 1), and(large, 1)))
  const series = oddSeries(lanes, atanCoefficients, reduced, keep(multiply(reduced, reduced)))
  const angle = add(
    multiply(eighthTurns, Math.PI / 4),
    add(series, multiply(eighthTurns, quarterPiTail[code.precision])),
  )
  return or(angle, signBit(x))
}
