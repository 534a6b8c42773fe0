import type { Worker } from 'node:worker_threads'
import { type Functions, type Job, mostPieces, runPiece } from '../jobs.js'
import { board, helperScript, lastRound, spins } from './helper-script.js'

/** All that a helper needs to take part in a program. */
export interface SharedProgram {
  readonly modules: readonly WebAssembly.Module[]
  readonly memory: WebAssembly.Memory
  readonly jobs: readonly Job[]
  readonly blas: { readonly file: string; readonly prototype: string } | undefined
  /** The address of each thread's scratch area. The calling thread is number 0. */
  readonly scratches: readonly number[]
}

/**
 * Threads that help the calling one with its jobs. Every piece goes to whichever thread claims it first, so a helper
 * that is still starting, or could not start, delays nothing, and results do not depend on who did what.
 */
export class Team {
  private readonly shared = new Int32Array(new SharedArrayBuffer(4 * (board.claims + mostPieces)))
  private readonly helpers: Worker[] = []
  private readonly programs = new Map<SharedProgram, number>()
  private round = 0

  constructor(start: typeof Worker, threads: number) {
    try {
      for (let thread = 1; thread < threads; thread++) {
        const helper = new start(helperScript, {
          eval: true,
          workerData: { shared: this.shared, thread, threads, base: import.meta.url },
          execArgv: [],
          env: {},
          resourceLimits: { maxYoungGenerationSizeMb: 2 },
        })
        helper.on('error', () => undefined).unref()
        this.helpers.push(helper)
      }
    } catch {
      // Node's permission model, or a limit of the system, may refuse a thread. Those that there are do the work.
    }
  }

  knows(program: SharedProgram): boolean {
    return this.programs.has(program)
  }

  run(program: SharedProgram, functions: Functions): void {
    const id = this.programs.get(program) ?? this.introduce(program)
    program.jobs.forEach((pieces, job) =>
      pieces.length === 1 ? runPiece(functions, pieces[0]) : this.share(id, job, pieces, functions),
    )
  }

  /**
   * Ends the helpers, and with them their hold on the programs' memories. It waits for any that is binding a program,
   * because Node aborts if the process exits while a thread loads a native addon.
   */
  dismiss(): void {
    Atomics.store(this.shared, board.round, lastRound)
    Atomics.notify(this.shared, board.round)
    for (let binding; (binding = Atomics.load(this.shared, board.binding)) > 0;)
      Atomics.wait(this.shared, board.binding, binding)
  }

  private introduce(program: SharedProgram): number {
    // A job of one piece is never handed over, and may hold many calls.
    const jobs = program.jobs.map((pieces) => (pieces.length === 1 ? [] : pieces))
    this.helpers.forEach((helper, place) =>
      helper.postMessage({ ...program, jobs, scratch: program.scratches[place + 1] }),
    )
    return this.programs.set(program, this.programs.size).size - 1
  }

  /** A piece is open while its claim holds the round, so a helper that is late for a round can claim nothing. */
  private share(program: number, job: number, pieces: Job, functions: Functions): void {
    const { shared } = this
    const round = (this.round = (this.round % 2 ** 30) + 1)
    Atomics.store(shared, board.program, program)
    Atomics.store(shared, board.job, job)
    Atomics.store(shared, board.finished, 0)
    for (let piece = 0; piece < pieces.length; piece++) Atomics.store(shared, board.claims + piece, round)
    Atomics.store(shared, board.round, round)
    Atomics.notify(shared, board.round)

    let others = pieces.length
    for (let piece = 0; piece < pieces.length; piece++) {
      if (Atomics.compareExchange(shared, board.claims + piece, round, 0) !== round) continue
      others--
      runPiece(functions, pieces[piece])
    }
    for (let spin = 0, finished; (finished = Atomics.load(shared, board.finished)) < others; spin++) {
      if (spin > spins) Atomics.wait(shared, board.finished, finished)
    }
    if (Atomics.exchange(shared, board.failed, 0) !== 0) throw new Error('A piece failed on a helper thread.')
  }
}
