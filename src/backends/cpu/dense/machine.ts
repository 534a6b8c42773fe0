import type { FunctionWriter } from '../function-writer.js'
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

/** Blocks that are multiples of this are whole tiles and whole vectors, so only the last needs kernels for its edges. */
export const blockUnit = 24

const halfAt = (rows: number, unit: number): number => unit * Math.ceil(rows / (2 * unit))

export const halfOf = (rows: number): number => halfAt(rows, blockUnit)

const workerOf = (caller: Caller): Worker => {
  // A panel of two vectors takes about half of the nearest cache.
  const substitutionRows = Math.min(
    192,
    blockUnit * Math.ceil(nearCacheBytes / (4 * caller.target.vectorBytes) / blockUnit),
  )
  return {
    ...caller,
    substitutionRows,
    blockRows: (rows) => blockUnit * Math.ceil(rows / Math.ceil(rows / substitutionRows) / blockUnit),
    multiply: (product) => multiply(caller, product),
  }
}

/** Beside a BLAS, halving leaves nearly all of a solve's work to it. */
const workerWithBlas = (caller: Caller, calls: Call[]): Worker => ({
  ...caller,
  substitutionRows: 16,
  blockRows: (rows) => halfAt(rows, 8),
  multiply: (product) => {
    const call = gemmCall(product, caller.width)
    if (call) calls.push(call)
    else multiply(caller, product)
  },
})

export const machineOf = (kernels: Kernels, blas: SystemBlas | undefined): Machine => {
  const { target, lanes } = kernels
  const ownLeastWork = target.leastPieceWork * lanes * (target.fusesMultiplyAdd ? 2 : 1)
  return {
    lanes,
    leastWork: blas === undefined ? ownLeastWork : blas.withoutOwnThreads ? 150_000 : Infinity,
    hasBlas: blas !== undefined,
    piece: (plan) => {
      const calls: Call[] = []
      plan(blas ? workerWithBlas(kernels.into(calls), calls) : workerOf(kernels.into(calls)))
      return calls
    },
  }
}

/** One thread, whose calls go into a function as they are planned. */
export const machineWithin = (kernels: Kernels, code: FunctionWriter): Machine => {
  const worker = workerOf(kernels.within(code, false))
  return { lanes: kernels.lanes, leastWork: Infinity, hasBlas: false, piece: (plan) => (plan(worker), []) }
}
