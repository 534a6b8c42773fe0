// The search for the periods of a series. Times and periods are counted in usual gaps.
import { mapPausing, type Pausable } from '../../pausable.js'
import {
  type Found,
  type Harmonics,
  isHarmonic,
  isTaken,
  refined,
  spanOf,
  type Tested,
  tested,
  withSeason,
} from './harmonics.js'
import { coefficientsOf, logLikelihoodOf, noiseVariance, type Regression } from './regression.js'
import { backgroundAt, highestFrequency, highestPeaks, powerAt, spectrumOf } from './spectrum.js'

export interface PeriodSearch {
  /** These are taken as they are, and no other is sought. */
  readonly given?: readonly number[]
  /** These need less evidence than a period that is picked from the whole spectrum. */
  readonly expected: readonly number[]
  /** The unit in which the data give times. */
  readonly unit: number
}

const mostSeasons = 4
/** A wave that repeats less often than this cannot be told from a trend, unless its period is expected. */
const [leastRepeats, leastExpectedRepeats] = [2.8, 1.5]

/** In fewer rows than this, some period always fits. */
const leastRows = 12

/** Whether the rows go round a period. Where they come in clusters, a wave could do anything in the phases between. */
const isCovered = ({ regression: { t } }: Found, { period }: Harmonics): boolean => {
  const phases = t.map((time) => (time / period) % 1).sort()
  const strays = Math.floor(t.length / 12)
  return (
    t[t.length - 1 - strays] - t[strays] > period &&
    phases.every((phase, row) => (phases[row + 1] ?? 1 + phases[0]) - phase < 0.52)
  )
}

/** What a period must gain if it is expected. */
const leastGain = 2

/** Schwarz's criterion for a season, under errors that are fitted with it. Of several orders, one is only a margin. */
function* evidenceFor(found: Found, season: Tested): Pausable<number> {
  if (season.orders.length === 0 || !(season.gain > 0)) return -Infinity
  const { regression } = yield* withSeason(found, season)
  const penalty = Math.max(1.2, season.orders.length - 1) * Math.log(regression.t.length)
  return logLikelihoodOf(regression) - logLikelihoodOf(found.regression) - penalty
}

function* bestOf(found: Found, seasons: readonly Tested[], least: number): Pausable<Tested | undefined> {
  const evidence = yield* mapPausing(seasons, (season) => evidenceFor(found, season))
  const most = Math.max(...evidence.filter((one) => one > least))
  return most > least ? seasons[evidence.indexOf(most)] : undefined
}

/** Whether no period near a season's own is much likelier. */
function* keepsStep(found: Found, season: Harmonics): Pausable<boolean> {
  return (yield* refined(found, season, [season.period])) === season.period
}

/** Nothing but rounding error is left. */
const isExact = ({ regression }: Found): boolean => noiseVariance(regression) < 1e-13

/** What a multiple of a season's period adds to it, if there is one whose own waves keep step. */
function* longerThan(found: Found, own: Tested): Pausable<Tested | undefined> {
  const beside = own.orders.length > 0 ? yield* withSeason(found, own) : found
  if (isExact(beside)) return undefined
  const multiples = [2, 3, 4, 5, 6]
    .map((multiple) => multiple * own.period)
    .filter((period) => spanOf(found) / period >= leastRepeats)
  const seasons = yield* mapPausing(multiples, (period) => tested(beside, period))
  const strong = seasons.filter(({ gain }) => gain > 2 * leastGain)
  const best = yield* bestOf(beside, strong, 0)
  return best && (yield* keepsStep(beside, best)) ? best : undefined
}

/** A year in days, weeks and hours. */
const yearLengths = [365.25, 365.25 / 7, 365.25 * 24]

