import { within } from '../../dsl/component/setting.js'
import { failure, refuse } from '../../dsl/errors.js'
import type { Model } from '../../dsl/model.js'
import { elbo } from '../../dsl/objective/elbo.js'
import { exact } from '../../dsl/objective/exact.js'
import type { Objective } from '../../dsl/objective/objective.js'
import type { ModelState } from '../model/state.js'

const lacking = ({ traits }: Model<number>, { needs }: Objective): string[] =>
  needs.filter((trait) => !traits.includes(trait))

export const defaultObjective = (model: Model<number>): Objective =>
  model.training.objective ?? (lacking(model, exact()).length === 0 ? exact() : elbo())

export const chooseObjective = ({ model }: ModelState, given: Objective | undefined): Objective => {
  const objective = given ?? defaultObjective(model)
  const place = `Objective.${objective.name}`
  refuse('OptionError', within(place, objective.faults))
  const missing = lacking(model, objective)
  if (missing.length === 0) return objective
  const problem = `it needs ${missing.join(' and ')}, which this model lacks`
  throw failure('ModelError', { place, problem, remedy: 'Use Objective.elbo(), which suits every model' })
}
