// Shifts of level, and lone outliers: the rows at which a step or a spike explains far more than noise would.
import type { Pausable } from '../../pausable.js'
import {
  coefficientsOf,
  dot,
  logLikelihoodOf,
  noiseVariance,
  type Regression,
  residualsOf,
  withColumns,
  withLikeliestErrors,
} from './regression.js'

export interface Break {
  /** The first row at the new level, or the outlier's. */
  readonly row: number
  readonly isShift: boolean
}

/** The kinds of break that are sought. */
export type BreakKinds = Readonly<Record<'spikes' | 'shifts', boolean>>

/**
 * Where most values are 0, as in the sales of a spare part, the spikes are the series itself. So are the shifts where most values
 * repeat the one before and several do not, as in a bank's rate. A fit that took them out would have a band of no width.
 */
export const breakKindsFor = (values: Float64Array): BreakKinds => {
  const few = values.length / 3
  const moves = values.filter((y, row) => row > 0 && y !== values[row - 1]).length
  return { spikes: values.filter((y) => y !== 0).length >= few, shifts: moves < 3 || moves >= few }
}

export const columnOf = (t: Float64Array, { row, isShift }: Break): Float64Array =>
  new Float64Array(t.length).fill(1, row, isShift ? t.length : row + 1)

/** A level that has lasted fewer rows than this may be an outlier. */
const leastRows = 2
const canShift = (t: Float64Array, row: number): boolean =>
  row >= leastRows && row <= t.length - leastRows && t[row] > t[row - 1]

const mostBreaks = 8
/** The rows on each side whose innovations give the local size of the noise. */
const reach = 20

/**
 * The step or spike that takes the most from the sum of squares, ⟨e, z⟩²/‖z‖² for a whitened column z. One backward pass finds
 * both for every row: under an input of 1 from a filter's state m on, ‖z‖² = am² + 2bm + c and ⟨e, z⟩ = dm + f.
 */
const strongestBreak = (
  { t, y, filter, innovations }: Regression,
  passed: ReadonlySet<number>,
  kinds: BreakKinds,
): Break | undefined => {
  let [a, b, c, d, f] = [0, 0, 0, 0, 0]
  let [best, most]: [Break | undefined, number] = [undefined, 0]
  for (let row = t.length - 1; row >= 0; row--) {
    const [decay, gain, scale] = [filter.decays[row], filter.gains[row], filter.scales[row]]
    const kept = decay * (1 - gain)
    const [spikeSquare, spikeProduct] = [scale ** 2 + a * gain ** 2, innovations[row] * scale + d * gain]
    c += spikeSquare + 2 * b * gain
    f += spikeProduct
    b = -decay * scale ** 2 + kept * (a * gain + b)
    a = (decay * scale) ** 2 + a * kept ** 2
    d = -decay * scale * innovations[row] + d * kept
    if (passed.has(row)) continue
    const canSpike = kinds.spikes && (kinds.shifts || (y[row] !== y[row - 1] && y[row] !== y[row + 1]))
    const [asShift, asOutlier] = [
      kinds.shifts && canShift(t, row) ? f ** 2 / c : 0,
      canSpike ? spikeProduct ** 2 / spikeSquare : 0,
    ]
    if (Math.max(asShift, asOutlier) > most)
      [best, most] = [{ row, isShift: asShift > asOutlier }, Math.max(asShift, asOutlier)]
  }
  return best
}

/** Some breaks, and the regression with a column for each. */
interface Broken {
  readonly regression: Regression
  readonly breaks: readonly Break[]
}

/** What a break must gain, in nats. With few rows to spare beyond the columns, chance alone gains more. */
const thresholdFor = ({ t, columns }: Regression): number =>
  (Math.log(t.length) + 8) * Math.max(1, (0.7 * t.length) / Math.max(1, t.length - columns.length - 1))

/** The regression with a further break, and with errors to suit, if the break gains enough. */
function* withBreak(regression: Regression, next: Break): Pausable<Regression | 'weak' | 'doubtful'> {
  const threshold = thresholdFor(regression)
  const extended = yield* withColumns(regression, [columnOf(regression.t, next)])
  // Errors that were fitted without the break have absorbed much of it, so it need gain only a part before they are refitted.
  if (logLikelihoodOf(extended) - logLikelihoodOf(regression) < threshold / 4) return 'weak'
  const refitted = yield* withLikeliestErrors(extended)
  // In a turbulent stretch a large move is no break.
  const near = refitted.innovations.subarray(Math.max(0, next.row - reach), next.row + reach)
  const turbulence = Math.max(1, dot(near, near) / near.length / noiseVariance(refitted))
  return logLikelihoodOf(refitted) - logLikelihoodOf(regression) < threshold * turbulence ? 'doubtful' : refitted
}

/** The last row may as well be the first of a new level, so it is an outlier only this many deviations from its forecast. */
const lastRowDeviations = 10

function* withLastSpike(regression: Regression, spike: Break): Pausable<Regression | undefined> {
  const refitted = yield* withBreak(regression, spike)
  if (typeof refitted === 'string') return undefined
  const [size] = coefficientsOf(refitted).slice(-1)
  const deviations = (Math.abs(size) * refitted.filter.scales[spike.row]) / Math.sqrt(noiseVariance(refitted))
  return deviations > lastRowDeviations ? refitted : undefined
}

/** In a short series the line takes up much of a step, which `strongestBreak` does not allow for. So this shift is tried too. */
function* atLargestMove(regression: Regression): Pausable<Broken> {
  const residuals = residualsOf(regression)
  const moves = residuals.map((value, row) => (canShift(regression.t, row) ? Math.abs(value - residuals[row - 1]) : -1))
  const shift = { row: moves.reduce((best, move, row) => (move > moves[best] ? row : best), 0), isShift: true }
  const refitted = shift.row > 0 ? yield* withBreak(regression, shift) : 'weak'
  return typeof refitted === 'string' ? { regression, breaks: [] } : { regression: refitted, breaks: [shift] }
}

/** The breaks that a regression's residuals show. */
export function* findBreaks(start: Regression, kinds: BreakKinds): Pausable<Broken> {
  const last = start.t.length - 1
  const [breaks, passed] = [[] as Break[], new Set<number>()]
  let regression = start
  while (passed.size < Math.min(mostBreaks, (start.t.length - start.columns.length) / 10)) {
    const strongest = strongestBreak(regression, passed, kinds)
    const atEnd = strongest?.row === last ? yield* withLastSpike(regression, strongest) : undefined
    const next = atEnd ? strongest : strongestBreak(regression, new Set([...passed, last]), kinds)
    if (!next) break
    passed.add(next.row)
    const refitted = atEnd ?? (yield* withBreak(regression, next))
    if (refitted === 'weak') break
    if (refitted === 'doubtful') continue
    breaks.push(next)
    regression = refitted
  }
  return breaks.length === 0 && kinds.shifts ? yield* atLargestMove(start) : { regression, breaks }
}
