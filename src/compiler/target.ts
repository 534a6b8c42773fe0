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
  /** The largest cache that a thread has to itself. */
  readonly ownCacheBytes: number
  /** The least work that is worth handing to another thread. */
  readonly leastPieceWork: number
  /** The most pieces that may run side by side. A power of two. */
  readonly mostPieces: number
  /** The most bytes that running steps side by side may add to a program, in partial sums and longer lives. */
  readonly spareBytes: number
  /** If set, only products of up to this many multiplications may run beside other steps, and no other matrix routine. */
  readonly largestSharedProduct?: number
}

/** A target with the numbers of one precision. */
export interface TypedTarget extends Target {
  readonly numberBytes: number
  readonly lanes: number
}

export const lanesOf = ({ vectorBytes }: Target, precision: Precision): number =>
  vectorBytes / bytesPerNumber[precision]

export const typed = (target: Target, precision: Precision): TypedTarget => ({
  ...target,
  numberBytes: bytesPerNumber[precision],
  lanes: lanesOf(target, precision),
})

/** A processor core with such vectors. The cache size is one that nearly every recent core reaches. */
export const processor = (vectors: Pick<Target, 'vectorBytes' | 'registers' | 'fusesMultiplyAdd'>): Target => ({
  ...vectors,
  laneCost: 1.5,
  loopCost: 6,
  ownCacheBytes: 2 ** 19,
  // About five microseconds.
  leastPieceWork: 30_000,
  mostPieces: 32,
  spareBytes: 2 ** 23,
})

export const webAssembly = processor({ vectorBytes: 16, registers: 16, fusesMultiplyAdd: false })
export const avx2 = processor({ vectorBytes: 32, registers: 16, fusesMultiplyAdd: true })
export const avx512 = processor({ vectorBytes: 64, registers: 32, fusesMultiplyAdd: true })
