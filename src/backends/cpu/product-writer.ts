import { sizeOf } from '../../../dsl/tensor/shape.js'
import type { Routine } from '../../compiler/plan.js'
import { type Operand, walk } from './dense/kernels/kernel.js'
import { multiply } from './dense/multiply.js'
import { productOf } from './dense/product.js'
import type { DenseLibrary } from './dense/routines.js'
import type { FunctionWriter, Integer, PlaceOf } from './function-writer.js'

/** Up to this many multiplications for each lane, calling a kernel would take as long as its work. */
const inlineWork = 64

/** Writes a batch of products for one thread, as a loop over the batch. Any strides will do. */
export const writeProduct = (
  code: FunctionWriter,
  routine: Routine,
  placeOf: PlaceOf,
  { kernels }: DenseLibrary,
): void => {
  const views = [...routine.operands, routine.result]
  const batch = routine.result.shape.slice(0, -2)
  const work = sizeOf([...views[0].shape.slice(-2), ...routine.result.shape.slice(-1)])
  const caller = kernels.within(code, work <= inlineWork * code.lanes)

  const writeBatch = (axis: number, pointers: readonly Integer[]): void => {
    if (axis < batch.length) {
      const steps = views.map(({ strides }) => strides[axis] * code.width)
      return walk(code, batch[axis], pointers, steps, (inner) => writeBatch(axis + 1, inner))
    }
    const [left, right, result] = views.map(({ shape, strides }, place): Operand => {
      const [[rows, columns], [rowStride, columnStride]] = [shape.slice(-2), strides.slice(-2)]
      return { origin: pointers[place], address: 0, rows, columns, rowStride, columnStride }
    })
    multiply(caller, productOf({ left, right, result }, 'set', routine.triangles))
  }

  const starts = views.map(({ storage, offset }) => {
    const { address, shift } = placeOf(storage)
    return code.integer.add(shift, address + offset * code.width)
  })
  writeBatch(0, starts)
}
