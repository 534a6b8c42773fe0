import type { Threads } from './available.js'
import { Backoff } from './backoff.js'
import type { BoundPiece } from './bind.js'
import { allPieces, announce, board, countOf, firstPieces, nextPiece, section, sectionOf } from './board.js'

const own = sectionOf(-1)
export const pieceFailed = (): Error => new Error('A piece failed on a helper thread.')

/** The clock costs as much as a short piece, so it is not read where there is no deadline. */
const isPast = (deadline: number): boolean => deadline < Infinity && performance.now() > deadline

/** The calling thread, as it leads a run in which helpers take part. The helpers' script leads in the same way. */
export class Leader {
  private readonly backoff = new Backoff()

  constructor(
    private readonly shared: Int32Array,
    private readonly threads: Threads,
  ) {}

  /** Whether the calling thread should put its jobs up now. Helpers that never spin cost it little, even if they seldom help. */
  isWorthSharing(now: number): boolean {
    return this.threads.spins === 0 || !this.backoff.isPaused(now)
  }

  /** Puts up some pieces of a job, and works on them until the deadline. It gives back those that nobody had claimed. */
  share(program: number, job: number, pieces: readonly BoundPiece[], wanted: number, deadline: number): number {
    const { shared } = this
    let open = wanted & firstPieces(pieces.length)
    shared[own + section.program] = program
    shared[own + section.job] = job
    const count = (shared[own + section.unfinished] = countOf(open))
    Atomics.store(shared, own + section.open, open)
    if (Atomics.load(shared, board.news + 1)) announce(shared, board.news)

    let claimed = 0
    let left = 0
    try {
      for (; open !== 0; open = Atomics.load(shared, own + section.open)) {
        const piece = nextPiece(open, pieces.length, 0, this.threads.count)
        if (!((Atomics.and(shared, own + section.open, ~(1 << piece)) >>> piece) & 1)) continue
        claimed++
        pieces[piece]()
        if (isPast(deadline)) break
      }
    } finally {
      // Even after a failure, no helper may be left in the program, whose code may then be freed.
      if (open !== 0) left = Atomics.exchange(shared, own + section.open, 0)
      this.awaitHelpers(claimed + countOf(left))
    }
    this.backoff.record(claimed > 0 && claimed + countOf(left) < count)
    if (shared[own + section.failed] === 0) return left
    shared[own + section.failed] = 0
    throw pieceFailed()
  }

  /** Waits for the pieces of the present job, but for those that were not left to the helpers. */
  private awaitHelpers(kept: number): void {
    const { shared } = this
    let unfinished = Atomics.sub(shared, own + section.unfinished, kept) - kept
    for (let spin = 0; unfinished > 0; spin++, unfinished = Atomics.load(shared, own + section.unfinished)) {
      if (spin < this.threads.spins) continue
      Atomics.store(shared, own + section.isAsleep, 1)
      Atomics.wait(shared, own + section.unfinished, unfinished)
      Atomics.store(shared, own + section.isAsleep, 0)
    }
  }
}

/** `Leader.share`, for a thread that works alone. */
export const workAlone = (pieces: readonly BoundPiece[], open: number, deadline: number): number => {
  for (let piece = 0; piece < pieces.length; piece++) {
    if (!((open >>> piece) & 1)) continue
    pieces[piece]()
    if (piece + 1 < pieces.length && isPast(deadline)) return open & (allPieces << (piece + 1))
  }
  return 0
}
