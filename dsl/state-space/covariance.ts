import * as T from '../tensor/index.js'
import type { Tensor } from '../tensor/node.js'
import { vmapTree } from '../tensor/vmap.js'
import { type Estimate, filterStep, moved, priorAt } from './filter.js'
import { countOf, inSegments, type Row } from './rows.js'
import * as State from './state.js'
import { covarianceOf, inner, type Loading, type Reading, type System, underPrior } from './system.js'

/** The whitened covariances of one segment with the readings take at most about this many numbers. */
const mostWhitened = 2 ** 20

/**
 * The covariance between the readings that the rows explain: VᵀV, where V = L⁻¹·cross and L·Lᵀ is the rows' covariance.
 * The filter applies L⁻¹: a column of V holds the scaled errors of that column of `cross`, taken as data.
 */
export const explainedCovariance = (system: System, rows: Row, readings: Reading, loading: Loading): Tensor => {
  type Progress = { estimate: Estimate; means: State.Vector }
  const count = countOf(readings)
  const step = ({ estimate, means }: Progress, row: Row): [Progress, Tensor] => {
    const [next, { variance, gain }] = filterStep(system, estimate, row)
    const columns = vmapTree(
      ({ mean, reading }) => {
        const before = moved(system, system.transition(estimate.time, row.time), mean)
        const cross = covarianceOf(system, underPrior(system, row), underPrior(system, reading, loading))
        const error = T.sub(cross, inner(system, system.loading(row), before))
        return { mean: State.movedBy(system, before, error, gain), error }
      },
      { mean: means, reading: readings },
    )
    return [{ estimate: next, means: columns.mean }, T.mul(columns.error, T.div(row.mask, T.sqrt(variance)))]
  }
  const progress: Progress = {
    estimate: priorAt(system, T.at(rows.time, 0)),
    means: system.copies.map((copies) => T.zeros([count, copies])),
  }
  const [{ explained }] = T.scan(
    (before: { progress: Progress; explained: Tensor }, segment: Row): [typeof before, []] => {
      const [after, whitened] = T.scan(step, before.progress, segment)
      return [{ progress: after, explained: T.add(before.explained, T.matmul(T.transpose(whitened), whitened)) }, []]
    },
    { progress, explained: T.zeros([count, count]) },
    inSegments(rows, Math.min(countOf(rows), Math.ceil(mostWhitened / count))),
  )
  return explained
}
