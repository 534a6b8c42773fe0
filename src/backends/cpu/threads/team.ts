import type { Worker } from 'node:worker_threads'
import type { Job } from '../jobs.js'
import type { Threads } from './available.js'
import { announce, board, type Remainder, section, sectionOf } from './board.js'
import { helperScript } from './helper-script.js'
import { Leader, pieceFailed } from './leader.js'

/** All that a helper needs to take part in a program. */
export interface SharedProgram {
  readonly modules: readonly WebAssembly.Module[]
  readonly memory: WebAssembly.Memory
  readonly jobs: readonly Job[]
  readonly blas: { readonly file: string; readonly prototype: string } | undefined
  /** The addresses of `void enter(uintptr_t entry, uintptr_t base, uint32_t scratch)`, which the call `['native', entry]` makes, and of the memory. */
  readonly native?: { readonly enter: number; readonly base: number }
  /** Its BLAS may be called from one thread only. */
  readonly staysOnCaller?: boolean
  /** The address of each helper's scratch area. The calling thread shares that of number 0. */
  readonly scratches: readonly number[]
}

/** A run that waits for a helper to lead it. It resolves to the time that it took, or to nothing if no helper can. */
interface Order {
  readonly program: number
  readonly remainder: Remainder
  resolve(ms: number | undefined): void
  reject(error: Error): void
}

interface Helper {
  readonly worker: Worker
  order?: Order
}

let hasWarned = false
const warnOnce = ({ message }: Error): void => {
  if (!hasWarned) process.emitWarning(`stochos has lost a helper thread, and goes on without it: ${message}`)
  hasWarned = true
}

/**
 * Threads that help the calling one with its jobs, or take a whole run off it. Every piece goes to whichever thread
 * claims it first, so a helper that is still starting, or could not start, delays nothing, and results do not depend
 * on who did what.
 */
export class Team {
  readonly leader: Leader
  private readonly shared: Int32Array
  /** The living helpers, by number. */
  private readonly helpers = new Map<number, Helper>()
  private readonly programs = new Map<SharedProgram, number>()
  private readonly orders: Order[] = []
  private hasStandIn = false
  private isRetired = false

  constructor(private readonly threads: Required<Threads>) {
    this.shared = new Int32Array(new SharedArrayBuffer(4 * sectionOf(threads.count)))
    this.leader = new Leader(this.shared, threads)
    for (let thread = 1; thread < threads.count; thread++) this.startHelper(thread)
  }

  get isBusy(): boolean {
    return this.orders.length > 0 || [...this.helpers.values()].some(({ order }) => order)
  }

  knows(program: SharedProgram): boolean {
    return this.programs.has(program)
  }

  /** Whether a run that is handed over would begin at once, with all threads. */
  isReadyToLead(): boolean {
    this.startStandIn()
    const hasStarted = Atomics.load(this.shared, sectionOf(0) + section.ready) === 1
    return hasStarted && [...this.helpers.values()].some(({ order }) => !order)
  }

  /** The number by which the helpers know a program. They are sent it the first time. */
  idOf(program: SharedProgram): number {
    const known = this.programs.get(program)
    if (known !== undefined) return known
    this.introduce(program, [...this.helpers.keys()])
    return this.programs.set(program, this.programs.size).size - 1
  }

  /** Has the first free helper lead the rest of a run. It gives the time that this took, or nothing if no helper can. */
  handOver(program: SharedProgram, remainder: Remainder): Promise<number | undefined> {
    this.startStandIn()
    return new Promise((resolve, reject) => {
      this.orders.push({ program: this.idOf(program), remainder, resolve, reject })
      this.assignOrders()
    })
  }

  /** Ends the helpers once they have finished the runs that were handed over. */
  retire(): void {
    this.isRetired = true
    if (!this.isBusy) this.dismiss()
  }

  /**
   * Ends the helpers, and with them their hold on the programs' memories. It waits for any that is binding a program,
   * because Node aborts if the process exits while a thread loads a native addon.
   */
  readonly dismiss = (): void => {
    process.off('exit', this.dismiss)
    Atomics.store(this.shared, board.ended, 1)
    announce(this.shared, board.news)
    announce(this.shared, board.standInNews)
    for (let binding; (binding = Atomics.load(this.shared, board.binding)) > 0;)
      Atomics.wait(this.shared, board.binding, binding)
  }

  /** Starts helper 0, which is needed only once a run leaves the calling thread. */
  startStandIn(): void {
    if (!this.hasStandIn) this.startHelper(0)
    this.hasStandIn = true
  }

  private startHelper(thread: number): void {
    const { start, count: threads, spins } = this.threads
    // A bundle in CommonJS has no `import.meta.url`.
    const workerData = { shared: this.shared, thread, threads, spins, base: import.meta.url ?? __filename }
    let worker: Worker
    try {
      const resourceLimits = { maxYoungGenerationSizeMb: 2 }
      worker = new start(helperScript, { eval: true, workerData, execArgv: [], env: {}, resourceLimits })
    } catch {
      // Node's permission model, or a limit of the system, may refuse a thread. Those that there are do the work.
      return
    }
    worker.on('message', (ms: number) => this.finishOrder(thread, ms))
    worker.on('error', warnOnce)
    worker.on('exit', () => this.forget(thread)).unref()
    if (!process.listeners('exit').includes(this.dismiss)) process.on('exit', this.dismiss)
    this.helpers.set(thread, { worker })
    for (const program of this.programs.keys()) this.introduce(program, [thread])
  }

  private introduce(program: SharedProgram, threads: readonly number[]): void {
    // Text is copied to each helper far faster than many small arrays are.
    const jobs = threads.length > 0 && JSON.stringify(program.jobs)
    for (const thread of threads)
      this.helpers.get(thread)?.worker.postMessage({ ...program, jobs, scratch: program.scratches[thread] })
  }

  private assignOrders(): void {
    for (const [thread, helper] of this.helpers) {
      const order = helper.order ? undefined : this.orders.shift()
      if (!order) continue
      helper.order = order
      helper.worker.ref()
      Atomics.store(this.shared, sectionOf(thread) + section.program, order.program)
      Atomics.store(this.shared, sectionOf(thread) + section.job, order.remainder.job)
      Atomics.store(this.shared, sectionOf(thread) + section.pieces, order.remainder.pieces)
      Atomics.store(this.shared, sectionOf(thread) + section.order, 1)
      announce(this.shared, thread === 0 ? board.standInNews : board.news)
    }
    if (this.helpers.size === 0) for (const { resolve } of this.orders.splice(0)) resolve(undefined)
    if (this.isRetired) this.retire()
  }

  private finishOrder(thread: number, ms: number): void {
    const helper = this.helpers.get(thread) as Helper
    if (Atomics.exchange(this.shared, sectionOf(thread) + section.failed, 0) === 0) helper.order?.resolve(ms)
    else helper.order?.reject(pieceFailed())
    helper.order = undefined
    helper.worker.unref()
    this.assignOrders()
  }

  /** A run that a helper had not begun when it ended goes to another. */
  private forget(thread: number): void {
    const order = this.helpers.get(thread)?.order
    this.helpers.delete(thread)
    if (order && Atomics.load(this.shared, sectionOf(thread) + section.order) === 1) this.orders.unshift(order)
    else order?.reject(pieceFailed())
    this.assignOrders()
  }
}
