import { lookup } from '../../../dsl/lookup.js'
import { sizeOf } from '../../../dsl/tensor/shape.js'
import { reductions } from '../../compiler/arithmetic.js'
import { copyLoop, type Loop, type Plan, type Repeat, type Routine, type Scan } from '../../compiler/plan.js'
import { type Storage, type Store, writesOf } from '../../compiler/plan.js'
import type { Target } from '../../compiler/target.js'
import { dueTurn } from '../../event-loop.js'
import { bytesPerNumber, type Precision } from '../../precision.js'
import type { DenseLibrary } from './dense/routines.js'
import { FunctionWriter, type Integer, type PlaceOf, type WrittenFunction } from './function-writer.js'
import { writeIndexing } from './indexing-writer.js'
import { cut, type Job, pieceCount, serial } from './jobs.js'
import { writeLoop } from './loop-writer.js'
import { productWork, writeProduct } from './product-writer.js'
import { jobsFor } from './routine-jobs.js'
import { rowWriter, stepCost, writeScan } from './scan-writer.js'
import { divideLoop } from './chunks.js'

/** Multiplications of small products that are worth a piece. */
const leastProductWork = 60_000

/** Additions of a scan that are worth a piece. */
const leastScanWork = 100_000

/**
 * Cuts the steps of a long scan into jobs of about a millisecond, up to 64. Between them the event loop can have a turn,
 * and V8 can switch to its optimised code, which it never does within a call.
 */
const stepRanges = (length: number, work: number): [number, number][] =>
  cut(length, Math.min(64, Math.ceil(work / 2 ** 21) || 1))

export interface ModuleSetting {
  readonly precision: Precision
  readonly addresses: ReadonlyMap<Storage, number>
  /** Where the pieces of a loop keep their partial sums. */
  readonly partialsAddress: number
  readonly target: Target
  readonly library: DenseLibrary
}

