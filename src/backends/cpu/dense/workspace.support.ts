import type { Matrix } from '../../../compiler/matrix.js'
import { arrayOf, bytesPerNumber, type Precision } from '../../../precision.js'
import type { Job } from '../jobs.js'
import { bindPiece } from '../threads/bind.js'
import { newMemory } from '../memory.js'
import type { Printer } from '../printer.js'
import { loadDenseLibrary } from './index.js'
import { scratchBytes } from './kernels/layout.js'
import type { DenseRoutines } from './routines.js'

/** The entries of a matrix, by row and column. */
export type Entries = (row: number, column: number) => number

export interface StoredMatrix extends Matrix {
  readonly at: Entries
  /** A copy of the entries that later calls leave alone. */
  snapshot(): Entries
}

/** A memory in which every byte outside the matrices and the scratch area is a guard. */
export interface Workspace {
  readonly routines: DenseRoutines
  store(rows: number, columns: number, entries: Entries, strides?: readonly [number, number]): StoredMatrix
  /** Runs jobs, the pieces of each from last to first, and throws if they changed any byte outside the scratch area and the given matrices. */
  run(jobs: Iterable<Job>, written: readonly Matrix[]): Promise<void>
  /** Forgets all matrices. */
  reset(): void
}

const guardBytes = 256
const codeBytes = 2 ** 22
const matrixBytes = 2 ** 24 + 2 ** 21

/** Guard bytes read as NaN in both precisions, so a stray read shows as well as a stray write. */
const guard = 0xff

export const createWorkspace = async (
  printer: Printer,
  precision: Precision,
  blas: boolean,
  start = 0,
): Promise<Workspace> => {
  const library = await loadDenseLibrary(precision, blas, printer.target)
  const bytes = bytesPerNumber[precision]
  const first = start + scratchBytes
  const memory = newMemory(first + matrixBytes + codeBytes)
  const area = Buffer.from(memory.buffer, first, matrixBytes).fill(guard, 0, guardBytes)
  new Uint8Array(memory.buffer, start, scratchBytes).fill(guard)
  let used = guardBytes
  return {
    routines: library,
    store: (rows, columns, entries, [rowStride, columnStride] = [columns, 1]) => {
      const length = rows * columns === 0 ? 0 : (rows - 1) * rowStride + (columns - 1) * columnStride + 1
      const address = first + used
      const numbers = new arrayOf[precision](memory.buffer, address, length)
      // One number more than the guard, so that addresses are not aligned to vectors.
      area.fill(guard, used, (used += (length + 1) * bytes + guardBytes))
      for (let row = 0; row < rows; row++)
        for (let column = 0; column < columns; column++)
          numbers[row * rowStride + column * columnStride] = entries(row, column)
      const reader =
        (source: ArrayLike<number>): Entries =>
        (row, column) =>
          source[row * rowStride + column * columnStride]
      const snapshot = (): Entries => reader(numbers.slice())
      return { address: address / bytes, rows, columns, rowStride, columnStride, at: reader(numbers), snapshot }
    },
    run: async (planned, written) => {
      const jobs = [...planned]
      const names = new Set(jobs.flat(2).map(([name]) => name))
      if (names.size === 0) return
      // A kernel comes after those that it calls.
      const called = library.kernels.functions.toReversed().filter(({ name, lines }) => {
        if (names.has(name)) for (const { callee } of lines) if (callee) names.add(callee)
        return names.has(name)
      })
      const code = await (await printer.print(called, jobs, first + matrixBytes)).load(memory, start, library.blas)
      const expected = Buffer.from(area.subarray(0, used))
      for (const job of code.jobs) for (const piece of job.toReversed()) bindPiece(code.functions, piece)()
      code.release()
      for (const { address, rows, columns, rowStride, columnStride } of written) {
        const [runs, length] = columnStride === 1 ? [1, columns] : [columns, 1]
        for (let row = 0; row < rows; row++)
          for (let run = 0; run < runs; run++) {
            const offset = (address + row * rowStride + run * columnStride) * bytes - first
            area.copy(expected, offset, offset, offset + length * bytes)
          }
      }
      if (!expected.equals(area.subarray(0, used))) throw new Error('A call wrote outside its result.')
    },
    reset: () => void (used = guardBytes),
  }
}

/** Seeded entries in (−1, 1), from the Lehmer generator. */
export const randomEntries = (seed: number): Entries => {
  let state = seed
  return () => {
    state = (state * 48271) % 2147483647
    return (2 * state) / 2147483647 - 1
  }
}

/** NaN above the diagonal, where no routine may read. */
export const lowerOnly =
  (entries: Entries): Entries =>
  (row, column) =>
    column <= row ? entries(row, column) : NaN

/** The largest entry, or NaN if there is one. */
export const largest = (rows: number, columns: number, entries: Entries): number => {
  let result = 0
  for (let row = 0; row < rows; row++)
    for (let column = 0; column < columns; column++) result = Math.max(result, entries(row, column))
  return result
}

const toNumbers = (rows: number, columns: number, entries: Entries): Float64Array => {
  const numbers = new Float64Array(rows * columns)
  for (let row = 0; row < rows; row++)
    for (let column = 0; column < columns; column++) numbers[row * columns + column] = entries(row, column)
  return numbers
}

/** The largest |left·right − expected| / (|left|·|right|) over all entries, by plain loops in float64. */
export const productError = (
  [rows, depth, columns]: readonly [number, number, number],
  left: Entries,
  right: Entries,
  expected: Entries,
): number => {
  const lefts = toNumbers(rows, depth, left)
  const rights = toNumbers(columns, depth, (column, step) => right(step, column))
  return largest(rows, columns, (row, column) => {
    let sum = 0
    let magnitude = 0
    for (let step = 0; step < depth; step++) {
      const term = lefts[row * depth + step] * rights[column * depth + step]
      sum += term
      magnitude += Math.abs(term)
    }
    const wanted = expected(row, column)
    return sum === wanted ? 0 : Math.abs(sum - wanted) / magnitude
  })
}
