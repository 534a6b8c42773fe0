import { digammaCoefficients, logGammaCoefficients, stirlingCoefficients } from '../coefficients.js'
import { carefulPolynomial, type LaneFunction, polynomial } from './lanes.js'
import { log } from './logarithm.js'

/** The polynomials in 1/x² hold from here on. */
const asymptoticStart = 3

/** ½ log 2π − ½. */
const stirlingConstant = 0.4189385332046727

/** Stirling's form from 3 on. Below, Γ(x + 1) = x Γ(x) leads to log Γ(2 + t), where t is the fractional part of x. */
export const logGamma: LaneFunction = (lanes, x) => {
  const { add, subtract, multiply, multiplyAdd, divide, and, andNot, less, select, nanWhere } = lanes
  const belowOne = less(x, 1)
  const belowTwo = less(x, 2)
  // One logarithm serves both forms: of x (x + 1) below 1, and of x elsewhere.
  const logarithm = log(lanes, multiply(x, add(and(belowOne, x), 1)))

  const fraction = subtract(x, andNot(add(andNot(1, belowTwo), 1), belowOne))
  const fromTwo = multiply(fraction, carefulPolynomial(lanes, logGammaCoefficients, fraction))
  const near = subtract(fromTwo, and(belowTwo, logarithm))

  const inverse = divide(1, x)
  const series = polynomial(lanes, stirlingCoefficients, multiply(inverse, inverse))
  const far = multiplyAdd(subtract(x, 0.5), subtract(logarithm, 1), multiplyAdd(inverse, series, stirlingConstant))
  return nanWhere(less(x, 0), select(less(x, asymptoticStart), near, far))
}

/** ψ(y) = log y − 1/(2y) − P(1/y²)/y² from 3 on. Below, ψ(x) = ψ(x + 3) − 1/(x + 2) − 1/(x + 1) − 1/x. */
export const digamma: LaneFunction = (lanes, x) => {
  const { add, subtract, multiply, multiplyAdd, divide, and, less, lessOrEqual, nanWhere } = lanes
  const small = less(x, asymptoticStart)
  const shifted = add(x, and(small, asymptoticStart))
  const inverse = divide(1, shifted)
  const series = polynomial(lanes, digammaCoefficients, multiply(inverse, inverse))
  const [third, second, first] = [add(x, 2), add(x, 1), x].map((y) => and(small, divide(1, y)))
  const remainder = multiplyAdd(inverse, multiplyAdd(inverse, series, 0.5), third)
  return nanWhere(lessOrEqual(x, 0), subtract(subtract(subtract(log(lanes, shifted), remainder), second), first))
}
