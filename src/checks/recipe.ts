import { within } from '../../dsl/component/setting.js'
import { failure, refuse } from '../../dsl/errors.js'
import type { Training } from '../../dsl/model.js'
import { adam, lbfgs } from '../../dsl/optimizer/index.js'
import { isUpdateRule } from '../../dsl/optimizer/optimizer.js'
import { ruleOf } from '../../dsl/optimizer/rule.js'
import { sequential } from '../../dsl/process/process.js'
import type { ModelState } from '../model/state.js'
import type { CheckedData } from './data.js'
import { chooseObjective, defaultObjective } from './objective.js'

const onMinibatches = {
  rows: { optimizer: adam({ rate: 0.02, schedule: 'cosine' }), steps: 5000, batchSize: 100 },
  tasks: { optimizer: adam({ rate: 0.002, schedule: 'cosine' }), steps: 2000, batchSize: 16 },
  // A sequential process has no weights to learn, and its few parameters need fewer and longer steps.
  // They do not stop early: what those parameters gain is small beside the differences between minibatches.
  sequential: { optimizer: adam({ rate: 0.1, schedule: 'cosine' }), steps: 800, batchSize: 256 },
}

/** Up to this many rows, L-BFGS on all of them fits a sequential process as soon as minibatches do, and exactly. */
const mostRowsToSearch = 2000

/** Whether the caller or the model chose the optimiser, which then does just what it says. */
export const namesOptimizer = ({ model }: ModelState, given: Training, { optimizer }: Required<Training>): boolean =>
  optimizer === given.optimizer || optimizer === model.training.optimizer

/** Given steps or a given optimiser do just what they say, unless early stopping is asked for with them. */
const stopsEarly = ({ earlyStopping, steps, optimizer }: Training): boolean | undefined =>
  earlyStopping ?? (steps === undefined && optimizer === undefined ? undefined : false)

/** How to fit these data: the caller's choices, else the model's own, else the defaults. A batch may be all the data. */
export const recipeFor = (
  state: ModelState,
  given: Training,
  { kind, count }: Pick<CheckedData, 'kind' | 'count'>,
): Required<Training> => {
  const { model } = state
  const objective = chooseObjective(state, given.objective)
  const [splits, ownSplits] = [objective, defaultObjective(model)].map(
    (one) => kind === 'tasks' || one.sumsOverRows(model.traits),
  )
  // A recipe for minibatches does not suit an objective that needs all rows, nor the other way round.
  const own = ownSplits === splits ? model.training : {}
  const isSequential = kind === 'rows' && model.traits.includes(sequential)
  const usual = onMinibatches[isSequential ? 'sequential' : kind]
  const searches =
    !splits || (isSequential && count <= Math.min(mostRowsToSearch, given.batchSize ?? own.batchSize ?? count))
  const optimizer = given.optimizer ?? own.optimizer ?? (searches ? lbfgs() : usual.optimizer)
  refuse('OptionError', within('fit.optimizer', optimizer.faults))

  const stochastic = splits && isUpdateRule(ruleOf(optimizer))
  const inherited = given.optimizer && splits && !stochastic ? {} : own
  const defaults = stochastic ? usual : { steps: 1000, batchSize: count }
  const batchSize = given.batchSize ?? inherited.batchSize ?? defaults.batchSize
  if (count === Infinity && !stochastic) {
    const problem = `Optimizer.${optimizer.name} needs all the data at each step, and this stream of tasks has no end`
    throw failure('OptionError', { place: 'fit.optimizer', problem, remedy: 'Use Optimizer.adam' })
  }
  if (batchSize < count && !stochastic) {
    const problem = splits
      ? `Optimizer.${optimizer.name} needs all ${count} ${kind} at each step, and cannot use minibatches of ${batchSize}`
      : `Objective.${objective.name} couples all ${count} rows, so minibatches of ${batchSize} cannot estimate it`
    const remedy = `Leave batchSize out, or ${splits ? 'use Optimizer.adam' : 'fit a variational model such as Process.sparse'}`
    throw failure('OptionError', { place: 'fit.batchSize', problem, remedy })
  }
  if (given.earlyStopping && kind === 'tasks') {
    const problem = 'it is for fits to rows, and not to tasks'
    throw failure('OptionError', { place: 'fit.earlyStopping', problem, remedy: 'Leave it out, and give steps' })
  }
  const earlyStopping = kind === 'rows' && (stopsEarly(given) ?? stopsEarly(inherited) ?? (stochastic && !isSequential))
  return { objective, optimizer, batchSize, steps: given.steps ?? inherited.steps ?? defaults.steps, earlyStopping }
}
