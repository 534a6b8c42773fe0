import { within } from '../../dsl/component/setting.js'
import { failure, refuse } from '../../dsl/errors.js'
import { gaussianNoise } from '../../dsl/likelihood/likelihood.js'
import type { Model, ModelBehaviour } from '../../dsl/model.js'
import type { NumberArray } from '../../dsl/number-array.js'
import { elbo, exact } from '../../dsl/objective/index.js'
import type { Objective, Problem } from '../../dsl/objective/objective.js'
import * as T from '../../dsl/tensor/index.js'
import type { Tensor } from '../../dsl/tensor/node.js'
import { type Dataset, readData, rowCount } from '../data/dataset.js'
import { requireResolution, type Scaling, scalingOf, standardized } from '../data/scaling.js'
import { dataError } from '../data/table.js'
import type { Environment } from '../runtime/session.js'
import { columnsOf, type State } from '../model/fitted.js'
import type { Trace } from '../trace/trace.js'

/** Checks data against a model, and against the data that it has met before. */
export const dataFor = (state: State, data: unknown): Dataset => {
  const { targets, support, traits } = state.model
  const dataset = readData(data, targets, columnsOf(state), support)
  if (!dataset.noise || traits.includes(gaussianNoise)) return dataset
  throw dataError('noise', 'known noise needs a Gaussian likelihood', 'Leave it out, or use Likelihood.gaussian')
}

export const requireRows = (verb: string, dataset: Dataset): Dataset => {
  if (rowCount(dataset) > 0) return dataset
  throw dataError(`${verb}, data`, 'there are no rows', 'Give at least one point; for the prior, condition on no rows')
}

/** A model's own units, which the first rows that it meets set. The precision must be able to hold the data in them. */
export const scalingWith = (state: State, dataset: Dataset, { precision }: Environment): Scaling => {
  const scaling = state.scaling ?? scalingOf(dataset, state.model)
  if (precision === 'float32') {
    const { x, y } = standardized(dataset, scaling)
    requireResolution('x', x, precision)
    requireResolution('y', y, precision)
  }
  return scaling
}

const lacking = ({ traits }: Model<number>, { needs }: Objective): string[] =>
  needs.filter((trait) => !traits.includes(trait))

export const defaultObjective = (model: Model<number>): Objective =>
  model.training.objective ?? (lacking(model, exact()).length === 0 ? exact() : elbo())

export const chooseObjective = ({ model }: State, given: Objective | undefined): Objective => {
  const objective = given ?? defaultObjective(model)
  const place = `Objective.${objective.name}`
  refuse('OptionError', within(place, objective.faults))
  const missing = lacking(model, objective)
  if (missing.length === 0) return objective
  const problem = `it needs ${missing.join(' and ')}, which this model lacks`
  throw failure('ModelError', { place, problem, remedy: 'Use Objective.elbo(), which suits every model' })
}

/** The numbers of one batch, by the names of a program's inputs, and the share of all the data that it holds. */
export interface Batch {
  readonly feeds: Readonly<Record<string, NumberArray>>
  readonly share: number
}

/** What an objective is computed on, cut into batches of one shape. */
export interface Material {
  readonly scaling: Scaling
  /** The batches in one pass over the data. */
  readonly batches: number
  batchAt(step: number): Promise<Batch>
  /** The objective in the data's own units, as the first batch estimates it. */
  judge(trace: Trace<ModelBehaviour>, objective: Objective): Tensor
  /** Only for one data set: the rows, and all of them as one problem. */
  readonly whole?: { readonly dataset: Dataset; problem(trace: Trace<ModelBehaviour>): Problem }
}

/** What a fit maximises: the objective, plus the log-density of any priors. */
export const traceObjective = (
  trace: Trace<ModelBehaviour>,
  objective: Objective,
  material: Material,
): { value: Tensor; logPrior: Tensor } => {
  const judged = material.judge(trace, objective)
  const logPrior = trace.logPrior()
  return { value: T.add(judged, logPrior), logPrior }
}
