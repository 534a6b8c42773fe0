import { customGradient } from './annotation.js'
import { type Elementwise, type GradientRule, node, type Operand, shapeOf, type Tensor, tensorOf } from './node.js'
import { broadcastShapes, shapeError } from './shape.js'

export const elementwise = (apply: Elementwise, ...given: readonly Operand[]): Tensor => {
  const operands = given.map((operand) => tensorOf(apply, operand))
  const shapes = operands.map((operand) => operand.shape)
  return node({ kind: 'map', apply }, operands, broadcastShapes(apply, shapes))
}

const unary =
  (apply: Elementwise) =>
  (x: Operand): Tensor =>
    elementwise(apply, x)

const binary =
  (apply: Elementwise) =>
  (x: Operand, y: Operand, ...extra: readonly never[]): Tensor => {
    if (extra.length === 0) return elementwise(apply, x, y)
    throw shapeError(apply, `takes 2 operands, got ${2 + extra.length}`, 'Nest the calls')
  }

const chain =
  (apply: Elementwise) =>
  (x: Operand, y: Operand, ...more: readonly Operand[]): Tensor =>
    more.reduce<Tensor>((total, next) => elementwise(apply, total, next), elementwise(apply, x, y))

/** x + y + … */
export const add = chain('add')
/** x · y · …, element by element. */
export const mul = chain('mul')
/** x − y, element by element. */
export const sub = binary('sub')
/** x / y, element by element. */
export const div = binary('div')
/** The larger of two, element by element. At a tie the gradient goes to the first. */
export const maximum = binary('maximum')
/** The smaller of two, element by element. At a tie the gradient goes to the first. */
export const minimum = binary('minimum')
/** 1 where x < y, else 0. */
export const less = binary('less')
/** 1 where x ≤ y, else 0. */
export const lessEqual = binary('lessEqual')
/** 1 where x = y, else 0. */
export const equal = binary('equal')

/** −x. */
export const neg = unary('neg')
/** |x|, with gradient 0 at 0. */
export const abs = unary('abs')
/** x². */
export const square = unary('square')
/** √x. Its gradient at 0 is infinite: take distances with `safeSqrt`. */
export const sqrt = unary('sqrt')
/** The greatest whole number that is at most x. */
export const floor = unary('floor')
/** eˣ. */
export const exp = unary('exp')
/** eˣ − 1, accurate near 0. */
export const expm1 = unary('expm1')
/** The natural logarithm. */
export const log = unary('log')
/** log(1 + x), accurate near 0. */
export const log1p = unary('log1p')
/** The hyperbolic tangent. */
export const tanh = unary('tanh')
/** The sine of x radians. */
export const sin = unary('sin')
/** The cosine of x radians. */
export const cos = unary('cos')
/** The inverse tangent, in radians. */
export const atan = unary('atan')
/** The complementary error function, 1 − erf x. */
export const erfc = unary('erfc')
/** log Γ(x), for x > 0. */
export const logGamma = unary('logGamma')

/** `whenTrue` where the condition is not 0, else `whenFalse`. Both are computed, and both are differentiated. */
export const where = (condition: Operand, whenTrue: Operand, whenFalse: Operand): Tensor =>
  elementwise('where', condition, whenTrue, whenFalse)

/** g/2√x, and 0 where √x is 0. It has no gradient, as `withSqrtLimits` replaces it before it is differentiated. */
const sqrtSlope: GradientRule = (gradient, [root, x]) => {
  const slope = where(equal(root, 0), 0, div(mul(gradient, 0.5), root))
  return [customGradient(slope, { inputs: [], saved: [gradient, x], rule: () => [] }, 'slope')]
}

/**
 * √x for x > 0, else 0 with gradient 0: the right guard for a distance between points that may coincide. A function of
 * such a distance that is flat at 0, as (1 + r)·e⁻ʳ is, has the right second derivatives there too.
 */
export const safeSqrt = (operand: Operand): Tensor => {
  const x = tensorOf('safeSqrt', operand)
  const root = sqrt(relu(x))
  return customGradient(root, { inputs: [x], saved: [root, x], rule: sqrtSlope }, 'root')
}

/** xʸ. Unless the exponent is a plain whole number, x must not be negative. */
export const pow = (x: Operand, exponent: Operand): Tensor => {
  broadcastShapes('pow', [shapeOf('pow', x), shapeOf('pow', exponent)])
  if (typeof exponent !== 'number' || !Number.isInteger(exponent)) {
    // At x = 0 the logarithm would make the gradient NaN, so 0ʸ is set apart: 0, 1 or ∞ as y is >, = or < 0.
    const vanishes = equal(x, 0)
    const atZero = where(less(0, exponent), 0, where(equal(exponent, 0), 1, Infinity))
    return where(vanishes, atZero, exp(mul(exponent, log(where(vanishes, 1, x)))))
  }
  if (exponent < 0) return div(1, pow(x, -exponent))
  if (exponent === 0) return where(x, 1, 1)
  if (exponent === 1) return tensorOf('pow', x)
  const even = square(pow(x, Math.floor(exponent / 2)))
  return exponent % 2 === 0 ? even : mul(even, x)
}

/** max(x, 0), with gradient 0 at 0. */
export const relu = (x: Operand): Tensor => where(lessEqual(tensorOf('relu', x), 0), 0, x)

/** −|x|, with the slope at 0 of the side x ≥ 0, so that the smooth functions built on it keep their gradient there. */
const foldedDown = (x: Operand, negative: Tensor): Tensor => where(negative, x, neg(x))

/** 1/(1 + e⁻ˣ), without overflow. */
export const sigmoid = (x: Operand): Tensor => {
  const negative = less(tensorOf('sigmoid', x), 0)
  const small = exp(foldedDown(x, negative))
  return div(where(negative, small, 1), add(1, small))
}

/** log(1 + eˣ), without overflow. */
export const softplus = (x: Operand): Tensor => {
  const negative = less(tensorOf('softplus', x), 0)
  return add(where(negative, 0, x), log1p(exp(foldedDown(x, negative))))
}
