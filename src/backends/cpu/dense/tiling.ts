import type { Target } from '../../../compiler/target.js'

/** `count` neighbouring strips or panels, each `size` rows or columns, from `start` on. */
export interface Run {
  readonly start: number
  readonly size: number
  readonly count: number
}

/** As few runs as cover [start, end) with parts of at most `most`, whose sizes differ by one at most. */
export const evenRuns = (start: number, end: number, most: number): Run[] => {
  const parts = Math.ceil((end - start) / most)
  const size = Math.ceil((end - start) / parts)
  const count = end - start - parts * (size - 1)
  const runs = [
    { start, size, count },
    { start: start + size * count, size: size - 1, count: parts - count },
  ]
  return runs.filter((run) => run.count > 0)
}

/**
 * The most rows of a tile that is `vectors` wide. Its sums, the operands of its shorter side and one of the other's must
 * fit into registers. WebAssembly's compiler keeps some for itself and for products.
 */
export const tileRows = ({ registers, fusesMultiplyAdd }: Target, vectors: number): number => {
  const free = registers - (fusesMultiplyAdd ? 0 : 5)
  let rows = 4 + registers / 4
  while (rows * vectors + Math.min(rows, vectors) + 1 > free) rows--
  return rows
}

/** Independent sums that keep two units busy, whose results take four cycles. */
const sumsInFlight = 8

/** The work of one step of a tile: it is bound by arithmetic, by loads or by latency. Of equals, fewer loads win. */
export const stepWork = (rows: number, vectors: number): number =>
  Math.max(rows * vectors, rows + vectors, sumsInFlight) + (rows + 2.5 * vectors) / 8

export interface Tiling {
  readonly panels: readonly Run[]
  readonly work: number
}

/**
 * The panels that cover some columns with the least work, for rows × depth steps: equal ones of at most `mostVectors`,
 * and a last of its own width. `storeWork` is that of storing one vector.
 */
export const chooseTiling = (
  target: Target,
  lanes: number,
  [rows, depth, columns]: readonly [number, number, number],
  storeWork: number,
  mostVectors: number,
): Tiling => {
  const all = Math.ceil(columns / lanes)
  const works = [0]
  for (let vectors = 1; vectors <= Math.min(all, mostVectors); vectors++) {
    works.push(0)
    for (const { size, count } of evenRuns(0, rows, tileRows(target, vectors)))
      works[vectors] += count * (depth * stepWork(size, vectors) + size * vectors * storeWork + 3 * target.loopCost)
  }
  let [work, usual, last] = [Infinity, 0, 0]
  for (let vectors = 1; vectors < works.length; vectors++)
    for (let edge = 1; edge < works.length; edge++) {
      // A second width is a second kernel to write, and a second pass over the left side.
      const total = (((all - edge) / vectors) * works[vectors] + works[edge]) * (edge === vectors ? 1 : 1.02)
      if ((all - edge) % vectors === 0 && total < work) [work, usual, last] = [total, vectors, edge]
    }
  const size = usual * lanes
  if (columns % size === 0 && usual === last) return { panels: [{ start: 0, size, count: columns / size }], work }
  const start = (all - last) * lanes
  const panels = [
    { start: 0, size, count: start / size },
    { start, size: columns - start, count: 1 },
  ]
  return { panels: panels.filter(({ count }) => count > 0), work }
}
