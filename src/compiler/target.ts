import { bytesPerNumber, type Precision } from '../precision.js'

/**
 * What the scheduler knows of the machine that a plan is printed for. Work is counted in vector additions.
 * No field may depend on the threads at hand, since the order of sums follows from these numbers.
 */
export interface Target {
  /** Bytes in a vector register. Every storage is padded to whole vectors. */
  readonly vectorBytes: number
  /** Vector registers. */
  readonly registers: number
  /** a·b + c is one instruction. */
  readonly fusesMultiplyAdd: boolean
  /** The work of moving one lane of an access whose lanes are not neighbours. */
  readonly laneCost: number
  /** The work of starting an innermost loop. */
  readonly loopCost: number
  /** The data of one thread that stays in its nearest cache, and in the largest that it has to itself. */
  readonly nearCacheBytes: number
  readonly ownCacheBytes: number
  /** The least work that is worth handing to another thread. */
  readonly leastPieceWork: number
  /** The most pieces that the scheduler cuts one step into. A power of two. */
  readonly mostPieces: number
  /** The most bytes that the partial sums of one step may take. */
  readonly mostPartialBytes: number
}

export const lanesOf = ({ vectorBytes }: Target, precision: Precision): number =>
  vectorBytes / bytesPerNumber[precision]

/** A processor core with such vectors. The cache sizes are those that nearly every recent core reaches. */
export const processor = (vectors: Pick<Target, 'vectorBytes' | 'registers' | 'fusesMultiplyAdd'>): Target => ({
  ...vectors,
  laneCost: 1.5,
  loopCost: 6,
  nearCacheBytes: 2 ** 15,
  ownCacheBytes: 2 ** 19,
  // About ten microseconds.
  leastPieceWork: 30_000,
  mostPieces: 8,
  mostPartialBytes: 2 ** 18,
})

export const webAssembly = processor({ vectorBytes: 16, registers: 16, fusesMultiplyAdd: false })
export const avx2 = processor({ vectorBytes: 32, registers: 16, fusesMultiplyAdd: true })
export const avx512 = processor({ vectorBytes: 64, registers: 32, fusesMultiplyAdd: true })
