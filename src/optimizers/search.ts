import type { NumberArray } from '../../dsl/number-array.js'
import type { Tensor } from '../../dsl/tensor/node.js'
import type { Environment, Feeds, Jitter } from '../runtime/session.js'
import type { Variable } from '../trace/trace.js'

/**
 * - 'converged': the objective has stopped rising.
 * - 'step limit': the steps ran out first.
 * - 'stalled': every point further on was worse or could not be computed, although the gradient is not small.
 * - 'diverged': a step led to where the objective or its gradient cannot be computed.
 * - 'aborted': the signal fired.
 */
export type StopReason = 'converged' | 'step limit' | 'stalled' | 'diverged' | 'aborted'

/** All that a search needs to go on as if it had never stopped. */
export interface Snapshot {
  readonly arrays: ReadonlyMap<string, Float64Array>
  readonly jitter: readonly Jitter[]
}

export interface Snapshots {
  readonly resumed?: Snapshot
  isDue(): boolean
  keep(snapshot: Snapshot): Promise<void>
}

/** A number to maximise over unconstrained variables. */
export interface Search {
  readonly environment: Environment
  readonly feeds: Feeds
  readonly variables: readonly Variable[]
  readonly value: Tensor
  readonly gradients: readonly Tensor[]
  readonly steps: number
  /** The values reported so far. A search that resumes puts the earlier ones back. */
  readonly history: number[]
  readonly snapshots?: Snapshots
  /** Set if the value is only an estimate, from a batch or from draws: the inputs that change at each step. */
  batchAt?(step: number): Promise<Readonly<Record<string, NumberArray>>>
  /** Called with the value at the start, and then with those of the steps since. It resolves to false when the search must end. */
  report(values: readonly number[], stopReason?: StopReason): Promise<boolean>
  /** Called with a point to fall back on, should the backend fail. */
  reached(point: Outcome['point']): void
  /** Lets the event loop run, if that is due, within a long step. It too resolves to false when the search must end. */
  pause(): Promise<boolean>
}

/** The best point that a search reached, or the last if its values were only estimates. */
export interface Outcome {
  /** The unconstrained numbers of each variable. */
  readonly point: readonly Float64Array[]
  readonly value: number
  readonly stopReason: StopReason
  readonly jitter: readonly Jitter[]
}
