import { range, sizeOf } from '../../../dsl/tensor/shape.js'
import type { Routine, View } from '../../compiler/plan.js'
import type { FunctionWriter, Integer, PlaceOf } from './function-writer.js'
import type { Chunk } from './loop-writer.js'

/** The rows of a tile, by its width in vectors: its sums and one step's operands just fit into 16 registers. */
const tileRows = [0, 6, 4]

/** The sides of each product of a batch: rows, depth and columns. */
const sidesOf = ({ operands: [left], result }: Routine): number[] => [
  ...left.shape.slice(-2),
  ...result.shape.slice(-1),
]

/** Multiplications in one product of a batch. */
export const productWork = (routine: Routine): number => sizeOf(sidesOf(routine))

/**
 * Writes a batch of small products with its sizes and strides built in, or a chunk of its first axis.
 * For such matrices a library spends longer on the call and on copying than on the arithmetic.
 */
export const writeProduct = (code: FunctionWriter, routine: Routine, placeOf: PlaceOf, chunk?: Chunk): void => {
  const { lanes, width, integer } = code
  const { vectorBytes } = code.target
  const [rows, depth, columns] = sidesOf(routine)
  const views = [...routine.operands, routine.result]
  const [[leftRow, leftStep], [rightStep, rightColumn]] = views.map(({ strides }) => strides.slice(-2))

  /** Repeats `body` with copies of the pointers, which move on by their strides, and returns where they end. */
  const walk = (
    times: Integer,
    from: readonly Integer[],
    strides: readonly number[],
    body: (at: Integer[]) => void,
  ): Integer[] => {
    const counters = from.map((pointer, place) => (strides[place] === 0 ? undefined : code.counter(pointer)))
    const pointers = counters.map((counter, place) => counter ?? from[place])
    code.repeat(times, () => {
      body(pointers)
      counters.forEach((counter, place) => counter && code.advance(counter, strides[place] * width))
    })
    return pointers
  }

  /** Vectors run along the rows of the right side, so these are made contiguous in the thread's scratch memory. */
  const packed = (right: Integer): Integer => {
    walk(depth, [right, code.scratch], [rightStep, columns], (starts) =>
      walk(columns, starts, [rightColumn, 1], ([source, target]) =>
        code.save(0, target, 1, 1, code.load(0, source, 0)),
      ),
    )
    return code.scratch
  }

  // The last vector of a row may read past it, into lanes that are never stored.
  const writeTile = ([left, right, result]: readonly Integer[], height: number, length: number): void => {
    const vectors = range(Math.ceil(length / lanes))
    const sums = range(height).map(() => vectors.map(() => code.variable(0)))
    walk(depth, [left, right], [leftStep, rightColumn === 1 ? rightStep : columns], ([inLeft, inRight]) => {
      const rights = vectors.map((vector) => code.load(vectorBytes * vector, inRight))
      sums.forEach((inRow, row) => {
        const entry = code.load(row * leftRow * width, inLeft, 0)
        inRow.forEach((sum, vector) => code.set(sum, code.multiplyAdd(entry, rights[vector], sum)))
      })
    })
    sums.forEach((inRow, row) =>
      inRow.forEach((sum, vector) =>
        code.save(
          row * columns * width + vectorBytes * vector,
          result,
          1,
          Math.min(lanes, length - vector * lanes),
          sum,
        ),
      ),
    )
  }

  const writePanel = (pointers: readonly Integer[], length: number): void => {
    const height = tileRows[Math.ceil(length / lanes)]
    const rest = walk(Math.floor(rows / height), pointers, [height * leftRow, 0, height * columns], (at) =>
      writeTile(at, height, length),
    )
    if (rows % height > 0) writeTile(rest, rows % height, length)
  }

  const writeBatch = (axis: number, pointers: readonly Integer[]): void => {
    const batch = routine.result.shape.slice(0, -2)
    if (axis < batch.length) {
      const times = chunk && axis === 0 ? chunk.length : batch[axis]
      return void walk(
        times,
        pointers,
        views.map(({ strides }) => strides[axis]),
        (at) => writeBatch(axis + 1, at),
      )
    }
    const [left, right, result] = pointers
    const panel = 2 * lanes
    const rest = walk(
      Math.floor(columns / panel),
      [left, rightColumn === 1 ? right : packed(right), result],
      [0, panel, panel],
      (at) => writePanel(at, panel),
    )
    if (columns % panel > 0) writePanel(rest, columns % panel)
  }

  const startOf = ({ storage, offset, strides }: View): Integer => {
    const { address, shift } = placeOf(storage)
    return integer.add(
      integer.add(shift, address + offset * width),
      integer.multiply(chunk?.start ?? 0, strides[0] * width),
    )
  }
  writeBatch(0, views.map(startOf))
}
