import type { Column, Cycle, StartData } from '../component/start.js'
import { range } from '../tensor/shape.js'
import { cyclesOf, fundamentalsOf } from './cycles.js'
import { robustUnitsOf, spacingOf, unitsOf } from './spacing.js'

/** The starts that a fit may look at. The first is used where there is only one, and the next two have the shortest scale. */
export const attempts: readonly Pick<StartData, 'position' | 'noiseShare'>[] = [
  { position: 0.3, noiseShare: 0.1 },
  { position: 0, noiseShare: 0.005 },
  { position: 0, noiseShare: 0.2 },
  { position: 0.6, noiseShare: 0.02 },
  { position: 0.9, noiseShare: 0.3 },
]

export const geometricMean = (values: readonly number[]): number =>
  values[0] * Math.exp(values.reduce((total, value) => total + Math.log(value / values[0]), 0) / values.length)

/** The variance of a target. A constant one has only its size to go by. */
export const varianceOf = ({ mean, deviation }: Column): number => (deviation || mean || 1) ** 2

const lengthscaleOf = ({ columns, position, stretch, inducing, attempt }: StartData, standardised: boolean): number => {
  const { spread, nearest, distinct } = spacingOf(columns, standardised)
  const shortest = Math.min(2.5 * nearest, spread / 2)
  const free = shortest * ((2 * spread) / shortest) ** position
  if (inducing === undefined) return stretch * free
  // m points in d columns are m^(1/d) times closer than their spread. A lengthscale far below that leaves no gradient,
  // and one far above it takes fine detail for noise.
  const varying = columns.filter(({ deviation }) => deviation > 0).length || 1
  const resolved = spread * Math.min(1, 5 * Math.min(inducing, distinct) ** (-1 / varying))
  return stretch * (attempt === 0 ? resolved : Math.max(resolved, free))
}

/** The same data after a change to what the lengthscale depends on. */
export const changed = (data: StartData, changes: Partial<StartData>): StartData => {
  const next = { ...data, ...changes }
  return { ...next, lengthscale: lengthscaleOf(next, false) }
}

/** The factor on the lengthscale of one term of a sum: from 2 for the first down to ½ for the last. */
export const termStretch = (place: number, count: number): number =>
  2 ** (count > 1 ? 1 - (2 * place) / (count - 1) : 0)

/** For a part whose inputs are not known, and are taken to be of order 1. */
export const withoutInputs = (data: StartData): StartData => ({ ...data, columns: [], lengthscale: 1 })

/** The second strongest cycle may be the true one, so the last start tries that. */
const inOrderOfUse = (cycles: readonly Cycle[], attempt: number): readonly Cycle[] =>
  attempt === 4 && cycles.length > 1 ? [cycles[1], cycles[0], ...cycles.slice(2)] : cycles

/** The data of a whole model, for one of `attempts`. */
export const startData = (columns: readonly Column[], targets: readonly Column[], attempt: number): StartData => {
  // An output that no row observes has no size.
  const sized = targets.filter(({ mean, deviation }) => mean !== 0 || deviation > 0)
  const data: StartData = {
    ...attempts[attempt],
    columns,
    targets,
    attempt,
    variance: sized.length > 0 ? geometricMean(sized.map(varianceOf)) : 1,
    level: 0,
    lengthscale: 1,
    stretch: 1,
    taken: [],
    lengthscales() {
      const shared = lengthscaleOf(this, true)
      return robustUnitsOf(this.columns).map((unit) => unit * shared)
    },
    cycles() {
      return inOrderOfUse(cyclesOf(this), attempt)
    },
    fundamentals() {
      // A peak may lie at a fraction of the strongest one's frequency by chance, so one start goes without.
      return attempt === 3 ? this.cycles() : inOrderOfUse(fundamentalsOf(this), attempt)
    },
    select(chosen) {
      const kept = chosen.flatMap((column) => this.columns[column] ?? [])
      return kept.length === chosen.length ? changed(this, { columns: kept }) : withoutInputs(this)
    },
  }
  return changed(data, {})
}

/** The slopes of least squares of a target on the columns, by coordinate descent with a ridge of one row. */
export const slopesOf = (columns: readonly Column[], target: Column): number[] => {
  const rows = range(target.values.length).filter((row) => !Number.isNaN(target.values[row]))
  const residuals = rows.map((row) => target.values[row] - target.mean)
  const units = unitsOf(columns)
  const weights = columns.map(() => 0)
  for (let sweep = 0; sweep < 10 && rows.length > 2 * columns.length; sweep++) {
    columns.forEach(({ values, mean }, column) => {
      const z = rows.map((row) => (values[row] - mean) / units[column])
      const overlap = z.reduce((total, value, place) => total + value * residuals[place], -weights[column])
      const step = overlap / z.reduce((total, value) => total + value ** 2, 1)
      z.forEach((value, place) => (residuals[place] -= step * value))
      weights[column] += step
    })
  }
  return weights.map((weight, column) => weight / units[column])
}
