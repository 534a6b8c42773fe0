import { meanOf } from '../../dsl/averages.js'
import { range } from '../../dsl/tensor/shape.js'
import type { Dataset } from '../data/dataset.js'
import { columnOf } from '../data/table.js'

/** At each later time, the mean of y at the last earlier time or, with a period, at the one nearest to whole periods before. */
export const naiveForecast = (
  earlier: Dataset,
  later: Dataset,
  column: number,
  period: number | undefined,
): Float64Array => {
  const times = columnOf(earlier.x, column)
  const last = times.reduce((most, time) => Math.max(most, time))
  const recent = range(times.length).filter((row) => times[row] >= last - 2 * (period ?? 0))
  return columnOf(later.x, column).map((time) => {
    // A hundredth of a period allows for months and years of uneven length.
    const wanted = period ? time - period * Math.max(1, Math.ceil((time - last) / period - 0.01)) : last
    const nearest = recent.reduce((best, row) =>
      Math.abs(times[row] - wanted) < Math.abs(times[best] - wanted) ? row : best,
    )
    return meanOf(recent.filter((row) => times[row] === times[nearest]).map((row) => earlier.y.data[row]))
  })
}
