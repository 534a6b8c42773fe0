import { failure } from '../../dsl/errors.js'
import type { Warp } from '../../dsl/likelihood/warp/warp.js'
import type { NumberArray } from '../../dsl/tensor/number-array.js'
import { range } from '../../dsl/tensor/shape.js'
import { type Dataset, requireEach, rowCount, selectRows } from '../data/dataset.js'
import { dataError } from '../data/table.js'
import type { ModelState } from '../model/state.js'
import { applyWarp, warpOf } from '../model/warping.js'

/** The rows at which a warp is held to its inverse. */
const mostProbes = 64

/** The check of y, which may have gaps, against a warp's domain. */
export const requireDomain =
  ({ domain: [lower, upper], args, name }: Warp, { description }: Pick<ModelState, 'description'> = {}) =>
  (y: NumberArray): void => {
    const limits = [...(lower > -Infinity ? [`above ${lower}`] : []), ...(upper < Infinity ? [`below ${upper}`] : [])]
    const ownRemedy = 'shift' in args ? 'Give the warp a shift that makes every y + shift positive' : 'Use another warp'
    const remedy = description === undefined ? ownRemedy : 'Give forecaster the option transform: false'
    requireEach(
      'y',
      y,
      (value) => Number.isNaN(value) || (value > lower && value < upper),
      `a number ${limits.join(' and ')}, for the warp ${name}`,
      `${remedy}, or drop the row`,
    )
  }

/** A falling map or a wrong inverse would give NaN, or worse, wrong predictions with no sign of it. */
const requireInvertible = (state: ModelState, dataset: Dataset): void => {
  const step = Math.ceil(rowCount(dataset) / mostProbes)
  const probes = selectRows(
    dataset,
    range(Math.ceil(rowCount(dataset) / step) || 0).map((probe) => probe * step),
  )
  const y = probes.y.data
  const [z, logSlope] = (['forward', 'logSlope'] as const).map((method) => applyWarp(state, method, probes, y))
  const back = applyWarp(state, 'inverse', probes, z)
  const size = y.reduce((most, value) => Math.max(most, Math.abs(value)), 0)
  const refusal = (problem: string, remedy: string): Error =>
    failure('ModelError', { place: 'likelihood.warp', problem, remedy })
  y.forEach((value, place) => {
    if (!Number.isFinite(z[place] + logSlope[place]))
      throw refusal(
        `at y = ${value} it is not finite, or does not rise`,
        'Negate a map that falls, and give its definition the domain on which it is finite',
      )
    // The rounding of z is magnified by 1/g′.
    const tolerance = 1e-6 * size + 1e-12 * Math.max(1, Math.abs(z[place])) * Math.exp(-logSlope[place])
    if (!(Math.abs(back[place] - value) <= tolerance))
      throw refusal(`inverse(forward(${value})) is ${back[place]}`, 'Make inverse undo forward')
  })
}

/** Checks data against a model's warp, and the warp at those data. */
export const requireWarpable = (state: ModelState, dataset: Dataset): void => {
  if (dataset.derivative)
    throw dataError('derivative', 'under a warp, a slope of y is not one of f', 'Leave the slopes or the warp out')
  if (dataset.noise) {
    const remedy = 'Give the likelihood inside the warp a fixed variance, or warp y and its noise yourself'
    throw dataError(
      'noise',
      'known noise is in the units of y, and a warped model has its noise on the warped scale',
      remedy,
    )
  }
  requireInvertible(state, dataset)
}

export const refuseWarpOnTasks = ({ model }: ModelState): void => {
  if (!warpOf(model)) return
  throw dataError(
    'data',
    'a warped likelihood takes one data set, and these are tasks',
    'Warp y in the tasks themselves',
  )
}
