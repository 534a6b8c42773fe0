import type { ModelBehaviour } from '../../dsl/model.js'
import { singleNumber } from '../../dsl/number-array.js'
import type { Problem } from '../../dsl/objective/objective.js'
import type { Observations } from '../../dsl/points.js'
import type { Start } from '../../dsl/process/start.js'
import * as T from '../../dsl/tensor/index.js'
import type { Tensor } from '../../dsl/tensor/node.js'
import { counterLimit } from '../../dsl/tensor/random.js'
import { sizeOf } from '../../dsl/tensor/shape.js'
import { type Dataset, rowCount, selectRows } from '../data/dataset.js'
import { logJacobian, type Scaling, standardized } from '../data/scaling.js'
import { takeRows } from '../data/table.js'
import { epochs } from '../draws.js'
import { bytesPerNumber } from '../precision.js'
import type { Environment } from '../runtime/session.js'
import type { State } from '../model/fitted.js'
import { type Batch, type Material, scalingWith } from '../checks/data.js'
import { pointFeeds, type Trace } from '../trace/trace.js'

/** Starting values are found from at most this many rows, so that their cost does not grow with the data. */
const startingRows = 2048

const startFrom = ({ x }: Dataset, scaling: Scaling, seed: number): Start => {
  const fromDataUnits: Start['fromDataUnits'] = (points) => standardized({ x: points }, scaling).x
  const chosen = (): number[] => epochs(x.shape[0], startingRows, seed, 'starting rows')(0)
  return { fromDataUnits, inputs: () => fromDataUnits(takeRows(x, chosen())), quiet: false }
}

/** The observations at some rows of a data set that has this many. */
const atRows = (all: Observations, rows: number, chosen: Tensor): Observations => {
  const pick = (values: Tensor): Tensor => {
    const picked = T.gather(T.reshape(values, [rows, sizeOf(values.shape) / rows]), chosen)
    return values.shape.length > 1 ? picked : T.reshape(picked, [sizeOf(picked.shape)])
  }
  const { x, y, output, noise } = all
  return {
    x: pick(x),
    y: pick(y),
    output: output && pick(output),
    noise: noise && { variance: pick(noise.variance), known: pick(noise.known) },
  }
}

/**
 * One data set, whole or in minibatches that are shuffled for each pass. A short last one is padded and masked.
 * Data that fit into `roomBytes` are given to the program once, and a batch is then only the numbers of its rows.
 */
export const rowBatches = (
  state: State,
  dataset: Dataset,
  environment: Environment,
  batchSize: number,
  roomBytes: number = 0,
): Material => {
  const scaling = scalingWith(state, dataset, environment)
  const rows = rowCount(dataset)
  const size = Math.min(rows, batchSize)
  const rowsAt = epochs(rows, size, environment.seed, 'minibatches')
  const numbers = Object.values(dataset).reduce((total, array) => total + (array?.data.length ?? 0), 0)
  const resident = size < rows && rows <= counterLimit && numbers * bytesPerNumber[environment.precision] <= roomBytes

  const batchAt = (step: number): Batch => {
    if (size === rows) return { feeds: pointFeeds(standardized(dataset, scaling)), share: 1 }
    const chosen = rowsAt(step)
    const padded = chosen.concat(new Array<number>(size - chosen.length).fill(chosen[0]))
    const mask = { shape: [size], data: new Float64Array(size).fill(1, 0, chosen.length) }
    const feeds = resident
      ? { rows: { shape: [size], data: new Float64Array(padded) } }
      : pointFeeds(standardized(selectRows(dataset, padded), scaling))
    return { feeds: { ...feeds, mask, scale: singleNumber(rows / chosen.length) }, share: chosen.length / rows }
  }

  const observationsIn = (trace: Trace<ModelBehaviour>, feeds: Batch['feeds']): Observations =>
    resident
      ? {
          ...atRows(trace.observations(standardized(dataset, scaling)), rows, trace.feed('rows', feeds.rows)),
          mask: trace.feed('mask', feeds.mask),
        }
      : trace.observationsFrom(feeds)

  const problem = (trace: Trace<ModelBehaviour>): Problem => {
    const { feeds } = batchAt(0)
    const data = observationsIn(trace, feeds)
    const start = startFrom(dataset, scaling, state.seed ?? environment.seed)
    return {
      process: trace.behaviour.process,
      observer: trace.behaviour.likelihood(data, state.model.outputs),
      data,
      given: trace.given({ purpose: 'training', observed: data, start }),
      scale: feeds.scale ? trace.feed('scale', feeds.scale) : T.constant(1),
    }
  }

  return {
    scaling,
    batches: Math.ceil(rows / size),
    batchAt: async (step) => batchAt(step),
    judge: (trace, objective) =>
      T.sub(objective.value(problem(trace)), trace.feed('log Jacobian', singleNumber(logJacobian(dataset, scaling)))),
    whole: { dataset, problem },
  }
}
