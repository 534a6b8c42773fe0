import type { Search, StopReason } from './search.js'

/** The state of a fit after one step. */
export interface Progress {
  /** Counted from 1. */
  readonly step: number
  /** The most steps that the fit may take. */
  readonly steps: number
  /** The objective now. */
  readonly value: number
  readonly elapsedMs: number
  /** Set on a step that is known to be the last. */
  readonly stopReason?: StopReason
}

/** How long a fit may keep the event loop waiting, unless a single run of its program takes longer. */
const patienceMs = 15

const nextTurn = (): Promise<void> => new Promise((resolve) => (globalThis.setImmediate ?? setTimeout)(resolve))

/** Keeps a fit's history, tells the caller of each step, and lets timers and the abort signal have their turn. */
export const monitor = (
  steps: number,
  onProgress: ((progress: Progress) => void) | undefined,
  signal: AbortSignal | undefined,
): Pick<Search, 'report' | 'pause' | 'history'> => {
  const history: number[] = []
  const started = performance.now()
  let lastTurn = -Infinity
  const pause = async (): Promise<boolean> => {
    if (performance.now() - lastTurn > patienceMs) {
      await nextTurn()
      lastTurn = performance.now()
    }
    return !signal?.aborted
  }
  const report: Search['report'] = (values, reason) => {
    values.forEach((value, place) => {
      const step = history.push(value) - 1
      const stopReason = place < values.length - 1 ? undefined : signal?.aborted ? 'aborted' : reason
      if (step > 0) onProgress?.({ step, steps, value, elapsedMs: performance.now() - started, stopReason })
    })
    return pause()
  }
  return { history, report, pause }
}
