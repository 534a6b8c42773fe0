import type { CheckedData } from '../checks/data.js'
import { rowCount } from '../data/dataset.js'
import type { ModelState } from '../model/state.js'
import type { Environment } from '../runtime/session.js'
import type { Batching } from './batch.js'
import { type RowBatches, rowBatches } from './rows.js'
import { drawnInProgram, type TaskBatches, taskBatches } from './tasks.js'
import { loadVectorWords } from './vector-words.js'

/** From this many rows in a batch, shuffling them is enough of a GPU's step to be worth compiling for. */
const largeBatch = 1024

export type BatchSource = RowBatches | TaskBatches

export const batchesOf = async (
  state: ModelState,
  data: CheckedData,
  environment: Environment,
  batching: Batching,
): Promise<BatchSource> => {
  if (data.kind === 'tasks') return taskBatches(state, data.tasks, environment, batching.size, batching.taken)
  const roomBytes = await environment.backend.roomForData?.(environment.precision)
  const isLarge = roomBytes !== undefined && batching.size >= largeBatch && batching.size < rowCount(data.dataset)
  return rowBatches(
    state,
    data.dataset,
    environment,
    batching,
    roomBytes,
    isLarge ? await loadVectorWords() : undefined,
  )
}

/**
 * The same data, drawn by the program that trains on them, where they can be and the backend's memory is far from the
 * host's. A fit that is resumed goes on as it began, on any backend.
 */
export const drawnOnBackend = (
  batches: BatchSource,
  { backend }: Environment,
  resumed?: { readonly drawsInProgram: boolean },
): BatchSource | undefined =>
  batches.kind === 'tasks' && (resumed?.drawsInProgram ?? backend.roomForData) ? drawnInProgram(batches) : undefined
