// Shifts of level, and lone outliers: the rows at which a step or a spike explains far more than noise would.
import { dot, logLikelihoodOf, noiseVariance, type Regression, withColumns, withLikeliestErrors } from './regression.js'

export interface Break {
  /** The first row at the new level, or the outlier's. */
  readonly row: number
  readonly isShift: boolean
}

export const columnOf = (t: Float64Array, { row, isShift }: Break): Float64Array =>
  new Float64Array(t.length).fill(1, row, isShift ? t.length : row + 1)

/** A level that has lasted fewer rows than this may be an outlier. */
const leastRows = 2
const mostBreaks = 8
/** The rows on each side whose innovations give the local size of the noise. */
const reach = 20

/**
 * The step or spike that takes the most from the sum of squares, ⟨e, z⟩²/‖z‖² for a whitened column z. One backward pass finds
 * both for every row: under an input of 1 from a filter's state m on, ‖z‖² = am² + 2bm + c and ⟨e, z⟩ = dm + f.
 */
const strongestBreak = ({ t, filter, innovations }: Regression, passed: ReadonlySet<number>): Break | undefined => {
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
    const canShift = row >= leastRows && row <= t.length - leastRows && t[row] > t[row - 1]
    // The last row may as well be the first of a new level.
    const [asShift, asOutlier] = [canShift ? f ** 2 / c : 0, row < t.length - 1 ? spikeProduct ** 2 / spikeSquare : 0]
    if (Math.max(asShift, asOutlier) > most)
      [best, most] = [{ row, isShift: asShift > asOutlier }, Math.max(asShift, asOutlier)]
  }
  return best
}

/** The breaks that a regression's residuals show, and the regression with a column for each. */
export const findBreaks = (start: Regression): { readonly regression: Regression; readonly breaks: Break[] } => {
  const { t } = start
  const threshold = Math.log(t.length) + 8
  const [breaks, passed] = [[] as Break[], new Set<number>()]
  let regression = start
  while (passed.size < Math.min(mostBreaks, (t.length - start.columns.length) / 10)) {
    const next = strongestBreak(regression, passed)
    if (!next) break
    passed.add(next.row)
    const extended = withColumns(regression, [columnOf(t, next)])
    // Errors that were fitted without the break have absorbed much of it, so it need gain only a part before they are refitted.
    if (logLikelihoodOf(extended) - logLikelihoodOf(regression) < threshold / 4) break
    const refitted = withLikeliestErrors(extended)
    // In a turbulent stretch a large move is no break.
    const near = refitted.innovations.subarray(Math.max(0, next.row - reach), next.row + reach)
    const turbulence = Math.max(1, dot(near, near) / near.length / noiseVariance(refitted))
    if (logLikelihoodOf(refitted) - logLikelihoodOf(regression) < threshold * turbulence) continue
    breaks.push(next)
    regression = refitted
  }
  return { regression, breaks }
}
