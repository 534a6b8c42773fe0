// The posterior mean and variance at any times, each in a time that does not depend on the number of rows.
import * as T from '../tensor/index.js'
import type { Operand, Tensor } from '../tensor/node.js'
import { vmapTree } from '../tensor/vmap.js'
import { type Estimate, moved, predicted, priorAt, updated } from './filter.js'
import { transposed } from './matrix.js'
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

/** What is known of a reading given all the rows. */
export interface Smoothed extends Marginal {
  /** Its covariance with the state at its time, given the earlier rows. */
  readonly cross: State.Vector
  /** Whatever has the covariance k with that state, given the earlier rows, has response·k with the reading, given all. */
  readonly response: State.Vector
}

/** A row near a reading, which is itself the one that `isAsked`. */
interface Near {
  readonly row: Row
  readonly isAsked: Tensor
}

/** A row's gain, and how much each unit of its error moves the reading. */
interface Effect {
  readonly gain: State.Vector
  readonly slope: Tensor
}

/** The `response` of a reading, from that of the state after the rows near it. */
const responseOf = (
  system: System,
  loading: Loading,
  rows: Near & Effect,
  time: Tensor,
  last: State.Vector,
): State.Vector =>
  T.scan(
    (later, { row, isAsked, gain, slope }) => {
      const carried = moved(system, transposed(system.transition(row.time, later.time)), later.vector)
      const before = State.movedBy(
        system,
        carried,
        T.neg(T.add(slope, inner(system, gain, carried))),
        system.loading(row),
      )
      const vector = State.movedBy(system, before, isAsked, loading(row))
      return [{ time: row.time, vector, response: State.movedBy(system, later.response, isAsked, vector) }, null]
    },
    { time, vector: last, response: State.zeroVector(system) },
    rows,
    { reverse: true },
  )[0].response

/**
 * A fixed-point smoother: the filter runs through the rows near a reading, and each later row updates what was read.
 * The adjoint at the end stands for all the rows after those.
 */
const smoothed = (system: System, start: Estimate, rows: Near, end: Adjoint, loading: Loading): Smoothed => {
  type Progress = { readonly estimate: Estimate; readonly known: Tracked; readonly cross: State.Vector }
  const step = ({ estimate, known, cross }: Progress, { row, isAsked }: Near): [Progress, Effect] => {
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
    return [
      { estimate: after, known: next, cross: State.movedBy(system, cross, isAsked, read.cross) },
      { gain, slope },
    ]
  }
  const [zero, zeros] = [T.zeros([]), State.zeroVector(system)]
  const first: Progress = { estimate: start, known: { mean: zero, variance: zero, cross: zeros }, cross: zeros }
  const [{ estimate, known, cross }, effects] = T.scan(step, first, rows)
  // Past the last row the adjoint is 0, and any finite transition will do.
  const time = T.where(T.less(end.time, estimate.time), estimate.time, end.time)
  const atEnd = moved(system, system.transition(estimate.time, time), known.cross)
  const ofLaterRows = State.product(system, end.matrix, atEnd).map(T.neg)
  return {
    mean: T.add(known.mean, inner(system, atEnd, end.vector)),
    variance: T.add(known.variance, inner(system, atEnd, ofLaterRows)),
    cross,
    response: responseOf(system, loading, { ...rows, ...effects }, time, ofLaterRows),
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
export const marginalsAt = (system: System, rows: Row, readings: Reading, loading: Loading): Smoothed => {
  const length = Math.min(longestSegment, Math.ceil((countOf(rows) * State.storageOf(system)) / mostKept) || 1)
  const { start, end } = checkpointsOf(system, rows, length)
  const further = Math.ceil(lookahead / length)
  return vmapTree((reading: Reading): Smoothed => {
    const count = countUpTo(rows.time, reading.time)
    const segment = T.floor(T.div(T.relu(T.sub(count, 0.5)), length))
    const positions = T.add(T.mul(segment, length), T.iota((1 + further) * length + 1))
    const [isAsked, isLater] = [T.equal(positions, count), T.less(count, positions)]
    const around = rowsAt(rows, T.sub(positions, isLater))
    const merged = zipped(unobserved(reading), around, (asked, given) => T.where(isAsked, asked, given))
    // Padding after a reading that is later than all the rows must not go back in time.
    const time = T.where(T.mul(isLater, T.less(merged.time, reading.time)), reading.time, merged.time)
    const first = either(count, picked(start, segment), priorAt(system, reading.time))
    return smoothed(system, first, { row: { ...merged, time }, isAsked }, picked(end, T.add(segment, further)), loading)
  }, readings)
}
