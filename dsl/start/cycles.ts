// The cycles that a kernel may start from: peaks of the periodogram, less those of other terms, and their fundamentals.
import type { Column, Cycle, StartData } from '../component/start.js'
import { range } from '../tensor/shape.js'
import { type Peak, peaksOf } from './periodogram.js'

interface Spectrum {
  readonly span: number
  readonly peaks: readonly Peak[]
}

const spectrumAlong = (along: Column, target: Column): Spectrum => {
  const [values, targets] =
    along.moreValues && target.moreValues ? [along.moreValues, target.moreValues] : [along.values, target.values]
  const rows = range(values.length)
    .filter((row) => !Number.isNaN(targets[row]))
    .sort((a, b) => values[a] - values[b])
  const span = values[rows[rows.length - 1]] - values[rows[0]]
  if (!(span > 0) || target.deviation === 0) return { span, peaks: [] }
  const t = Float64Array.from(rows, (row) => (values[row] - values[rows[0]]) / span)
  const y = Float64Array.from(rows, (row) => (targets[row] - target.mean) / target.deviation)
  return { span, peaks: peaksOf(t, y) }
}

const spectra = new WeakMap<Column, Spectrum>()

const spectrumOf = (column: Column, target: Column): Spectrum => {
  const spectrum = spectra.get(column) ?? spectrumAlong(column, target)
  spectra.set(column, spectrum)
  return spectrum
}

/** The harmonics that a periodic kernel follows at the lengthscale that it starts with. */
const orders = [1, 2, 3, 4]

/** Whether two frequencies agree to within a quarter of a peak's width. */
const coincide = (first: number, second: number): boolean => Math.abs(first - second) < 1 / 4

const isHarmonicOf = (fundamental: number, { frequency }: Peak): boolean =>
  orders.some((order) => coincide(order * fundamental, frequency))

/** A fundamental must repeat this often, since a curved trend has peaks below. */
const leastRepeats = 3

/** A peak's fundamental, with the strength of all its harmonics: the fraction of its frequency that explains the most peaks. */
const fundamentalOf = (peak: Peak, peaks: readonly Peak[]): Peak => {
  const others = peaks.filter(
    (one) => one.prominence > 8 && one.strength < peak.strength && one.strength > 0.03 * peak.strength,
  )
  const harmonicsOf = (fundamental: number): Peak[] => others.filter((one) => isHarmonicOf(fundamental, one))
  const frequency = orders
    .map((order) => peak.frequency / order)
    .reduce((best, next) => (next >= leastRepeats && harmonicsOf(next).length > harmonicsOf(best).length ? next : best))
  return {
    ...peak,
    frequency,
    strength: harmonicsOf(frequency).reduce((total, one) => total + one.strength, peak.strength),
  }
}

/** The peaks of the first target along each column, less those that are taken, as `regroup` sees them. The strongest is first. */
const ranked = ({ columns, targets: [target], taken }: StartData, regroup: typeof fundamentalOf): Cycle[] =>
  (target ? columns : [])
    .flatMap((along, column) => {
      const { span, peaks } = spectrumOf(along, target)
      const others = taken.filter((one) => one.column === along)
      const free = peaks.filter(
        (peak) => !others.some((one) => one.withHarmonics && isHarmonicOf(span / one.period, peak)),
      )
      const used = others.map(({ period }) => span / period)
      return peaks.flatMap((peak) => {
        // A harmonic of another term's period adds little, though more than noise does.
        const { frequency, strength } = free.includes(peak)
          ? regroup(peak, free)
          : { ...peak, strength: 0.03 * peak.strength }
        if (used.some((other) => coincide(other, frequency))) return []
        used.push(frequency)
        return { cycle: { column, period: span / frequency, span }, strength }
      })
    })
    .sort((a, b) => b.strength - a.strength)
    .map(({ cycle }) => cycle)

export const cyclesOf = (data: StartData): Cycle[] => ranked(data, (peak) => peak)

export const fundamentalsOf = (data: StartData): Cycle[] => ranked(data, fundamentalOf)
