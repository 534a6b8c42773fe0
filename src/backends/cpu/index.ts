import { boolean, optional, readSettings, numberWhere, within } from '../../../dsl/component/setting.js'
import { failure } from '../../../dsl/errors.js'
import { lookup } from '../../../dsl/lookup.js'
import type { Storage } from '../../compiler/plan.js'
import { planFor } from '../../compiler/planning.js'
import type { Program } from '../../compiler/program.js'
import { schedule } from '../../compiler/schedule.js'
import { simplify } from '../../compiler/simplify.js'
import { webAssembly } from '../../compiler/target.js'
import { dueTurn, inSlices, sliceLength } from '../../event-loop.js'
import { arrayOf } from '../../precision.js'
import type { Backend, Executable } from '../backend.js'
import { requireMemory } from '../memory-limit.js'
import { atAddress } from './dense/blas.js'
import { loadDenseLibrary } from './dense/index.js'
import { scratchBytes } from './dense/kernels/layout.js'
import { compileFunctions, instantiate } from './instance.js'
import { mostPieces } from './jobs.js'
import { memoryOf, release } from './memory.js'
import { writeModule } from './module-writer.js'
import { countAtOnce, findMemoryBytes, findThreads } from './threads/available.js'
import { runnerOf } from './threads/runner.js'
import { ConstantPool } from './wasm/constant-pool.js'
import { printWebAssembly } from './wasm/print.js'

/** All that 32-bit addresses reach. */
const limitBytes = 2 ** 32
/** A run over less memory than this, with nothing to share, is too short for another thread. */
const smallBytes = 2 ** 22

type Numbers = Float64Array | Float32Array

const copyInSlices = (source: Numbers, target: Numbers): Promise<void> =>
  inSlices(source.length, (from, to) => target.set(source.subarray(from, to), from))

const copyOf = async (numbers: Numbers): Promise<Float64Array> => {
  const copy = new Float64Array(numbers.length)
  await copyInSlices(numbers, copy)
  return copy
}

