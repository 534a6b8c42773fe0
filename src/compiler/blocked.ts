import { backwards, type Matrix, partOf, rowsOf, type Span, spansOf, transposeOf, upsideDown } from './matrix.js'

/*
 * Factorisations and solves by blocks, for every backend. Each step first takes the block before it from all that is
 * left, which is nearly all of the work and is a product, and then finishes one block. The first rows of that product
 * are the block's own, so a backend can finish the block while the rest of the product is still being made.
 * A backend gives the rows of a block: what a workgroup's registers or a core's cache holds.
 */

/** result −= left · right. In a first step it has no depth, and its result is the block alone. */
export interface Update<Of extends Matrix> {
  readonly left: Of
  readonly right: Of
  readonly result: Of
}

const panelsOf = (size: number, blockRows: number): Record<'block' | 'previous' | 'updated', Span>[] =>
  spansOf(size, blockRows).map((block) => ({
    block,
    previous: [Math.max(0, block[0] - blockRows), block[0]],
    updated: block[0] > 0 ? [block[0], size] : block,
  }))

/** The lower triangle of the update, then corner ← chol(corner), then belowᵀ ← corner⁻¹ · belowᵀ. */
export interface CholeskyStep<Of extends Matrix> {
  readonly update: Update<Of>
  readonly corner: Of
  readonly below: Of
}

/** The steps that replace the lower triangle of a matrix by its Cholesky factor, in n³/3 operations. */
export const choleskySteps = <Of extends Matrix>(matrix: Of, blockRows: number): CholeskyStep<Of>[] =>
  panelsOf(matrix.rows, blockRows).map(({ block, previous, updated }) => {
    const left = partOf(matrix, updated, previous)
    return {
      update: { left, right: transposeOf(left), result: partOf(matrix, updated, updated) },
      corner: partOf(matrix, block, block),
      below: partOf(matrix, [block[1], matrix.rows], block),
    }
  })

/** The update, then solved ← corner⁻¹ · solved, by forward substitution. */
export interface SolveStep<Of extends Matrix> {
  readonly update: Update<Of>
  readonly corner: Of
  readonly solved: Of
}

/** Lᵀ·X = B as a lower triangular system: Lᵀ with its rows and columns in reverse order is lower triangular again. */
export const transposedSystem = <Of extends Matrix>(factor: Of, right: Of): [factor: Of, right: Of] => [
  upsideDown(backwards(transposeOf(factor))),
  upsideDown(right),
]

/** The steps of right ← L⁻¹·right. */
export const solveSteps = <Of extends Matrix>(factor: Of, right: Of, blockRows: number): SolveStep<Of>[] =>
  panelsOf(factor.rows, blockRows).map(({ block, previous, updated }) => ({
    update: { left: partOf(factor, updated, previous), right: rowsOf(right, previous), result: rowsOf(right, updated) },
    corner: partOf(factor, block, block),
    solved: rowsOf(right, block),
  }))
