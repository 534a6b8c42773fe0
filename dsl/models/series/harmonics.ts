// The evidence for one period, from the spectrum of a regression's innovations. Times and periods are counted in usual gaps.
import type { Pausable } from '../../pausable.js'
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

const waveOf = (t: Float64Array, period: number, order: number): Float64Array[] => {
  const [cosines, sines] = [new Float64Array(t.length), new Float64Array(t.length)]
  for (let row = 0; row < t.length; row++) {
    const angle = 2 * Math.PI * (((order * t[row]) / period) % 1)
    cosines[row] = Math.cos(angle)
    sines[row] = Math.sin(angle)
  }
  // At the Nyquist frequency the sine is nearly 0 at every row, and would need a vast coefficient.
  return [cosines, sines.some((sine) => Math.abs(sine) > 0.5) ? sines : sines.fill(0)]
}

/** A cosine and a sine for each order. */
export function* wavesOf(t: Float64Array, { period, orders }: Harmonics): Pausable<Float64Array[]> {
  const waves: Float64Array[] = []
  for (const order of orders) {
    yield
    waves.push(...waveOf(t, period, order))
  }
  return waves
}

function* withWaves(regression: Regression, season: Harmonics): Pausable<Regression> {
  return yield* withColumns(regression, yield* wavesOf(regression.t, season))
}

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
export function* tested(found: Found, period: number): Pausable<Tested> {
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
  const { innovations } = yield* withWaves(regression, { period, orders: tried })
  const left = yield* spectrumOf(t, innovations, spectrum.highest)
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

export function* withSeason({ regression, spectrum, seasons }: Found, { period, orders }: Harmonics): Pausable<Found> {
  const next = yield* withLikeliestErrors(yield* withWaves(regression, { period, orders }))
  return {
    regression: next,
    spectrum: yield* spectrumOf(next.t, next.innovations, spectrum.highest),
    seasons: [...seasons, { period, orders }],
  }
}

/** Whether it is a harmonic of a season that was found, kept or not. */
export const isHarmonic = (found: Found, frequency: number): boolean =>
  found.seasons.some(({ period }) => {
    const [fundamental, order] = [spanOf(found) / period, Math.round((frequency * period) / spanOf(found))]
    return fundamental > 10 && Math.abs(order * fundamental - frequency) < 0.5
  })

/** The likeliest period near this one or, if that is hardly likelier, the first of the `round` ones. */
export function* refined(found: Found, { period, orders }: Harmonics, round: readonly number[]): Pausable<number> {
  const span = spanOf(found)
  function* valueAt(frequency: number): Pausable<number> {
    return logLikelihoodOf(yield* withWaves(found.regression, { period: span / frequency, orders: orders.slice(0, 4) }))
  }
  let [frequency, most] = [span / period, yield* valueAt(span / period)]
  for (const step of [0.16, 0.08, 0.04, 0.02, 0.01, 0.005])
    for (const next of [frequency + step, frequency - step]) {
      const value = yield* valueAt(next)
      if (value > most) [frequency, most] = [next, value]
    }
  // The likelihood takes the phase to be fixed, and so is too sure of the period.
  for (const other of round) {
    const apart = Math.abs(span / other - frequency)
    if (apart < 0.05 || (apart < 0.5 && (yield* valueAt(span / other)) > most - 3)) return other
  }
  return span / frequency
}
