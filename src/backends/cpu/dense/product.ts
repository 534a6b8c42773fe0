import { backwards, type Span, transposeOf, upsideDown } from '../../../compiler/matrix.js'
import type { Triangle, Triangles } from '../../../compiler/plan.js'
import { opposite } from '../../../compiler/regions.js'
import type { Operand } from './kernels/kernel.js'
import type { Mode } from './kernels/tile.js'

/** A part of result = left · right, or of its sum with or difference from the old result. */
export interface Product {
  readonly left: Operand
  readonly right: Operand
  readonly result: Operand
  readonly mode: Mode
  /** Anything may be left in the part outside the result's triangle. */
  readonly triangles: Triangles
  /** The part of the result that is made. */
  readonly rows: Span
  readonly columns: Span
}

/** The stride along an axis of length one means nothing, so such an axis counts as contiguous. */
const tidy = (of: Operand): Operand =>
  of.rows > 1 && of.columns > 1
    ? of
    : { ...of, rowStride: of.rows === 1 ? 1 : of.rowStride, columnStride: of.columns === 1 ? 1 : of.columnStride }

/** A whole product. The rows or the depth of one without triangles may run backwards, and are then turned round. */
export const productOf = (
  { left, right, result }: Pick<Product, 'left' | 'right' | 'result'>,
  mode: Mode,
  triangles: Triangles = {},
): Product => {
  if (result.rowStride < 0) [left, result] = [upsideDown(left), upsideDown(result)]
  if (right.rowStride < 0) [left, right] = [backwards(left), upsideDown(right)]
  return {
    left: tidy(left),
    right: tidy(right),
    result: tidy(result),
    mode,
    triangles,
    rows: [0, result.rows],
    columns: [0, result.columns],
  }
}

const flip = (triangle: Triangle | undefined): Triangle | undefined => triangle && opposite[triangle]

/** The same product, as resultᵀ = rightᵀ · leftᵀ. */
export const transposedProduct = ({ left, right, result, mode, triangles, rows, columns }: Product): Product => ({
  left: transposeOf(right),
  right: transposeOf(left),
  result: transposeOf(result),
  mode,
  triangles: { left: flip(triangles.right), right: flip(triangles.left), result: flip(triangles.result) },
  rows: columns,
  columns: rows,
})

export const hasTriangles = ({ triangles: { left, right, result } }: Product): boolean =>
  (left ?? right ?? result) !== undefined

export const lengthOf = ([start, end]: Span): number => end - start

export const sidesOf = ({ left, rows, columns }: Product): [rows: number, depth: number, columns: number] => [
  lengthOf(rows),
  left.columns,
  lengthOf(columns),
]

/** Those of some columns that some rows reach within a triangle. */
const reach = ([start, end]: Span, triangle: Triangle | undefined, columns: Span): Span => {
  const [first, last] = columns
  if (triangle === 'lower') return [first, Math.max(first, Math.min(last, end))]
  return triangle === 'upper' ? [Math.min(last, Math.max(first, start)), last] : columns
}

/** Those of some steps of the depth whose terms are not all zero, for a block of the result. */
export const stepsFor = ({ left, right }: Triangles, rows: Span, columns: Span, steps: Span): Span =>
  reach(rows, left, reach(columns, flip(right), steps))

/** Those of some rows that a panel needs. Given the steps that are to be added, only the rows to which they add. */
export const rowsFor = (triangles: Triangles, rows: Span, columns: Span, steps?: Span): Span => {
  const wanted = reach(columns, flip(triangles.result), rows)
  if (!steps) return wanted
  return lengthOf(reach(steps, triangles.right, columns)) > 0 ? reach(steps, flip(triangles.left), wanted) : [0, 0]
}

/** A part of a product, less the rows and columns that lie wholly outside the result's triangle. */
export const partOfProduct = (product: Product, rows: Span, columns: Span): Product => ({
  ...product,
  rows: rowsFor(product.triangles, rows, columns),
  columns: reach(rows, product.triangles.result, columns),
})
