import { nextTurn } from '../../../event-loop.js'
import type { Functions } from '../jobs.js'
import { findThreads, type Threads } from './available.js'
import { bindJobs, type BoundPiece } from './bind.js'
import { allPieces, type Remainder, wholeRun } from './board.js'
import { workAlone } from './leader.js'
import { type SharedProgram, Team } from './team.js'

/** Helpers start once a program has run this long, so a short verb never pays for them. */
const startAfterMs = 40
/** They end after this long without work. */
const idleMs = 1000
/** The calling thread works on a run for this long at a time. */
const sliceMs = 25
/** A program whose last run was shorter than this will end well within a slice, so the clock is not read between its jobs, */
const untimedMs = 10
/** except in one run of this many. */
const timedEvery = 32
/** A run of this length is worth waiting for a helper. */
const longRunMs = 200
/** Handing a run over costs about a third of this. */
const leastBesideOthersMs = 0.4
/** With less work than this to share in a run, waking the helpers, which then spin, costs more than it saves. */
const leastSharedMs = 0.1
/** One run over this much memory outlasts the start of a thread. */
const largeBytes = 2 ** 25
/** And over this much, one of its pieces may outlast a slice. */
const hugeBytes = 2 ** 26

interface Engagement {
  readonly team: Team
  readonly timer: NodeJS.Timeout
  readonly retire: () => void
}

/**
 * All programs for one number of threads share a team. Each number has its own, or two verbs that take turns would
 * start new helpers for every step.
 */
const engaged = new Map<number, Engagement>()

const engage = (threads: Required<Threads>): Engagement => {
  const team = new Team(threads)
  const retire = (): void => {
    team.retire()
    clearTimeout(timer)
    engaged.delete(threads.count)
  }
  const timer = setTimeout(() => (team.isBusy ? timer.refresh() : retire()), idleMs).unref()
  const engagement = { team, timer, retire }
  engaged.set(threads.count, engagement)
  return engagement
}

/** Starts the helpers that the first run over so much memory would wait for, so that they load while it is compiled. */
export const expectRun = async (bytes: number, wanted: number | undefined): Promise<void> => {
  const threads = bytes >= hugeBytes ? await findThreads(wanted) : undefined
  if (!threads?.start) return
  const { team, timer } = engaged.get(threads.count) ?? engage({ ...threads, start: threads.start })
  timer.refresh()
  team.startStandIn()
}

export interface Runner {
  /** With `besideOthers`, a short run leaves the calling thread too. */
  run(besideOthers: boolean): Promise<void>
  dispose(): void
}

/**
 * Runs a program's jobs, with helpers once that is worth it. A run that outlasts a slice is handed to them. Where none
 * can take it, or none has started yet, the event loop has a turn between slices.
 */
export const runnerOf = (
  program: SharedProgram,
  functions: Functions,
  threads: Threads | undefined,
  bytes: number,
): Runner => {
  const { jobs, staysOnCaller } = program
  const helping = threads?.start && { ...threads, start: threads.start }
  const isShared = jobs.some((pieces) => pieces.length > 1)
  let spentMs = bytes >= largeBytes ? Infinity : 0
  /** How long the last run took, on any thread. */
  let lastMs = bytes >= hugeBytes ? Infinity : 0
  /** How long the calling thread last spent on the jobs of several pieces in one run. */
  let dividedMs = Infinity
  let runs = 0
  /** Made on first use, since a long run may never touch the calling thread. */
  let bound: BoundPiece[][] | undefined

  /** It is looked up at each use, since a team may retire whenever the event loop turns. */
  const teamIf = (isNeeded: boolean): Team | undefined => {
    const engagement = helping && (engaged.get(helping.count) ?? (isNeeded ? engage(helping) : undefined))
    engagement?.timer.refresh()
    return engagement?.team
  }

  const workFor = (from: Remainder, started: number, isTimed: boolean): Remainder | undefined => {
    const all = (bound ??= bindJobs(functions, jobs))
    const engagedTeam = isShared && dividedMs >= leastSharedMs ? teamIf(spentMs > startAfterMs) : undefined
    const team = engagedTeam?.leader.isWorthSharing(started) ? engagedTeam : undefined
    const id = team?.idOf(program) ?? 0
    const deadline = isTimed && threads ? started + sliceMs : Infinity
    let now = started
    let spentOnDivided = from === wholeRun ? 0 : Infinity
    if (isTimed) dividedMs = Infinity
    for (let job = from.job, open = from.pieces; job < all.length; job++, open = allPieces) {
      const pieces = all[job]
      const isDivided = pieces.length > 1
      const left =
        team && isDivided ? team.leader.share(id, job, pieces, open, deadline) : workAlone(pieces, open, deadline)
      if (left !== 0) return { job, pieces: left }
      if (!isTimed) continue
      const before = now
      now = performance.now()
      if (isDivided) spentOnDivided += now - before
      if (job + 1 < all.length && now > deadline) return { job: job + 1, pieces: allPieces }
    }
    if (isTimed) dividedMs = spentOnDivided
    return undefined
  }

  /** The time that the rest of a run took on a helper, if one took it. A short run does not queue for one. */
  const handOver = async (rest: Remainder, mustLeave: boolean): Promise<number | undefined> => {
    const team = staysOnCaller ? undefined : teamIf(true)
    return team && (mustLeave || team.isReadyToLead()) ? team.handOver(program, rest) : undefined
  }

  return {
    run: async (besideOthers) => {
      const mustLeave = lastMs > longRunMs || (besideOthers && lastMs > leastBesideOthersMs && spentMs > startAfterMs)
      const isTimed = runs++ % timedEvery === 0 || lastMs > untimedMs
      let rest: Remainder | undefined = wholeRun
      let runMs = 0
      for (let isLong = mustLeave || lastMs > sliceMs; rest; isLong = true) {
        const elsewhereMs: number | undefined = isLong ? await handOver(rest, mustLeave) : undefined
        const started = performance.now()
        rest = elsewhereMs === undefined ? workFor(rest, started, isTimed) : undefined
        const ms = elsewhereMs ?? performance.now() - started
        runMs += ms
        spentMs += ms
        if (rest) await nextTurn()
      }
      lastMs = runMs
    },
    // A helper that waits never collects its garbage, so only ending it frees the program's memory.
    dispose: () => engaged.forEach(({ team, retire }) => team.knows(program) && retire()),
  }
}
