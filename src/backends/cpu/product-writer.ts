import { lookup } from '../../../dsl/lookup.js'
import { range, sizeOf } from '../../../dsl/tensor/shape.js'
import type { Routine, Storage, View } from '../../compiler/plan.js'
import type { FunctionWriter } from './function-writer.js'
import { chunk } from './loop-writer.js'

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
 * Writes a batch of small products with its sizes and strides built in, for a `chunk` of its first axis if `shared`.
 * For such matrices a library spends longer on the call and on copying than on the arithmetic.
 */
export const writeProduct = (
  code: FunctionWriter,
  routine: Routine,
  addresses: ReadonlyMap<Storage, number>,
  shared: boolean,
): void => {
  const { lanes, width, vectorType, scalarType } = code
  const [rows, depth, columns] = sidesOf(routine)
  const views = [...routine.operands, routine.result]
  const [[leftRow, leftStep], [rightStep, rightColumn]] = views.map(({ strides }) => strides.slice(-2))
  const addressOf = ({ storage, offset }: View): string => `(i32.const ${lookup(addresses, storage) + offset * width})`

  /** Repeats `body` with copies of the pointers, which move on by their strides, and returns where they end. */
  const walk = (
    times: number | string,
    from: readonly string[],
    strides: readonly number[],
    body: (at: string[]) => void,
  ): string[] => {
    const locals = from.map((pointer, place) => (strides[place] === 0 ? undefined : code.variable('i32', pointer)))
    const pointers = locals.map((local, place) => (local === undefined ? from[place] : `(local.get ${local})`))
    code.repeat(times, () => {
      body(pointers)
      locals.forEach((local, place) => local !== undefined && code.advance(local, strides[place] * width))
    })
    return pointers
  }

  /** Vectors run along the rows of the right side, so these are made contiguous in the thread's scratch memory. */
  const packed = (right: string): string => {
    const scratch = '(global.get $scratch)'
    walk(depth, [right, scratch], [rightStep, columns], (starts) =>
      walk(columns, starts, [rightColumn, 1], ([source, target]) =>
        code.write(`(${scalarType}.store ${target} (${scalarType}.load ${source}))`),
      ),
    )
    return scratch
  }

  // The last vector of a row may read past it, into lanes that are never stored.
  const writeTile = ([left, right, result]: readonly string[], height: number, length: number): void => {
    const vectors = range(Math.ceil(length / lanes))
    const sums = range(height).map(() => vectors.map(() => code.variable('v128', '(v128.const i64x2 0 0)')))
    walk(depth, [left, right], [leftStep, rightColumn === 1 ? rightStep : columns], ([inLeft, inRight]) => {
      const rights = vectors.map((vector) => code.keep(code.load(16 * vector, inRight, 1, lanes)))
      sums.forEach((locals, row) => {
        const entry = code.keep(code.load(row * leftRow * width, inLeft, 0, lanes))
        locals.forEach((sum, vector) =>
          code.write(
            `(local.set ${sum} (${vectorType}.add (local.get ${sum}) (${vectorType}.mul ${entry} ${rights[vector]})))`,
          ),
        )
      })
    })
    sums.forEach((locals, row) =>
      locals.forEach((sum, vector) =>
        code.save(
          row * columns * width + 16 * vector,
          result,
          1,
          Math.min(lanes, length - vector * lanes),
          `(local.get ${sum})`,
        ),
      ),
    )
  }

  const writePanel = (pointers: readonly string[], length: number): void => {
    const height = tileRows[Math.ceil(length / lanes)]
    const rest = walk(Math.floor(rows / height), pointers, [height * leftRow, 0, height * columns], (at) =>
      writeTile(at, height, length),
    )
    if (rows % height > 0) writeTile(rest, rows % height, length)
  }

  const writeBatch = (axis: number, pointers: readonly string[]): void => {
    const batch = routine.result.shape.slice(0, -2)
    if (axis < batch.length) {
      const times = shared && axis === 0 ? chunk.length : batch[axis]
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

  const startOf = (view: View): string =>
    shared
      ? `(i32.add ${addressOf(view)} (i32.mul ${chunk.start} (i32.const ${view.strides[0] * width})))`
      : addressOf(view)
  writeBatch(0, views.map(startOf))
}
