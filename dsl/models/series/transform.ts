// The transform of y under which a series is likeliest.
import { meanAndDeviation } from '../../averages.js'
import { mapPausing, type Pausable } from '../../pausable.js'
import { logLikelihoodOf, noiseVariance, type Problem, regress, type Regression } from './regression.js'

/** z = y at a power of 1, and otherwise Box and Cox's transform of u = (y + shift)/scale: log u, or 2(√u − 1). */
export interface Transform {
  readonly power: 1 | 0.5 | 0
  readonly shift: number
  readonly scale: number
}

export const none: Transform = { power: 1, shift: 0, scale: 1 }

const transformed = ({ power, shift, scale }: Transform, y: number): number =>
  power === 1 ? y : power === 0 ? Math.log((y + shift) / scale) : 2 * (Math.sqrt((y + shift) / scale) - 1)

export const untransformed = ({ power, shift, scale }: Transform, z: number): number =>
  power === 1 ? z : scale * (power === 0 ? Math.exp(z) : Math.max(0, 1 + z / 2) ** 2) - shift

/** Counts that come as low as this may come to 0 later. */
const fewCounts = 20

/** A transform gains without limit by spreading out tied zeros. So a few rule out the logarithm, and many the root too. */
export const transformsFor = (values: Float64Array): Transform[] => {
  const { mean, deviation } = meanAndDeviation(values)
  const zeros = values.filter((y) => y === 0).length
  if (deviation === 0 || zeros > values.length / 5 || values.some((y) => y < 0)) return [none]
  const least = values.reduce((low, y) => (y > 0 && y < low ? y : low), Infinity)
  const shift = least <= fewCounts && values.every(Number.isInteger) ? 1 : zeros > 0 ? least : 0
  const root: Transform = { power: 0.5, shift, scale: mean + shift }
  return zeros > 0 ? [none, root] : [none, root, { power: 0, shift, scale: 1 }]
}

/** What a transform must gain, in nats. In a handful of rows chance gains more, and only a steady growth should pass. */
const transformCost = (rows: number): number => (rows < 10 ? 8 : 2)

/** Where log y is less certain than this one row ahead, the mean of a forecast, exp(m + v/2), is far above all the data. */
const mostLogVariance = 1

export interface Transformed {
  readonly transform: Transform
  /** The regression is of (z − centre)/spread. */
  readonly centre: number
  readonly spread: number
  readonly regression: Regression
  /** The log likelihood of y itself, less the transform's cost. */
  readonly evidence: number
}

function* under(transform: Transform, { y: values, ...problem }: Problem): Pausable<Transformed> {
  const { power, shift, scale } = transform
  const z = values.map((y) => transformed(transform, y))
  const { mean: centre, deviation } = meanAndDeviation(z)
  const spread = deviation || Math.abs(centre) || 1
  const regression = yield* regress({ ...problem, y: z.map((value) => (value - centre) / spread) })
  const logJacobian = values.reduce(
    (total, y) => total + (power === 1 ? 0 : (power - 1) * Math.log((y + shift) / scale)) - Math.log(scale * spread),
    0,
  )
  const evidence = logLikelihoodOf(regression) + logJacobian - (power === 1 ? 0 : transformCost(values.length))
  return { transform, centre, spread, regression, evidence }
}

/** The variance of z one row ahead, as a geometric mean over the rows. */
const stepVariance = ({ spread, regression }: Transformed): number =>
  spread ** 2 * noiseVariance(regression) * Math.exp(regression.filter.logDeterminant / regression.t.length)

/** The regression on these columns under the transform that makes y itself likeliest. */
export function* underBestTransform(transforms: readonly Transform[], problem: Problem): Pausable<Transformed> {
  const fits = yield* mapPausing(transforms, (transform) => under(transform, problem))
  return fits
    .filter((fit) => fit.transform.power > 0 || stepVariance(fit) < mostLogVariance)
    .reduce((best, next) => (next.evidence > best.evidence ? next : best))
}
