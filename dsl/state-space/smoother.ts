// The smoother of Bryson and Frazier, as modified by Bierman, which inverts no matrix. Given all the rows, a state that the
// earlier rows predict as N(m, P) has the mean m + P·λ and the covariance P − P·Λ·P. A backward pass finds λ and Λ.
import * as T from '../tensor/index.js'
import type { Tensor } from '../tensor/node.js'
import { type Estimate, filterStep, ifSound, type Innovation, moved, priorAt } from './filter.js'
import { minus, plus, transposed } from './matrix.js'
import { countOf, inSegments, type Row } from './rows.js'
import * as State from './state.js'
import { inner, type System } from './system.js'

/** What the rows from a time on say of the state then. */
export interface Adjoint {
  readonly time: Tensor
  /** λ */
  readonly vector: State.Vector
  /** Λ */
  readonly matrix: State.Symmetric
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
  const back = transposed(system.transition(row.time, later.time))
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

/** For each segment, the estimate before it and the adjoint after it. No query changes these, so a model computes them once. */
export const checkpointsOf = (system: System, rows: Row, length: number): { start: Estimate; end: Adjoint } => {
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
