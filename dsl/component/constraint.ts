import type { Fault } from '../errors.js'
import { fromNested, type NumberArray } from '../tensor/number-array.js'
import type { Bounds, Param } from './param.js'
import * as T from '../tensor/index.js'
import type { Tensor } from '../tensor/node.js'
import { quote } from '../wording.js'

/** Everything that a parameter may become. */
export const rangeOf = ({ constraint, bounds = [-Infinity, Infinity] }: Param): Bounds => [
  constraint === 'positive' ? Math.max(0, bounds[0]) : bounds[0],
  bounds[1],
]

/** Maps the optimiser's unconstrained numbers into a parameter's range. */
export const constrain = (param: Param, free: Tensor): Tensor => {
  const [lower, upper] = rangeOf(param)
  if (lower === -Infinity) return upper === Infinity ? free : T.sub(upper, T.exp(free))
  return T.add(lower, upper === Infinity ? T.exp(free) : T.mul(upper - lower, T.sigmoid(free)))
}

/**
 * The least distance from a bound at which a fit starts. A bound lies at infinity for the optimiser, and near one the
 * gradient is too faint to leave it. Above a bound of 0 small values are meant, so only 0 itself is moved.
 */
const marginAt = (param: Param, bound: number, value: number): number => {
  const [lower, upper] = rangeOf(param)
  return bound === 0 && value !== 0 ? 0 : 1e-3 * Math.min(upper - lower, Math.abs(bound) || 1)
}

/** Whether a fit from this value starts a little further from its bound. */
export const startsInside = (param: Param, value: number): boolean =>
  rangeOf(param).some((bound) => Math.abs(value - bound) < marginAt(param, bound, value))

/** The inverse of `constrain`, for the initial value of a fit. */
export const unconstrain = (param: Param, value: number): number => {
  const [lower, upper] = rangeOf(param)
  const logGap = (bound: number): number =>
    Number.isFinite(bound) ? Math.log(Math.max(Math.abs(value - bound), marginAt(param, bound, value))) : 0
  if (lower === -Infinity) return upper === Infinity ? value : logGap(upper)
  return logGap(lower) - logGap(upper)
}

/** What a place in a model asks of whatever parameter is put there. */
export interface Demand {
  readonly constraint: Param['constraint']
  /** A positive place that may also be fixed at 0, as a variance may. */
  readonly zeroIfFixed: boolean
}

const flattened = new WeakMap<Param, NumberArray | undefined>()

/** A parameter's numbers, which nobody may change. Flattening a network again for each verb would outlast a prediction. */
export const numbersOf = (param: Param): NumberArray | undefined => {
  if (!flattened.has(param)) flattened.set(param, fromNested(param.value))
  return flattened.get(param)
}

/** The faults of a parameter's value and range, in itself and for its place. */
export const constraintFaults = (param: Param, demand: Demand): Fault[] => {
  const values = numbersOf(param)?.data ?? new Float64Array()
  const [lower, upper] = rangeOf(param)
  const fault = (problem: string, remedy: string): Fault[] => [{ place: '', problem, remedy }]
  const mayVanish = demand.zeroIfFixed && !param.trainable
  if (
    [param, demand].some(({ constraint }) => constraint === 'positive') &&
    values.some((value) => (mayVanish ? value < 0 : value <= 0))
  ) {
    const zero = demand.zeroIfFixed && values.includes(0) ? ', or Param.fixed(0)' : ''
    return fault(`expected a positive value, got ${quote(param.value)}`, `Give a number above 0${zero}`)
  }
  if ((lower > -Infinity || upper < Infinity) && values.some((value) => value < lower || value > upper)) {
    return fault(`${quote(param.value)} lies outside its bounds ${quote(param.bounds)}`, 'Start it between them')
  }
  if (!param.trainable || lower >= 0) return []
  if (demand.constraint === 'positive')
    return fault('this place must stay positive, and a fit could make it negative', 'Use Param.positive')
  return param.prior?.support === 'positive'
    ? fault(`a ${param.prior.name} prior covers positive values only`, 'Use Param.positive, or Prior.normal')
    : []
}
