/**
 * The places in the integers that all threads share. A helper that has found no work for a while sleeps on `news`,
 * having raised the word after it, so that a job costs a system call only if there is someone to wake. Helper 0 sleeps
 * on `standInNews`, which leaves out the calling thread's jobs. `binding` counts the helpers that are loading a
 * program. The sections of the threads come after them.
 */
export const board = { news: 0, standInNews: 2, ended: 4, binding: 5, sections: 32 } as const

/**
 * The places in one thread's section. It leads a run by putting up one job after another. `open` has a bit for each
 * piece that nobody has claimed, and `unfinished` counts the pieces that have not ended, so whoever holds a claim knows
 * that `job` and `program` stand still. Those four share a cache line, with nothing that another thread polls.
 * `isAsleep` is 1 while the leader sleeps on `unfinished`. `order` is 1 from when a run is handed to a helper until it
 * takes it, and `pieces` are those that are left of the run's first job.
 */
export const section = {
  open: 0,
  unfinished: 1,
  job: 2,
  program: 3,
  isAsleep: 32,
  failed: 33,
  order: 34,
  pieces: 35,
  ready: 36,
  length: 64,
} as const

/** Where a helper's section starts. The calling thread's comes first, as number −1. */
export const sectionOf = (helper: number): number => board.sections + (helper + 1) * section.length

/** Wakes the helpers that sleep on `news` or `standInNews`. */
export const announce = (shared: Int32Array, news: number): void => {
  Atomics.store(shared, news + 1, 0)
  Atomics.add(shared, news, 1)
  Atomics.notify(shared, news)
}

/** What is left of a run: some pieces of one job, as bits, and all later jobs. */
export interface Remainder {
  readonly job: number
  readonly pieces: number
}

export const allPieces = ~0
export const wholeRun: Remainder = { job: 0, pieces: allPieces }

/** The bits of the first `count` pieces, of 32 at most. */
export const firstPieces = (count: number): number => (count > 0 ? allPieces >>> (32 - count) : 0) | 0

/** How many pieces these bits stand for. */
export const countOf = (pieces: number): number => {
  let count = 0
  for (let left = pieces; left !== 0; left &= left - 1) count++
  return count
}

/**
 * The open piece that a thread should claim. Each thread has an equal range of a job's pieces, the same in every job,
 * so that a piece finds the numbers of the last job in its core's cache. After its own, it takes the last that is open.
 */
export const nextPiece = (open: number, count: number, thread: number, threads: number): number => {
  const before = firstPieces(Math.ceil((thread * count) / threads))
  const own = open & firstPieces(Math.ceil(((thread + 1) * count) / threads)) & ~before
  return 31 - Math.clz32(own & -own || open)
}
