export const meanOf = (values: readonly number[]): number =>
  values.reduce((total, value) => total + value, 0) / values.length

/** Of an even number of values, the mean of the middle two. Of none, NaN. */
export const medianOf = (values: ArrayLike<number>): number => {
  const sorted = Float64Array.from(values).sort()
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2
}

/** A unit in which the largest value's square neither overflows nor vanishes. It is a power of 2, so dividing by it rounds nothing. */
export const unitOfSquares = (values: Iterable<number>): number =>
  2 ** Math.floor(Math.log2([...values].reduce((largest, value) => Math.max(largest, Math.abs(value) || 0), 0) || 1))

/** The mean and the population deviation of the values that are not NaN. Values that differ by rounding alone are constant. */
export const meanAndDeviation = (values: Float64Array, weights?: Float64Array): { mean: number; deviation: number } => {
  const origin = values.find((value) => !Number.isNaN(value)) ?? 0
  let [count, total, extent, squares] = [0, 0, 0, 0]
  for (let row = 0; row < values.length; row++) {
    const value = values[row]
    const weight = weights ? weights[row] : 1
    if (Number.isNaN(value) || weight === 0) continue
    count += weight
    total += weight * (value - origin)
    extent = Math.max(extent, Math.abs(value - origin))
  }
  if (extent === 0) return { mean: origin, deviation: 0 }
  const mean = origin + total / count
  const unit = unitOfSquares([extent])
  for (let row = 0; row < values.length; row++) {
    const gap = (values[row] - mean) / unit
    if (!Number.isNaN(values[row])) squares += (weights ? weights[row] : 1) * (gap * gap)
  }
  const deviation = unit * Math.sqrt(squares / count)
  return { mean, deviation: deviation > 4 * Number.EPSILON * Math.abs(mean) ? deviation : 0 }
}
