import { failure } from '../../dsl/errors.js'
import type { Objective } from '../../dsl/objective/objective.js'
import type { Tensor } from '../../dsl/tensor/node.js'
import type { BatchSource } from '../batches/batches.js'
import { type ModelState, withValues } from '../model/state.js'
import { compute, type Environment } from '../runtime/session.js'
import { rowProblem } from '../trace/rows.js'
import { type Trace, traceOf } from '../trace/trace.js'

/** The best values of the parameters that an objective maximises over in closed form, by name. */
export const traceClosedFormOptimum = (
  state: ModelState,
  environment: Environment,
  objective: Objective,
  batches: BatchSource,
): { trace: Trace<unknown>; outputs: Record<string, Tensor> } | undefined => {
  if (!objective.settle || batches.kind !== 'rows') return undefined
  const trace = traceOf(state, environment)
  const best = new Map(objective.settle(rowProblem(trace, batches)))
  const outputs = trace.variables.flatMap(({ name, param, value }) => {
    if (best.has(value) && !param.trainable) {
      const problem = `it is frozen, and Objective.${objective.name} takes it to be at its best`
      throw failure('ModelError', { place: name, problem, remedy: 'Freeze only the kernel, or use Objective.elbo' })
    }
    return best.has(value) ? [[name, best.get(value)]] : []
  })
  return { trace, outputs: Object.fromEntries(outputs) }
}

export const withClosedFormOptimum = async (
  state: ModelState & { environment: Environment },
  objective: Objective,
  batches: BatchSource,
): Promise<ModelState> => {
  const traced = traceClosedFormOptimum(state, state.environment, objective, batches)
  if (!traced) return state
  const { trace, outputs } = traced
  const { values, jitter } = await compute(state.environment, { outputs, feeds: trace.feeds, jitter: state.jitter })
  return {
    ...withValues(state, new Map(trace.variables.map(({ param, name, start }) => [param, values[name] ?? start]))),
    jitter,
  }
}
