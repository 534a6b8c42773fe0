import { expCoefficients, logTwoParts, tanhDenominator, tanhNumerator } from '../../coefficients.js'
import { lanesOf, polynomial, type Lanes } from './lanes.js'
import type { Vector, VectorFunction } from './vector-code.js'

/** The first and last arguments whose exponential is a normal number. */
const normalRange = {
  float64: { first: -708.3964185322641, last: 709.782712893384 },
  float32: { first: -87.33654022216797, last: 88.72283172607422 },
} as const

/** Beyond this, exp(−x) is lost in the rounding of 1 in both precisions. */
const saturation = 40

/** x = n log 2 + remainder, with n whole and |remainder| ≤ ½ log 2. */
export interface Reduced {
  /** n in the exponent field: adding these bits to a number multiplies it by 2ⁿ, provided both are normal. */
  readonly exponent: Vector
  readonly remainder: Vector
}

/** Reduces x, or x + tail for an argument that is known more precisely than one number can hold. */
export const reduceByLogTwo = (lanes: Lanes, x: Vector, tail?: Vector): Reduced => {
  const { add, subtract, multiply, shiftLeft, keep, rounder, fractionBits } = lanes
  const [logTwoHead, logTwoTail] = logTwoParts[lanes.precision]
  const rounded = keep(add(multiply(tail === undefined ? x : add(x, tail), Math.LOG2E), rounder))
  const count = keep(subtract(rounded, rounder))
  const small = multiply(count, logTwoTail)
  const remainder = subtract(
    subtract(x, multiply(count, logTwoHead)),
    tail === undefined ? small : subtract(small, tail),
  )
  return { exponent: shiftLeft(rounded, fractionBits), remainder: keep(remainder) }
}

/** eʳ − 1 for |r| ≤ ½ log 2. */
export const reducedExpm1 = (lanes: Lanes, r: Vector): Vector =>
  lanes.add(r, lanes.multiply(lanes.multiply(r, r), polynomial(lanes, expCoefficients, r)))

/** eˣ = 2ⁿ eʳ, flushed to 0 below the smallest normal number. */
export const exp: VectorFunction = (code, x) => {
  const lanes = lanesOf(code)
  const { add, addBits, andNot, less, lessOrEqual, select } = lanes
  const { first, last } = normalRange[code.precision]
  const { exponent, remainder } = reduceByLogTwo(lanes, x)
  // Scaling is integer arithmetic, so a lane out of range costs no subnormal operation before it is masked.
  const scaled = addBits(add(1, reducedExpm1(lanes, remainder)), exponent)
  return select(lessOrEqual(x, last), andNot(scaled, less(x, first)), add(x, Infinity))
}

/** eˣ − 1 = 2ⁿ (eʳ − 1) + (2ⁿ − 1), computed at half size because 2ⁿ overflows before eˣ does. */
export const expm1: VectorFunction = (code, x) => {
  const lanes = lanesOf(code)
  const { add, subtract, multiply, addBits, atLeast, atMost, abs, less, select, keep } = lanes
  const bounded = keep(atMost(atLeast(x, -saturation), Math.ceil(normalRange[code.precision].last)))
  const { exponent, remainder } = reduceByLogTwo(lanes, bounded)
  const halfPower = keep(addBits(0.5, exponent))
  const half = add(multiply(halfPower, reducedExpm1(lanes, remainder)), subtract(halfPower, 0.5))
  // Halving would lose the last bit of the smallest numbers, and the sum would lose the sign of zero.
  return select(less(abs(x), 2 * lanes.smallestNormal), x, multiply(half, 2))
}

/**
 * With |x| = t + ½n·log 2 and tanh t = P/Q, tanh |x| = g / (g + 2(Q − P)), where g = 2ⁿ·2P + (2ⁿ − 1)(Q − P).
 * That takes one division. An error in t fades like 2⁻ⁿ, so log 2 needs no second part.
 */
export const tanh: VectorFunction = (code, x) => {
  const lanes = lanesOf(code)
  const { add, subtract, multiply, divide, addBits, atMost, abs, or, shiftLeft, signBit, keep, rounder } = lanes
  const bounded = keep(atMost(abs(x), saturation / 2))
  const rounded = keep(add(multiply(bounded, 2 * Math.LOG2E), rounder))
  const t = keep(subtract(bounded, multiply(subtract(rounded, rounder), Math.LN2 / 2)))
  const square = keep(multiply(t, t))
  const horner = (terms: readonly number[]): Vector =>
    terms
      .slice(0, -2)
      .reduceRight(
        (sum, term) => add(term, multiply(square, sum)),
        add(terms[terms.length - 2], multiply(square, terms[terms.length - 1])),
      )
  const [above, below] = [tanhNumerator, tanhDenominator].map((terms) => terms[code.precision])
  const [odd, even] = [keep(multiply(t, horner(above))), keep(horner(below))]
  const power = keep(addBits(1, shiftLeft(rounded, lanes.fractionBits)))
  const difference = keep(subtract(even, odd))
  const growth = keep(add(multiply(power, add(odd, odd)), multiply(subtract(power, 1), difference)))
  return or(divide(growth, add(growth, add(difference, difference))), signBit(x))
}
