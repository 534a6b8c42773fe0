import { failure } from '../../dsl/errors.js'
import type { Objective } from '../../dsl/objective/objective.js'
import type { Tensor } from '../../dsl/tensor/node.js'
import { compute, type Environment } from '../runtime/session.js'
import { type State, withValues } from '../model/fitted.js'
import type { Material } from '../checks/data.js'
import { type Trace, traceOf } from '../trace/trace.js'

/** The best values of the parameters that an objective maximises over in closed form, by name. */
export const traceSettling = (
  state: State,
  environment: Environment,
  objective: Objective,
  { whole }: Material,
): { trace: Trace<unknown>; outputs: Record<string, Tensor> } | undefined => {
  if (!objective.settle || !whole) return undefined
  const trace = traceOf(state, environment)
  const best = new Map(objective.settle(whole.problem(trace)))
  const outputs = trace.variables.flatMap(({ name, param, value }) => {
    if (best.has(value) && !param.trainable) {
      const problem = `it is frozen, and Objective.${objective.name} takes it to be at its best`
      throw failure('ModelError', { place: name, problem, remedy: 'Freeze only the kernel, or use Objective.elbo' })
    }
    return best.has(value) ? [[name, best.get(value)]] : []
  })
  return { trace, outputs: Object.fromEntries(outputs) }
}

export const settled = async (
  state: State & { environment: Environment },
  objective: Objective,
  material: Material,
): Promise<State> => {
  const settling = traceSettling(state, state.environment, objective, material)
  if (!settling) return state
  const { trace, outputs } = settling
  const { values, jitter } = await compute(state.environment, { outputs, feeds: trace.feeds, jitter: state.jitter })
  return {
    ...withValues(state, new Map(trace.variables.map(({ param, name, start }) => [param, values[name] ?? start]))),
    jitter,
  }
}
