import { range } from '../../../../../dsl/tensor/shape.js'
import type { FunctionWriter, Vector } from '../../function-writer.js'

/**
 * One half of a round of a transposition: the blocks of `size` lanes at even places in two vectors, or those at odd places.
 * Among four-byte lanes both of the first two rounds take single lanes of each 16 bytes, which is one instruction.
 */
const exchange = (code: FunctionWriter, size: number, isOdd: boolean, first: Vector, second: Vector): Vector => {
  const { lanes } = code
  const source =
    code.width === 4 && size < 4
      ? (lane: number): number => (lane & ~3) + 2 * (lane & 1) + Number(isOdd) + (lane & 2 ? lanes : 0)
      : (lane: number): number => (lane & ~size) + (isOdd ? size : 0) + (lane & size ? lanes : 0)
  return code.shuffle(source, first, second)
}

/** The columns of a square whose rows are `lanes` vectors. */
export const transpose = (code: FunctionWriter, rows: readonly Vector[]): readonly Vector[] => {
  for (let size = 1; size < code.lanes; size *= 2) {
    const before = rows
    const after: Vector[] = []
    // Both halves of a pair are made together, which frees its two registers.
    for (const row of range(code.lanes).filter((place) => (place & size) === 0))
      for (const half of [0, size]) after[row + half] = exchange(code, size, half > 0, before[row], before[row + size])
    rows = after
  }
  return rows
}

/** Lane j is the sum of the lanes of vector j. Each round is one of a transposition, whose two halves are added. */
export const sumEach = (code: FunctionWriter, vectors: readonly Vector[]): Vector => {
  for (let size = 1; size < code.lanes; size *= 2) {
    const before = vectors
    vectors = range(Math.ceil(before.length / 2)).map((pair) => {
      const [first, second = first] = before.slice(2 * pair)
      return code.add(exchange(code, size, false, first, second), exchange(code, size, true, first, second))
    })
  }
  return vectors[0]
}
