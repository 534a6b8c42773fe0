// The smoother of Bryson and Frazier, as modified by Bierman, which inverts no matrix. Given all the rows, a state that the
// earlier rows predict as N(m, P) has the mean m + P·λ and the covariance P − P·Λ·P. A backward pass finds λ and Λ.
import * as T from '../tensor/index.js'
import type { Tensor } from '../tensor/node.js'
import { vmapTree } from '../tensor/vmap.js'
import { afterBlocks, blockLength } from './blocked.js'
import { type Estimate, filterStep, ifDefinite, type Innovation, moved, priorAt, startsOfBlocks } from './filter.js'
import { minus, plus, transposed } from './matrix.js'
import { countOf, inSegments, joined, type Row } from './rows.js'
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

/** A chunk of rows, with the estimate before it and the adjoint after it. */
interface Chunk {
  readonly start: Estimate
  readonly rows: Row
  readonly end: Adjoint
}

/**
 * The results of a chunk, which has one for every `unit` rows, for all the rows. The chunk is all of them or, in the
 * associative form, each block.
 */
const overChunks = <Results>(system: System, rows: Row, unit: number, of: (chunk: Chunk) => Results): Results => {
  const [first, last] = [priorAt(system, T.at(rows.time, 0)), noLaterRows(system, rows)]
  const length = blockLength(system, rows, unit)
  if (!length) return of({ start: first, rows, end: last })
  const blocks = inSegments(rows, length)
  const start = startsOfBlocks(system, first, blocks)
  const time = T.concat([T.slice(T.at(blocks.time, 0, 1), 1, countOf(blocks)), T.expandDims(last.time, 0)])
  const [vector, matrix] = afterBlocks(system, { start, rows: blocks, time }, ([vector, matrix], block, share) => {
    const [, innovations] = forwards(system, block.start, block.rows)
    const shared = { ...innovations, error: T.mul(share, innovations.error) }
    const [adjoint] = backwards(system, { time: block.time, vector, matrix }, block.rows, shared)
    return [adjoint.vector, adjoint.matrix]
  })
  return joined(vmapTree(of, { start, rows: blocks, end: { time, vector, matrix } }), Math.ceil(countOf(rows) / unit))
}

/** K⁻¹y and the diagonal of K⁻¹, for rows in ascending order. Both are 0 in a row that is not observed. */
export const solved = (system: System, all: Row): Solved =>
  overChunks(system, all, 1, ({ start, rows, end }) => {
    const [, innovations] = forwards(system, start, rows)
    const variance = ifDefinite(innovations.variance, system, T.at(all.time, 0), rows, innovations.variance)
    return backwards(system, end, rows, { ...innovations, variance })[1]
  })

/** For each segment, the estimate before it and the adjoint after it. No query changes these, so a model computes them once. */
export const checkpointsOf = (system: System, rows: Row, length: number): Pick<Chunk, 'start' | 'end'> =>
  overChunks(system, rows, length, (chunk) => {
    const segments = inSegments(chunk.rows, length)
    const [, start] = T.scan(
      (estimate: Estimate, segment: Row): [Estimate, Estimate] => [forwards(system, estimate, segment)[0], estimate],
      chunk.start,
      segments,
    )
    const [, end] = T.scan(
      (later: Adjoint, { segment, before }: { segment: Row; before: Estimate }): [Adjoint, Adjoint] => [
        backwards(system, later, segment, forwards(system, before, segment)[1])[0],
        later,
      ],
      chunk.end,
      { segment: segments, before: start },
      { reverse: true },
    )
    return { start, end }
  })