/** The season of the most prominent peak that is left, which may be a harmonic of its period. */
function* nextFromSpectrum(found: Found, { expected, unit }: PeriodSearch): Pausable<Harmonics | undefined> {
  const { spectrum } = found
  const prominenceAt = (frequency: number): number => powerAt(spectrum, frequency) / backgroundAt(spectrum, frequency)
  const peaks = highestPeaks(
    spectrum,
    24,
    (one) => one >= leastRepeats && !isTaken(found, one, 3.5) && !isHarmonic(found, one),
  )
  // Noise exceeds a prominence of p at any of n frequencies with a probability of about n·e⁻ᵖ.
  const threshold = Math.log(spectrum.highest) + 5
  // Harmonics that lie close hide each other, so among few cycles the highest peak is tried whatever its prominence.
  const peak = peaks.find((one) => prominenceAt(one) > threshold) ?? (peaks[0] < 100 ? peaks[0] : undefined)
  if (peak === undefined) return undefined
  function* sharpened(period: number): Pausable<Tested> {
    const round = [1, unit].flatMap((one) => [...yearLengths, Math.round(period / one)].map((count) => count * one))
    return yield* tested(found, yield* refined(found, yield* tested(found, period), [...expected, ...round]))
  }
  const own = yield* sharpened(spanOf(found) / peak)
  const longer = yield* longerThan(found, own)
  if (!longer) return own.gain > threshold ? own : undefined
  return own.gain + longer.gain > threshold + 2 * leastGain ? yield* sharpened(longer.period) : undefined
}

/** Whether the last season has under a hundredth of the variance of them all. A long and clean series shows many such. */
const isSlight = ({ regression, seasons }: Found): boolean => {
  const squares = coefficientsOf(regression).map((coefficient) => coefficient ** 2)
  const varianceOf = (latest: readonly Harmonics[]): number =>
    squares.slice(-2 * latest.flatMap(({ orders }) => orders).length).reduce((total, square) => total + square)
  return varianceOf(seasons.slice(-1)) < varianceOf(seasons) / 100
}

/** The commonest periods, in rows, of a series whose times have no known unit. */
const commonPeriods = [4, 7, 12, 24, 365.25 / 7, 365.25]

/** The seasons that a regression's residuals show, and the regression with their waves. */
export function* findSeasons(
  regression: Regression,
  search: PeriodSearch,
): Pausable<Pick<Found, 'regression' | 'seasons'>> {
  const { given, expected } = search
  if (!given && regression.t.length < leastRows) return { regression, seasons: [] }
  const highest = highestFrequency(regression.t)
  const spectrum = yield* spectrumOf(regression.t, regression.innovations, highest)
  let found: Found = { regression, spectrum, seasons: [] }
  const canShow = (period: number): boolean =>
    !isExact(found) && spanOf(found) / period >= leastExpectedRepeats && spanOf(found) / period <= 1.03 * highest
  for (const period of (given ?? expected).toSorted((a, b) => a - b)) {
    if (!given && !canShow(period)) continue
    const season = yield* tested(found, period)
    // The errors' own process absorbs a slow season that is weak, and is then a poor measure of the noise near it.
    if (given || season.gain > leastGain || (yield* evidenceFor(found, season)) > 0)
      found = yield* withSeason(found, season.orders.length > 0 ? season : { period, orders: [1] })
  }
  if (given) return found
  while (found.seasons.length < mostSeasons && !isExact(found)) {
    const season = yield* nextFromSpectrum(found, search)
    const next = season?.orders.length && isCovered(found, season) ? yield* withSeason(found, season) : undefined
    if (!season || !next || isSlight(next)) break
    found = next
    // If that was a day, a week has power at many harmonics, each of which would pass for a period.
    const canBeDay = expected.length === 0 && found.seasons.length < mostSeasons && canShow(7 * season.period)
    const week = canBeDay && (yield* tested(found, 7 * season.period))
    if (week && (yield* evidenceFor(found, week)) > 0 && (yield* keepsStep(found, week)))
      found = yield* withSeason(found, week)
  }
  if (expected.length > 0 || found.seasons.length > 0) return found
  const tried = yield* mapPausing(commonPeriods.filter(canShow), (period) => tested(found, period))
  const common = yield* bestOf(found, tried, leastGain)
  return common && isCovered(found, common) ? yield* withSeason(found, common) : found
}
