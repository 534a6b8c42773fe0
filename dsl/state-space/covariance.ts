// The posterior covariance between readings. For an earlier one i and a later one j, it is responseⱼ·Φ·crossᵢ, where Φ is
// the product of (I − gain·hᵀ)·A over the rows between them: how the filter passes on a change in its mean.
import { epsilonInput, flushedBelow } from '../tensor/factorize.js'
import * as T from '../tensor/index.js'
import { input, type Tensor } from '../tensor/node.js'
import { vmapTree } from '../tensor/vmap.js'
import { type Estimate, filterStep, moved, priorAt } from './filter.js'
import type { Smoothed } from './marginals.js'
import { concatenated, countOf, inSegments, orderOf, picked, type Row, unobserved, unsorted } from './rows.js'
import * as State from './state.js'
import { inner, type Reading, type System } from './system.js'

/** The matrices of one segment of the rows take at most about this many numbers. */
const mostStored = 2 ** 18

/** A product that has decayed far below rounding error would go on to subnormal numbers. */
const flushed = (values: Tensor): Tensor => flushedBelow(values, T.pow(input(epsilonInput, []), 4))

/** For each reading, the propagator Φᵀ from the reading before it in time, as [readings, size, size]. */
const propagatorsTo = (system: System, given: Row, readings: Reading): Tensor => {
  const [count, size] = [countOf(readings), State.sizeOf(system)]
  const all = concatenated(given, unobserved(readings))
  const order = orderOf(all.time)
  // The values are not needed, so they mark the readings, counted from 1.
  const rows = { ...picked(all, order), value: T.relu(T.sub(order, countOf(given) - 1)) }
  const units = vmapTree((unit) => State.unpacked(unit, system.copies), T.eye(size))

  type Progress = { readonly estimate: Estimate; readonly images: State.Vector }
  const step = ({ estimate, images }: Progress, row: Row): [Progress, Tensor] => {
    const [next, { gain }] = filterStep(system, estimate, row)
    const passed = vmapTree((image) => {
      const before = moved(system, system.transition(estimate.time, row.time), image)
      return State.movedBy(system, before, T.neg(inner(system, system.loading(row), before)), gain)
    }, images)
    const restarted = passed.map((entry, place) => T.where(row.value, units[place], flushed(entry)))
    return [{ estimate: next, images: restarted }, T.concat(passed, 1)]
  }
  const first: Progress = { estimate: priorAt(system, T.at(rows.time, 0)), images: units }
  const length = Math.min(countOf(rows), Math.max(count, Math.ceil(mostStored / size ** 2)))
  const [{ found }] = T.scan(
    ({ progress, found }, segment) => {
      const [after, propagators] = T.scan(step, progress, segment)
      return [{ progress: after, found: T.add(found, T.scatterAdd(propagators, segment.value, count + 1)) }, null]
    },
    { progress: first, found: T.zeros([count + 1, size, size]) },
    inSegments(rows, length),
  )
  return T.slice(found, 1, count + 1)
}

/** The covariances of distinct readings, with 0 on the diagonal. */
export const covarianceBetween = (
  system: System,
  rows: Row,
  readings: Reading,
  { cross, response }: Pick<Smoothed, 'cross' | 'response'>,
): Tensor => {
  const [count, order] = [countOf(readings), orderOf(readings.time)]
  const each = {
    place: T.iota(count),
    propagator: propagatorsTo(system, rows, readings),
    cross: T.concat(cross, 1),
    response: T.concat(response, 1),
  }
  // Each row of the state is the covariance of one earlier reading with the state now, or 0 until that reading's turn.
  const [, withEarlier] = T.scan(
    (crosses, { place, propagator, cross, response }) => {
      const now = flushed(T.matmul(crosses, propagator))
      return [T.where(T.expandDims(T.equal(T.iota(count), place), 1), cross, now), T.matmul(now, response)]
    },
    T.zeros(each.cross.shape),
    picked(each, order),
  )
  const half = unsorted(withEarlier, order)
  return T.add(half, T.transpose(half))
}
