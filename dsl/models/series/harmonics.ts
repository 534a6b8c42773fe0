// The evidence for one period, from the spectrum of a regression's innovations. Times and periods are counted in usual gaps.
import { range } from '../../tensor/shape.js'
import { logLikelihoodOf, type Regression, withColumns, withLikeliestErrors } from './regression.js'
import { backgroundAt, powerAt, type Spectrum, spectrumOf } from './spectrum.js'

/** A period, and the multiples of its frequency that the data show. */
export interface Harmonics {
  readonly period: number
  readonly orders: readonly number[]
}

/** Each harmonic adds two numbers to the state. */
const mostHarmonics = 12
const [lowOrders, highestOrder] = [6, 42]

/** A cosine and a sine for each order. */
export const wavesOf = (t: Float64Array, { period, orders }: Harmonics): Float64Array[] =>
  orders.flatMap((order) => {
    const [cosines, sines] = [new Float64Array(t.length), new Float64Array(t.length)]
    for (let row = 0; row < t.length; row++) {
      const angle = 2 * Math.PI * (((order * t[row]) / period) % 1)
      cosines[row] = Math.cos(angle)
      sines[row] = Math.sin(angle)
    }
    // At the Nyquist frequency the sine is nearly 0 at every row, and would need a vast coefficient.
    return [cosines, sines.some((sine) => Math.abs(sine) > 0.5) ? sines : sines.fill(0)]
  })

/** The log likelihood ratio of the likeliest variance, where the power is this multiple of what noise would have. */
export const gainOf = (ratio: number): number => (ratio > 1 ? ratio - 1 - Math.log(ratio) : 0)

/** What a harmonic must gain to be worth its place, in nats. */
const harmonicCost = 1

export interface Tested extends Harmonics {
  readonly gain: number
}

/** The search so far. */
export interface Found {
  readonly regression: Regression
  readonly spectrum: Spectrum
  readonly seasons: readonly Harmonics[]
}

export const spanOf = ({ regression: { t } }: Found): number => t[t.length - 1]

/** A season that changes has power beside each of its harmonics, which is no further period. */
export const isTaken = (found: Found, frequency: number, cycles: number): boolean =>
  found.seasons.some(({ period, orders }) =>
    orders.some((order) => Math.abs((order * spanOf(found)) / period - frequency) < Math.max(cycles, frequency / 50)),
  )

/** Each harmonic's power is set against what is left near it once all are subtracted, since in a short series they lie close. */
export const tested = (found: Found, period: number): Tested => {
  const { regression, spectrum } = found
  const { t, columns } = regression
  const frequency = spanOf(found) / period
  const isProminent = (order: number): boolean =>
    powerAt(spectrum, order * frequency) > 12 * backgroundAt(spectrum, order * frequency)
  const tried = range(highestOrder)
    .map((place) => place + 1)
    .filter((order) => order * frequency <= 1.03 * spectrum.highest && !isTaken(found, order * frequency, 0.5))
    .filter((order) => order <= lowOrders || isProminent(order))
    .slice(0, Math.max(1, Math.floor((t.length - columns.length) / 3.5)))
  const left = spectrumOf(
    t,
    withColumns(regression, wavesOf(t, { period, orders: tried })).innovations,
    spectrum.highest,
  )
  // The waves take their share of the noise with them.
  const kept = (1 - (2 * tried.length) / t.length) ** 2
  const gains = tried.map((order) => ({
    order,
    gain: gainOf((kept * powerAt(spectrum, order * frequency)) / backgroundAt(left, order * frequency)) - harmonicCost,
  }))
  // Whitening favours high orders, and a forecast needs the low ones most.
  const clear = gains.filter(({ gain }) => gain > 0).sort((a, b) => b.gain / b.order ** 2 - a.gain / a.order ** 2)
  const lastLow = Math.max(0, ...clear.map(({ order }) => (order <= lowOrders ? order : 0)))
  const chosen = [...clear, ...gains.filter(({ order, gain }) => gain <= 0 && order <= lastLow + 1)].slice(
    0,
    mostHarmonics,
  )
  const orders = chosen.map(({ order }) => order).sort((a, b) => a - b)
  // Harmonics that are all multiples of one order belong to a shorter period.
  const isShorter = [2, 3, 4, 5, 6, 7].some((step) =>
    clear.every(({ order, gain }) => order % step === 0 || (order > 1 && gain < 2)),
  )
  const gain = chosen.reduce((total, one) => total + (one.order <= lastLow || one.gain > 0 ? one.gain : 0), 0)
  return { period, orders, gain: isShorter ? 0 : gain }
}

export const withSeason = ({ regression, spectrum, seasons }: Found, { period, orders }: Harmonics): Found => {
  const next = withLikeliestErrors(withColumns(regression, wavesOf(regression.t, { period, orders })))
  return {
    regression: next,
    spectrum: spectrumOf(next.t, next.innovations, spectrum.highest),
    seasons: [...seasons, { period, orders }],
  }
}

/** Whether it is a harmonic of a season that was found, kept or not. */
export const isHarmonic = (found: Found, frequency: number): boolean =>
  found.seasons.some(({ period }) => {
    const [fundamental, order] = [spanOf(found) / period, Math.round((frequency * period) / spanOf(found))]
    return fundamental > 10 && Math.abs(order * fundamental - frequency) < 0.5
  })

const likelihoodWith = ({ regression }: Found, season: Harmonics): number =>
  logLikelihoodOf(withColumns(regression, wavesOf(regression.t, season)))

/** The likeliest period near this one or, if that is hardly likelier, the first of the `round` ones. */
export const refined = (found: Found, { period, orders }: Harmonics, round: readonly number[]): number => {
  const span = spanOf(found)
  const valueAt = (frequency: number): number =>
    likelihoodWith(found, { period: span / frequency, orders: orders.slice(0, 4) })
  let [frequency, most] = [span / period, valueAt(span / period)]
  for (const step of [0.16, 0.08, 0.04, 0.02, 0.01, 0.005])
    for (const next of [frequency + step, frequency - step]) {
      const value = valueAt(next)
      if (value > most) [frequency, most] = [next, value]
    }
  // The likelihood takes the phase to be fixed, and so is too sure of the period.
  const isNear = (other: number): boolean =>
    Math.abs(span / other - frequency) < 0.05 ||
    (Math.abs(span / other - frequency) < 0.5 && valueAt(span / other) > most - 3)
  return round.find(isNear) ?? span / frequency
}
