// Least squares under errors that are a Matérn 1/2 process plus noise. A scalar Kalman filter whitens them in linear time,
// so a structure is tried in a small part of the time that a fit takes. Times are sorted, and counted in usual gaps from 0.
import type { Pausable } from '../../pausable.js'

export interface Errors {
  readonly lengthscale: number
  /** What the process gains in variance over one gap, over the variance of the noise. */
  readonly ratio: number
}

/** For each row: what is left of the state since the row before, the Kalman gain, and 1 over the innovation's deviation. */
export interface Filter extends Record<'decays' | 'gains' | 'scales', Float64Array> {
  readonly logDeterminant: number
}

interface Basis {
  readonly whitened: Float64Array
  readonly below: readonly number[]
  readonly diagonal: number
  readonly projection: number
}

export interface Regression {
  readonly t: Float64Array
  readonly y: Float64Array
  readonly columns: readonly Float64Array[]
  readonly errors: Errors
  readonly filter: Filter
  /** Each whitened column, with its row of the Cholesky factor L of their Gram matrix, and its entry of L⁻¹·Zᵀ·(whitened y). */
  readonly bases: readonly Basis[]
  /** The whitened residuals. */
  readonly innovations: Float64Array
}

/** Most of a search's time is spent here. Four sums do not wait for each other, as one would for itself. */
export const dot = (first: Float64Array, second: Float64Array): number => {
  let a = 0,
    b = 0,
    c = 0,
    d = 0,
    row = 0
  for (; row + 3 < first.length; row += 4) {
    a += first[row] * second[row]
    b += first[row + 1] * second[row + 1]
    c += first[row + 2] * second[row + 2]
    d += first[row + 3] * second[row + 3]
  }
  for (; row < first.length; row++) a += first[row] * second[row]
  return a + b + c + d
}

const subtract = (from: Float64Array, multiple: number, values: Float64Array): void => {
  for (let row = 0; row < from.length; row++) from[row] -= multiple * values[row]
}

/** The variance of the process, over that of the noise. */
export const processVariance = ({ lengthscale, ratio }: Errors): number => -ratio / Math.expm1(-2 / lengthscale)

const filterFor = (t: Float64Array, errors: Errors): Filter => {
  const [decays, gains, scales] = [0, 1, 2].map(() => new Float64Array(t.length))
  const stationary = processVariance(errors)
  let [variance, logDeterminant] = [0, 0]
  for (let row = 0; row < t.length; row++) {
    decays[row] = row && Math.exp((t[row - 1] - t[row]) / errors.lengthscale)
    const predicted = stationary + decays[row] ** 2 * (variance - stationary)
    variance = gains[row] = predicted / (predicted + 1)
    scales[row] = 1 / Math.sqrt(predicted + 1)
    logDeterminant += Math.log1p(predicted)
  }
  return { decays, gains, scales, logDeterminant }
}

const whitened = ({ decays, gains, scales }: Filter, values: Float64Array): Float64Array => {
  const result = new Float64Array(values.length)
  for (let row = 0, state = 0; row < values.length; row++) {
    const innovation = values[row] - decays[row] * state
    state = decays[row] * state + gains[row] * innovation
    result[row] = scales[row] * innovation
  }
  return result
}

export const coefficientsOf = ({ bases }: Pick<Regression, 'bases'>): number[] => {
  const coefficients = bases.map(({ projection }) => projection)
  for (let column = bases.length - 1; column >= 0; column--) {
    coefficients[column] /= bases[column].diagonal
    bases[column].below.forEach((entry, earlier) => (coefficients[earlier] -= entry * coefficients[column]))
  }
  return coefficients
}

/** The same regression with further columns. One that the others already span gets a coefficient of 0. */
export function* withColumns(regression: Regression, added: readonly Float64Array[]): Pausable<Regression> {
  const [bases, innovations] = [[...regression.bases], whitened(regression.filter, regression.y)]
  const lessProducts = (value: number, first: readonly number[], second: readonly number[]): number =>
    first.reduce((rest, entry, place) => rest - entry * second[place], value)
  for (const column of added) {
    yield
    const own = whitened(regression.filter, column)
    const below: number[] = []
    for (const basis of bases) below.push(lessProducts(dot(own, basis.whitened), below, basis.below) / basis.diagonal)
    const square = dot(own, own)
    const rest = lessProducts(square, below, below)
    const diagonal = rest > 1e-8 * square ? Math.sqrt(rest) : Infinity
    const projections = bases.map(({ projection }) => projection)
    bases.push({
      whitened: own,
      below,
      diagonal,
      projection: lessProducts(dot(own, innovations), below, projections) / diagonal,
    })
  }
  coefficientsOf({ bases }).forEach((coefficient, column) => subtract(innovations, coefficient, bases[column].whitened))
  return { ...regression, columns: [...regression.columns, ...added], bases, innovations }
}

export type Problem = Pick<Regression, 't' | 'y' | 'columns' | 'errors'>

function* solved({ t, y, columns, errors }: Problem): Pausable<Regression> {
  const filter = filterFor(t, errors)
  return yield* withColumns({ t, y, errors, filter, columns: [], bases: [], innovations: y }, columns)
}

/** y less the fitted share of each column from `first` on. */
export const residualsOf = (regression: Regression, first: number = 0): Float64Array => {
  const residuals = regression.y.slice()
  coefficientsOf(regression).forEach((coefficient, column) => {
    if (column >= first) subtract(residuals, coefficient, regression.columns[column])
  })
  return residuals
}

/** For a y of about unit variance, less than this is rounding error. */
const leastVariance = 1e-16

type Whitened = Pick<Regression, 'filter' | 'innovations'>

export const noiseVariance = ({ innovations }: Whitened): number =>
  leastVariance + dot(innovations, innovations) / innovations.length

/** At the likeliest variance of the noise, up to a constant. */
export const logLikelihoodOf = (fit: Whitened): number =>
  -0.5 * (fit.innovations.length * Math.log(noiseVariance(fit)) + fit.filter.logDeterminant)

/** A compass search in the logarithms, with steps that shrink. */
function* likeliestErrors(t: Float64Array, residuals: Float64Array, start: Errors): Pausable<Errors> {
  const valueAt = (errors: Errors): number => {
    const filter = filterFor(t, errors)
    return logLikelihoodOf({ filter, innovations: whitened(filter, residuals) })
  }
  const upper = { lengthscale: 10 * t[t.length - 1], ratio: 1e3 }
  const lower = { lengthscale: 0.5, ratio: 1e-6 }
  let [best, most] = [start, valueAt(start)]
  for (const factor of [8, 2.8, 1.7])
    for (let gained = true; gained;) {
      gained = false
      for (const key of ['ratio', 'lengthscale'] as const)
        for (const value of [best[key] * factor, best[key] / factor]) {
          const next = { ...best, [key]: Math.min(upper[key], Math.max(lower[key], value)) }
          yield
          const found = valueAt(next)
          if (found > most + 0.01) [best, most, gained] = [next, found, true]
        }
    }
  return best
}

/** The same regression under the errors that suit its residuals best. */
export function* withLikeliestErrors(regression: Regression): Pausable<Regression> {
  const errors = yield* likeliestErrors(regression.t, residualsOf(regression), regression.errors)
  return errors === regression.errors ? regression : yield* solved({ ...regression, errors })
}

/** Generalised least squares, with the errors' two parameters estimated from `errors` on. */
export function* regress(problem: Problem): Pausable<Regression> {
  return yield* withLikeliestErrors(yield* solved(problem))
}
