import { logCoefficients, logTwoParts } from '../../coefficients.js'
import { lanesOf, polynomial, type Lanes } from './lanes.js'
import type { Vector, VectorFunction } from './vector-code.js'

/** x = 2^exponent × (1 + fraction) with 1 + fraction in [√½, √2), for finite x > 0. Both are finite for any x. */
const decompose = (lanes: Lanes, x: Vector): { exponent: Vector; fraction: Vector } => {
  const { add, subtract, multiply, addBits, subtractBits, and, or, less, select, shiftRight, bits, keep } = lanes
  const { fractionBits, exponentBias, rounder, smallestNormal } = lanes
  const subnormal = keep(less(x, smallestNormal))
  const normal = select(subnormal, multiply(x, 2 ** fractionBits), x)
  // The offset makes the exponent field step at √2 instead of 2.
  const offset = keep(addBits(normal, subtractBits(1, Math.SQRT1_2)))
  const bias = add(rounder + exponentBias, and(subnormal, fractionBits))
  const significand = addBits(and(offset, bits((1n << BigInt(fractionBits)) - 1n)), Math.SQRT1_2)
  return {
    exponent: keep(subtract(or(shiftRight(offset, fractionBits), rounder), bias)),
    fraction: keep(subtract(significand, 1)),
  }
}

/** −∞ at zero, NaN below zero, x itself at ∞ and NaN, and 0 elsewhere. */
const exceptionalLog = ({ and, andNot, or, equal, less }: Lanes, x: Vector): Vector =>
  or(or(and(equal(x, 0), -Infinity), less(x, 0)), andNot(x, less(x, Infinity)))

/** log(1 + f) = 2 atanh s with s = f / (2 + f). As 2s = f − sf, the exact f leads and the rest is a correction. */
export const log: VectorFunction = (code, x) => {
  const lanes = lanesOf(code)
  const { add, subtract, multiply, divide, keep } = lanes
  const [logTwoHead, logTwoTail] = logTwoParts[code.precision]
  const { exponent, fraction } = decompose(lanes, x)
  const ratio = keep(divide(fraction, add(fraction, 2)))
  const square = keep(multiply(ratio, ratio))
  const correction = add(
    subtract(multiply(exponent, logTwoTail), multiply(ratio, fraction)),
    multiply(multiply(ratio, square), polynomial(lanes, logCoefficients, square)),
  )
  return add(add(multiply(exponent, logTwoHead), exceptionalLog(lanes, x)), add(fraction, correction))
}

/** log(1 + x) = log u + (x − (u − 1)) / u, where u is 1 + x as rounded. */
export const log1p: VectorFunction = (code, x) => {
  const { add, subtract, divide, and, or, equal, signBit, keep } = lanesOf(code)
  const sum = keep(add(x, 1))
  const correction = keep(divide(subtract(x, subtract(sum, 1)), sum))
  // The correction is NaN at −1 and ∞, where log u is already the answer.
  return or(add(log(code, sum), and(correction, equal(correction, correction))), signBit(x))
}
