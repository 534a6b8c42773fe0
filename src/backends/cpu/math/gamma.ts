import { digammaCoefficients, logGammaCoefficients, stirlingCoefficients } from '../../coefficients.js'
import { carefulPolynomial, lanesOf, polynomial } from './lanes.js'
import { log } from './logarithm.js'
import type { Vector, VectorFunction } from './vector-code.js'

/** The polynomials in 1/x² hold from here on. */
const asymptoticStart = 3

/** ½ log 2π − ½. */
const stirlingConstant = 0.4189385332046727

/** Stirling's form from 3 on. Below, Γ(x + 1) = x Γ(x) leads to log Γ(2 + t), where t is the fractional part of x. */
export const logGamma: VectorFunction = (code, x) => {
  const lanes = lanesOf(code)
  const { add, subtract, multiply, divide, and, andNot, or, less, select, keep } = lanes
  const belowOne = keep(less(x, 1))
  const belowTwo = keep(less(x, 2))
  // One logarithm serves both forms: of x (x + 1) below 1, and of x elsewhere.
  const logarithm = keep(log(code, keep(multiply(x, add(and(belowOne, x), 1)))))

  const fraction = keep(subtract(x, andNot(add(andNot(1, belowTwo), 1), belowOne)))
  const fromTwo = multiply(fraction, carefulPolynomial(lanes, logGammaCoefficients, fraction))
  const near = subtract(fromTwo, and(belowTwo, logarithm))

  const inverse = keep(divide(1, x))
  const remainder = multiply(inverse, polynomial(lanes, stirlingCoefficients, keep(multiply(inverse, inverse))))
  const far = add(multiply(subtract(x, 0.5), subtract(logarithm, 1)), add(remainder, stirlingConstant))
  return or(select(less(x, asymptoticStart), near, far), less(x, 0))
}

/** ψ(y) = log y − 1/(2y) − P(1/y²)/y² from 3 on. Below, ψ(x) = ψ(x + 3) − 1/(x + 2) − 1/(x + 1) − 1/x. */
export const digamma: VectorFunction = (code, x) => {
  const lanes = lanesOf(code)
  const { add, subtract, multiply, divide, and, or, less, lessOrEqual, keep } = lanes
  const small = keep(less(x, asymptoticStart))
  const shifted = keep(add(x, and(small, asymptoticStart)))
  const inverse = keep(divide(1, shifted))
  const series = polynomial(lanes, digammaCoefficients, keep(multiply(inverse, inverse)))
  const remainder = multiply(inverse, add(0.5, multiply(inverse, series)))
  const step = (offset: number): Vector => and(small, divide(1, offset === 0 ? x : add(x, offset)))
  const value = subtract(subtract(subtract(log(code, shifted), add(remainder, step(2))), step(1)), step(0))
  return or(value, lessOrEqual(x, 0))
}
