import { meanAndDeviation } from '../../dsl/averages.js'
import type { Column } from '../../dsl/component/start.js'
import { gaussianNoise, type Likelihood } from '../../dsl/likelihood/likelihood.js'
import { gapOf } from '../../dsl/start/spacing.js'
import { varianceOf } from '../../dsl/start/start-data.js'
import type { NumberArray } from '../../dsl/tensor/number-array.js'
import { range } from '../../dsl/tensor/shape.js'
import { scalingWith } from '../checks/data.js'
import { type Dataset, rowCount } from '../data/dataset.js'
import type { Scaling, Unit } from '../data/scaling.js'
import { asValues } from '../data/slopes.js'
import { takeRows } from '../data/table.js'
import { epochs } from '../draws.js'
import type { ModelState } from '../model/state.js'
import { fromWarpedScale, onWarpedScale } from '../model/warping.js'
import type { Environment } from '../runtime/session.js'
import { withSharedCentres } from './centres.js'
import { linkOf } from './link.js'

/** The training data in the model's units: the columns of x, and each output's targets on the scale of the process. */
export interface DataStatistics {
  readonly scaling: Scaling
  readonly columns: readonly Column[]
  readonly targets: readonly Column[]
}

/** Distances and periodograms read a sample of the rows, so that their cost does not grow with the data. */
const sampleSize = (columns: number): number => Math.max(512, Math.min(4096, Math.floor(2 ** 18 / columns)))

/** The periodogram of a series reads more, since a long one has many cycles. */
const seriesSampleSize = 2 ** 16

const inUnit = (values: Float64Array, { centre, spread }: Unit): Float64Array => {
  for (let row = 0; row < values.length; row++) values[row] = (values[row] - centre) / spread
  return values
}

const valuesAt = (data: Float64Array, rows: ArrayLike<number>): Float64Array =>
  takeRows({ shape: [data.length], data }, rows).data

/** One output's values at every row, and NaN where a row observed another. */
const valuesOf = ({ output }: Dataset, y: NumberArray, wanted: number): Float64Array =>
  new Float64Array(y.shape[0]).map((_, row) =>
    output ? (output.data[row] === wanted ? y.data[row] : NaN) : y.data[row * y.shape[1] + wanted],
  )

/**
 * The values, held within the range of their middle 80% on either side of it. Noise that is not Gaussian is there for
 * outliers, which must not set the scale.
 */
export const winsorized = (values: Float64Array): Float64Array => {
  const sorted = values.filter((value) => !Number.isNaN(value)).sort()
  const tail = Math.floor(sorted.length / 10)
  const [low, high] = [sorted[tail], sorted[sorted.length - 1 - tail]]
  return high > low ? values.map((value) => Math.min(2 * high - low, Math.max(2 * low - high, value))) : values
}

export const statisticsOf = (state: ModelState, given: Dataset, environment: Environment): DataStatistics => {
  const { model } = state
  const warped = onWarpedScale(state, given)
  if (warped) {
    const statistics = statisticsOf(...warped, environment)
    return { ...statistics, scaling: fromWarpedScale(statistics.scaling, model) }
  }
  const dataset = asValues(given, model.targets)
  const scaling = state.scaling ?? withSharedCentres(scalingWith(state, given, environment), given, model)
  const [rows, width] = [rowCount(dataset), dataset.x.shape[1]]
  const size = sampleSize(width)
  const sampleOf = (most: number) => (rows <= most ? range(rows) : epochs(rows, most, 0, 'starting rows')(0))
  const [chosen, more] = [sampleOf(size), width === 1 && rows > size ? sampleOf(seriesSampleSize) : undefined]
  const columnOf = (all: Float64Array): Column => ({
    ...meanAndDeviation(all, dataset.weights?.data),
    values: valuesAt(all, chosen),
    ...(more && { moreValues: valuesAt(all, more) }),
  })
  const columns = range(width).map((column) => {
    const values = new Float64Array(rows)
    for (let row = 0; row < rows; row++) values[row] = dataset.x.data[row * width + column]
    return { ...columnOf(inUnit(values, scaling.x[column])), ...(more && { gap: gapOf(values) }) }
  })

  const { support, traits } = model
  const link = linkOf(model.args.likelihood as Likelihood<string, number>, model.outputs)
  if (!link) return { scaling, columns, targets: [] }
  const targets = range(model.targets).map((output): Column => {
    const y = inUnit(valuesOf(dataset, dataset.y, output), scaling.y[output])
    const offset = dataset.offset && valuesOf(dataset, dataset.offset, output)
    const latent = (value: number, row: number): number => link(value) - (offset?.[row] ?? 0) / scaling.y[output].spread
    const trials = dataset.trials && valuesOf(dataset, dataset.trials, output)
    if (support === 'real' && !traits.includes(gaussianNoise)) return columnOf(winsorized(y.map(latent)))
    if (support === 'real' || support === 'positive') return columnOf(y.map(latent))
    // A link is infinite at a rate of 0 and at a share of 0 or 1, so half an observation is added.
    if (trials) {
      const shares = columnOf(y.map((count, row) => latent((count + 0.5) / (trials[row] + 1), row)))
      return { ...shares, deviation: shares.deviation || 1 }
    }
    const mean = (rows * columnOf(y).mean + 0.5) / (rows + 1)
    // Labels say where f is positive, and nothing of its size.
    if (support !== 'counts')
      return { ...columnOf(y), mean: link(mean) - (offset ? columnOf(offset).mean : 0), deviation: 1 }
    const counts = columnOf(y.map((count, row) => latent(Math.max(count, Math.min(0.5, mean)), row)))
    return { ...counts, deviation: counts.deviation || 1 }
  })
  // The link is that of the first latent. Any others start about 0, and share its kernel.
  const others = range(model.outputs - model.targets).map((): Column => {
    const [{ values, mean }] = targets
    return { values: values.map((value) => value - mean), mean: 0, deviation: Math.sqrt(varianceOf(targets[0])) }
  })
  return { scaling, columns, targets: [...targets, ...others] }
}
