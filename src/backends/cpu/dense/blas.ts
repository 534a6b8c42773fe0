import { type Matrix, partOf } from '../../../compiler/matrix.js'
import type { Call, Job } from '../jobs.js'
import { type Product, stepsFor, transposedProduct } from './product.js'

const cblas = { rowMajor: 101, asStored: 111, transposed: 112 } as const

/** Below this many multiplications a foreign call costs more than it saves. */
const smallestWork = 4096

/** BLAS takes a matrix whose rows, or else columns, are contiguous and do not overlap. */
const layoutOf = ({
  rows,
  columns,
  rowStride,
  columnStride,
}: Matrix): [orientation: number, leadingDimension: number] | undefined => {
  if (columnStride === 1 && rowStride >= columns) return [cblas.asStored, rowStride]
  return rowStride === 1 && columnStride >= rows ? [cblas.transposed, columnStride] : undefined
}

/** The call of the system's `gemm` for a product, unless that is small, in the scratch area or has strides that BLAS cannot express. */
export const gemmCall = (given: Product, width: number): Call | undefined => {
  const product = given.result.columnStride === 1 ? given : transposedProduct(given)
  const steps = stepsFor(product.triangles, product.rows, product.columns, [0, product.left.columns])
  const [left, right] = [partOf(product.left, product.rows, steps), partOf(product.right, steps, product.columns)]
  const result = partOf(product.result, product.rows, product.columns)
  const [{ rows, columns }, depth] = [result, left.columns]
  const [leftLayout, rightLayout] = [layoutOf(left), layoutOf(right)]
  // gemm would copy the whole matrix to multiply it by one vector.
  if (rows === 1 || columns === 1 || rows * columns * depth < smallestWork) return undefined
  if (!leftLayout || !rightLayout || result.columnStride !== 1 || left.origin || right.origin) return undefined
  return [
    'gemm',
    ...[cblas.rowMajor, leftLayout[0], rightLayout[0], rows, columns, depth, product.mode === 'subtract' ? -1 : 1],
    ...[left.address * width, leftLayout[1], right.address * width, rightLayout[1]],
    ...[product.mode === 'set' ? 0 : 1, result.address * width, result.rowStride],
  ]
}

/** Which parts of a call of `gemm` are addresses. */
const addressPlaces = [8, 10, 13]

/** The jobs with the process's own addresses for `gemm`, in a memory that starts at `base`. Typed arrays would cost more than a small product. */
export const atAddress = (jobs: readonly Job[], base: number): Job[] => {
  const moved = (call: Call): Call =>
    call[0] === 'gemm'
      ? (call.map((part, place) => (addressPlaces.includes(place) ? base + Number(part) : part)) as unknown as Call)
      : call
  return jobs.map((job) => job.map((piece) => piece.map(moved)))
}
