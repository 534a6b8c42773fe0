import type { Observer } from '../../dsl/likelihood/likelihood.js'
import { mapValues } from '../../dsl/lookup.js'
import type { Model, ModelBehaviour } from '../../dsl/model.js'
import type { Belief } from '../../dsl/process/belief.js'
import type { EvalOptions, Summary } from '../../dsl/process/process.js'
import * as T from '../../dsl/tensor/index.js'
import { type Tensor, topologicalOrder } from '../../dsl/tensor/node.js'
import { range, sizeOf } from '../../dsl/tensor/shape.js'
import { pointFeeds } from '../batches/batch.js'
import { type Dataset, type PointSet, rowCount, selectRows } from '../data/dataset.js'
import {
  noScaling,
  requireResolution,
  type Scaling,
  standardized,
  unchanged,
  type Unit,
  unitAt,
} from '../data/scaling.js'
import { joinRows } from '../data/table.js'
import type { ModelState } from '../model/state.js'
import { conditionOn } from '../posterior/conditioning.js'
import { type Environment, type Jitter, Session } from '../runtime/session.js'
import type { WithOffset } from '../trace/observing.js'
import { type Trace, traceOf } from '../trace/trace.js'
import { isCoarser, requestFor } from './request.js'

/** What to predict: a model's values, or with `latent` false their observations, at points in the data's units. */
export interface Query {
  readonly state: ModelState
  readonly points: PointSet & Partial<Dataset>
  readonly latent: boolean
  readonly environment: Environment
  readonly paths?: number
}

const scalingFor = ({ state, points }: Query): Scaling =>
  state.scaling ?? noScaling(points.x.shape[1], state.model.targets)

/** A summary from float64 is made again for float32, which may need more jitter. */
export const inPrecision = async (state: ModelState, environment: Environment): Promise<ModelState> =>
  isCoarser(state.environment, environment) && state.conditioning
    ? conditionOn(state, state.conditioning.data, environment)
    : state

/** Checks that the query's precision can tell the points apart, and gives the model a summary in that precision. */
export const prepareQuery = async (query: Query): Promise<Query> => {
  const { state, environment } = query
  const sets = [query.points, state.conditioning?.data].flatMap((set) => (set && rowCount(set) > 0 ? [set] : []))
  const inputs = sets.map(({ x }) => standardized({ x }, scalingFor(query)).x)
  if (inputs.length > 0) requireResolution('x', joinRows(inputs), environment.precision)
  return { ...query, state: await inPrecision(state, environment) }
}

/** The unit of each flat value of the result. Latents that are not observed one by one have no unit of the data. */
export const unitsOf = (query: Query): ((place: number) => Unit) => {
  const [scaling, { outputs, targets }] = [scalingFor(query), query.state.model]
  return (place) => (query.latent && outputs !== targets ? unchanged : unitAt(scaling, query.points, place))
}

/** A query as tensors, in the model's units. */
export interface TracedQuery {
  readonly trace: Trace<ModelBehaviour>
  readonly model: Model<number>
  /** Their `y` is empty unless the query has observations. */
  readonly points: WithOffset
  readonly given: EvalOptions
  readonly observer: Observer
}

/** The summary of the conditioning data goes in as it is: nothing is factorised again. */
export const feedSummary = (trace: Trace<unknown>, { conditioning }: ModelState): Summary | undefined =>
  conditioning && mapValues(conditioning.summary, (array, name) => trace.feed(`summary ${name}`, array))

export const traceQuery = (query: Query, purpose: EvalOptions['purpose']): TracedQuery => {
  const { state, environment, paths } = query
  const trace = traceOf(state, environment)
  const points = trace.observations(standardized(query.points, scalingFor(query)))
  const context = feedSummary(trace, state)
  const observer = trace.behaviour.likelihood(points, state.model.outputs)
  return { trace, model: state.model, points, observer, given: trace.evalOptions({ purpose, context, paths }) }
}

/** The distribution of f, plus any offset, at the points. */
export const beliefOf = ({ trace, points: { x, output, offset }, given }: TracedQuery): Belief => {
  const belief = trace.behaviour.process.at({ x, output }, given)
  return offset ? { ...belief, gaussian: { ...belief.gaussian, mean: T.add(belief.gaussian.mean, offset) } } : belief
}

const maxChunkRows = 512
const maxTensorSize = 2 ** 22

/** How many times too large the largest tensor is. It may be as large as an input, since that is held anyway. */
const excessOf = (roots: readonly Tensor[]): number => {
  const nodes = topologicalOrder(roots)
  const largest = (tensors: Tensor[]): number => tensors.reduce((most, { shape }) => Math.max(most, sizeOf(shape)), 0)
  return largest(nodes) / Math.max(maxTensorSize, largest(nodes.filter(({ operation }) => operation.kind === 'input')))
}

type Arrays<Name extends string> = Record<Name, Float64Array>

/**
 * Works through the points in chunks, padded to a power of two, so that memory is bounded and few programs are compiled.
 * The tensors that `build` gives, and the arrays that `postprocess` makes of a chunk's numbers, are laid out by row.
 */
export const inChunks = async <Output extends string, Result extends string>(
  query: Query,
  build: (traced: TracedQuery) => Record<Output, Tensor>,
  postprocess: (chunk: Arrays<Output>, points: Query['points']) => Arrays<Result>,
): Promise<{ results: Arrays<Result>; jitter: readonly Jitter[] }> => {
  const rows = rowCount(query.points)
  const blank = { x: { shape: [1, query.points.x.shape[1]], data: new Float64Array(query.points.x.shape[1]) } }
  const chunkAt = (start: number, size: number): Query['points'] =>
    rows === 0
      ? blank
      : selectRows(
          query.points,
          range(size).map((row) => Math.min(start + row, rows - 1)),
        )
  const programFor = (size: number): { size: number; traced: TracedQuery; outputs: Record<Output, Tensor> } => {
    const traced = traceQuery({ ...query, points: chunkAt(0, size) }, 'marginals')
    const outputs = build(traced)
    const halvings = Math.ceil(Math.log2(excessOf([T.constant(0), ...Object.values<Tensor>(outputs)])))
    return size > 1 && halvings > 0 ? programFor(Math.max(1, size >> halvings)) : { size, traced, outputs }
  }
  const { size, traced, outputs } = programFor(Math.min(maxChunkRows, 2 ** Math.ceil(Math.log2(Math.max(1, rows)))))

  const request = await requestFor(query, outputs, traced.trace.feeds)
  return Session.with(query.environment, request, async (session) => {
    const results: Record<string, Float64Array> = {}
    for (let start = 0; start === 0 || start < rows; start += size) {
      const points = standardized(chunkAt(start, size), scalingFor(query))
      for (const [name, { data }] of Object.entries(pointFeeds(points))) session.write(name, data)
      for (const [name, data] of Object.entries<Float64Array>(postprocess(await session.run(), points))) {
        const width = data.length / size
        results[name] ??= new Float64Array(rows * width)
        results[name].set(data.subarray(0, Math.min(size, rows - start) * width), start * width)
      }
    }
    return { results: results as Arrays<Result>, jitter: session.jitter }
  })
}
