// The periodogram of a series, and the level of the noise in it. A frequency counts cycles over the span of the times.
import { medianOf } from '../../averages.js'
import type { Pausable } from '../../pausable.js'
import { fastPeriodogram } from '../../start/fourier.js'

/** Frequencies for each cycle over the span. */
export const oversampling = 4
const largestTransform = 2 ** 20

export interface Spectrum {
  /** The highest frequency that the times show. */
  readonly highest: number
  /** |Σ y·exp(2πi·f·t)|² at f = k/oversampling, up to `highest`. */
  readonly power: Float64Array
}

/** Uneven times show waves up to the Nyquist frequency of their short gaps. */
export const highestFrequency = (t: Float64Array): number => {
  const gaps = t.map((time, row) => row && time - t[row - 1]).filter((gap) => gap > 0)
  // Months differ in length, and are even all the same.
  const short = gaps.toSorted()[Math.floor(gaps.length / 10)]
  const gap = short > 0.85 ? 1 : Math.max(short, 1 / 8)
  return Math.min(t[t.length - 1] / (2 * gap), largestTransform / (4 * oversampling))
}

export function* spectrumOf(t: Float64Array, y: Float64Array, highest: number): Pausable<Spectrum> {
  yield
  const power = fastPeriodogram(t, y, oversampling * t[t.length - 1], Math.ceil(oversampling * highest) + 2)
  yield
  return { highest, power }
}

export const powerAt = ({ power }: Spectrum, frequency: number): number =>
  power[Math.min(power.length - 1, Math.round(oversampling * frequency))]

/** The mean power that noise has near a frequency, from the median on whichever side has more. */
export const backgroundAt = ({ power }: Spectrum, frequency: number): number => {
  const centre = Math.round(oversampling * frequency)
  const reach = Math.round(oversampling * Math.min(64, Math.max(8, frequency / 4)))
  const sides = [
    power.subarray(Math.max(oversampling, centre - reach), Math.max(0, centre - oversampling + 1)),
    power.subarray(centre + oversampling, centre + reach),
  ].filter((side) => side.length > oversampling)
  return Math.max(...(sides.length > 0 ? sides : [power]).map(medianOf)) / Math.LN2
}

/** The frequencies of the highest local maxima that `admits` lets in, the highest first. */
export const highestPeaks = ({ power }: Spectrum, count: number, admits: (frequency: number) => boolean): number[] => {
  const peaks: number[] = []
  for (let k = 1; k < power.length - 1; k++)
    if (power[k] > power[k - 1] && power[k] >= power[k + 1] && admits(k / oversampling)) peaks.push(k)
  return peaks
    .sort((a, b) => power[b] - power[a])
    .slice(0, count)
    .map(
      (k) => (k + (0.5 * (power[k - 1] - power[k + 1])) / (power[k - 1] - 2 * power[k] + power[k + 1])) / oversampling,
    )
}
