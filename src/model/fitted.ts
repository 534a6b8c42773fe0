import { isComponent, isParam } from '../../dsl/component/component.js'
import { printingAs } from '../../dsl/component/formula.js'
import { hasRole } from '../../dsl/component/setting.js'
import { freeze, mapParams, type Part, validate } from '../../dsl/component/tree.js'
import { failure } from '../../dsl/errors.js'
import { lookup } from '../../dsl/lookup.js'
import type { Model } from '../../dsl/model.js'
import { fromNested, type Nested, type NumberArray, toNested } from '../../dsl/number-array.js'
import type { Param } from '../../dsl/param.js'
import { type LearnedPrior, priorOf } from '../../dsl/process/learned-prior.js'
import type { Process } from '../../dsl/process/process.js'
import { quote } from '../../dsl/wording.js'
import type { Dataset } from '../data/dataset.js'
import type { Scaling } from '../data/scaling.js'
import type { Environment, Jitter } from '../runtime/session.js'
import { parameterTable } from './parameter-table.js'

/** What a model has gained from the verbs so far. A bare model has gained nothing. */
export interface State {
  readonly model: Model<number>
  /** For each part that the user wrote, the part of `model` that it has become. */
  readonly counterparts: ReadonlyMap<Part, Part>
  readonly environment?: Environment
  /** Set if it was fitted in float64 and then loaded in float32: where its own factors are computed. */
  readonly origin?: Environment
  /** The seed of the first verb that made a fitted model of it. Weights that have no values yet are drawn from this one. */
  readonly seed?: number
  /** Set by the first rows that the model meets, and kept from then on. */
  readonly scaling?: Scaling
  /** What its matrices have needed. Later verbs start from it. */
  readonly jitter?: readonly Jitter[]
  /** The data that it is conditioned on, in their own units, and the process's summary of them. */
  readonly context?: { readonly data: Dataset; readonly summary: Readonly<Record<string, NumberArray>> }
}

/** A model with values for its parameters, conditioned on data. It is immutable, and holds plain numbers only. */
export interface Fitted<Outputs extends number = 1, Traits extends string = string> {
  readonly role: 'fitted model'
  /** The model with its fitted values, without the data and without their `scaling`. */
  readonly model: Model<Outputs, Traits>
  /** The units of its parameters: (value − centre)/spread, for each column of x and of y. Unset until it has met a row. */
  readonly scaling?: Scaling
  /** The matrices that needed jitter. Empty if none did. */
  readonly jitter: readonly Jitter[]
  /** Its formula, and a table of its parameters. */
  toString(): string
  /** @internal */
  readonly state: State
}

const printsAsTable = printingAs(function (this: Fitted) {
  return parameterTable(this.state)
})

export type ModelOrFitted<Outputs extends number, Traits extends string> =
  Model<Outputs, Traits> | Fitted<Outputs, Traits>

export const fittedFrom = <Outputs extends number, Traits extends string>(state: State): Fitted<Outputs, Traits> => ({
  role: 'fitted model',
  model: state.model as Model<Outputs, Traits>,
  scaling: state.scaling,
  jitter: state.jitter ?? [],
  state,
  ...printsAsTable,
})

/** The columns that a model's inputs must have, if that is settled. */
export const columnsOf = ({ scaling, model }: State): number | undefined => scaling?.x.length ?? model.inputs

const wrongSubject = (verb: string, expected: string, given: unknown, remedy: string): Error => {
  const unstarted = typeof given === 'function' || given instanceof Promise
  const problem = `expected ${expected}, got ${quote(given)}`
  return failure('ModelError', {
    place: verb,
    problem,
    remedy: unstarted ? 'Take the result of the earlier verb with await run(…)' : remedy,
  })
}

export const stateOfFitted = (verb: string, fitted: Fitted<number>): State => {
  if (hasRole(fitted, 'fitted model')) return fitted.state
  throw wrongSubject(
    verb,
    'a fitted model',
    fitted,
    'Call fit or condition first; conditioning on no rows gives the prior',
  )
}

export const stateOf = (verb: string, subject: ModelOrFitted<number, string>): State => {
  if (subject?.role === 'fitted model') return subject.state
  if (subject?.role !== 'model')
    throw wrongSubject(verb, 'a model', subject, 'Build one with model(process, likelihood)')
  return { model: subject, counterparts: new Map([...validate(subject, '').keys()].map((part) => [part, part])) }
}

/** The same state with new values for some parameters. */
export const withValues = (state: State, values: ReadonlyMap<Param, NumberArray>): State => {
  const { result, counterparts } = mapParams(state.model, (param) => {
    const value = values.get(param)
    return value ? { ...param, value: toNested(value) } : param
  })
  const carried = [...state.counterparts].map(([written, was]): [Part, Part] => [written, counterparts.get(was) ?? was])
  return { ...state, model: result, counterparts: new Map(carried) }
}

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
