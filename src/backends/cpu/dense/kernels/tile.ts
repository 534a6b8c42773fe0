import type { FunctionWriter, Integer, Vector } from '../../function-writer.js'
import type { Strides } from './kernel.js'

/** What becomes of a product: it replaces the result, or is added to it or taken from it. */
export type Mode = 'set' | 'add' | 'subtract'

export interface Tile {
  readonly rows: number
  readonly columns: number
  readonly left: Strides
  readonly result: Strides
  readonly mode: Mode
}

/** Stores a tile, given as rows of vectors. A contiguous row is read in whole vectors, but nothing is written past it. */
export const storeTile = (
  code: FunctionWriter,
  tile: Tile,
  sums: readonly (readonly Vector[])[],
  pointer: Integer,
): void => {
  const { lanes, width } = code
  const [rowStride, stride] = tile.result
  const parts = sums.flatMap((vectors, row) =>
    vectors.map((sum, vector) => ({
      sum,
      address: (row * rowStride + vector * lanes * stride) * width,
      count: Math.min(lanes, tile.columns - vector * lanes),
    })),
  )
  // All loads come first: one that overlaps a store just made would wait for it.
  const values = parts.map(({ sum, address, count }) =>
    tile.mode === 'set' ? sum : code[tile.mode](code.load(address, pointer, stride, stride === 1 ? lanes : count), sum),
  )
  parts.forEach(({ address, count }, place) => code.save(address, pointer, stride, count, values[place]))
}

/** sums[i][j] ← sums[i][j] ± lefts(i) · rights(j). Only the shorter side's operands are all held at once. */
export const addOuterProduct = (
  code: FunctionWriter,
  sums: readonly (readonly Vector[])[],
  lefts: (row: number) => Vector,
  rights: (vector: number) => Vector,
  operation: 'multiplyAdd' | 'negatedMultiplyAdd' = 'multiplyAdd',
): void => {
  const add = (sum: Vector, left: Vector, right: Vector): void => code.set(sum, code[operation](left, right, sum))
  if (sums.length >= sums[0].length) {
    const held = sums[0].map((_, vector) => rights(vector))
    sums.forEach((vectors, row) => {
      const left = lefts(row)
      vectors.forEach((sum, vector) => add(sum, left, held[vector]))
    })
  } else {
    const held = sums.map((_, row) => lefts(row))
    sums[0].forEach((_, vector) => {
      const right = rights(vector)
      sums.forEach((vectors, row) => add(vectors[vector], held[row], right))
    })
  }
}
