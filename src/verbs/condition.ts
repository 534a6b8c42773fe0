import { failure } from '../../dsl/errors.js'
import type { ModelBehaviour } from '../../dsl/model.js'
import type { Summary } from '../../dsl/process/process.js'
import { zeros } from '../../dsl/tensor/index.js'
import { type Data, type Dataset, joinData, rowCount } from '../data/dataset.js'
import { type Scaling, standardized } from '../data/scaling.js'
import { compute, type Environment, type Jitter } from '../runtime/session.js'
import { columnsOf, type Fitted, fittedFrom, type ModelOrFitted, type State, stateOf, withValues } from '../model/fitted.js'
import { dataFor, scalingWith } from '../checks/data.js'
import { type Trace, traceOf } from '../trace/trace.js'
import { readOptions, type Verb, verb, type VerbOptions } from '../runtime/verb.js'

/** The process's summary of some data, if it makes one. */
export const traceSummary = (trace: Trace<ModelBehaviour>, data: Dataset, scaling: Scaling): Summary | undefined => {
  const { process, likelihood } = trace.behaviour
  if (!process.summarize) return undefined
  const observed = trace.observations(standardized(data, scaling))
  return process.summarize(observed, likelihood(observed, process.outputs).noise, trace.given({ purpose: 'marginals' }))
}

/** Has the process summarise these data, once, for all later predictions. */
export const conditionOn = async (
  state: State,
  data: Dataset,
  environment: Environment,
  leastJitter: readonly Jitter[] = [],
): Promise<State> => {
  const trace = traceOf(state, environment)
  if (!trace.behaviour.process.summarize) {
    throw failure('ModelError', {
      place: 'process',
      problem: 'its posterior lies in its parameters, so it cannot be conditioned on data',
      remedy: 'Use fit, which goes on from a fitted model',
    })
  }
  const met = { environment, seed: state.seed ?? environment.seed }
  // Asking about one point gives every weight its value, also those that no summary reads.
  const columns = rowCount(data) > 0 ? data.x.shape[1] : columnsOf(state)
  if (columns) trace.behaviour.process.at({ x: zeros([1, columns]) }, trace.given({ purpose: 'marginals' }))
  if (rowCount(data) === 0) return { ...withValues(state, trace.starts), ...met, context: undefined, jitter: [] }
  const scaling = scalingWith(state, data, environment)
  const outputs = traceSummary(trace, data, scaling) ?? {}
  const { values: summary, jitter } = await compute(environment, { outputs, feeds: trace.feeds, jitter: leastJitter })
  return { ...withValues(state, trace.starts), ...met, scaling, context: { data, summary }, jitter }
}

const conditioning =
  (name: string, keepEarlier: boolean) =>
  <Outputs extends number, Traits extends string>(
    model: ModelOrFitted<Outputs, Traits>,
    data: Data,
    options?: VerbOptions,
  ): Verb<Fitted<Outputs, Traits>> =>
    verb(name, async () => {
      const before = stateOf(name, model)
      const { environment } = readOptions(name, {}, options, before)
      const given = dataFor(before, data)
      const all = keepEarlier && before.context ? joinData(before.context.data, given) : given
      return fittedFrom(await conditionOn(before, all, environment))
    })

/** The same parameters, given these data in place of any earlier ones. No rows gives the prior. */
export const condition = conditioning('condition', false)

/** The same parameters, given these data as well as the earlier ones. */
export const observe = conditioning('observe', true)
