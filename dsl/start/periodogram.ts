// The peaks of a series' periodogram. A frequency counts cycles over the span of the times, so a peak is about 1 wide.
import { medianOf } from '../averages.js'
import { range } from '../tensor/shape.js'
import { detrended, withoutWave } from './detrend.js'
import { fastPeriodogram } from './fourier.js'

export interface Peak {
  readonly frequency: number
  /** The power over the median power nearby. Noise exceeds c with a probability of about 2⁻ᶜ. */
  readonly prominence: number
  /** The power, less a discount if the peak may be noise, a trend or an alias. */
  readonly strength: number
}

/** Frequencies for each cycle over the span. */
const oversampling = 5
/** The highest frequency, or the number of rows if they are more than `mostSummed`. */
const mostCycles = 2048
/** Beyond this many rows, a transform on a grid stands in for the sums. */
const mostSummed = 4096
/** A wave that repeats less often than this cannot be told from a trend. */
const leastCycles = 1.5
/** Below this frequency, drift makes peaks too. A random walk's power falls as 1/frequency². */
const driftCycles = 10
/** The waves that are subtracted in turn, each at the cost of one periodogram. */
const mostWaves = 8

/** |Σ y·exp(2πi·f·t)|² at f = k/oversampling, for t from 0 to 1. Each row's phase is advanced by a rotation. */
const periodogram = (t: Float64Array, y: Float64Array, count: number): Float64Array => {
  if (t.length > mostSummed) return fastPeriodogram(t, y, oversampling, count)
  const [real, imaginary] = [new Float64Array(count), new Float64Array(count)]
  t.forEach((time, row) => {
    const angle = (2 * Math.PI * time) / oversampling
    const [cos, sin] = [Math.cos(angle), Math.sin(angle)]
    for (let k = 0, a = y[row], b = 0; k < count; k++) {
      real[k] += a
      imaginary[k] += b
      const next = a * cos - b * sin
      b = a * sin + b * cos
      a = next
    }
  })
  return real.map((value, k) => value ** 2 + imaginary[k] ** 2)
}

/** The local maxima, the strongest first. Those that are clear stand out further than noise would at any frequency. */
const peaksIn = (power: Float64Array, nyquist: number): (Peak & { readonly isClear: boolean })[] => {
  const threshold = Math.log2(power.length / oversampling) + 5
  const reach = 8 * oversampling
  const overall = medianOf(power)
  return range(power.length - 1)
    .filter((k) => k >= leastCycles * oversampling && power[k] > power[k - 1] && power[k] >= power[k + 1])
    .map((k) => {
      const vertex = (0.5 * (power[k - 1] - power[k + 1])) / (power[k - 1] - 2 * power[k] + power[k + 1])
      const frequency = (k + vertex) / oversampling
      // Slow drift has power that falls with the frequency, so the higher side counts. Detrending has emptied the first cycle.
      const sides = [
        power.subarray(Math.max(oversampling, k - reach), k - oversampling),
        power.subarray(k + oversampling, k + reach),
      ]
      const background = Math.max(...sides.map((side) => (side.length >= oversampling ? medianOf(side) : 0))) || overall
      const prominence = power[k] / background
      const isClear = prominence > threshold
      // Discounts for what else the peak may be. Where the background is no higher than elsewhere, there is no drift.
      const asNoise = isClear ? 1 : prominence / threshold / 3
      const asDrift = Math.min(1, Math.max((frequency / driftCycles) ** 2, overall / background))
      const asAlias = frequency > nyquist + 1 ? 0.5 : 1
      return { frequency, prominence, isClear, strength: power[k] * asNoise * asDrift * asAlias }
    })
    .filter(({ frequency, isClear }) => isClear || frequency <= nyquist + 1)
    .sort((a, b) => b.strength - a.strength)
}

/**
 * The peaks for sorted times from 0 to 1, the strongest first. Each clear wave is subtracted before the next is sought,
 * which removes its side lobes and, at uneven times, its aliases.
 */
export const peaksOf = (t: Float64Array, y: Float64Array): Peak[] => {
  const gaps = t.map((time, row) => row && time - t[row - 1]).filter((gap) => gap > 0)
  if (gaps.length < 5) return []
  const gap = medianOf(gaps)
  // Uneven times show waves up to the Nyquist frequency of their short gaps. The addition keeps rounding from moving the last.
  const highest = Math.min(
    t.length > mostSummed ? t.length : mostCycles,
    0.5 / gaps.toSorted()[Math.floor(gaps.length / 10)],
  )
  const count = Math.floor(oversampling * highest + 1e-3) + 2

  const found: Peak[] = []
  const isNew = ({ frequency }: Peak): boolean => found.every((peak) => Math.abs(peak.frequency - frequency) > 1.2)
  let residual = detrended(t, y, gap)
  for (;;) {
    const peaks = peaksIn(periodogram(t, residual, count), 0.5 / gap).filter(isNew)
    const next = peaks.find(({ isClear }) => isClear)
    if (!next || found.length === Math.min(mostWaves, gaps.length >> 3))
      return [...found, ...peaks.slice(0, 64)].sort((a, b) => b.strength - a.strength)
    found.push(next)
    residual = withoutWave(t, residual, next.frequency)
  }
}
