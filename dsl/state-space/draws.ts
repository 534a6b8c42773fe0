// Draws in time linear in the rows and the readings.
import { epsilonInput } from '../tensor/factorize.js'
import { dense } from '../gaussian/gaussian.js'
import { sample } from '../gaussian/sampling.js'
import * as T from '../tensor/index.js'
import { input, type Operand, type Tensor } from '../tensor/node.js'
import type { BatchedRandomSource, RandomSource } from '../tensor/random.js'
import { type Estimate, moved, predicted, priorAt, updated } from './filter.js'
import { applied, type Matrix, squareRoot, transposed } from './matrix.js'
import { countOf, concatenated, orderOf, picked, type Row, unobserved, unsorted } from './rows.js'
import * as State from './state.js'
import { inner, type Loading, type Reading, type System } from './system.js'

/** One value of the state at a time. */
interface Path {
  readonly time: Tensor
  readonly state: State.Vector
}

const standardNormals = ({ copies }: System, random: RandomSource, leading: readonly number[] = []): State.Vector =>
  copies.map((count) => random.normal([...leading, count]))

const withCovariance = (covariance: Matrix, standard: State.Vector): Operand[] =>
  applied(squareRoot(covariance, T.mul(4, input(epsilonInput, []))), standard)

const priorPath = (system: System, time: Tensor, random: RandomSource): Path => ({
  time,
  state: State.vectorOf(system, withCovariance(system.covariance(time), standardNormals(system, random))),
})

const pathFrom = (system: System, { time, mean, covariance }: Estimate, random: BatchedRandomSource): Path => {
  const gaussian = dense(T.concat(mean), State.denseMatrix(covariance))
  const drawn = T.at(sample(gaussian, random, 1), 0)
  return { time, state: State.unpacked(drawn, system.copies) }
}

/** z ← A·z + a draw of the noise. */
const advanced = (system: System, { time: from, state }: Path, time: Tensor, standard: State.Vector): State.Vector =>
  State.movedBy(
    system,
    moved(system, system.transition(from, time), state),
    1,
    withCovariance(system.noise(from, time), standard),
  )

/** A draw of the prior; or of what follows an estimate, for readings that are no earlier than that. */
export const simulated = (
  system: System,
  start: Estimate | undefined,
  readings: Reading,
  loading: Loading,
  random: BatchedRandomSource,
): Tensor => {
  const order = orderOf(readings.time)
  const sorted = picked(readings, order)
  const [, values] = T.scan(
    (path: Path, { reading, standard }): [Path, Tensor] => {
      const state = advanced(system, path, reading.time, standard)
      return [{ time: reading.time, state }, inner(system, loading(reading), state)]
    },
    start ? pathFrom(system, start, random) : priorPath(system, T.at(sorted.time, 0), random),
    { reading: sorted, standard: standardNormals(system, random, [countOf(readings)]) },
  )
  return unsorted(values, order)
}

/**
 * A draw of the posterior, by the simulation smoother of Durbin and Koopman (2002): a draw of the prior, plus the posterior
 * mean of what that draw, with noise of its own, leaves unexplained. One state holds the draw plus the filter's mean.
 */
export const posteriorDraw = (
  system: System,
  given: Row,
  readings: Reading,
  loading: Loading,
  random: RandomSource,
): Tensor => {
  const all = concatenated(given, unobserved(readings))
  const order = orderOf(all.time)
  const rows = picked(all, order)
  const [count, first] = [countOf(rows), T.at(rows.time, 0)]

  // No draw changes the gains, so many draws share this pass.
  const [, shared] = T.scan(
    (estimate: Estimate, row: Row) => {
      const before = predicted(system, estimate, row.time)
      const [after, { gain, variance }] = updated(system, before, row)
      return [after, { gain, variance, cross: State.product(system, before.covariance, loading(row)) }] as const
    },
    priorAt(system, first),
    rows,
  )
  const perturbed = T.sub(rows.value, T.mul(T.safeSqrt(rows.noise), random.normal([count])))
  const [, filtered] = T.scan(
    (path: Path, { row, gain, standard }) => {
      const state = advanced(system, path, row.time, standard)
      const error = T.sub(row.value, inner(system, system.loading(row), state))
      const next: Path = { time: row.time, state: State.movedBy(system, state, error, gain) }
      return [next, { error, value: inner(system, loading(row), state) }] as const
    },
    priorPath(system, first, random),
    { row: { ...rows, value: perturbed }, gain: shared.gain, standard: standardNormals(system, random, [count]) },
  )
  const [, values] = T.scan(
    (later: Path, { row, gain, variance, cross, error, value }): [Path, Tensor] => {
      const carried = moved(system, transposed(system.transition(row.time, later.time)), later.state)
      const weight = T.sub(T.div(T.mul(row.mask, error), variance), inner(system, gain, carried))
      const state = State.movedBy(system, carried, weight, system.loading(row))
      return [{ time: row.time, state }, T.add(value, inner(system, cross, state))]
    },
    { time: T.at(rows.time, count - 1), state: State.zeroVector(system) },
    { row: rows, ...shared, ...filtered },
    { reverse: true },
  )
  return T.slice(unsorted(values, order), countOf(given), count)
}
