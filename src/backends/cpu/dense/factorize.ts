import { choleskySteps } from '../../../compiler/blocked.js'
import { type Matrix, partOf, type Span, transposeOf } from '../../../compiler/matrix.js'
import { type Job, mostPieces, serial } from '../jobs.js'
import { leafRows, leafStride, offsets } from './kernels/layout.js'
import { factorColumns, mirror, setIdentity } from './kernels/triangles.js'
import { blockUnit, halfOf, type Machine, type Worker } from './machine.js'
import { copy, inScratch } from './packing.js'
import { byColumns, byPanels } from './panels.js'
import { productOf } from './product.js'
import { solveColumns, substituteBlock } from './solve.js'

/** The sums of a column that are made at once. */
const mostVectors = 8

const factorLeaf = (worker: Worker, matrix: Matrix): void => {
  const { rows } = matrix
  const chunks = Math.ceil(rows / (mostVectors * worker.lanes))
  const vectors = Math.ceil(rows / (chunks * worker.lanes))
  const columns = { ...inScratch(worker, offsets.leaf, rows, rows), rowStride: leafStride }
  copy(worker, transposeOf(matrix), columns)
  worker.call(factorColumns, { chunks, vectors }, [rows], [columns])
  copy(worker, columns, transposeOf(matrix))
}

/** Blocks are halves where one thread does everything. Otherwise a block's own factorisation must hide behind the rest of its update. */
const blockRowsFor = ({ leastWork }: Machine, rows: number): number =>
  rows <= 256 || leastWork === Infinity ? halfOf(rows) : blockUnit * Math.min(8, Math.round(Math.sqrt(rows) / 8))

/** Leaves the upper triangle undefined, and a failure as a zero or non-finite number on the diagonal. */
export function* factorize(machine: Machine, matrix: Matrix): Generator<Job, void> {
  if (matrix.rows === 0) return
  if (matrix.rows <= leafRows) return yield [machine.piece((worker) => factorLeaf(worker, matrix))]
  for (const { update, corner, below } of choleskySteps(matrix, blockRowsFor(machine, matrix.rows))) {
    const product = productOf(update, 'subtract', { result: 'lower' })
    const own: Span = [0, corner.rows]
    const first = [byPanels(machine, { ...product, rows: own, columns: own }), ...factorize(machine, corner)]
    if (update.left.columns === 0 || below.rows === 0) yield* first
    else
      yield [
        serial(first),
        ...byPanels(machine, { ...product, rows: [corner.rows, update.result.rows] }, mostPieces - 1),
      ]
    if (below.rows > 0)
      yield byColumns(machine, transposeOf(below), (worker, columns) => solveColumns(worker, corner, columns))
  }
}

/** Z = Wᵀ·W with W = L⁻¹. Both triangles get the same sums. */
const invertLeaf = (worker: Worker, factor: Matrix): void => {
  const inverse = inScratch(worker, offsets.leaf, factor.rows, factor.rows)
  worker.call(setIdentity, inverse.rowStride, [factor.rows], [inverse])
  substituteBlock(worker, factor, inverse)
  worker.multiply(productOf({ left: transposeOf(inverse), right: inverse, result: factor }, 'set', { left: 'upper' }))
}

/**
 * Z = (L·Lᵀ)⁻¹ in place, or its lower triangle, in 2n³/3 operations. With W = −L₂₂⁻¹ L₂₁ L₁₁⁻¹, a quarter of L⁻¹:
 * Z₁₁ = (L₁₁ L₁₁ᵀ)⁻¹ + Wᵀ W, Z₂₁ = L₂₂⁻ᵀ W, Z₂₂ = (L₂₂ L₂₂ᵀ)⁻¹.
 * Z₂₁ = −Z₂₂ L₂₁ L₁₁⁻¹ would cost the same, but cancels badly on a smooth kernel of sorted points.
 */
export function* invert(machine: Machine, factor: Matrix, lowerOnly: boolean): Generator<Job, void> {
  const { rows } = factor
  if (rows === 0) return
  if (rows <= leafRows) return yield [machine.piece((worker) => invertLeaf(worker, factor))]
  const [head, tail]: Span[] = [
    [0, halfOf(rows)],
    [halfOf(rows), rows],
  ]
  const [first, below, second] = [partOf(factor, head, head), partOf(factor, tail, head), partOf(factor, tail, tail)]
  yield byColumns(machine, transposeOf(below), (worker, columns) => {
    copy(worker, transposeOf(columns), transposeOf(columns), true)
    solveColumns(worker, first, columns, true)
  })
  yield byColumns(machine, below, (worker, columns) => solveColumns(worker, second, columns))
  yield* invert(machine, first, true)
  yield byPanels(
    machine,
    productOf({ left: transposeOf(below), right: below, result: first }, 'add', { result: 'lower' }),
  )
  yield byColumns(machine, below, (worker, columns) => solveColumns(worker, second, columns, true))
  yield* invert(machine, second, true)
  if (!lowerOnly) yield [machine.piece((worker) => worker.call(mirror, factor.rowStride, [rows], [factor]))]
}
