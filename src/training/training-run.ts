import type { StopReason } from '../../dsl/optimizer/optimizer.js'
import type { Batch } from '../batches/batch.js'
import type { Environment, Jitter } from '../runtime/session.js'
import type { TracedObjective } from '../trace/objective.js'
import type { Restarts } from './restarts.js'
import type { Monitor } from './monitor.js'

/** The unconstrained numbers of each trainable parameter. */
export type Point = readonly Float64Array[]

/** All that a run needs to go on as if it had never stopped. */
export interface Snapshot {
  readonly arrays: ReadonlyMap<string, Float64Array>
  readonly jitter: readonly Jitter[]
}

export interface Snapshots {
  readonly resumed?: Snapshot
  isDue(): boolean
  keep(snapshot: Snapshot): Promise<void>
}

/** What either loop is given: the objective to maximise, the step limit, and whom to tell. */
export interface TrainingRun extends Monitor {
  readonly objective: TracedObjective
  readonly environment: Environment
  readonly steps: number
  readonly snapshots?: Snapshots
  /** Set if the caller named no optimiser. */
  readonly restarts?: () => Restarts
  /** Set if an update rule may end before its steps: the number of observations that the objective sums over. */
  readonly earlyStopping?: { readonly observations: number }
  /** Set if there are validation rows: their mean log predictive density at a point. */
  readonly validate?: (reached: Pick<Outcome, 'point' | 'jitter'>) => Promise<number>
  /** Set if the value is only an estimate, from a batch or from draws: the inputs that change at each step. */
  batchAt?(step: number): Pick<Batch, 'feeds'> | Promise<Pick<Batch, 'feeds'>>
  /** Called before the first step, with how many such fits the backend would run at once. */
  readonly onCompiled?: (mostAtOnce: number) => void
  /** Called, from the first step on, with a point to fall back on, should the backend fail. */
  onPoint(point: Point): void
}

/** The best point that a run reached, or the last if its values were only estimates. */
export interface Outcome {
  readonly point: Point
  readonly value: number
  readonly stopReason: StopReason
  /** Set if validation rows chose the point: the step that led to it. */
  readonly keptStep?: number
  readonly jitter: readonly Jitter[]
}
