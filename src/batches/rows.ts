import { sequential } from '../../dsl/process/process.js'
import { singleNumber } from '../../dsl/tensor/number-array.js'
import { counterLimit } from '../../dsl/tensor/random.js'
import { scalingWith } from '../checks/data.js'
import { type Dataset, rowCount, selectRows } from '../data/dataset.js'
import { standardized } from '../data/scaling.js'
import { epochs } from '../draws.js'
import type { ModelState } from '../model/state.js'
import { bytesPerNumber } from '../precision.js'
import type { Environment } from '../runtime/session.js'
import { type Batch, type Batches, type Batching, pointFeeds } from './batch.js'
import { paddedFeeds, paddedSize } from './padding.js'

export interface RowBatches extends Batches {
  readonly kind: 'rows'
  /** All the rows, in their own units. */
  readonly dataset: Dataset
  /** Whether the program holds all the rows, so that a batch is only their numbers. */
  readonly resident: boolean
}

/**
 * One data set, whole or in minibatches that are shuffled for each pass. A short last one is padded and masked.
 * Data that fit into `roomBytes` are given to the program once, and a batch is then only the numbers of its rows.
 */
export const rowBatches = (
  state: ModelState,
  dataset: Dataset,
  environment: Environment,
  { size: batchSize, padded: padsWhole }: Batching,
  roomBytes: number = 0,
): RowBatches => {
  const scaling = scalingWith(state, dataset, environment)
  const rows = rowCount(dataset)
  const size = Math.min(rows, batchSize)
  const rowsAt = epochs(rows, size, environment.seed, 'minibatches')
  const numbers = Object.values(dataset).reduce((total, array) => total + (array?.data.length ?? 0), 0)
  const hasRoom = rows <= counterLimit && numbers * bytesPerNumber[environment.precision] <= roomBytes
  // The rows that a batch is conditioned on lie outside it.
  const resident = size < rows && (hasRoom || state.model.traits.includes(sequential))

  const whole = (): Batch['feeds'] => {
    const scaled = standardized(dataset, scaling)
    return padsWhole ? paddedFeeds(scaled, paddedSize(dataset)) : pointFeeds(scaled)
  }
  // Full batches share one mask, which a session then writes only once.
  const ones = new Float64Array(size).fill(1)
  const batchAt = (step: number): Batch => {
    if (size === rows) return { feeds: whole(), share: 1 }
    const chosen = rowsAt(step)
    const padded = new Float64Array(size).fill(chosen[0], chosen.length)
    padded.set(chosen)
    const mask = { shape: [size], data: chosen.length < size ? ones.slice().fill(0, chosen.length) : ones }
    const feeds = resident
      ? { rows: { shape: [size], data: padded } }
      : pointFeeds(standardized(selectRows(dataset, Array.from(padded)), scaling))
    return { feeds: { ...feeds, mask, scale: singleNumber(rows / chosen.length) }, share: chosen.length / rows }
  }

  const count = Math.ceil(rows / size)
  return { kind: 'rows', dataset, resident, scaling, count, first: batchAt(0), batchAt: async (step) => batchAt(step) }
}
