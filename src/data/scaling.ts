import { labelColumnsOf } from '../../dsl/kernel/columns.js'
import { spheresIn } from '../../dsl/kernel/sphere.js'
import type { Likelihood } from '../../dsl/likelihood/likelihood.js'
import type { Model } from '../../dsl/model.js'
import { meanAndDeviation } from '../../dsl/averages.js'
import type { NumberArray } from '../../dsl/tensor/number-array.js'
import { range } from '../../dsl/tensor/shape.js'
import type { Precision } from '../precision.js'
import { type Dataset, outputAt, type PointSet, selectRows, weightAt } from './dataset.js'
import { asValues, slopeColumnAt } from './slopes.js'
import { columnOf, dataError } from './table.js'

/** standardised = (value − centre)/spread */
export interface Unit {
  readonly centre: number
  readonly spread: number
}

/** The unit of each input column, and of each output. */
export interface Scaling {
  readonly x: readonly Unit[]
  readonly y: readonly Unit[]
  /** Of a model that standardises a warped y: the unit of each output on the warped scale, which is that of f. */
  readonly warped?: readonly Unit[]
}

/** The scaling in which y has the units of f. */
export const latentScaling = (scaling: Scaling): Scaling =>
  scaling.warped ? { x: scaling.x, y: scaling.warped } : scaling

export const unchanged: Unit = { centre: 0, spread: 1 }

export const noScaling = (columns: number, outputs: number): Scaling => ({
  x: range(columns).map(() => unchanged),
  y: range(outputs).map(() => unchanged),
})

/** The mean and the population deviation. Values that differ by rounding alone are only centred. */
const unitOf = (values: Float64Array, weights: Float64Array | undefined): Unit => {
  const { mean, deviation } = meanAndDeviation(values, weights)
  return { centre: mean, spread: deviation || 1 }
}

/** A point whose outputs were observed in successive rows counts once, as it would with no gaps in y. */
const distinctPoints = (dataset: Dataset, output: NumberArray): Dataset => {
  const { x } = dataset
  const [rows, columns] = x.shape
  const continues = (row: number): boolean =>
    output.data[row] > output.data[row - 1] &&
    range(columns).every((column) => x.data[row * columns + column] === x.data[(row - 1) * columns + column])
  return selectRows(
    dataset,
    range(rows).filter((row) => !continues(row)),
  )
}

export const scalingOf = (dataset: Dataset, model: Model<number>): Scaling => {
  const { standardize, targets: outputs } = model
  const width = dataset.x.shape[1]
  // Labels and degrees mean something only as they are.
  const asGiven = standardize.x ? [...labelColumnsOf(model, width), ...spheresIn(model, width).flat()] : []
  const { y, offset, weights } = asValues(dataset, outputs)
  const outputUnit = (output: number): Unit => {
    const own = (read: (place: number) => number): Float64Array =>
      y.data.map((_, place) => read(place)).filter((_, place) => outputAt(dataset, place, outputs) === output)
    return unitOf(
      own((place) => y.data[place] - (offset?.data[place] ?? 0)),
      weights && own((place) => weightAt(dataset, place)),
    )
  }
  const points = dataset.output ? distinctPoints(dataset, dataset.output) : dataset
  return {
    x: range(points.x.shape[1]).map((column) =>
      standardize.x && !asGiven.includes(column) ? unitOf(columnOf(points.x, column), points.weights?.data) : unchanged,
    ),
    y: range(outputs).map((output) => (standardize.y ? outputUnit(output) : unchanged)),
  }
}

/** The unit of each output of f. Of several latents behind one y, only one that the likelihood links to y has a unit of the data. */
export const latentUnitsOf = ({ outputs, targets, args }: Model<number>, scaling: Scaling): readonly Unit[] => {
  const { y } = latentScaling(scaling)
  if (outputs === targets) return y
  return range(outputs).map((output) => (output === 0 && (args.likelihood as Likelihood).link ? y[0] : unchanged))
}

/** The unit of one of the flat values at some points. A slope's is that of y over that of its column, with no centre. */
export const unitAt = (scaling: Scaling, points: PointSet, place: number): Unit => {
  const unit = scaling.y[outputAt(points, place, scaling.y.length)]
  const column = slopeColumnAt(points, place, points.output ? 1 : scaling.y.length)
  return Number.isNaN(column) ? unit : { centre: 0, spread: unit.spread / scaling.x[column].spread }
}

const isUnchanged = ({ centre, spread }: Unit): boolean => Object.is(centre, 0) && spread === 1

/** Each number in the unit that comes round in turn, or that `chosen` names. It runs for every minibatch, so it is a plain loop. */
const inUnits = (array: NumberArray, units: readonly Unit[], inPlace: boolean, chosen?: NumberArray): NumberArray => {
  const { shape, data } = array
  if (units.every(isUnchanged)) return inPlace ? array : { shape, data: data.slice() }
  const converted = inPlace ? data : new Float64Array(data.length)
  for (let place = 0, turn = 0; place < data.length; place++, turn = turn + 1 < units.length ? turn + 1 : 0) {
    const { centre, spread } = units[chosen ? chosen.data[place] : turn]
    converted[place] = (data[place] - centre) / spread
  }
  return { shape, data: converted }
}

/** Points, and their values if they have any, in the model's units. */
export const standardized = <Set extends PointSet & Partial<Dataset>>(
  set: Set,
  scaling: Scaling,
  inPlace: boolean = false,
): Set => {
  const inUnitsOfY = (
    values: NumberArray | undefined,
    derived: (unit: Unit) => Unit,
    units = scaling,
  ): NumberArray | undefined => {
    if (!values) return undefined
    if (!set.derivative) return inUnits(values, units.y.map(derived), inPlace, set.output)
    return inUnits(
      values,
      Array.from(values.data, (_, place) => derived(unitAt(units, set, place))),
      inPlace,
    )
  }
  return {
    ...set,
    x: inUnits(set.x, scaling.x, inPlace),
    y: inUnitsOfY(set.y, (unit) => unit),
    offset: inUnitsOfY(set.offset, ({ spread }) => ({ centre: 0, spread }), latentScaling(scaling)),
    noise: inUnitsOfY(set.noise, ({ spread }) => ({ centre: 0, spread: spread ** 2 })),
  }
}

/** What standardising takes from the log-density of the values: Σ weight·log spread. */
export const logJacobian = (dataset: Dataset, scaling: Scaling): number =>
  dataset.y.data.reduce(
    (total, _, place) => total + weightAt(dataset, place) * Math.log(unitAt(scaling, dataset, place).spread),
    0,
  )

/** Refuses columns whose differences float32 would round away, such as Unix times a few seconds apart. */
export const requireResolution = (name: string, x: NumberArray, precision: Precision): void => {
  for (const column of precision === 'float32' ? range(x.shape[1]) : []) {
    const values = columnOf(x, column)
    const extent =
      values.reduce((a, b) => Math.max(a, b), -Infinity) - values.reduce((a, b) => Math.min(a, b), Infinity)
    const rounding = values.reduce((worst, value) => Math.max(worst, Math.abs(value - Math.fround(value))), 0)
    if (!(extent > 0 && rounding > 1e-4 * extent)) continue
    const problem = `it spans ${extent} near ${values[0]}, and float32 would round it by up to ${rounding.toPrecision(2)}`
    throw dataError(
      `${name}, column ${column}`,
      problem,
      "Subtract the offset first, or give the option precision: 'float64' on cpu()",
    )
  }
}
