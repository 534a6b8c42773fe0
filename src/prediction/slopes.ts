// The slopes of a process that does not take `derivative` itself, by differentiating its belief.
import { optional, wholeNumber } from '../../dsl/component/setting.js'
import { failure } from '../../dsl/errors.js'
import * as Gaussian from '../../dsl/gaussian/index.js'
import type { Model } from '../../dsl/model.js'
import type { Points } from '../../dsl/points.js'
import { type Belief, mapDraws } from '../../dsl/process/belief.js'
import { amortized, type EvalOptions, linear, type ProcessBehaviour, variational } from '../../dsl/process/process.js'
import { derivativeAtZero } from '../../dsl/tensor/differentiate.js'
import * as T from '../../dsl/tensor/index.js'
import type { Tensor } from '../../dsl/tensor/node.js'
import { counted } from '../../dsl/wording.js'
import { requireSlopes } from '../checks/slopes.js'
import { type PointSet, rowCount } from '../data/dataset.js'
import type { ModelState } from '../model/state.js'
import { type Chosen, kernelOf } from './component.js'

export interface DerivativeOptions<Column extends number | undefined = number | undefined> {
  /** A column of x, from 0: the slope ∂f/∂x along it, in place of f. It implies `latent`. Default: none. */
  readonly derivative?: Column
}

export const derivativeSettings = { derivative: optional(wholeNumber(0)) }

/** A stack's or a neural process's belief is no one Gaussian process, so only its mean has a slope. */
export const hasOnlyMeanSlope = ({ traits }: Model<number>): boolean =>
  traits.includes(amortized) || (traits.includes(variational) && !traits.includes(linear))

/** The points, standing for slopes if a verb's options ask for those. `latent` and `offset` are as the user gave them. */
export const withDerivative = (
  verb: string,
  state: ModelState,
  points: PointSet,
  given: DerivativeOptions & { readonly latent?: boolean; readonly offset?: unknown; readonly component?: Chosen },
): PointSet => {
  const { derivative, latent, offset, component } = given
  if (derivative === undefined) return points
  const [place, rows, columns] = [`${verb}.derivative`, rowCount(points), points.x.shape[1]]
  const refuse = (problem: string, remedy: string): Error => failure('OptionError', { place, problem, remedy })
  if (rows > 0 && derivative >= columns)
    throw refuse(`there is no column ${derivative} among ${counted(columns, 'column')}`, 'Count them from 0')
  if (latent === false) throw refuse('it is the slope of f, and not of observations', 'Leave latent out')
  if (offset !== undefined) throw refuse('the slope of an offset is not known', 'Leave offset out')
  const part = component && { name: String(component), kernel: kernelOf(state.model, component) }
  requireSlopes(state, points, [derivative], { tag: 'OptionError', place, part })
  return {
    ...points,
    offset: undefined,
    derivative: { shape: [rows, 1], data: new Float64Array(rows).fill(derivative) },
  }
}

/** x + t·e, where each row's e is the unit vector of its column in `derivative`. */
export const movedAlong = (x: Tensor, derivative: Tensor): ((t: Tensor) => Tensor) => {
  const along = T.equal(T.expandDims(derivative, 1), T.iota(x.shape[1]))
  return (t) => T.add(x, T.mul(t, along))
}

/** The slopes' covariance is ∂²/∂s∂t of that between the values at x + s·e and at x + t·e. */
export const slopeBelief = (
  model: Model<number>,
  process: ProcessBehaviour,
  { x, output, derivative }: Points & { readonly derivative: Tensor },
  given: EvalOptions,
): Belief => {
  const moved = movedAlong(x, derivative)
  const size = x.shape[0] * (output ? 1 : process.outputs)
  const mean = derivativeAtZero([size], (t) =>
    T.mean(
      mapDraws(process.at({ x: moved(t), output }, given), (gaussian) => gaussian.mean),
      0,
    ),
  )
  if (hasOnlyMeanSlope(model)) return { gaussian: Gaussian.diagonal(mean, T.zeros([size])) }
  const between = (s: Tensor, t: Tensor): Tensor => {
    const both = { x: T.concat([moved(s), moved(t)]), output: output && T.concat([output, output]) }
    const { gaussian, mixing } = process.at(both, { ...given, purpose: 'joint' })
    if (mixing || gaussian.structure === 'diagonal') {
      const problem = "this process's belief has no covariance between points, so its slopes have no variance"
      throw failure('OptionError', { place: 'derivative', problem, remedy: 'Return one dense or low-rank Gaussian' })
    }
    return T.slice(T.slice(Gaussian.covariance(gaussian), 0, size, 0), size, 2 * size, 1)
  }
  const matrix = derivativeAtZero([size, size], (s) => derivativeAtZero([size, size], (t) => between(s, t)))
  return { gaussian: Gaussian.dense(mean, matrix) }
}
