import { sizeOf } from '../../../dsl/tensor/shape.js'
import type { Routine } from '../../compiler/plan.js'
import type { Counter, FunctionWriter, PlaceOf } from './function-writer.js'

/** Calls `move` for each vector of so many neighbouring numbers, with its count of lanes, and leaves the pointers past them. */
export const walkRow = (
  code: FunctionWriter,
  size: number,
  pointers: readonly Counter[],
  move: (count: number) => void,
): void => {
  const { lanes, width } = code
  const step = (count: number) => (): void => {
    move(count)
    for (const pointer of pointers) code.advance(pointer, count * width)
  }
  code.repeat(Math.floor(size / lanes), step(lanes))
  code.when(size % lanes, step(size % lanes))
}

/** Writes `gather` or `scatterAdd`. Both move rows between a table [outer, extent, row] and a list [outer, count, row]. */
export const writeIndexing = (
  code: FunctionWriter,
  { operation, operands: [source, positions], result }: Routine,
  axis: number,
  placeOf: PlaceOf,
): void => {
  const scatters = operation.kind === 'scatterAdd'
  const { shape } = scatters ? result : source
  const [from, to, listed] = [source, result, positions].map(({ storage }) => placeOf(storage))
  const [extent, rowSize] = [shape[axis], sizeOf(shape.slice(axis + 1))]
  const rowBytes = rowSize * code.width

  if (scatters) code.fill(to.address, result.storage.size, 0, to.shift)
  // No position lies in an empty table.
  if (extent === 0) return
  const [tableStart, inList] = (scatters ? [to, from] : [from, to]).map(({ shift }) => code.counter(shift))
  code.repeat(sizeOf(shape.slice(0, axis)), () => {
    const inPositions = code.counter(listed.shift)
    code.repeat(positions.storage.size, () => {
      const row = code.loadPosition(listed.address, inPositions, extent)
      const inTable = code.counter(code.integer.add(tableStart, code.integer.multiply(row, rowBytes)))
      const [read, written] = scatters ? [inList, inTable] : [inTable, inList]
      walkRow(code, rowSize, [inTable, inList], (count) => {
        const moved = code.load(from.address, read, 1, count)
        const value = scatters ? code.add(code.load(to.address, written, 1, count), moved) : moved
        code.save(to.address, written, 1, count, value)
      })
      code.advance(inPositions, code.width)
    })
    code.advance(tableStart, extent * rowBytes)
  })
}
