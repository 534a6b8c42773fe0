import type { Worker } from 'node:worker_threads'
import { type Functions, runPiece } from '../jobs.js'
import { type SharedProgram, Team } from './team.js'

/** Helpers start once a program has run this long, so a short verb never pays for them. */
const startAfterMs = 40
/** They end after this long without work. */
const idleMs = 1000
/** More threads than this gain little on one step, and each takes some 10 MiB. */
const mostByDefault = 8

/** The threads that a program may use. */
export interface Threads {
  readonly count: number
  readonly start: typeof Worker
}

/** A specifier that is not a literal hides Node's module from a bundler for the browser. */
const importFromNode = <Module>(name: string): Promise<Module> =>
  import(/* @vite-ignore */ /* webpackIgnore: true */ `node:${name}`.trim())

/** Nothing for one thread, and outside Node. */
export const findThreads = async (wanted: number | undefined): Promise<Threads | undefined> => {
  if (typeof process === 'undefined' || !process.versions?.node) return undefined
  const { availableParallelism } = await importFromNode<typeof import('node:os')>('os')
  const { Worker: start, isMainThread } = await importFromNode<typeof import('node:worker_threads')>('worker_threads')
  // A program that has worker threads of its own is already sharing out the cores.
  const count = wanted ?? (isMainThread ? Math.min(availableParallelism(), mostByDefault) : 1)
  return count > 1 ? { count, start } : undefined
}

interface Engagement {
  readonly team: Team
  readonly timer: NodeJS.Timeout
  readonly dismiss: () => void
}

/**
 * A run has the calling thread to itself, so all programs for one number of threads can share a team. Each number has
 * its own, or two verbs that take turns would start new helpers for every step.
 */
const engaged = new Map<number, Engagement>()

const dismissAll = (): void => engaged.forEach(({ dismiss }) => dismiss())

const engage = ({ count, start }: Threads): Engagement => {
  const team = new Team(start, count)
  const dismiss = (): void => {
    team.dismiss()
    clearTimeout(timer)
    engaged.delete(count)
    if (engaged.size === 0) process.off('exit', dismissAll)
  }
  const timer = setTimeout(dismiss, idleMs).unref()
  if (engaged.size === 0) process.on('exit', dismissAll)
  const engagement = { team, timer, dismiss }
  engaged.set(count, engagement)
  return engagement
}

export interface Runner {
  run(): void
  dispose(): void
}

/** Runs a program's jobs, with helpers once that is worth it. A program that is `large` gets them for its first run. */
export const runnerOf = (
  program: SharedProgram,
  functions: Functions,
  threads: Threads | undefined,
  large: boolean,
): Runner => {
  let spentMs = large ? Infinity : 0
  return {
    run: () => {
      if (threads && (engaged.has(threads.count) || spentMs > startAfterMs)) {
        const { team, timer } = engaged.get(threads.count) ?? engage(threads)
        team.run(program, functions)
        timer.refresh()
        return
      }
      const started = performance.now()
      for (const job of program.jobs) for (const piece of job) runPiece(functions, piece)
      spentMs += performance.now() - started
    },
    // A helper that waits never collects its garbage, so only ending it frees the program's memory.
    dispose: () => engaged.forEach(({ team, dismiss }) => team.knows(program) && dismiss()),
  }
}
