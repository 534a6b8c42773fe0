import type { Objective } from '../../dsl/objective/objective.js'
import * as T from '../../dsl/tensor/index.js'
import type { Tensor } from '../../dsl/tensor/node.js'
import type { BatchSource } from '../batches/batches.js'
import { objectiveOfRows } from './rows.js'
import { objectiveOfTasks } from './tasks.js'
import type { ModelTrace } from './trace.js'

/** What a fit maximises: the objective, plus the log-density of any priors. */
export const traceObjective = (
  trace: ModelTrace,
  objective: Objective,
  batches: BatchSource,
): { value: Tensor; logPrior: Tensor } => {
  const objectiveValue =
    batches.kind === 'rows' ? objectiveOfRows(trace, objective, batches) : objectiveOfTasks(trace, objective, batches)
  const logPrior = trace.logPrior()
  return { value: T.add(objectiveValue, logPrior), logPrior }
}
