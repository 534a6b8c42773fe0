import { singleNumber } from '../../dsl/tensor/number-array.js'
import type { Objective, Problem } from '../../dsl/objective/objective.js'
import { type InitialData, initialDataFrom } from '../../dsl/process/initialization.js'
import { sequential } from '../../dsl/process/process.js'
import * as T from '../../dsl/tensor/index.js'
import type { Tensor } from '../../dsl/tensor/node.js'
import { sizeOf } from '../../dsl/tensor/shape.js'
import type { RowBatches } from '../batches/rows.js'
import { type Dataset, rowCount } from '../data/dataset.js'
import { logJacobian, type Scaling, standardized } from '../data/scaling.js'
import { dataError, takeRows } from '../data/table.js'
import { epochs } from '../draws.js'
import { observing, type WithOffset } from './observing.js'
import type { ModelTrace } from './trace.js'

/** Initial values are found from at most this many rows, so that their cost does not grow with the data. */
const maxInitialRows = 2048

const initialDataOf = ({ x }: Dataset, scaling: Scaling, seed: number): InitialData => {
  const fromDataUnits: InitialData['fromDataUnits'] = (points) => standardized({ x: points }, scaling).x
  const chosen = (): number[] => Array.from(epochs(x.shape[0], maxInitialRows, seed, 'starting rows')(0))
  return initialDataFrom(() => fromDataUnits(takeRows(x, chosen())), fromDataUnits)
}

/** The observations at some rows of a data set that has this many. */
const atRows = (all: WithOffset, rows: number, chosen: Tensor): WithOffset => {
  const pick = (values: Tensor): Tensor => {
    const picked = T.gather(T.reshape(values, [rows, sizeOf(values.shape) / rows]), chosen)
    return values.shape.length > 1 ? picked : T.reshape(picked, [sizeOf(picked.shape)])
  }
  const { x, y, output, derivative, noise, weights, offset, trials } = all
  return {
    x: pick(x),
    y: pick(y),
    output: output && pick(output),
    derivative: derivative && pick(derivative),
    noise: noise && { variance: pick(noise.variance), known: pick(noise.known) },
    weights: weights && pick(weights),
    offset: offset && pick(offset),
    trials: trials && pick(trials),
  }
}

/** A batch of rows as the problem that an objective reads. */
export const rowProblem = (
  trace: ModelTrace,
  { dataset, resident, scaling, first: { feeds } }: RowBatches,
): Problem & { readonly logJacobian?: Tensor } => {
  const held = resident && {
    all: trace.observations(standardized(dataset, scaling)),
    chosen: trace.feed('rows', feeds.rows),
  }
  const rows = held
    ? { ...atRows(held.all, rowCount(dataset), held.chosen), mask: trace.feed('mask', feeds.mask) }
    : trace.observationsFrom(feeds)
  const whole = held && trace.root.traits.includes(sequential) && observing(trace, held.all, scaling)
  const { data, ...observed } = observing(trace, rows, scaling)
  return {
    process: trace.behaviour.process,
    ...observed,
    data,
    given: trace.evalOptions({
      purpose: 'training',
      observed: data,
      ...(whole && { minibatch: { rows: held.chosen, observed: whole.data, observer: whole.observer } }),
      initial: initialDataOf(dataset, scaling, trace.seed),
    }),
    scale: feeds.scale ? trace.feed('scale', feeds.scale) : T.constant(1),
  }
}

/** The objective of all the rows in the data's units, as one batch estimates it. */
export const objectiveOfRows = (trace: ModelTrace, objective: Objective, batches: RowBatches): Tensor => {
  if (batches.dataset.weights && !objective.weighted) {
    const remedy =
      'Leave them out, or use Objective.exact or Objective.elbo. Your own objective may declare weighted: true'
    throw dataError('weights', `Objective.${objective.name} does not weight its rows`, remedy)
  }
  const { logJacobian: ofWarp, ...problem } = rowProblem(trace, batches)
  const value = objective.value(problem)
  return T.sub(
    ofWarp ? T.add(value, T.mul(problem.scale, ofWarp)) : value,
    trace.feed('log Jacobian', singleNumber(logJacobian(batches.dataset, batches.scaling))),
  )
}
