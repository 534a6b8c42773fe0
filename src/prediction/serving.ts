import { failure } from '../../dsl/errors.js'
import { classesOf } from '../../dsl/likelihood/likelihood.js'
import * as T from '../../dsl/tensor/index.js'
import { input, type Tensor } from '../../dsl/tensor/node.js'
import { substitute } from '../compiler/substitute.js'
import { requireResolution, unchanged, type Unit } from '../data/scaling.js'
import type { Feeds } from '../runtime/session.js'
import { momentsOf, probabilitiesOf } from './predictive.js'
import { beliefOf, type Query, traceQuery } from './query.js'
import { requestFor } from './request.js'

/** The input that holds the points, [rows, columns], in the data's units. */
export const pointsInput = 'points'

/** A prediction as a program that stands alone: everything goes in and comes out in the data's units. */
export interface Serving {
  /** The input named `pointsInput`. */
  readonly x: Tensor
  /** The first axis of each is the rows of `x`, and no row depends on another. */
  readonly outputs: Readonly<Record<string, Tensor>>
  /** The fitted model's numbers, and typical points for `x`. */
  readonly feeds: Feeds
}

const centres = (units: readonly Unit[]): Tensor => T.constant(units.map(({ centre }) => centre))
const spreads = (units: readonly Unit[]): Tensor => T.constant(units.map(({ spread }) => spread))

/** The mean, the variance and any class probabilities at this many rows, shaped as `predict` shapes them. */
export const servingOf = async (query: Omit<Query, 'points'>, rows: number): Promise<Serving> => {
  const { scaling, model, conditioning } = query.state
  if (!scaling) {
    throw failure('ModelError', {
      place: 'the model to export',
      problem: 'it has met no data, so the number of its input columns is unknown',
      remedy: 'Fit it, or condition it on at least one row',
    })
  }
  // Points are rounded to the precision before they are standardised, which `predict` does the other way round.
  if (conditioning) requireResolution('x', conditioning.data.x, query.environment.precision)
  const columns = scaling.x.length
  const x = input(pointsInput, [rows, columns])
  const typical = new Float64Array(rows * columns).map((_, place) => scaling.x[place % columns].centre)
  const traced = traceQuery({ ...query, points: { x: { shape: x.shape, data: typical } } }, 'marginals')
  const belief = beliefOf(traced)
  const { mean, variance } = momentsOf(traced, belief, query.latent)

  const byRow = (width: number): number[] => (width === 1 ? [rows] : [rows, width])
  const shape = byRow(mean.shape[0] / rows)
  const units = query.latent && model.outputs !== model.targets ? [unchanged] : scaling.y
  const classes = classesOf(model.support)
  const outputs: Record<string, Tensor> = {
    mean: T.add(centres(units), T.mul(spreads(units), T.reshape(mean, shape))),
    variance: T.mul(T.square(spreads(units)), T.relu(T.reshape(variance, shape))),
    ...(classes && { probabilities: T.reshape(probabilitiesOf(traced, belief), [...byRow(model.targets), classes]) }),
  }
  const request = await requestFor(query, outputs, traced.trace.feeds)
  const scaled = T.div(T.sub(x, centres(scaling.x)), spreads(scaling.x))
  return {
    x,
    outputs: substitute(request.outputs, ({ operation }) =>
      operation.kind === 'input' && operation.name === 'x' ? scaled : undefined,
    ),
    feeds: new Map(request.feeds).set(pointsInput, typical),
  }
}
