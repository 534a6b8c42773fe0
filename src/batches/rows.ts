import { sequential } from '../../dsl/process/process.js'
import { type NumberArray, singleNumber } from '../../dsl/tensor/number-array.js'
import { counterLimit } from '../../dsl/tensor/random.js'
import { scalingWith } from '../checks/data.js'
import { type Dataset, rowCount, selectRows } from '../data/dataset.js'
import { standardized } from '../data/scaling.js'
import { epochs, type FillWords } from '../draws.js'
import type { ModelState } from '../model/state.js'
import { bytesPerNumber } from '../precision.js'
import { refillable } from '../runtime/feeds.js'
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

/** The arrays that one minibatch after another is gathered in: its rows, or only their numbers. */
interface BatchArrays {
  readonly rows?: Dataset
  readonly numbers?: Float64Array
}

const asNumbers = (rows: Uint32Array, data: Float64Array = new Float64Array(rows.length)): NumberArray => {
  data.set(rows)
  return { shape: [rows.length], data }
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
  fillWords?: FillWords,
): RowBatches => {
  const scaling = scalingWith(state, dataset, environment)
  const rows = rowCount(dataset)
  const size = Math.min(rows, batchSize)
  const rowsAt = epochs(rows, size, environment.seed, 'minibatches', fillWords)
  const numbers = Object.values(dataset).reduce((total, array) => total + (array?.data.length ?? 0), 0)
  const hasRoom = rows <= counterLimit && numbers * bytesPerNumber[environment.precision] <= roomBytes
  // The rows that a batch is conditioned on lie outside it.
  const resident = size < rows && (hasRoom || state.model.traits.includes(sequential))

  const common = { kind: 'rows', dataset, resident, scaling, count: Math.ceil(rows / size) } as const
  if (size === rows) {
    const scaled = standardized(dataset, scaling)
    const first = { feeds: padsWhole ? paddedFeeds(scaled, paddedSize(dataset)) : pointFeeds(scaled), share: 1 }
    return { ...common, first, batchAt: () => first }
  }

  // Full batches share one mask, which a session then writes only once, and one scale.
  const [ones, fullScale] = [{ shape: [size], data: new Float64Array(size).fill(1) }, singleNumber(rows / size)]
  const batchAt = (step: number, arrays?: BatchArrays): Batch => {
    const chosen = rowsAt(step)
    const isFull = chosen.length === size
    const padded = isFull ? chosen : new Uint32Array(size).fill(chosen[0])
    if (!isFull) padded.set(chosen)
    const feeds: Record<string, NumberArray> = resident
      ? { rows: asNumbers(padded, arrays?.numbers) }
      : pointFeeds(standardized(selectRows(dataset, padded, arrays?.rows), scaling, true))
    feeds.mask = isFull ? ones : { shape: [size], data: new Float64Array(size).fill(1, 0, chosen.length) }
    feeds.scale = isFull ? fullScale : singleNumber(rows / chosen.length)
    return { feeds, share: chosen.length / rows }
  }

  const arrays: BatchArrays = resident
    ? { numbers: refillable(new Float64Array(size)) }
    : { rows: selectRows(dataset, new Uint32Array(size)) }
  for (const array of Object.values<NumberArray | undefined>({ ...arrays.rows })) if (array) refillable(array.data)
  return { ...common, first: batchAt(0), batchAt: (step) => batchAt(step, arrays) }
}
