import { cut, pieceCount } from '../../../compiler/pieces.js'
import { solveSteps, transposedSystem } from '../../../compiler/blocked.js'
import { columnsOf, type Matrix, partOf, rowsOf, type Span, spansOf, transposeOf } from '../../../compiler/matrix.js'
import { type Job } from '../jobs.js'
import { type Operand, stridesOf } from './kernels/kernel.js'
import { invertDiagonal, substitute } from './kernels/substitute.js'
import type { Machine, Worker } from './machine.js'
import { mostPanels, pack, panelsOf, unpack } from './packing.js'
import { byColumns } from './panels.js'
import { productOf } from './product.js'
import { chooseTiling, tileRows } from './tiling.js'

/** right ← L⁻¹·right, for at most `blockDepth` rows. Columns that are not contiguous go through the scratch area. */
export const substituteBlock = (worker: Worker, factor: Matrix, right: Operand): void => {
  const { target, lanes, width } = worker
  if (right.rows === 0 || right.columns === 0) return
  worker.call(invertDiagonal, factor.rowStride + factor.columnStride, [factor.rows], [factor])
  const packs = right.columns > 1 && right.columnStride !== 1
  for (const { start, size, count } of chooseTiling(target, lanes, [right.rows, right.rows / 2, right.columns], 4, 3)
    .panels) {
    const height = Math.min(tileRows(target, Math.ceil(size / lanes)), 8)
    const strips = Math.floor(right.rows / height)
    const most = packs ? Math.ceil(mostPanels(worker, right.rows, size) / 2) : count
    for (const [first, last] of spansOf(count, most)) {
      const stored = panelsOf(columnsOf(right, [start + first * size, start + last * size]), size)
      const panels = packs ? pack(worker, stored) : stored
      const shape = { firstRows: right.rows % height, rows: strips > 0 ? height : 0, columns: size }
      const rightRow = panels.first.rowStride
      const isRightFar = Math.abs(rightRow) * right.rows * width > target.ownCacheBytes
      const setting = { ...shape, factor: stridesOf(factor), rightRow, isRightFar }
      worker.call(substitute, setting, [strips, panels.count, panels.step * width], [factor, panels.first])
      if (packs) unpack(worker, panels, stored)
    }
  }
}

/** right ← L⁻¹·right, or L⁻ᵀ·right, on one thread. */
export const solveColumns = (worker: Worker, factor: Matrix, right: Matrix, transposed: boolean = false): void => {
  if (transposed) return solveColumns(worker, ...transposedSystem(factor, right))
  if (factor.rows <= worker.substitutionRows) return substituteBlock(worker, factor, right)
  for (const { update, corner, solved } of solveSteps(factor, right, worker.blockRows(factor.rows))) {
    worker.multiply(productOf(update, 'subtract'))
    solveColumns(worker, corner, solved)
  }
}

const bandRows = 16

/**
 * One column is bound by memory, not arithmetic. Bands of whole rows read the factor in the order it is stored, where
 * blocks would cut it into short pieces.
 */
const solveColumn = (worker: Worker, factor: Matrix, right: Matrix, transposed: boolean): void => {
  const bands = spansOf(factor.rows, factor.rows <= 4 * bandRows ? 4 * bandRows : bandRows)
  for (const band of transposed ? bands.reverse() : bands) {
    const before: Span = [0, band[0]]
    const [beside, corner] = [partOf(factor, band, before), partOf(factor, band, band)]
    const [earlier, current] = [rowsOf(right, before), rowsOf(right, band)]
    if (transposed) {
      substituteBlock(worker, ...transposedSystem(corner, current))
      worker.multiply(productOf({ left: transposeOf(beside), right: current, result: earlier }, 'subtract'))
    } else {
      worker.multiply(productOf({ left: beside, right: earlier, result: current }, 'subtract'))
      substituteBlock(worker, corner, current)
    }
  }
}

/** A column this long is solved for in blocks of `blockRows`. Its factor outgrows one core's cache. */
const longColumn = 1024
const blockRows = 256

/** right ← L⁻¹·right for one long column. Threads share the rows of what lies beside each block of the diagonal. */
function* solveLongColumn(machine: Machine, factor: Matrix, right: Matrix): Generator<Job, void> {
  for (const block of spansOf(factor.rows, blockRows)) {
    const [before, current] = [[0, block[0]] as const, rowsOf(right, block)]
    const update = productOf(
      { left: partOf(factor, block, before), right: rowsOf(right, before), result: current },
      'subtract',
    )
    if (block[0] > 0)
      yield cut(current.rows, pieceCount(current.rows * block[0], 2 ** 15, 8), bandRows).map((rows) =>
        machine.piece((worker) => worker.multiply({ ...update, rows })),
      )
    yield [machine.piece((worker) => solveColumn(worker, partOf(factor, block, block), current, false))]
  }
}

/** right ← L⁻¹·right, or L⁻ᵀ·right. */
export const solve = (machine: Machine, factor: Matrix, right: Matrix, transposed: boolean): Iterable<Job> => {
  if (right.columns !== 1)
    return [byColumns(machine, right, (worker, columns) => solveColumns(worker, factor, columns, transposed))]
  if (!transposed && factor.rows >= longColumn) return solveLongColumn(machine, factor, right)
  return [[machine.piece((worker) => solveColumn(worker, factor, right, transposed))]]
}
