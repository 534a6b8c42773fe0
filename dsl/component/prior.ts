import {
  type Arguments,
  type Bound,
  type Component,
  type Declaration,
  defineComponent,
  type Draws,
  type None,
} from './component.js'
import { finiteNumber, optional, positiveNumber, required, type Settings } from './setting.js'
import { logGamma } from '../special.js'
import * as T from '../tensor/index.js'
import type { Tensor } from '../tensor/node.js'

/** A density over a parameter's value. */
export interface Prior extends Component<'prior', (value: Tensor) => Tensor> {
  readonly support: 'positive' | 'real'
  /** @internal */
  readonly draw?: (draws: Draws) => number
}

export interface PriorDefinition<S extends Settings> extends Pick<Declaration<None, S>, 'name' | 'settings'> {
  /** Default 'real'. */
  readonly support?: Prior['support']
  /** Element by element. */
  readonly logDensity: (value: Tensor, settings: Bound<None, S>) => Tensor
  /** One value, for `Tasks.draw`. */
  readonly draw?: (draws: Draws, settings: Bound<None, S>) => number
}

/** A prior of your own, from its log-density. The result is a constructor like the built-in ones. */
export const define = <S extends Settings = None>(
  definition: PriorDefinition<S>,
): ((...options: Arguments<None, S>) => Prior) => {
  const create = defineComponent(
    'prior',
    definition,
    (settings) => (value: Tensor) => definition.logDensity(value, settings),
  )
  return (...[options]) => {
    const { draw, support = 'real' } = definition
    const prior = create(options)
    return { ...prior, support, draw: draw && ((draws) => draw(draws, prior.args as Bound<None, S>)) }
  }
}

const location = { mean: optional(finiteNumber, 0), deviation: optional(positiveNumber, 1) }

const normalLogDensity = (value: Tensor, { mean, deviation }: { mean: number; deviation: number }): Tensor =>
  T.sub(T.mul(-0.5, T.square(T.div(T.sub(value, mean), deviation))), Math.log(deviation * Math.sqrt(2 * Math.PI)))

const normalDraw = (draws: Draws, { mean, deviation }: { mean: number; deviation: number }): number =>
  mean + deviation * draws.normal()

/** N(mean, deviation²). Defaults: 0 and 1. */
export const normal = define({ name: 'normal', settings: location, logDensity: normalLogDensity, draw: normalDraw })

/** The logarithm of the value is N(mean, deviation²). Defaults: 0 and 1. */
export const logNormal = define({
  name: 'logNormal',
  support: 'positive',
  settings: location,
  logDensity: (value, settings) => T.sub(normalLogDensity(T.log(value), settings), T.log(value)),
  draw: (draws, settings) => Math.exp(normalDraw(draws, settings)),
})

/** Marsaglia and Tsang (2000). A shape below 1 is raised by 1, and the draw scaled by U^(1/shape). */
const gammaDraw = (draws: Draws, shape: number): number => {
  if (shape < 1) return gammaDraw(draws, shape + 1) * draws.uniform() ** (1 / shape)
  const mode = shape - 1 / 3
  for (;;) {
    const z = draws.normal()
    const cube = (1 + z / Math.sqrt(9 * mode)) ** 3
    if (cube > 0 && Math.log(draws.uniform()) < 0.5 * z * z + mode * (1 - cube + Math.log(cube))) return mode * cube
  }
}

/** Density ∝ x^(shape − 1)·exp(−rate·x), with mean shape/rate. Defaults: 1 and 1. */
export const gamma = define({
  name: 'gamma',
  support: 'positive',
  settings: { shape: optional(positiveNumber, 1), rate: optional(positiveNumber, 1) },
  logDensity: (value, { shape, rate }) =>
    T.add(T.mul(shape - 1, T.log(value)), T.mul(-rate, value), shape * Math.log(rate) - logGamma(shape)),
  draw: (draws, { shape, rate }) => gammaDraw(draws, shape) / rate,
})

interface Interval {
  readonly lower: number
  readonly upper: number
}

const uniformLogDensity = (value: Tensor, { lower, upper }: Interval): Tensor =>
  T.where(T.mul(T.lessEqual(lower, value), T.lessEqual(value, upper)), -Math.log(upper - lower), -Infinity)

const uniformDraw = (draws: Draws, { lower, upper }: Interval): number => lower + (upper - lower) * draws.uniform()

const ordered =
  (create: (options: Interval) => Prior) =>
  (options: Interval): Prior => {
    const prior = create(options)
    const fault = { place: 'upper', problem: 'it is not above lower', remedy: 'Swap them' }
    return prior.faults.length > 0 || options.lower < options.upper ? prior : { ...prior, faults: [fault] }
  }

/** Flat from `lower` to `upper`. For a fit, give the parameter the same `bounds`. */
export const uniform = ordered(
  define({
    name: 'uniform',
    settings: { lower: required(finiteNumber), upper: required(finiteNumber) },
    logDensity: uniformLogDensity,
    draw: uniformDraw,
  }),
)

/** For a variance whose square root is uniform from `lower` to `upper`. */
export const uniformDeviation = ordered(
  define({
    name: 'uniformDeviation',
    support: 'positive',
    settings: { lower: required(positiveNumber), upper: required(positiveNumber) },
    logDensity: (value, interval) => T.sub(uniformLogDensity(T.sqrt(value), interval), T.log(T.mul(2, T.sqrt(value)))),
    draw: (draws, interval) => uniformDraw(draws, interval) ** 2,
  }),
)
