import { range, type Shape, sizeOf } from '../../../dsl/tensor/shape.js'
import { type Matrix, partOf, type Span } from '../../compiler/matrix.js'
import { memoryAt } from './address.js'
import type { Shader } from './shader.js'

/** A batch of matrices in memory. */
export interface Matrices extends Matrix {
  readonly batch: Shape
  readonly batchStrides: readonly number[]
}

/** The square blocks along the diagonal: those of this size as one batch, and a smaller last one as another. */
export const diagonalBlocks = (of: Matrices, size: number): Matrices[] => {
  const count = Math.floor(of.rows / size)
  const rest: Span = [count * size, of.rows]
  const whole = {
    ...partOf(of, [0, size], [0, size]),
    batch: [...of.batch, count],
    batchStrides: [...of.batchStrides, size * (of.rowStride + of.columnStride)],
  }
  return [...(count > 0 ? [whole] : []), ...(rest[0] < rest[1] ? [partOf(of, rest, rest)] : [])]
}

/** One matrix of a batch in a shader: the statement that finds it, and then its entries. */
export interface Located {
  readonly declaration: string
  at(row: string, column: string): string
}

/** The matrix whose place in the batch the shader knows as `member`. */
export const locate = (shader: Shader, name: string, of: Matrices): Located => {
  // Batches of up to two axes get the same code, and so the same pipeline.
  const shifts = range(Math.max(2, of.batch.length)).map((axis) => {
    const [step, extent, stride] = [sizeOf(of.batch.slice(axis + 1)), of.batch[axis] ?? 1, of.batchStrides[axis] ?? 0]
    return ` + member / ${shader.given(step)} % ${shader.given(extent)} * ${shader.given(stride)}`
  })
  const parts = [shader.given(of.address) + shifts.join(''), shader.given(of.rowStride), shader.given(of.columnStride)]
  return {
    declaration: `let ${name} = vec3u(${parts.join(', ')});`,
    at: (row, column) => `${memoryAt(of.address)}[${name}.x + (${row}) * ${name}.y + (${column}) * ${name}.z]`,
  }
}
