import { failure } from '../../dsl/errors.js'
import type { Objective } from '../../dsl/objective/objective.js'
import { isTensor, type Tensor } from '../../dsl/tensor/node.js'
import { sameShape, showShape } from '../../dsl/tensor/shape.js'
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
  if (!objective.closedFormOptimum || batches.kind !== 'rows') return undefined
  const trace = traceOf(state, environment)
  const best = new Map(objective.closedFormOptimum(rowProblem(trace, batches)))
  const shapes = new Map(trace.variables.map(({ value }) => [value, value.shape]))
  for (const [parameter, value] of best) {
    const shape = shapes.get(parameter)
    if (shape && isTensor(value) && sameShape(shape, value.shape)) continue
    throw failure('ModelError', {
      place: `Objective.${objective.name}`,
      problem: `its closedFormOptimum sets ${shape ? `a parameter of shape ${showShape(shape)} to another shape` : 'what is no parameter'}`,
      remedy: "Pair each parameter's own tensor with a value of its shape, as process.linear.parametersFor does",
    })
  }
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
    ...withValues(state, new Map(trace.variables.map(({ param, name, initial }) => [param, values[name] ?? initial]))),
    jitter,
  }
}