/** Memory holds the plan's storages, the vector constants, and each thread's scratch area. */
const compile = async (name: string, program: Program, blas: boolean, wanted?: number): Promise<Executable> => {
  const { precision } = program
  const target = webAssembly
  const library = await loadDenseLibrary(precision, blas, target)
  // A BLAS that is not thread-safe, or whose own threads cannot be held back, is called from one thread.
  const largestSharedProduct =
    library.blas && !(library.blas.isThreadSafe && library.blas.withoutOwnThreads) ? library.smallProduct : undefined
  const plan = schedule(planFor(simplify(program)), { ...target, largestSharedProduct }, precision)
  const { addresses, bytes: planned } = plan
  // Planning the routines of a problem that is far too large would itself take long.
  requireMemory(name, planned, limitBytes, program)
  await dueTurn()
  const pool = new ConstantPool(planned)
  const { functions, jobs } = await writeModule(plan, { precision, target, library })
  const text = functions.map((written) => printWebAssembly(written, pool)).join('\n')
  const isSmall = planned < smallBytes && jobs.every((pieces) => pieces.length === 1)
  const threads = isSmall ? undefined : await findThreads(wanted)
  const scratchStart = 64 * Math.ceil((pool.address + pool.bytes) / 64)
  const scratches = Array.from({ length: threads?.count ?? 1 }, (_, thread) => scratchStart + thread * scratchBytes)
  const bytes = scratchStart + scratches.length * scratchBytes
  requireMemory(name, bytes, limitBytes, program)

  const shared = threads?.start !== undefined
  const { memory, isZeroed } = memoryOf(bytes, shared)
  const { buffer } = memory
  const numbersOf = (storage: Storage): Numbers =>
    new arrayOf[precision](buffer, lookup(addresses, storage), storage.size)
  pool.writeTo(memory)
  for (const storage of isZeroed ? [] : plan.inputs.values())
    await inSlices(storage.size, (from, to) => numbersOf(storage).fill(0, from, to))
  for (const [storage, data] of plan.constants) numbersOf(storage).set(data)

  const modules = [await compileFunctions(text, shared)]
  await dueTurn()
  const system = library.blas
  const foreign = jobs.some((job) => job.some((piece) => piece.some((call) => call[0] === 'gemm'))) ? system : undefined
  const staysOnCaller = foreign !== undefined && !foreign.isThreadSafe
  const runner = runnerOf(
    {
      modules,
      memory,
      jobs: foreign ? atAddress(jobs, foreign.addressOf(memory)) : jobs,
      scratches,
      blas: foreign?.isThreadSafe ? { file: foreign.file, prototype: foreign.prototype } : undefined,
      staysOnCaller,
    },
    await instantiate(modules, memory, scratchStart, system),
    threads,
    planned,
  )
  const outputs = [...plan.outputs].map(([output, storage]) => [output, numbersOf(storage)] as const)

  /** Long inputs are copied when they are next needed, since `write` cannot give the event loop a turn. */
  const unwritten = new Map<Storage, Float64Array>()
  const finishWriting = async (): Promise<void> => {
    for (const [storage, data] of unwritten) await copyInSlices(data, numbersOf(storage))
    unwritten.clear()
  }

  let disposed = false
  return {
    bytes: buffer.byteLength,
    mostAtOnce: shared && !staysOnCaller ? countAtOnce(threads.count, bytes, await findMemoryBytes()) : 1,
    write: (input, data) => {
      const storage = plan.inputs.get(input)
      if (storage && storage.size > sliceLength) unwritten.set(storage, data)
      else if (storage) numbersOf(storage).set(data)
    },
    run: async (besideOthers = false) => {
      if (unwritten.size > 0) await finishWriting()
      const run = (): Promise<void> => runner.run(besideOthers)
      await (foreign?.withoutOwnThreads ? foreign.withoutOwnThreads(run) : run())
      const copies: Record<string, Float64Array> = {}
      for (const [output, numbers] of outputs)
        copies[output] = numbers.length > sliceLength ? await copyOf(numbers) : new Float64Array(numbers)
      return copies
    },
    read: async (state) => {
      await finishWriting()
      return copyOf(numbersOf(lookup(plan.inputs, state)))
    },
    dispose: () => {
      runner.dispose()
      // A memory that was too large for this program would crowd others out of the cache at each reuse.
      if (!disposed && buffer.byteLength < 1.25 * bytes + smallBytes) release(memory)
      disposed = true
    },
  }
}

export interface CpuOptions {
  /** Use the system's BLAS where it is present. Default true. */
  readonly blas?: boolean
  /** The most threads at work, in Node. 1 keeps to the calling thread. Default: one for each core, up to 8. Results do not depend on it. */
  readonly threads?: number
}

export interface CpuBackend extends Backend {
  /** What does the matrix work: 'WebAssembly', or the file name of the system's library. */
  linearAlgebra(): Promise<string>
}

const create = (blas: boolean, threads?: number): CpuBackend => {
  // A saved model names its backend, to get the same bits again. Threads do not change those.
  const name = blas ? 'cpu()' : 'cpu({ blas: false })'
  return {
    role: 'backend',
    name,
    limitBytes,
    compile: (program) => compile(name, program, blas, threads),
    linearAlgebra: async () =>
      (await loadDenseLibrary('float64', blas, webAssembly)).blas?.file.split('/').pop() ?? 'WebAssembly',
  }
}

/** Equal options give the same backend, and so share compiled programs. */
const backends: Partial<Record<string, CpuBackend>> = {}

const threadCount = numberWhere(
  `a whole number from 1 to ${mostPieces}`,
  (value) => Number.isInteger(value) && value >= 1 && value <= mostPieces,
)

/** The default backend: fused loops as WebAssembly SIMD, and matrix work in the system's BLAS or in WebAssembly. */
export const cpu = (options?: CpuOptions): CpuBackend => {
  const { values, faults } = readSettings({ blas: optional(boolean, true), threads: optional(threadCount) }, options)
  if (faults.length === 0) return (backends[`${values.blas} ${values.threads}`] ??= create(values.blas, values.threads))
  return { ...create(true), compile: () => Promise.reject(failure('OptionError', within('cpu', faults))) }
}
