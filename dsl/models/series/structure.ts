// What all the candidates of a forecaster share: the transform of y, the seasons, the shifts and the outliers.
import { meanAndDeviation } from '../../averages.js'
import { findCycle } from './cycle.js'
import { type Harmonics, wavesOf } from './harmonics.js'
import { coefficientsOf, type Errors, noiseVariance, processVariance, residualsOf } from './regression.js'
import { findSeasons, type PeriodSearch } from './seasons.js'
import { type Break, columnOf, findBreaks } from './shifts.js'
import { none, type Transform, type Transformed, transformsFor, underBestTransform } from './transform.js'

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
const extremesOf = (t: Float64Array, season: Harmonics, coefficients: readonly number[]): [number, number] => {
  const waves = wavesOf(t, season)
  const sorted = t
    .map((_, row) => waves.reduce((total, wave, place) => total + coefficients[place] * wave[row], 0))
    .sort()
  return [sorted[0], sorted[sorted.length - 1]]
}

/** Periods are in the data's units. */
interface Search extends Omit<PeriodSearch, 'unit'> {
  readonly transform?: boolean
}

/** Finds the structure by regressions. A large shift hides a season, and a season a shift, so one that is found repeats the search. */
export const structureOf = (
  { times, values }: Series,
  { given, expected, transform: mayTransform = true }: Search,
): Structure => {
  const [first, last, gap] = [times[0], times[times.length - 1], usualGap(times)]
  const t = times.map((time) => (time - first) / gap)
  const inGaps = (periods: readonly number[]): number[] => periods.map((period) => period / gap)
  const search = { given: given && inGaps(given), expected: inGaps(expected), unit: 1 / gap }
  const line = [t.map(() => 1), t.map((time) => time / t[t.length - 1] - 0.5)]
  const transforms = mayTransform ? transformsFor(values) : [none]
  const best = (seasons: readonly Harmonics[], breaks: readonly Break[], errors: Errors): Transformed => {
    const columns = [...line, ...breaks.map((one) => columnOf(t, one)), ...seasons.flatMap((one) => wavesOf(t, one))]
    return underBestTransform(transforms, { t, y: values, columns, errors })
  }

  let found = findSeasons(best([], [], { lengthscale: 10, ratio: 0.3 }).regression, search)
  let fit = best(found.seasons, [], found.regression.errors)
  const { breaks, regression: broken } = findBreaks(fit.regression)
  if (breaks.length > 0) {
    found = findSeasons(best([], breaks, broken.errors).regression, search)
    fit = best(found.seasons, breaks, found.regression.errors)
  }

  const { transform, centre, spread, regression } = fit
  const coefficients = coefficientsOf(regression).slice(line.length)
  const sizes = coefficients.splice(0, breaks.length)
  const noise = spread ** 2 * noiseVariance(regression)
  const seasons = found.seasons.map(({ period, orders }) => {
    const own = coefficients.splice(0, 2 * orders.length).map((coefficient) => spread * coefficient)
    return {
      period: (given ?? expected).find((known) => known / gap === period) ?? period * gap,
      orders,
      variances: orders.map((_, place) => (own[2 * place] ** 2 + own[2 * place + 1] ** 2) / 2 + noise / t.length),
      extremes: extremesOf(t, { period, orders }, own),
    }
  })
  const cycle = given ? undefined : findCycle(regression, found.seasons)
  const rest = meanAndDeviation(residualsOf(regression, line.length))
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
