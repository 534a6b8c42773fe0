// What all the candidates of a forecaster share: the transform of y, the seasons, the shifts and the outliers.
import { meanAndDeviation } from '../../averages.js'
import { mapPausing, type Pausable } from '../../pausable.js'
import { findCycle } from './cycle.js'
import { type Harmonics, wavesOf } from './harmonics.js'
import { coefficientsOf, noiseVariance, processVariance, residualsOf } from './regression.js'
import type { PeriodSearch } from './seasons.js'
import { findTerms, lineColumns } from './terms.js'
import { none, type Transform, transformsFor } from './transform.js'

/** Sorted by time, with two different times or more. */
export interface Series {
  readonly times: Float64Array
  readonly values: Float64Array
}

export interface Season extends Harmonics {
  /** Of each harmonic. */
  readonly variances: readonly number[]
  /** Its lowest and highest values. */
  readonly extremes: readonly [number, number]
}

/** Times are in the data's units, and values in those of z. */
export interface Structure {
  readonly transform: Transform
  readonly first: number
  readonly last: number
  /** The usual distance between times. */
  readonly gap: number
  readonly seasons: readonly Season[]
  /** The period of a cycle that may be there. */
  readonly cycle?: number
  readonly shifts: readonly { readonly time: number; readonly size: number }[]
  /** Rows of the series. */
  readonly outliers: readonly number[]
  /** The mean and the variance of z, less its seasons, shifts and outliers. */
  readonly level: number
  readonly variance: number
  /** What is left about a straight line, as a Matérn 1/2 process plus noise. */
  readonly errors: { readonly variance: number; readonly lengthscale: number; readonly noise: number }
  /** A floor for the variance of the noise, which a series that has none would drive to 0. */
  readonly leastNoise: number
}

/** The mean of the gaps that are near their median, so that months of uneven length give a twelfth of a year. */
export const usualGap = (times: Float64Array): number => {
  const gaps = times.map((time, row) => row && time - times[row - 1]).filter((gap) => gap > 0)
  const median = gaps.toSorted()[gaps.length >> 1]
  return meanAndDeviation(gaps.filter((gap) => Math.abs(gap / median - 1) < 0.15)).mean
}

/** The lowest and the highest sum of a season's waves, at the rows. */
function* extremesOf(t: Float64Array, season: Harmonics, coefficients: readonly number[]): Pausable<[number, number]> {
  const waves = yield* wavesOf(t, season)
  const sorted = t
    .map((_, row) => waves.reduce((total, wave, place) => total + coefficients[place] * wave[row], 0))
    .sort()
  return [sorted[0], sorted[sorted.length - 1]]
}

/** Periods are in the data's units. */
interface Search extends Omit<PeriodSearch, 'unit'> {
  readonly transform?: boolean
}

/** Finds the structure by regressions. */
export function* structureOf(
  { times, values }: Series,
  { given, expected, transform: mayTransform = true }: Search,
): Pausable<Structure> {
  const [first, last, gap] = [times[0], times[times.length - 1], usualGap(times)]
  const t = times.map((time) => (time - first) / gap)
  const inGaps = (periods: readonly number[]): number[] => periods.map((period) => period / gap)
  const search = { given: given && inGaps(given), expected: inGaps(expected), unit: 1 / gap }
  const {
    fit,
    breaks,
    seasons: periods,
  } = yield* findTerms(t, values, mayTransform ? transformsFor(values) : [none], search)

  const { transform, centre, spread, regression } = fit
  const coefficients = coefficientsOf(regression).slice(lineColumns)
  const sizes = coefficients.splice(0, breaks.length)
  const noise = spread ** 2 * noiseVariance(regression)
  const seasons = yield* mapPausing(periods, function* ({ period, orders }): Pausable<Season> {
    const own = coefficients.splice(0, 2 * orders.length).map((coefficient) => spread * coefficient)
    return {
      period: (given ?? expected).find((known) => known / gap === period) ?? period * gap,
      orders,
      variances: orders.map((_, place) => (own[2 * place] ** 2 + own[2 * place + 1] ** 2) / 2 + noise / t.length),
      extremes: yield* extremesOf(t, { period, orders }, own),
    }
  })
  const cycle = given ? undefined : yield* findCycle(regression, periods)
  const rest = meanAndDeviation(residualsOf(regression, lineColumns))
  return {
    transform,
    first,
    last,
    gap,
    seasons,
    cycle: cycle && cycle * gap,
    shifts: breaks
      .flatMap(({ row, isShift }, place) => (isShift ? [{ time: times[row], size: spread * sizes[place] }] : []))
      .sort((a, b) => a.time - b.time),
    outliers: breaks.flatMap(({ row, isShift }) => (isShift ? [] : [row])).sort((a, b) => a - b),
    level: centre + spread * rest.mean,
    variance: spread ** 2 * (rest.deviation ** 2 + 1e-12),
    errors: {
      variance: noise * processVariance(regression.errors),
      lengthscale: gap * regression.errors.lengthscale,
      noise,
    },
    leastNoise: 1e-9 * spread ** 2,
  }
}
