import type { Matrix } from '../../../compiler/matrix.js'
import type { Triangles } from '../../../compiler/plan.js'
import type { Job } from '../jobs.js'
import type { Kernels } from './kernels/kernel.js'
import type { SystemBlas } from './system-blas.js'

/**
 * Plans dense linear algebra as jobs, one at a time, since a large matrix takes long to plan.
 * Each routine takes a batch of equally shaped problems, one list entry each.
 * Every matrix has contiguous rows, except those of `matmul`, which may have any strides, and its operands 0 too.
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

/** The routines of one program. */
export interface DenseLibrary extends DenseRoutines {
  /** The same routines for one thread, with nothing cut for others. */
  readonly alone: DenseRoutines
  /** The system library whose `gemm` the jobs call, beside the kernels. */
  readonly blas: SystemBlas | undefined
  /** The functions that the jobs so far call, which belong to the program. */
  readonly kernels: Kernels
  /** Up to this many multiplications, a product is worth neither a BLAS nor several threads. */
  readonly smallProduct: number
}
