import type { Pausable } from '../dsl/pausable.js'

/** How long work may keep the event loop waiting before it gives it a turn. */
export const longestBlockMs = 15

/** Taken once, so that a test's fake timers cannot hold a verb up. Browsers have none. */
const immediate: typeof setImmediate | undefined = globalThis.setImmediate

export const nextTurn = (): Promise<void> => new Promise((resolve) => (immediate ?? setTimeout)(resolve))

/** The first work since the event loop's last turn, and the turn that will follow it. */
let blocked: { readonly since: number; readonly turn: Promise<void> } | undefined

/**
 * The event loop's next turn, if work has kept it waiting for long. Awaiting verbs in a loop gives it none by itself.
 * Nothing in a browser, whose hidden tabs would make each turn last a second.
 */
export const dueTurn = (): Promise<void> | undefined => {
  if (!immediate) return undefined
  blocked ??= { since: performance.now(), turn: nextTurn().then(() => (blocked = undefined)) }
  return performance.now() - blocked.since > longestBlockMs ? blocked.turn : undefined
}

/** Fresh memory for this many numbers takes a few milliseconds to touch. */
export const sliceLength = 2 ** 19

/** Works through a long array, with turns of the event loop on the way. */
export const inSlices = async (length: number, work: (from: number, to: number) => void): Promise<void> => {
  for (let from = 0; from < length; from += sliceLength) {
    if (length > sliceLength) await dueTurn()
    work(from, Math.min(length, from + sliceLength))
  }
}

/** The result of some work, with turns of the event loop at its pauses. Nothing, if the signal fires first. */
export const inTurns = async <A>(work: Pausable<A>, signal?: AbortSignal): Promise<A | undefined> => {
  for (;;) {
    await dueTurn()
    if (signal?.aborted) return undefined
    const step = work.next()
    if (step.done) return step.value
  }
}
