import { expCoefficients, logTwoParts, tanhDenominator, tanhNumerator } from '../coefficients.js'
import { horner, type LaneFunction, type Lanes, polynomial } from './lanes.js'

/** The first and last arguments whose exponential is a normal number. */
const normalRange = {
  float64: { first: -708.3964185322641, last: 709.782712893384 },
  float32: { first: -87.33654022216797, last: 88.72283172607422 },
} as const

/** Beyond this, exp(−x) is lost in the rounding of 1 in both precisions. */
const saturation = 40

/** x = n log 2 + remainder, with n whole and |remainder| ≤ ½ log 2. */
export interface Reduced<Value> {
  /** n in the exponent field: adding these bits to a number multiplies it by 2ⁿ, provided both are normal. */
  readonly exponent: Value
  readonly remainder: Value
}

/** Reduces x, or x + tail for an argument that is known more precisely than one number can hold. */
export const reduceByLogTwo = <Value>(lanes: Lanes<Value>, x: Value, tail?: Value): Reduced<Value> => {
  const { add, subtract, multiplyAdd, negatedMultiplyAdd, shiftLeft, rounder, fractionBits } = lanes
  const [logTwoHead, logTwoTail] = logTwoParts[lanes.precision]
  const rounded = multiplyAdd(tail === undefined ? x : add(x, tail), Math.LOG2E, rounder)
  const count = subtract(rounded, rounder)
  const rough = negatedMultiplyAdd(count, logTwoHead, x)
  const remainder =
    tail === undefined
      ? negatedMultiplyAdd(count, logTwoTail, rough)
      : add(rough, negatedMultiplyAdd(count, logTwoTail, tail))
  return { exponent: shiftLeft(rounded, fractionBits), remainder }
}

/** eʳ − 1 for |r| ≤ ½ log 2. */
export const reducedExpm1 = <Value>(lanes: Lanes<Value>, r: Value): Value => {
  const square = lanes.multiply(r, r)
  return lanes.multiplyAdd(square, polynomial(lanes, expCoefficients, r, square), r)
}

/** eˣ = 2ⁿ eʳ, flushed to 0 below the smallest normal number. */
export const exp: LaneFunction = (lanes, x) => {
  const { add, addBits, andNot, atLeast, less, lessOrEqual, select } = lanes
  const { first, last } = normalRange[lanes.precision]
  const { exponent, remainder } = reduceByLogTwo(lanes, x)
  // Scaling is integer arithmetic, so a lane out of range costs no subnormal operation before it is masked.
  const scaled = addBits(add(1, reducedExpm1(lanes, remainder)), exponent)
  return select(lessOrEqual(x, last), andNot(scaled, less(x, first)), atLeast(x, Infinity))
}

/** eˣ − 1 = 2ⁿ (eʳ − 1) + (2ⁿ − 1), computed at half size because 2ⁿ overflows before eˣ does. */
export const expm1: LaneFunction = (lanes, x) => {
  const { subtract, multiply, multiplyAdd, addBits, atLeast, atMost, abs, less, select } = lanes
  const bounded = atMost(atLeast(x, -saturation), Math.ceil(normalRange[lanes.precision].last))
  const { exponent, remainder } = reduceByLogTwo(lanes, bounded)
  const halfPower = addBits(0.5, exponent)
  const half = multiplyAdd(halfPower, reducedExpm1(lanes, remainder), subtract(halfPower, 0.5))
  // Halving would lose the last bit of the smallest numbers, and the sum would lose the sign of zero.
  return select(less(abs(x), 2 * lanes.smallestNormal), x, multiply(half, 2))
}

/**
 * With |x| = t + ½n·log 2 and tanh t = P/Q, tanh |x| = (g + P) / (g + Q), where g = ½(2ⁿ − 1)(P + Q).
 * That takes one division. An error in t fades like 2⁻ⁿ, so log 2 needs no second part.
 */
export const tanh: LaneFunction = (lanes, x) => {
  const { add, subtract, multiply, multiplyAdd, negatedMultiplyAdd, divide, atMost, abs, or } = lanes
  const { shiftLeft, signBit, precision } = lanes
  const bounded = atMost(abs(x), saturation / 2)
  // The low bits of the sum are then the exponent field of 2ⁿ⁻¹.
  const rounder = lanes.rounder + lanes.exponentBias - 1
  const rounded = multiplyAdd(bounded, 2 * Math.LOG2E, rounder)
  const t = negatedMultiplyAdd(subtract(rounded, rounder), Math.LN2 / 2, bounded)
  const growth = subtract(shiftLeft(rounded, lanes.fractionBits), 0.5)
  const square = multiply(t, t)
  const odd = multiply(t, horner(lanes, tanhNumerator[precision], square))
  const even = horner(lanes, tanhDenominator[precision], square)
  const sum = add(odd, even)
  return or(divide(multiplyAdd(growth, sum, odd), multiplyAdd(growth, sum, even)), signBit(x))
}
