import { atanCoefficients, type Coefficients, cosCoefficients, halfPiParts, sinCoefficients } from '../coefficients.js'
import { type LaneFunction, type Lanes, polynomial } from './lanes.js'

/** Up to here, `halfPiParts` leaves a remainder with a small relative error even beside a multiple of π/2. */
export const reductionLimit = { float64: 2 ** 23, float32: 2 ** 12 } as const

/** x + x³ P(x²). */
const oddSeries = <Value>(lanes: Lanes<Value>, coefficients: Coefficients, x: Value, square: Value): Value =>
  lanes.multiplyAdd(lanes.multiply(x, square), polynomial(lanes, coefficients, square), x)

/** sin(n π/2 + r) is sin r, cos r, −sin r or −cos r in turn. The quadrant has n in its low bits. */
export const sineInQuadrant: LaneFunction = (lanes, quadrant, remainder) => {
  const { multiply, multiplyAdd, subtractBits, and, xor, select, shiftLeft, signBit, bits } = lanes
  const square = multiply(remainder, remainder)
  const sine = oddSeries(lanes, sinCoefficients, remainder, square)
  const cosine = multiplyAdd(square, polynomial(lanes, cosCoefficients, square), 1)
  const even = subtractBits(and(quadrant, bits(1n)), bits(1n))
  return xor(select(even, sine, cosine), signBit(shiftLeft(quadrant, lanes.laneBits - 2)))
}

/** sin(angle + quarterTurns × π/2). The largest part of π/2 goes first, so that it cancels exactly (Cody and Waite, 1980). */
const shiftedSine = <Value>(lanes: Lanes<Value>, angle: Value, quarterTurns: 0 | 1): Value => {
  const rounder = lanes.rounder + quarterTurns
  const quadrant = lanes.multiplyAdd(angle, 2 / Math.PI, rounder)
  const count = lanes.subtract(quadrant, rounder)
  const parts = halfPiParts[lanes.precision]
  const remainder = parts.reduce((rest, part) => lanes.negatedMultiplyAdd(count, part, rest), angle)
  return sineInQuadrant(lanes, quadrant, remainder)
}

export const sin: LaneFunction = (lanes, x) => {
  const { abs, xor, less, signBit, ofLargeAngle } = lanes
  const size = abs(x)
  const usual = xor(shiftedSine(lanes, size, 0), signBit(x))
  return ofLargeAngle('sin', x, less(reductionLimit[lanes.precision], size), usual)
}

export const cos: LaneFunction = (lanes, x) => {
  const { abs, less, ofLargeAngle } = lanes
  const size = abs(x)
  const usual = shiftedSine(lanes, size, 1)
  return ofLargeAngle('cos', x, less(reductionLimit[lanes.precision], size), usual)
}

/** π/4 minus its nearest number of each precision. */
const quarterPiTail = { float64: 3.061616997868383e-17, float32: Math.PI / 4 - Math.fround(Math.PI / 4) } as const

/** atan a = π/4 + atan((a − 1) / (a + 1)) = π/2 + atan(−1/a) brings the argument within tan(π/8) = √2 − 1. */
export const atan: LaneFunction = (lanes, x) => {
  const { add, subtract, multiply, multiplyAdd, divide, abs, and, or, less, select, signBit } = lanes
  const size = abs(x)
  const pastSmall = less(Math.SQRT2 - 1, size)
  const large = less(Math.SQRT2 + 1, size)
  const numerator = select(large, -1, subtract(size, and(pastSmall, 1)))
  const denominator = select(large, size, add(and(pastSmall, size), 1))
  const reduced = divide(numerator, denominator)
  const eighthTurns = add(and(pastSmall, 1), and(large, 1))
  const series = oddSeries(lanes, atanCoefficients, reduced, multiply(reduced, reduced))
  const rest = multiplyAdd(eighthTurns, quarterPiTail[lanes.precision], series)
  return or(multiplyAdd(eighthTurns, Math.PI / 4, rest), signBit(x))
}
