import { stopGradient, withGradient } from './annotation.js'
import { abs, add, less, mul, square, where } from './elementwise.js'
import { cholesky, diagonalMatrix } from './linear-algebra.js'
import { diagonal, requireSquare } from './movement.js'
import { input, node, type Tensor } from './node.js'
import { min } from './reduction.js'

/** The input that holds the precision's machine epsilon. */
export const epsilonInput = 'epsilon'

/** The input that holds the relative jitter of the matrices with this name. It is 0 until one of them fails. */
export const jitterInput = (matrix: string): string => `jitter of ${matrix}`

/** The same value, in a program that fails unless the condition holds everywhere. */
export const guarded = (value: Tensor, condition: Tensor, matrix: string, remedy: string): Tensor =>
  node({ kind: 'guard', matrix, remedy }, [value, condition], value.shape)

/** The values, with 0 for those below a size and an unchanged gradient. Many processors handle subnormal numbers slowly. */
export const flushedBelow = (values: Tensor, least: Tensor): Tensor =>
  withGradient(where(less(abs(values), least), 0, values), {
    inputs: [values],
    saved: [],
    rule: (gradient) => [gradient],
  })

export interface FactorizeOptions {
  /** What the matrix is, for reports and errors: 'the covariance of the training data'. */
  readonly name: string
  /** What to try if it cannot be factorized. */
  readonly remedy?: string
  /** The size of each diagonal entry before any cancellation, which sets its rounding error. Default: the diagonal. */
  readonly scale?: Tensor
  /** @internal For a Schur complement: the size of the whole matrix, whose rounding error it carries. */
  readonly wholeSize?: number
}

/**
 * The lower Cholesky factor, watched. If the matrix is not positive definite to working precision, the verb tries again
 * with the least jitter·scale on the diagonal that helps, and reports it. Past the largest jitter the verb fails.
 */
export const factorize = (matrix: Tensor, options: FactorizeOptions): Tensor => {
  const { name, remedy = 'Check that it is symmetric and positive definite' } = options
  const size = requireSquare('factorize', matrix)
  const epsilon = input(epsilonInput, [])
  const scale = stopGradient(options.scale ?? diagonal(matrix))
  // Entries far below rounding error change nothing, but their products are subnormal.
  const flushed = flushedBelow(matrix, mul(min(scale), square(epsilon)))
  const factor = cholesky(add(flushed, diagonalMatrix(mul(input(jitterInput(name), []), scale))))
  // A pivot no larger than its own rounding error is positive by luck, and another backend would disagree.
  const sound = less(mul(4 * Math.sqrt(options.wholeSize ?? size), epsilon, abs(scale)), square(diagonal(factor)))
  return guarded(factor, sound, name, remedy)
}
