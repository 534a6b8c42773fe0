import type { Column, Cycle } from '../component/start.js'
import { range } from '../tensor/shape.js'
import { median } from './spacing.js'

/** Frequencies for each cycle over the span, which is the width of a peak. */
const oversampling = 5
const mostCycles = 2048
/** A wave that repeats less often than this cannot be told from a trend. */
const leastCycles = 1.5

const dot = (first: Float64Array, second: Float64Array): number =>
  first.reduce((total, value, place) => total + value * second[place], 0)

/** What is left of y after least squares on the powers of t up to `degree`, by Gram–Schmidt. */
const detrended = (t: Float64Array, y: Float64Array, degree: number): Float64Array => {
  const less = (values: Float64Array, basis: Float64Array): Float64Array => {
    const weight = dot(values, basis) / dot(basis, basis) || 0
    return values.map((value, place) => value - weight * basis[place])
  }
  const bases: Float64Array[] = []
  for (const power of range(degree + 1))
    bases.push(
      bases.reduce(
        less,
        t.map((value) => value ** power),
      ),
    )
  return bases.reduce(less, y)
}

/** |Σ y·exp(2πi·f·t)|² at f = k/oversampling, for t from 0 to 1. Each row's phase is advanced by a rotation. */
const periodogram = (t: Float64Array, y: Float64Array, count: number): Float64Array => {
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

type Peak = Cycle & { readonly power: number }

const peaksAlong = ({ values }: Column, target: Column, column: number): Peak[] => {
  const rows = range(values.length).filter((row) => !Number.isNaN(target.values[row]))
  const sorted = [...new Set(rows.map((row) => values[row]))].sort((a, b) => a - b)
  if (sorted.length < 6 || target.deviation === 0) return []
  const span = sorted[sorted.length - 1] - sorted[0]
  const t = Float64Array.from(rows, (row) => (values[row] - sorted[0]) / span)
  const y = Float64Array.from(rows, (row) => (target.values[row] - target.mean) / target.deviation)
  // Up to the Nyquist frequency of the median gap. The small addition keeps rounding from moving the last frequency.
  const nyquist = span / (2 * median(sorted.slice(1).map((value, place) => value - sorted[place])))
  const count = Math.floor(oversampling * Math.min(mostCycles, nyquist) + 1e-3) + 2
  const power = periodogram(t, detrended(t, y, 2), count)
  const peaks = range(count - 1)
    .filter((k) => k >= leastCycles * oversampling && power[k] > power[k - 1] && power[k] >= power[k + 1])
    .sort((a, b) => power[b] - power[a])
    .slice(0, 64)
  // The first side lobe of a peak lies 1.4 cycles from it, with a twentieth of its power.
  const isLobe = (k: number): boolean =>
    peaks.some((other) => power[k] < (0.3 * power[other]) / Math.max(1, ((k - other) / oversampling) ** 2))
  return peaks
    .filter((k) => !isLobe(k))
    .map((k) => {
      const vertex = (0.5 * (power[k - 1] - power[k + 1])) / (power[k - 1] - 2 * power[k] + power[k + 1])
      // Slow drift has much power at low frequencies, and no peak that stands out from its surroundings.
      const sides = [power.subarray(Math.max(0, k - 6 * oversampling), k), power.subarray(k, k + 6 * oversampling)]
      const standsOut = sides.every((side) => power[k] > 10 * median([...side]))
      return { column, span, period: (span * oversampling) / (k + vertex), power: (standsOut ? 30 : 1) * power[k] }
    })
}

const found = new WeakMap<Column, Peak[]>()

/** The peaks of the periodogram of one target along each column, the strongest first. One that stands out from its surroundings counts for more. */
export const cyclesOf = (columns: readonly Column[], target: Column | undefined): Cycle[] =>
  columns
    .flatMap((one, column) => {
      if (target && !found.has(one)) found.set(one, peaksAlong(one, target, column))
      return (found.get(one) ?? []).map((peak) => ({ ...peak, column }))
    })
    .sort((a, b) => b.power - a.power)
