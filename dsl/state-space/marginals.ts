// The posterior mean and variance at any times, each in a time that does not depend on the number of rows.
import * as T from '../tensor/index.js'
import type { Operand, Tensor } from '../tensor/node.js'
import { vmapTree } from '../tensor/vmap.js'
import { type Estimate, moved, predicted, priorAt, updated } from './filter.js'
import { countOf, countUpTo, picked, type Row, rowsAt, unobserved, zipped } from './rows.js'
import { type Adjoint, checkpointsOf } from './smoother.js'
import * as State from './state.js'
import { inner, type Loading, type Reading, type System } from './system.js'

interface Marginal {
  readonly mean: Tensor
  readonly variance: Tensor
}

/** With its covariance with the state. */
interface Tracked extends Marginal {
  readonly cross: State.Vector
}

/** A weighted sum of the state, under an estimate. */
export const readOff = (system: System, estimate: Estimate, weights: readonly Operand[]): Tracked => {
  const cross = State.product(system, estimate.covariance, weights)
  return { mean: inner(system, weights, estimate.mean), variance: inner(system, weights, cross), cross }
}

/**
 * A fixed-point smoother: the filter runs through some rows, of which one `isAsked`, and each later row updates what was
 * read there. The adjoint at the end stands for all the rows after those.
 */
const smoothed = (
  system: System,
  start: Estimate,
  rows: Row,
  isAsked: Tensor,
  end: Adjoint,
  loading: Loading,
): Marginal => {
  type Progress = readonly [Estimate, Tracked]
  const step = ([estimate, known]: Progress, input: { row: Row; isAsked: Tensor }): [Progress, null] => {
    const { row, isAsked } = input
    const before = predicted(system, estimate, row.time)
    const [after, { error, variance, gain }] = updated(system, before, row)
    const carried = moved(system, system.transition(estimate.time, row.time), known.cross)
    const shared = inner(system, system.loading(row), carried)
    const slope = T.div(T.mul(row.mask, shared), variance)
    const read = readOff(system, before, loading(row))
    const next: Tracked = {
      mean: T.add(known.mean, T.mul(slope, error), T.mul(isAsked, read.mean)),
      variance: T.add(T.sub(known.variance, T.mul(slope, shared)), T.mul(isAsked, read.variance)),
      cross: State.movedBy(system, State.movedBy(system, carried, T.neg(shared), gain), isAsked, read.cross),
    }
    return [[after, next], null]
  }
  const nothing: Progress = [start, { mean: T.zeros([]), variance: T.zeros([]), cross: State.zeroVector(system) }]
  const [[{ time }, known]] = T.scan(step, nothing, { row: rows, isAsked })
  // Past the last row the adjoint is 0, and any finite transition will do.
  const cross = moved(system, system.transition(time, T.where(T.less(end.time, time), time, end.time)), known.cross)
  return {
    mean: T.add(known.mean, inner(system, cross, end.vector)),
    variance: T.sub(known.variance, inner(system, cross, State.product(system, end.matrix, cross))),
  }
}

const either = (condition: Tensor, first: Estimate, second: Estimate): Estimate => ({
  time: T.where(condition, first.time, second.time),
  mean: first.mean.map((entry, place) => T.where(condition, entry, second.mean[place])),
  covariance: first.covariance.map((entries, row) =>
    entries.map((entry, column) => T.where(condition, entry, second.covariance[row][column])),
  ),
})

/** The estimates that are kept for queries take about this many numbers, unless segments would grow beyond `longestSegment`. */
const mostKept = 2 ** 21
const longestSegment = 64

/** The least rows that are filtered after a reading. Applied at once to a wide prior, the adjoint would square its rounding error. */
const lookahead = 4

/** The posterior of a loading at any readings. Each is put, unobserved, into its segment of the rows, which is filtered again. */
export const marginalsAt = (system: System, rows: Row, readings: Reading, loading: Loading): Marginal => {
  const length = Math.min(longestSegment, Math.ceil((countOf(rows) * State.storageOf(system)) / mostKept) || 1)
  const { start, end } = checkpointsOf(system, rows, length)
  const further = Math.ceil(lookahead / length)
  return vmapTree((reading: Reading): Marginal => {
    const count = countUpTo(rows.time, reading.time)
    const segment = T.floor(T.div(T.relu(T.sub(count, 0.5)), length))
    const positions = T.add(T.mul(segment, length), T.iota((1 + further) * length + 1))
    const [isAsked, isLater] = [T.equal(positions, count), T.less(count, positions)]
    const around = rowsAt(rows, T.sub(positions, isLater))
    const merged = zipped(unobserved(reading), around, (asked, given) => T.where(isAsked, asked, given))
    // Padding after a reading that is later than all the rows must not go back in time.
    const time = T.where(T.mul(isLater, T.less(merged.time, reading.time)), reading.time, merged.time)
    const first = either(count, picked(start, segment), priorAt(system, reading.time))
    return smoothed(system, first, { ...merged, time }, isAsked, picked(end, T.add(segment, further)), loading)
  }, readings)
}
