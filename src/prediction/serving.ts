import { failure } from '../../dsl/errors.js'
import { tableOf } from '../../dsl/tables.js'
import { type Tensor, topologicalOrder } from '../../dsl/tensor/node.js'
import { requireResolution } from '../data/scaling.js'
import type { Feeds } from '../runtime/feeds.js'
import { traceOf } from '../trace/trace.js'
import type { Query } from './query.js'
import { requestFor } from './request.js'
import { tensorPredict } from './tensors.js'

/** The input that holds the points, [rows, columns], in the data's units. */
export const pointsInput = 'points'

/** A prediction as a program that stands alone: everything goes in and comes out in the data's units. */
export interface Serving {
  /** The input named `pointsInput`. */
  readonly x: Tensor
  /** The first axis of each is the rows of `x`, and no row depends on another. */
  readonly outputs: Readonly<Record<string, Tensor>>
  /** The fitted model's numbers, and typical points for `x`. */
  readonly feeds: Feeds
}

/** The mean, the variance and any class probabilities at this many rows, shaped as `predict` shapes them. */
export const servingOf = async (query: Omit<Query, 'points'>, rows: number): Promise<Serving> => {
  const { scaling, conditioning } = query.state
  if (!scaling) {
    throw failure('ModelError', {
      place: 'the model to export',
      problem: 'it has met no data, so the number of its input columns is unknown',
      remedy: 'Fit it, or condition it on at least one row',
    })
  }
  // Points are rounded to the precision before they are standardised, which `predict` does the other way round.
  if (conditioning) requireResolution('x', conditioning.data.x, query.environment.precision)
  const columns = scaling.x.length
  const typical = new Float64Array(rows * columns).map((_, place) => scaling.x[place % columns].centre)
  const trace = traceOf(query.state, query.environment)
  const x = trace.feed(pointsInput, { shape: [rows, columns], data: typical })
  const predicted = tensorPredict(trace, query.state)(x, { latent: query.latent, paths: query.paths })
  const [table] = topologicalOrder(Object.values(predicted)).flatMap((tensor) => tableOf(tensor) ?? [])
  if (table) {
    throw failure('ModelError', {
      place: 'the model to export',
      problem: `it computes ${table.name} in JavaScript, which a graph cannot hold`,
      remedy: 'Serve it with save, load and predict, or export a Process.gp or a Process.sparse',
    })
  }
  const { outputs, feeds } = await requestFor(query, predicted, trace.feeds, [pointsInput])
  return { x, outputs, feeds }
}
