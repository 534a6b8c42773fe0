import { erfcCoefficients } from '../../coefficients.js'
import { reduceByLogTwo, reducedExpm1 } from './exponential.js'
import { carefulPolynomial, lanesOf } from './lanes.js'
import type { VectorFunction } from './vector-code.js'

/** The last argument whose erfc is a normal number. */
const lastNormal = { float64: 26.543258454250978, float32: 9.194548606872559 } as const

/** Adding and subtracting this rounds a size to a multiple of 2⁻²¹ (2⁻⁸ in float32), whose square is exact. */
const splitter = { float64: 2 ** 31, float32: 2 ** 15 } as const

/** erfc a = exp(−a²) (1 + w) / (1 + 2a) for a ≥ 0, where w stays within [0, 0.3], and erfc(−a) = 2 − erfc a. */
export const erfc: VectorFunction = (code, x) => {
  const lanes = lanesOf(code)
  const { add, subtract, multiply, divide, addBits, abs, andNot, atMost, less, select, keep } = lanes
  const size = keep(atMost(abs(x), lastNormal[code.precision]))
  const mapped = keep(divide(size, add(size, 4)))
  const excess = keep(multiply(mapped, carefulPolynomial(lanes, erfcCoefficients, keep(subtract(mapped, 5 / 8)))))

  // −a² = −h² + (h − a)(h + a): the small part joins after the reduction, which spares it the rounding of a².
  const head = keep(subtract(add(size, splitter[code.precision]), splitter[code.precision]))
  const { exponent, remainder } = reduceByLogTwo(
    lanes,
    keep(multiply(head, subtract(0, head))),
    keep(multiply(subtract(head, size), add(head, size))),
  )
  const growth = keep(reducedExpm1(lanes, remainder))

  const product = add(1, add(add(growth, excess), multiply(growth, excess)))
  const tail = keep(multiply(divide(product, add(add(size, size), 1)), addBits(1, exponent)))
  return select(less(x, 0), subtract(2, tail), andNot(tail, less(lastNormal[code.precision], x)))
}
