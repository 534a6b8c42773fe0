// The smoother of Bryson and Frazier, as modified by Bierman, which inverts no matrix. Given all the rows, a state that the
// earlier rows predict as N(m, P) has the mean m + P·λ and the covariance P − P·Λ·P. A backward pass finds λ and Λ.
import * as T from '../tensor/index.js'
import type { Tensor } from '../tensor/node.js'
import { mapTensors, vmapTree } from '../tensor/vmap.js'
import { type Estimate, filterStep, ifSound, type Innovation, moved, predicted, priorAt, updated } from './filter.js'
import { minus, plus, transposed } from './matrix.js'
import { countOf, countUpTo, inSegments, picked, type Row, rowsAt, unobserved, zipped } from './rows.js'
import * as State from './state.js'
import { inner, type Loading, type Reading, type System } from './system.js'

/** What the rows from a time on say of the state then. */
interface Adjoint {
  readonly time: Tensor
  /** λ */
  readonly vector: State.Vector
  /** Λ */
  readonly matrix: State.Symmetric
}

export interface Marginal {
  readonly mean: Tensor
  readonly variance: Tensor
}

/** For the rows' covariance K and values y: a row's entry of K⁻¹y, and of the diagonal of K⁻¹. */
interface Solved {
  readonly weight: Tensor
  readonly precision: Tensor
}

const noLaterRows = (system: System, rows: Row): Adjoint => ({
  time: T.at(rows.time, countOf(rows) - 1),
  vector: State.zeroVector(system),
  matrix: State.symmetricOf(system, () => 0),
})

/** With λ and Λ first carried back by Aᵀ, and w = Λ·gain: λ ← λ + weight·h, and Λ ← Λ − h·wᵀ − w·hᵀ + precision·h·hᵀ. */
const smootherStep = (system: System, later: Adjoint, row: Row, innovation: Innovation): [Adjoint, Solved] => {
  const { error, variance, gain } = innovation
  const back = transposed(system.transition(row.time, T.where(T.less(later.time, row.time), row.time, later.time)))
  const [vector, matrix] = [moved(system, back, later.vector), State.propagated(system, back, later.matrix)]
  const [loading, cross] = [system.loading(row), State.product(system, matrix, gain)]
  const weight = T.sub(T.div(T.mul(row.mask, error), variance), inner(system, gain, vector))
  const precision = T.add(T.div(row.mask, variance), inner(system, gain, cross))
  const rest = State.movedBy(system, cross, T.neg(precision), loading)
  const entry = (first: number, second: number) =>
    minus(
      matrix[first][second],
      plus(State.outerEntry(loading[first], rest[second]), State.outerEntry(cross[first], loading[second])),
    )
  return [
    {
      time: row.time,
      vector: State.movedBy(system, vector, weight, loading),
      matrix: State.symmetricOf(system, entry),
    },
    { weight, precision },
  ]
}

const forwards = (system: System, start: Estimate, rows: Row): [Estimate, Innovation] =>
  T.scan((estimate: Estimate, row: Row) => filterStep(system, estimate, row), start, rows)

const backwards = (system: System, end: Adjoint, rows: Row, innovations: Innovation): [Adjoint, Solved] =>
  T.scan(
    (later: Adjoint, { row, innovation }) => smootherStep(system, later, row, innovation),
    end,
    { row: rows, innovation: innovations },
    { reverse: true },
  )

/** K⁻¹y and the diagonal of K⁻¹, for rows in ascending order. Both are 0 in a row that is not observed. */
export const solved = (system: System, rows: Row): Solved => {
  const first = T.at(rows.time, 0)
  const [, innovations] = forwards(system, priorAt(system, first), rows)
  const variance = ifSound(innovations.variance, system, first, rows, innovations.variance)
  return backwards(system, noLaterRows(system, rows), rows, { ...innovations, variance })[1]
}

/** The mean and the variance of a loading under an estimate, and its covariance with the state. */
export const readOff = (
  system: System,
  estimate: Estimate,
  loading: ReturnType<Loading>,
): Marginal & { readonly cross: State.Vector } => {
  const cross = State.product(system, estimate.covariance, loading)
  return { mean: inner(system, loading, estimate.mean), variance: inner(system, loading, cross), cross }
}