/** The functions of a plan, and the jobs that call them and the dense library in order. */
export const writeModule = async (
  plan: Plan,
  { precision, partialsAddress, target, library, ...given }: ModuleSetting,
): Promise<{ functions: WrittenFunction[]; jobs: Job[] }> => {
  const addresses = new Map(given.addresses)
  const [functions, jobs]: [WrittenFunction[], Job[]] = [[], []]
  const placeOf: PlaceOf = (storage) => ({ address: lookup(addresses, storage), shift: 0 })

  const define = (parameters: number, write: (code: FunctionWriter) => void): string => {
    const [code, name] = [new FunctionWriter(target, precision, parameters), `step${functions.length}`]
    write(code)
    functions.push(code.finish(name))
    return name
  }

  /** Small steps in a row make one function that calls them all. */
  let waiting: string[] = []
  const inTurn = (write: (code: FunctionWriter) => void): void => void waiting.push(define(0, write))
  const add = (more: readonly Job[]): void => {
    if (waiting.length > 0) jobs.push([[[define(0, (code) => waiting.forEach((name) => code.call(name)))]]])
    waiting = []
    for (const job of more) jobs.push(job)
  }

  const clear = (code: FunctionWriter, stores: readonly Store[], shift?: Integer): void => {
    for (const { at, combine, continues } of stores)
      if (combine && !continues)
        code.fill(lookup(addresses, at.storage), at.storage.size, reductions[combine].identity, shift)
  }

  const addLoop = (whole: Loop): void => {
    const division = divideLoop(whole, precision)
    if (!division) {
      return inTurn((code) => {
        clear(code, whole.stores)
        writeLoop(code, whole, placeOf)
      })
    }
    const { loop, chunks, partials, totals } = division
    for (const [storage, offset] of partials) addresses.set(storage, partialsAddress + offset)
    const [own, common] = [true, false].map((partial) =>
      loop.stores.filter(({ at, combine }) => combine && partials.has(at.storage) === partial),
    )
    if (common.length > 0) inTurn((code) => clear(code, common))
    const name = define(3, (code) => {
      const [start, length, shift] = code.parameters
      clear(code, own, shift)
      writeLoop(code, loop, (storage) => ({ ...placeOf(storage), shift: partials.has(storage) ? shift : 0 }), {
        start,
        length,
      })
    })
    add([chunks.map((values) => [[name, ...values]])])
    totals.forEach(addLoop)
  }

  const addProduct = (routine: Routine): void => {
    const batch = routine.result.shape.slice(0, -2)
    const count = pieceCount(sizeOf(batch) * productWork(routine), leastProductWork, Math.min(8, batch[0] ?? 1))
    if (count === 1) return inTurn((code) => writeProduct(code, routine, placeOf))
    const name = define(2, (code) =>
      writeProduct(code, routine, placeOf, { start: code.parameters[0], length: code.parameters[1] }),
    )
    add([cut(batch[0], count).map(([start, end]) => [[name, start, end - start]])])
  }

  const addCopy = (source: Storage, target: Storage): void => {
    if (lookup(addresses, source) !== lookup(addresses, target)) addLoop(copyLoop(source, target))
  }

  const addRoutine = async (routine: Routine): Promise<void> => {
    const { operation, operands, result } = routine
    if ('axis' in operation) return inTurn((code) => writeIndexing(code, routine, operation.axis, placeOf))
    if (operation.kind === 'matmul' && productWork(routine) <= library.smallProduct) return addProduct(routine)
    // The other routines work in place, on a copy if their operand is still needed.
    if (operation.kind !== 'matmul') addCopy(operands[operands.length - 1].storage, result.storage)
    for (const job of jobsFor(routine, library, addresses, precision)) {
      add([job])
      await dueTurn()
    }
  }

  const addScan = (scan: Scan): void => {
    const name = define(4, (code) => writeScan(code, scan, placeOf))
    const vectors = Math.ceil((sizeOf(scan.batch) * bytesPerNumber[precision]) / target.vectorBytes)
    const work = scan.length * vectors * stepCost(scan)
    const members = cut(vectors, pieceCount(work, leastScanWork, Math.min(8, vectors)))
    const jobOf = ([start, end]: readonly number[]): Job =>
      members.map(([first, last]) => [
        [name, scan.reverse ? scan.length - 1 - start : start, end - start, first, last - first],
      ])
    add(stepRanges(scan.length, work).map(jobOf))
  }

  /** One thread runs the whole of each step. If the step calls no library, a function repeats it too. */
  const addRepeat = async (repeat: Repeat): Promise<void> => {
    const rows = rowWriter(repeat, placeOf)
    inTurn(rows.start)
    add([])
    const before = jobs.length
    inTurn(rows.read)
    await addPlan(repeat.step)
    inTurn(rows.write)
    add([])
    const calls = serial(jobs.splice(before))
    const [[first, ...values]] = calls
    const callsNoLibrary = calls.length === 1 && values.length === 0
    const name = callsNoLibrary && define(1, (code) => code.repeat(code.parameters[0], () => code.call(first)))
    const work = repeat.length * writesOf(repeat).reduce((total, { size }) => total + Math.min(size, 2 ** 12), 0)
    const jobOf = ([start, end]: readonly number[]): Job => [
      name ? [[name, end - start]] : [['repeat', end - start, calls.length], ...calls],
    ]
    add(stepRanges(repeat.length, work).map(jobOf))
  }

  const addPlan = async ({ steps, inputs, updates }: Plan): Promise<void> => {
    for (const step of steps) {
      if (step.kind === 'loop') addLoop(step)
      else if (step.kind === 'scan') addScan(step)
      else await (step.kind === 'repeat' ? addRepeat(step) : addRoutine(step))
      await dueTurn()
    }
    for (const [state, storage] of updates) if (storage.size > 0) addCopy(storage, lookup(inputs, state))
  }

  await addPlan(plan)
  add([])
  return { functions, jobs }
}
