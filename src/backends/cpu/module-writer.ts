import { append, lookup } from '../../../dsl/lookup.js'
import { sizeOf } from '../../../dsl/tensor/shape.js'
import { cut, pieceCount } from '../../compiler/pieces.js'
import { copyLoop, type Loop, type Plan, type Repeat, type Routine, type Scan, type Step } from '../../compiler/plan.js'
import { type Storage, writesOf } from '../../compiler/plan.js'
import type { Schedule } from '../../compiler/schedule.js'
import type { Part, Stage } from '../../compiler/stages.js'
import type { Target } from '../../compiler/target.js'
import { instancesOf, type Template } from '../../compiler/templates.js'
import { dueTurn } from '../../event-loop.js'
import { bytesPerNumber, type Precision } from '../../precision.js'
import type { DenseLibrary, DenseRoutines } from './dense/routines.js'
import { FunctionWriter, type PlaceOf, type WrittenFunction } from './function-writer.js'
import { type Job, type Piece, serial } from './jobs.js'
import { jobsFor } from './routine-jobs.js'
import { rowWriter, stepCost, writeScan } from './scan-writer.js'
import { type StepCall, usesLibrary, withCopy, writeCalls, writeStep } from './step-writer.js'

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

  const isWritten = (step: Step): step is Loop | Routine => step.kind === 'loop' || step.kind === 'routine'
  const all = schedule.stages.flatMap((stage) =>
    'kind' in stage ? stage : [...new Set(stage.flat().map(({ steps }) => steps))].flat(),
  )
  const instances = instancesOf(all.filter(isWritten), schedule)
  const names = new Map<Template, string>()
  /** Copies, and the steps within a repeated one, share no code. */
  const callOf = (step: Loop | Routine, more: number = 0): StepCall => {
    const { template, shifts } = instances.get(step) ?? lookup(instancesOf([step], schedule), step)
    const name = names.get(template) ?? define(template.parameters + more, (code) => writeStep(code, template, library))
    names.set(template, name)
    return { name, shifts }
  }

  /** Small steps in a row make one function that calls them all. */
  let waiting: StepCall[] = []
  const inTurn = (write: (code: FunctionWriter) => void): void =>
    void waiting.push({ name: define(0, write), shifts: [] })
  const add = (more: readonly Job[]): void => {
    if (waiting.length > 0) jobs.push([[[define(0, (code) => writeCalls(code, waiting))]]])
    waiting = []
    for (const job of more) jobs.push(job)
  }

  const jobsOf = (routine: Routine, routines: DenseRoutines, block: number): Iterable<Job> => {
    const storages = [...routine.operands, routine.result].map(({ storage }) => storage)
    const addressOf = (storage: Storage): number => lookup(addresses, storage) + block * (blockBytes.get(storage) ?? 0)
    return jobsFor(routine, routines, new Map(storages.map((storage) => [storage, addressOf(storage)])), precision)
  }

  /** The calls of a chain for any of its blocks: the library's, and between them a function that runs the other steps. */
  const writeChain = async ({ steps, rows }: Part, blocks: number): Promise<(part: Part) => Piece> => {
    const runs: (StepCall[] | Routine)[] = []
    for (const step of steps.flatMap((given) => withCopy(given, schedule))) {
      const last = runs.at(-1)
      if (usesLibrary(step, library, true)) runs.push(step)
      else if (isWritten(step) && Array.isArray(last)) last.push(callOf(step, rows?.length))
      else if (isWritten(step)) runs.push([callOf(step, rows?.length)])
      await dueTurn()
    }
    const written = runs.map((run): ((part: Part) => Piece) => {
      if (!Array.isArray(run)) return ({ block }) => serial([...jobsOf(run, library.alone, block)])
      if (blocks === 1 || run.length === 1)
        return (part) =>
          run.map(({ name, shifts }) => [
            name,
            ...shifts.map((shift) => shift.bytes + part.block * shift.blockBytes),
            ...(part.rows ?? []),
          ])
      const name = define(1, (code) => writeCalls(code, run))
      return ({ block }) => [[name, block]]
    })
    return (part) => written.flatMap((calls) => calls(part))
  }

  const addPieces = async (pieces: readonly (readonly Part[])[]): Promise<void> => {
    const blocks = new Map<Part['steps'], Part[]>()
    for (const part of pieces.flat()) append(blocks, part.steps, part)
    const chains = new Map<Part['steps'], (part: Part) => Piece>()
    for (const [steps, parts] of blocks) chains.set(steps, await writeChain(parts[0], parts.length))
    add([pieces.map((parts) => parts.flatMap((part) => lookup(chains, part.steps)(part)))])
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
    if (!usesLibrary(step, library)) return void waiting.push(callOf(step))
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
