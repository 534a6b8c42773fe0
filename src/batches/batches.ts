import type { CheckedData } from '../checks/data.js'
import type { ModelState } from '../model/state.js'
import type { Environment } from '../runtime/session.js'
import { type RowBatches, rowBatches } from './rows.js'
import { type TaskBatches, taskBatches } from './tasks.js'

export type BatchSource = RowBatches | TaskBatches

/** Cuts checked data into batches of this size. `taken` limits a stream of tasks. */
export const batchesOf = async (
  state: ModelState,
  data: CheckedData,
  environment: Environment,
  size: number,
  taken?: number,
): Promise<BatchSource> =>
  data.kind === 'tasks'
    ? taskBatches(state, data.tasks, environment, size, taken)
    : rowBatches(state, data.dataset, environment, size, await environment.backend.roomForData?.(environment.precision))