/** The posterior of a loading at each row of a segment, from the estimate before the segment and the adjoint after it. */
const smoothed = (system: System, start: Estimate, rows: Row, end: Adjoint, loading: Loading): Marginal => {
  type Filtered = { row: Row; innovation: Innovation; known: ReturnType<typeof readOff> }
  const forward = (estimate: Estimate, row: Row): [Estimate, Omit<Filtered, 'row'>] => {
    const before = predicted(system, estimate, row.time)
    const [after, innovation] = updated(system, before, row)
    return [after, { innovation, known: readOff(system, before, loading(row)) }]
  }
  const backward = (later: Adjoint, { row, innovation, known }: Filtered): [Adjoint, Marginal] => {
    const [adjoint] = smootherStep(system, later, row, innovation)
    const explained = inner(system, known.cross, State.product(system, adjoint.matrix, known.cross))
    const mean = T.add(known.mean, inner(system, known.cross, adjoint.vector))
    return [adjoint, { mean, variance: T.sub(known.variance, explained) }]
  }
  return T.scan(backward, end, { row: rows, ...T.scan(forward, start, rows)[1] }, { reverse: true })[1]
}

/** The estimates that are kept for queries take about this many numbers, unless segments would grow beyond `longestSegment`. */
const mostKept = 2 ** 21
const longestSegment = 64

/** For each segment, the estimate before it and the adjoint after it. No query changes these, so a model computes them once. */
const checkpointsOf = (system: System, rows: Row, length: number): { start: Estimate; end: Adjoint } => {
  const segments = inSegments(rows, length)
  const [, start] = T.scan(
    (estimate: Estimate, segment: Row): [Estimate, Estimate] => [forwards(system, estimate, segment)[0], estimate],
    priorAt(system, T.at(rows.time, 0)),
    segments,
  )
  const [, end] = T.scan(
    (later: Adjoint, { segment, before }: { segment: Row; before: Estimate }): [Adjoint, Adjoint] => [
      backwards(system, later, segment, forwards(system, before, segment)[1])[0],
      later,
    ],
    noLaterRows(system, rows),
    { segment: segments, before: start },
    { reverse: true },
  )
  return { start, end }
}

const either = (condition: Tensor, first: Estimate, second: Estimate): Estimate => ({
  time: T.where(condition, first.time, second.time),
  mean: first.mean.map((entry, place) => T.where(condition, entry, second.mean[place])),
  covariance: first.covariance.map((entries, row) =>
    entries.map((entry, column) => T.where(condition, entry, second.covariance[row][column])),
  ),
})

/** The posterior of a loading at any readings. Each is put, unobserved, into its segment of the rows, which is smoothed again. */
export const marginalsAt = (system: System, rows: Row, readings: Reading, loading: Loading): Marginal => {
  const length = Math.min(longestSegment, Math.ceil((countOf(rows) * State.storageOf(system)) / mostKept) || 1)
  const checkpoints = checkpointsOf(system, rows, length)
  return vmapTree((reading: Reading): Marginal => {
    const count = countUpTo(rows.time, reading.time)
    const segment = T.floor(T.div(T.relu(T.sub(count, 0.5)), length))
    const { start, end } = picked(checkpoints, segment)
    const positions = T.add(T.mul(segment, length), T.iota(length + 1))
    const isAsked = T.equal(positions, count)
    const around = rowsAt(rows, T.sub(positions, T.less(count, positions)))
    const merged = zipped(unobserved(reading), around, (asked, given) => T.where(isAsked, asked, given))
    // Padding after a reading that is later than all the rows must not go back in time.
    const time = T.where(T.mul(T.less(count, positions), T.less(merged.time, reading.time)), reading.time, merged.time)
    const first = either(count, start, priorAt(system, reading.time))
    const all = smoothed(system, first, { ...merged, time }, end, loading)
    return mapTensors(all, (field) => T.sum(T.where(isAsked, field, 0)))
  }, readings)
}
