import { cut, pieceCount } from '../../../compiler/pieces.js'
import { columnsOf, type Matrix, type Span } from '../../../compiler/matrix.js'
import { type Job, mostPieces } from '../jobs.js'
import type { Machine, Worker } from './machine.js'
import { hasTriangles, partOfProduct, type Product, sidesOf } from './product.js'

/** Panels start at multiples of this, so that tiles stay whole. */
const unitOf = ({ lanes }: Machine): number => Math.max(16, 2 * lanes)

/**
 * Each panel reads the operand that all of them share, and a BLAS copies it. So a longer side makes longer panels as well
 * as more.
 */
const cutSide = (machine: Machine, length: number, work: number): Span[] =>
  cut(
    length,
    pieceCount(work, machine.leastWork, Math.min(mostPieces, Math.sqrt(length) / (machine.hasBlas ? 4 : 3.5))),
    unitOf(machine),
  )

/** Divides a triangular solve, whose right sides are independent. */
export const byColumns = (machine: Machine, right: Matrix, plan: (worker: Worker, columns: Matrix) => void): Job =>
  cutSide(machine, right.columns, (right.rows ** 2 * right.columns) / 2).map((span) =>
    machine.piece((worker) => plan(worker, columnsOf(right, span))),
  )

/** Divides a product into at most `most` panels of its result. A BLAS knows no triangles, so for it they are always narrow. */
export const byPanels = (machine: Machine, product: Product, most: number = mostPieces): Job => {
  const { triangles } = product
  const [rows, depth, columns] = sidesOf(product)
  const structured = hasTriangles(product)
  // A panel of columns packs only its own part of the right side.
  const ofRows =
    structured && machine.hasBlas
      ? triangles.left !== undefined || triangles.result === 'upper'
      : !structured && rows >= columns && (machine.hasBlas || columns < 512 || rows > 4 * columns)
  const [[first], length] = ofRows ? [product.rows, rows] : [product.columns, columns]
  const [work, unit] = [rows * columns * depth, unitOf(machine)]
  const narrow = Math.max(1, Math.min(Math.floor(length / (2 * unit)), Math.max(8, Math.round(length / 128)), most))
  const count = machine.hasBlas ? narrow : Math.min(narrow, Math.ceil(work / machine.leastWork / 2) || 1)
  const pieces = (structured ? cut(length, count, unit) : cutSide(machine, length, work)).map(([start, end]) => {
    const panel: Span = [first + start, first + end]
    const part = partOfProduct(product, ofRows ? panel : product.rows, ofRows ? product.columns : panel)
    return machine.piece((worker) => worker.multiply(part))
  })
  return work < 2 * machine.leastWork ? [pieces.flat()] : pieces
}
