import type { Triangles } from '../../../compiler/plan.js'
import type { WrittenFunction } from '../function-writer.js'
import type { Job } from '../jobs.js'
import type { SystemBlas } from './system-blas.js'

/** A matrix in WebAssembly memory. `address` is in bytes (up to 2³²); strides are in numbers. */
export interface Matrix {
  readonly address: number
  readonly rows: number
  readonly columns: number
  readonly rowStride: number
  readonly columnStride: number
}

/**
 * Plans dense linear algebra as jobs, one at a time, since a large matrix takes long to plan.
 * Each routine takes a batch of equally shaped problems, one list entry each.
 * Every matrix is row-major and contiguous, except the operands of `matmul`, which may have any strides, 0 included.
 */
export interface DenseRoutines {
  /** result = left · right. The result overlaps neither operand, and its old contents are ignored. */
  matmul(problems: readonly { left: Matrix; right: Matrix; result: Matrix }[], triangles?: Triangles): Iterable<Job>
  /**
   * Replaces a symmetric matrix, of which only the lower triangle is read, by its lower Cholesky factor with zeros
   * above the diagonal. A matrix with a pivot that is not a positive finite number becomes all zeros.
   * With `lowerOnly`, anything may be left above the diagonal.
   */
  cholesky(matrices: readonly Matrix[], lowerOnly?: boolean): Iterable<Job>
  /** Replaces `right` by L⁻¹·right, or L⁻ᵀ·right when transposed. Only the lower triangle of the factor is read. */
  solve(problems: readonly { factor: Matrix; right: Matrix }[], transposed: boolean): Iterable<Job>
  /** Replaces a lower factor L, of which only the lower triangle is read, by (L·Lᵀ)⁻¹, or by its lower triangle. */
  invert(factors: readonly Matrix[], lowerOnly?: boolean): Iterable<Job>
}

/** An implementation of the routines for one precision. */
export interface DenseLibrary extends DenseRoutines {
  /** The system library whose `gemm` the jobs call, beside the WebAssembly kernels. */
  readonly blas: SystemBlas | undefined
  /** The functions that the jobs so far call, which belong to the program. */
  readonly kernels: { readonly functions: readonly WrittenFunction[] }
  /** Up to this many multiplications, code written for one product is faster than `matmul`. */
  readonly smallProduct: number
}
