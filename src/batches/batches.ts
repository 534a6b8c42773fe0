import { amortized } from '../../dsl/process/process.js'
import { type Data, rowCount } from '../data/dataset.js'
import { dataError } from '../data/table.js'
import type { Environment } from '../runtime/session.js'
import { openFor, taskBatches } from './tasks.js'
import { isTasks, type Stream, type Tasks } from '../data/tasks.js'
import type { State } from '../model/fitted.js'
import { dataFor, type Material, requireRows } from '../checks/data.js'
import { rowBatches } from './rows.js'

/** Checked data of either kind, which can be cut into batches. */
export interface Items {
  readonly kind: 'rows' | 'tasks'
  /** Infinite for a stream. */
  readonly count: number
  /** `taken` limits a stream of tasks. */
  inBatches(size: number, taken?: number): Promise<Material>
}

export const itemsOf = (
  verb: string,
  state: State,
  data: Data | Tasks,
  environment: Environment,
  use: Stream['use'],
): Items => {
  if (isTasks(data)) {
    const source = openFor(state, data, { seed: environment.seed, use })
    return {
      kind: 'tasks',
      count: source.count,
      inBatches: (size, taken) => taskBatches(state, source, environment, size, taken),
    }
  }
  if (state.model.traits.includes(amortized)) {
    const remedy = 'Train it on Tasks.split, Tasks.from or Tasks.draw, and give it one data set with condition'
    throw dataError(`${verb}, data`, 'this process learns from many tasks, and not from one data set', remedy)
  }
  const dataset = requireRows(verb, dataFor(state, data))
  return {
    kind: 'rows',
    count: rowCount(dataset),
    inBatches: async (size) => rowBatches(state, dataset, environment, size, await environment.backend.roomForData?.()),
  }
}
