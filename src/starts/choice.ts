// How a fit begins: from the data or, to resume a checkpoint that began so, from the values as written.
import type { Training } from '../../dsl/model.js'
import { isUpdateRule } from '../../dsl/optimizer/optimizer.js'
import { ruleOf } from '../../dsl/optimizer/rule.js'
import type { CheckedData } from '../checks/data.js'
import { namesOptimizer } from '../checks/recipe.js'
import { withCodingOf } from '../model/coding.js'
import { stateOf } from '../model/fitted.js'
import type { ModelState } from '../model/state.js'
import type { Environment } from '../runtime/session.js'
import { asWritten, type Beginning, beginningOf } from './starts.js'
import { type Survey, survey } from './survey.js'

/** The part of an open checkpoint that decides the beginning. */
interface Resumed {
  readonly beganAsWritten?: boolean
}

export interface ChosenBeginning extends Beginning {
  /** Whether values that were left out start from the data. */
  readonly fromData: boolean
  /** Whether the fit looks at several starts. */
  readonly explores: boolean
  /** The survey of the rows, if one was taken. */
  readonly rows?: Survey
}

/** The state that the checks see. A preset that has changed resumes an older checkpoint in its released form. */
export const stateToFit = (given: ModelState, data: unknown, kept: Resumed | undefined): ModelState => {
  const released = kept?.beganAsWritten ? given.model.released : undefined
  return withCodingOf(released ? stateOf('fit', released) : given, data)
}

export const chooseBeginning = (
  before: ModelState,
  checked: CheckedData,
  {
    training,
    recipe,
    environment,
    kept,
  }: { training: Training; recipe: Required<Training>; environment: Environment; kept: Resumed | undefined },
): ChosenBeginning => {
  const fromData = !kept?.beganAsWritten
  const isNamed = namesOptimizer(before, training, recipe)
  const explores = fromData && !isNamed && !isUpdateRule(ruleOf(recipe.optimizer))
  if (!fromData || checked.kind !== 'rows') return { ...asWritten(before), fromData, explores }
  const rows = survey(before, checked.dataset, environment)
  const beginning = beginningOf({ ...before, scaling: rows.scaling }, rows, explores)
  // A named optimiser's rate and tolerance are in the parameters' own units.
  return { ...beginning, ...(isNamed && { units: new Map() }), fromData, explores, rows }
}
