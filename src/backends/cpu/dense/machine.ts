import type { Call, Piece } from '../jobs.js'
import { gemmCall } from './blas.js'
import type { Caller, Kernels } from './kernels/kernel.js'
import { nearCacheBytes } from './kernels/layout.js'
import { multiply } from './multiply.js'
import type { Product } from './product.js'
import type { SystemBlas } from './system-blas.js'

/** Plans the work of one thread. */
export interface Worker extends Caller {
  /** The most rows of one substitution. */
  readonly substitutionRows: number
  /** The rows of a block of a solve with more rows than that. */
  blockRows(rows: number): number
  multiply(product: Product): void
}

/** What the routines stand on. */
export interface Machine {
  readonly lanes: number
  /** Multiplications that are worth a piece. Infinite if products must stay on the calling thread. */
  readonly leastWork: number
  readonly hasBlas: boolean
  piece(plan: (worker: Worker) => void): Piece
}

/** Near the middle, at a multiple of 8 so that vectors stay whole. */
export const halfOf = (rows: number): number => 8 * Math.ceil(rows / 16)

export const machineOf = (kernels: Kernels, blas: SystemBlas | undefined): Machine => {
  const { target, lanes, width } = kernels
  // A panel of two vectors takes half of the nearest cache. Beside a BLAS, halving leaves nearly all of the work to it.
  const substitutionRows = blas ? 16 : Math.min(192, nearCacheBytes / (4 * target.vectorBytes))
  const blockRows = blas
    ? halfOf
    : (rows: number): number => 8 * Math.ceil(rows / Math.ceil(rows / substitutionRows) / 8)
  return {
    lanes,
    leastWork: blas
      ? blas.withoutOwnThreads
        ? 150_000
        : Infinity
      : target.leastPieceWork * lanes * (target.fusesMultiplyAdd ? 2 : 1),
    hasBlas: blas !== undefined,
    piece: (plan) => {
      const calls: Call[] = []
      const caller = kernels.into(calls)
      plan({
        ...caller,
        substitutionRows,
        blockRows,
        multiply: (product) => {
          const call = blas && gemmCall(product, width)
          if (call) calls.push(call)
          else multiply(caller, product)
        },
      })
      return calls
    },
  }
}
