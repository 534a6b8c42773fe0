import { isComponent, isParam } from '../../dsl/component/component.js'
import { freeze, type Part, validate } from '../../dsl/component/tree.js'
import { failure } from '../../dsl/errors.js'
import { lookup } from '../../dsl/lookup.js'
import { fromNested, type Nested, toNested } from '../../dsl/tensor/number-array.js'
import type { Param } from '../../dsl/component/param.js'
import { type LearnedPrior, priorOf } from '../../dsl/process/learned-prior.js'
import type { Process } from '../../dsl/process/process.js'
import { quote } from '../../dsl/wording.js'
import { type Fitted, type ModelOrFitted, stateOf, stateOfFitted } from './fitted.js'

/** Every parameter's value by its name, fixed ones too. With `standardize`, they are in standardised units. */
export const parameters = (fitted: ModelOrFitted<number, string>): Record<string, number | number[] | number[][]> =>
  Object.fromEntries(
    [...validate(stateOf('parameters', fitted).model, '')].flatMap(([part, name]) => {
      const value = isParam(part) ? fromNested(part.value) : undefined
      return value ? [[name, toNested(value) as number | number[] | number[][]]] : []
    }),
  )

/**
 * A kernel, mean, network or parameter of the model, with its fitted values. It can go into a new model.
 *
 * @example learned(fitted, noise).value
 */
export function learned(fitted: Fitted<number>, part: Param<undefined>): Param<Nested>
export function learned<Written extends Part>(fitted: Fitted<number>, part: Written): Written
export function learned(fitted: Fitted<number>, part: Part): Part {
  const { model, counterparts } = stateOfFitted('learned', fitted)
  if (counterparts.has(part)) return lookup(counterparts, part)
  if (validate(model, '').has(part)) return part
  const problem = `${isComponent(part) ? `this ${part.name} ${part.role}` : quote(part)} is not a part of the fitted model`
  throw failure('ModelError', {
    place: 'learned',
    problem,
    remedy: 'Pass the very value that the model was built from, not an equal one',
  })
}

/**
 * The mean and covariance that a low-rank process has learned for an empty context, as a frozen mean and kernel in the
 * model's units. The kernel leaves out the noise that the process predicts.
 *
 * @example
 * const { kernel, mean } = learnedPrior(fittedDknp)
 * const gp = Process.gp(Kernel.sum(kernel, Kernel.linear()), { mean })
 */
export const learnedPrior = <Outputs extends number>(fitted: Fitted<Outputs>): LearnedPrior<Outputs> =>
  priorOf(freeze(stateOfFitted('learnedPrior', fitted).model.args.process as Process<number>))
