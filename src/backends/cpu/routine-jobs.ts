import { lookup } from '../../../dsl/lookup.js'
import { range } from '../../../dsl/tensor/shape.js'
import type { Matrix } from '../../compiler/matrix.js'
import type { Routine, Storage, View } from '../../compiler/plan.js'
import { bytesPerNumber, type Precision } from '../../precision.js'
import type { DenseRoutines } from './dense/routines.js'
import type { Job } from './jobs.js'

/** The jobs that carry out a matrix routine. All but `matmul` expect their last operand in the place of the result. */
export const jobsFor = (
  { operation, operands, result, triangles }: Routine,
  dense: DenseRoutines,
  addresses: ReadonlyMap<Storage, number>,
  precision: Precision,
): Iterable<Job> => {
  const matricesOf = ({ storage, offset, shape, strides }: View): Matrix[] => {
    const [[rows, columns], [rowStride, columnStride]] = [shape.slice(-2), strides.slice(-2)]
    return shape
      .slice(0, -2)
      .reduce(
        (starts, extent, axis) =>
          starts.flatMap((start) => range(extent).map((index) => start + index * strides[axis])),
        [offset],
      )
      .map((start) => ({
        address: lookup(addresses, storage) / bytesPerNumber[precision] + start,
        rows,
        columns,
        rowStride,
        columnStride,
      }))
  }
  const results = matricesOf(result)
  const [firsts, seconds] = operands.map(matricesOf)
  switch (operation.kind) {
    case 'matmul':
      return dense.matmul(
        results.map((matrix, index) => ({ left: firsts[index], right: seconds[index], result: matrix })),
        triangles,
      )
    case 'solve':
      return dense.solve(
        results.map((right, index) => ({ factor: firsts[index], right })),
        operation.transposed,
      )
    case 'cholesky':
      return dense.cholesky(results, triangles?.result === 'lower')
    default:
      return dense.invert(results, triangles?.result === 'lower')
  }
}
