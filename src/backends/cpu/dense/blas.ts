import type { Call, Job } from '../jobs.js'
import { type Multiply, transposedProduct } from './product.js'
import type { View } from './view.js'

const cblas = { rowMajor: 101, asStored: 111, transposed: 112 } as const

/** Below this many multiplications a foreign call costs more than it saves. */
const smallestWork = 4096

interface Layout {
  readonly orientation: number
  readonly leadingDimension: number
}

/** BLAS takes a matrix whose rows, or else columns, are contiguous and do not overlap. */
const layoutOf = ({ rows, columns, rowBytes, columnBytes }: View, bytes: number): Layout | undefined => {
  if (columnBytes === bytes && rowBytes >= columns * bytes)
    return { orientation: cblas.asStored, leadingDimension: rowBytes / bytes }
  if (rowBytes === bytes && columnBytes >= rows * bytes)
    return { orientation: cblas.transposed, leadingDimension: columnBytes / bytes }
  return undefined
}

/** Products by the system's `gemm`. The fallback takes small ones, and operands with strides that BLAS cannot express. */
export const blasMultiply =
  (bytes: number, fallback: Multiply): Multiply =>
  (given) => {
    const { left, right, result, sign, accumulate } =
      given.result.columnBytes === bytes ? given : transposedProduct(given)
    const [{ rows, columns }, depth] = [result, left.columns]
    const [leftLayout, rightLayout] = [layoutOf(left, bytes), layoutOf(right, bytes)]
    // gemm would copy the whole matrix to multiply it by one vector.
    const unsuitable = rows === 1 || columns === 1 || rows * columns * depth < smallestWork
    if (unsuitable || !leftLayout || !rightLayout) return fallback(given)
    const values = [
      ...[cblas.rowMajor, leftLayout.orientation, rightLayout.orientation, rows, columns, depth],
      ...[sign, left.address, leftLayout.leadingDimension, right.address, rightLayout.leadingDimension],
      ...[accumulate ? 1 : 0, result.address, result.rowBytes / bytes],
    ]
    return [['gemm', ...values]]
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
