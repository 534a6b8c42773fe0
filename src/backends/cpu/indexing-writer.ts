import { range, sizeOf } from '../../../dsl/tensor/shape.js'
import type { Routine } from '../../compiler/plan.js'
import type { Counter, FunctionWriter, Integer, PlaceOf } from './function-writer.js'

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
  // An empty table has no row to move.
  if (extent * rowSize === 0) return
  const [tableStart, inList] = (scatters ? [to, from] : [from, to]).map(({ shift }) => code.counter(shift))
  const move = (inTable: Integer, along: number, lanes: number): void => {
    if (!scatters) return code.save(to.address + along, inList, 1, lanes, code.load(from.address, inTable, 1, lanes))
    const sum = code.add(code.load(to.address, inTable, 1, lanes), code.load(from.address + along, inList, 1, lanes))
    code.save(to.address, inTable, 1, lanes, sum)
  }
  const [count, isShort] = [positions.storage.size, rowSize <= code.lanes]
  const together = isShort && count >= 1024 ? 4 : 1
  code.repeat(sizeOf(shape.slice(0, axis)), () => {
    const inPositions = code.counter(listed.shift)
    const moveRows = (rows: number) => (): void => {
      for (const place of range(rows)) {
        const row = code.loadPosition(listed.address + place * code.width, inPositions, extent)
        const inTable = code.integer.add(code.integer.multiply(row, rowBytes), tableStart)
        if (isShort) move(inTable, place * rowBytes, rowSize)
        else {
          const walking = code.counter(inTable)
          walkRow(code, rowSize, [walking, inList], (count) => move(walking, 0, count))
        }
      }
      if (isShort) code.advance(inList, rows * rowBytes)
      code.advance(inPositions, rows * code.width)
    }
    code.repeat(Math.floor(count / together), moveRows(together))
    code.repeat(count % together, moveRows(1))
    code.advance(tableStart, extent * rowBytes)
  })
}
