import { range, type Shape, sizeOf } from '../../../dsl/tensor/shape.js'
import { memoryAt } from './address.js'
import type { Shader } from './shader.js'

/** A batch of matrices in memory. The address and the strides count numbers, and strides may be negative. */
export interface Matrices {
  readonly address: number
  readonly rows: number
  readonly columns: number
  readonly rowStride: number
  readonly columnStride: number
  readonly batch: Shape
  readonly batchStrides: readonly number[]
}

export const transposeOf = (of: Matrices): Matrices => ({
  ...of,
  rows: of.columns,
  columns: of.rows,
  rowStride: of.columnStride,
  columnStride: of.rowStride,
})

export type Span = readonly [start: number, end: number]

export const partOf = (of: Matrices, [top, bottom]: Span, [left, right]: Span): Matrices => ({
  ...of,
  address: of.address + top * of.rowStride + left * of.columnStride,
  rows: bottom - top,
  columns: right - left,
})

/** The same matrices from their last row up. */
export const upsideDown = (of: Matrices): Matrices => ({
  ...of,
  address: of.address + (of.rows - 1) * of.rowStride,
  rowStride: -of.rowStride,
})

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
