import { erfcCoefficients } from '../coefficients.js'
import { reduceByLogTwo, reducedExpm1 } from './exponential.js'
import { carefulPolynomial, type LaneFunction } from './lanes.js'

/** The last argument whose erfc is a normal number. */
const lastNormal = { float64: 26.543258454250978, float32: 9.194548606872559 } as const

/** Adding and subtracting this rounds a size to a multiple of 2⁻²¹ (2⁻⁸ in float32), whose square is exact. */
const splitter = { float64: 2 ** 31, float32: 2 ** 15 } as const

/** erfc a = exp(−a²) (1 + w) / (1 + 2a) for a ≥ 0, where w stays within [0, 0.3], and erfc(−a) = 2 − erfc a. */
export const erfc: LaneFunction = (lanes, x) => {
  const { add, subtract, multiply, multiplyAdd, divide, addBits, abs, andNot, atMost, less, select, precision } = lanes
  const size = atMost(abs(x), lastNormal[precision])
  const mapped = divide(size, add(size, 4))
  const excess = multiply(mapped, carefulPolynomial(lanes, erfcCoefficients, subtract(mapped, 5 / 8)))

  // −a² = −h² + (h − a)(h + a): the small part joins after the reduction, which spares it the rounding of a².
  const head = subtract(add(size, splitter[precision]), splitter[precision])
  const { exponent, remainder } = reduceByLogTwo(
    lanes,
    multiply(head, subtract(0, head)),
    multiply(subtract(head, size), add(head, size)),
  )
  const growth = reducedExpm1(lanes, remainder)

  const product = add(1, multiplyAdd(growth, excess, add(growth, excess)))
  const tail = multiply(divide(product, multiplyAdd(size, 2, 1)), addBits(1, exponent))
  return select(less(x, 0), subtract(2, tail), andNot(tail, less(lastNormal[precision], x)))
}
