import { lookup } from '../../../dsl/lookup.js'
import { sizeOf } from '../../../dsl/tensor/shape.js'
import { copyLoop, type Plan, type Repeat, type Routine, type Scan, type Step } from '../../compiler/plan.js'
import { type Storage, writesOf } from '../../compiler/plan.js'
import type { Schedule } from '../../compiler/schedule.js'
import type { Part, Stage } from '../../compiler/stages.js'
import type { Target } from '../../compiler/target.js'
import { dueTurn } from '../../event-loop.js'
import { bytesPerNumber, type Precision } from '../../precision.js'
import type { DenseLibrary, DenseRoutines } from './dense/routines.js'
import { FunctionWriter, type PlaceOf, type WrittenFunction } from './function-writer.js'
import { cut, type Job, type Piece, pieceCount, serial } from './jobs.js'
import { jobsFor } from './routine-jobs.js'
import { rowWriter, stepCost, writeScan } from './scan-writer.js'
import { usesLibrary, withCopy, writeStep } from './step-writer.js'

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
  readonly target: Target
  readonly library: DenseLibrary
}

/** The functions of a schedule, and the jobs that call them and the dense library in order. */
export const writeModule = async (
  schedule: Schedule,
  { precision, target, library }: ModuleSetting,
): Promise<{ functions: WrittenFunction[]; jobs: Job[] }> => {
  const { addresses, blockBytes } = schedule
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

  const jobsOf = (routine: Routine, routines: DenseRoutines, block: number): Iterable<Job> => {
    const storages = [...routine.operands, routine.result].map(({ storage }) => storage)
    const addressOf = (storage: Storage): number => lookup(addresses, storage) + block * (blockBytes.get(storage) ?? 0)
    return jobsFor(routine, routines, new Map(storages.map((storage) => [storage, addressOf(storage)])), precision)
  }

  /** A chain's calls of the library, and between them the functions of a block that run its other steps. */
  const writeChain = async ({ steps, rows }: Part): Promise<(string | Routine)[]> => {
    const runs: (string[] | Routine)[] = []
    for (const step of steps.flatMap((given) => withCopy(given, schedule))) {
      if (usesLibrary(step, library, true)) runs.push(step)
      else if (step.kind === 'loop' || step.kind === 'routine') {
        const [last, name] = [runs.at(-1), define(rows ? 3 : 1, (code) => writeStep(code, step, schedule, library))]
        if (Array.isArray(last)) last.push(name)
        else runs.push([name])
      }
      await dueTurn()
    }
    const callAll = (names: readonly string[]): string =>
      names.length === 1 ? names[0] : define(1, (code) => names.forEach((name) => code.call(name, code.parameters[0])))
    return runs.map((run) => (Array.isArray(run) ? callAll(run) : run))
  }

  const addPieces = async (pieces: readonly (readonly Part[])[]): Promise<void> => {
    const chains = new Map<Part['steps'], (string | Routine)[]>()
    for (const part of pieces.flat()) if (!chains.has(part.steps)) chains.set(part.steps, await writeChain(part))
    const callsOf = ({ steps, block, rows }: Part): Piece =>
      lookup(chains, steps).flatMap((run) =>
        typeof run === 'string'
          ? [[run, block, ...(rows ?? [])] as const]
          : serial([...jobsOf(run, library.alone, block)]),
      )
    add([pieces.map((parts) => parts.flatMap(callsOf))])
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
    await addStages(repeat.step.steps, repeat.step)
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

  const addStep = async (step: Step): Promise<void> => {
    if (step.kind === 'scan') return addScan(step)
    if (step.kind === 'repeat') return addRepeat(step)
    if (!usesLibrary(step, library)) return inTurn((code) => writeStep(code, step, schedule, library))
    for (const job of jobsOf(step, library, 0)) {
      add([job])
      await dueTurn()
    }
  }

  const addStages = async (stages: readonly Stage[], { inputs, updates }: Omit<Plan, 'steps'>): Promise<void> => {
    for (const stage of stages) {
      if ('kind' in stage) for (const step of withCopy(stage, schedule)) await addStep(step)
      else await addPieces(stage)
      await dueTurn()
    }
    for (const [name, storage] of updates) {
      const state = lookup(inputs, name)
      if (storage.size > 0 && lookup(addresses, storage) !== lookup(addresses, state))
        await addStep(copyLoop(storage, state))
    }
  }

  await addStages(schedule.stages, schedule)
  add([])
  return { functions: [...library.kernels.functions, ...functions], jobs }
}
