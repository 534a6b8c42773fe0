import type { Worker } from 'node:worker_threads'
import { attempt } from '../koffi.js'
import { importFromNode, isNode } from '../node.js'
import { cpuQuota, type ReadFile } from './quota.js'

/** More threads than this gain little on one step, and each takes some 10 MiB. */
const mostByDefault = 8

/** About half a millisecond, which outlasts the gap between steps. */
const usualSpins = 60_000

/** Programs that run at once may take this share of the memory, since a fit holds some three times its program's. */
const shareOfMemory = 1 / 8
/** And no more than this: larger ones keep all threads busy by themselves. */
const mostBytesAtOnce = 2 ** 30

/** The threads that a program may use. */
export interface Threads {
  readonly count: number
  /** How often a thread looks for news before it sleeps. */
  readonly spins: number
  /** Not set if all work stays on the calling thread. */
  readonly start?: typeof Worker
}

/** How many programs of this size to run at once, where the process may have `memoryBytes`. */
export const countAtOnce = (threads: number, bytes: number, memoryBytes: number): number =>
  Math.max(1, Math.min(threads, Math.floor(Math.min(shareOfMemory * memoryBytes, mostBytesAtOnce) / bytes)))

/** The machine's memory, or a container's limit. */
export const findMemoryBytes = async (): Promise<number> => {
  const { totalmem } = await importFromNode<typeof import('node:os')>('os')
  return Math.min(totalmem(), process.constrainedMemory?.() || Infinity)
}

/** A container is charged for spinning as for work, and is stopped for the rest of each period once its quota is spent. */
export const withinQuota = (cores: number, quota: number): Pick<Threads, 'count' | 'spins'> => ({
  count: Math.max(1, Math.min(cores, Math.floor(quota), mostByDefault)),
  spins: quota === Infinity ? usualSpins : 0,
})

const readMachine = async (): Promise<Pick<Threads, 'count' | 'spins'>> => {
  const { availableParallelism } = await importFromNode<typeof import('node:os')>('os')
  const { readFileSync } = await importFromNode<typeof import('node:fs')>('fs')
  // These files are the kernel's and never block, and reading them on Node's pool would start its threads.
  const read: ReadFile = async (path) => attempt(() => readFileSync(path, 'utf8'))
  return withinQuota(availableParallelism(), await cpuQuota(read))
}

let machine: ReturnType<typeof readMachine> | undefined

/** Nothing outside Node. */
export const findThreads = async (wanted: number | undefined): Promise<Threads | undefined> => {
  if (!isNode()) return undefined
  const { Worker: start, isMainThread } = await importFromNode<typeof import('node:worker_threads')>('worker_threads')
  // A program that has worker threads of its own is already sharing out the cores.
  if (wanted === 1 || (wanted === undefined && !isMainThread)) return { count: 1, spins: 0 }
  const { count, spins } = await (machine ??= readMachine())
  return { count: wanted ?? count, spins, start }
}
