import type { NumberArray } from '../../dsl/tensor/number-array.js'
import type { Dataset, PointSet } from '../data/dataset.js'
import type { Scaling } from '../data/scaling.js'

/** The numbers of one batch, by the names of a program's inputs, and the share of all the data that it holds. */
export interface Batch {
  readonly feeds: Readonly<Record<string, NumberArray>>
  readonly share: number
}

/** How to cut data into batches. */
export interface Batching {
  readonly size: number
  /** Whether a batch of all the rows is padded to one of a few sizes. */
  readonly padded?: boolean
  /** The most tasks to take from a stream. */
  readonly taken?: number
}

/** Data in the model's units, cut into batches of one shape, so that one program serves them all. */
export interface Batches {
  readonly scaling: Scaling
  /** The batches in one pass over the data. */
  readonly count: number
  /** The batch of step 0, which a program is traced on. */
  readonly first: Batch
  /** Its arrays may be filled again by the next call. */
  batchAt(step: number): Batch | Promise<Batch>
}

const flat = ({ data }: NumberArray): NumberArray => ({ shape: [data.length], data })

/** The arrays of some points and any observations there, by the names of the inputs that a trace makes for them. */
export const pointFeeds = ({
  x,
  y,
  output,
  derivative,
  noise,
  weights,
  offset,
  trials,
}: PointSet & Partial<Dataset>): Record<string, NumberArray> => ({
  x,
  ...(y && { y: flat(y) }),
  ...(output && { output: flat(output) }),
  ...(derivative && {
    derivative: flat({ ...derivative, data: derivative.data.map((column) => (column >= 0 ? column : -1)) }),
  }),
  ...(weights && { weights: flat(weights) }),
  ...(offset && { offset: flat(offset) }),
  ...(trials && { trials: flat(trials) }),
  ...(noise && {
    noise: flat({ ...noise, data: noise.data.map((value) => value || 0) }),
    known: flat({ ...noise, data: noise.data.map((value) => Number(!Number.isNaN(value))) }),
  }),
})
