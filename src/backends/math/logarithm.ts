import { logCoefficients, logTwoParts } from '../coefficients.js'
import { type LaneFunction, type Lanes, polynomial } from './lanes.js'

/** x = 2^exponent × (1 + fraction) with 1 + fraction in [√½, √2), for finite x > 0. Both are finite for any x. */
const decompose = <Value>(lanes: Lanes<Value>, x: Value): { exponent: Value; fraction: Value } => {
  const { add, subtract, multiply, addBits, subtractBits, and, or, less, select, shiftRight, bits } = lanes
  const { fractionBits, exponentBias, rounder, smallestNormal } = lanes
  const subnormal = less(x, smallestNormal)
  const normal = select(subnormal, multiply(x, 2 ** fractionBits), x)
  // The offset makes the exponent field step at √2 instead of 2.
  const offset = addBits(normal, subtractBits(1, Math.SQRT1_2))
  const bias = add(rounder + exponentBias, and(subnormal, fractionBits))
  const significand = addBits(and(offset, bits((1n << BigInt(fractionBits)) - 1n)), Math.SQRT1_2)
  return {
    exponent: subtract(or(shiftRight(offset, fractionBits), rounder), bias),
    fraction: subtract(significand, 1),
  }
}

/** −∞ at zero, NaN below zero, x itself at ∞ and NaN, and 0 elsewhere. */
const exceptionalLog = <Value>({ and, andNot, or, equal, less, nanWhere }: Lanes<Value>, x: Value): Value =>
  nanWhere(less(x, 0), or(and(equal(x, 0), -Infinity), andNot(x, less(x, Infinity))))

/** log(1 + f) = 2 atanh s with s = f / (2 + f). As 2s = f − sf, the exact f leads and the rest is a correction. */
export const log: LaneFunction = (lanes, x) => {
  const { add, multiply, multiplyAdd, negatedMultiplyAdd, divide } = lanes
  const [logTwoHead, logTwoTail] = logTwoParts[lanes.precision]
  const { exponent, fraction } = decompose(lanes, x)
  const ratio = divide(fraction, add(fraction, 2))
  const square = multiply(ratio, ratio)
  const correction = multiplyAdd(
    multiply(ratio, square),
    polynomial(lanes, logCoefficients, square),
    negatedMultiplyAdd(ratio, fraction, multiply(exponent, logTwoTail)),
  )
  return add(multiplyAdd(exponent, logTwoHead, exceptionalLog(lanes, x)), add(fraction, correction))
}

/** log(1 + x) = log u + (x − (u − 1)) / u, where u is 1 + x as rounded. */
export const log1p: LaneFunction = (lanes, x) => {
  const { add, subtract, divide, and, or, less, signBit } = lanes
  const sum = add(x, 1)
  const correction = divide(subtract(x, subtract(sum, 1)), sum)
  // The correction has no value at −1 and ∞, where log u is already the answer.
  return or(add(log(lanes, sum), and(correction, and(less(0, sum), less(sum, Infinity)))), signBit(x))
}
