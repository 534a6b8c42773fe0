import { failure } from '../errors.js'
import { adam } from './adam.js'
import { lbfgs } from './lbfgs.js'
import { type Optimizer, type Rule, ruleKey } from './optimizer.js'

/** A built-in optimiser is plain data, and can be sent to a worker or kept as JSON. Such a copy finds its rule by name. */
export const ruleOf = (optimizer: Optimizer): Rule => {
  const rule = optimizer[ruleKey] ?? [adam(), lbfgs()].find(({ name }) => name === optimizer.name)?.[ruleKey]
  if (rule) return rule
  throw failure('OptionError', {
    place: `Optimizer.${optimizer.name}`,
    problem: 'it is a copy that has lost the functions of its definition',
    remedy: 'Call its constructor where it is used',
  })
}
