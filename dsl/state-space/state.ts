// Vectors and symmetric matrices over a system's state, with a tensor for each entry or pair of entries, across their copies.
// A transition then scales and adds whole tensors, so a step takes time in the square of the state's size, and not its cube.
import * as T from '../tensor/index.js'
import type { Operand, Tensor } from '../tensor/node.js'
import { range } from '../tensor/shape.js'
import { applied, type Matrix, plus, times, total } from './matrix.js'
import type { System } from './system.js'

/** For each entry, [copies]. */
export type Vector = readonly Tensor[]

/** For each entry and each one up to it, [copies of the first, copies of the second]. */
export type Symmetric = readonly (readonly Tensor[])[]

export const vectorOf = ({ copies }: System, entries: readonly Operand[]): Vector =>
  copies.map((count, entry) => T.broadcast(entries[entry], [count]))

export const zeroVector = ({ copies }: System): Vector => copies.map((count) => T.zeros([count]))

export const symmetricOf = ({ copies }: System, entry: (row: number, column: number) => Operand): Symmetric =>
  copies.map((count, row) => range(row + 1).map((column) => T.broadcast(entry(row, column), [count, copies[column]])))

const entryOf = (matrix: Symmetric, row: number, column: number): Tensor =>
  column <= row ? matrix[row][column] : T.transpose(matrix[column][row])

/** An entry of a block-diagonal covariance, which each copy has on its own. */
export const forEachCopy = ({ copies }: System, covariance: Matrix, row: number, column: number): Operand =>
  times(covariance[row][column], copies[row] === 1 ? 1 : T.eye(copies[row]))

const asColumn = (values: Operand): Operand =>
  typeof values === 'number' || values.shape.length === 0 ? values : T.expandDims(values, 1)

/** An entry of first·secondᵀ, from an entry of each. */
export const outerEntry = (first: Operand, second: Operand): Operand => times(asColumn(first), second)

/** vector + factor·direction. */
export const movedBy = (
  system: System,
  vector: readonly Operand[],
  factor: Operand,
  direction: readonly Operand[],
): Vector =>
  vectorOf(
    system,
    vector.map((entry, place) => plus(entry, times(factor, direction[place]))),
  )

/** matrix·weights. */
export const product = (system: System, matrix: Symmetric, weights: readonly Operand[]): Vector => {
  const term = (row: number, weight: Operand, column: number): Operand => {
    if (weight === 0) return 0
    return column < row
      ? T.sum(times(matrix[row][column], weight), 1)
      : T.sum(times(matrix[column][row], asColumn(weight)), 0)
  }
  return vectorOf(
    system,
    matrix.map((_, row) => total(weights.map((weight, column) => term(row, weight, column)))),
  )
}

/** A·matrix·Aᵀ, plus any block-diagonal `noise`. */
export const propagated = (system: System, transition: Matrix, matrix: Symmetric, noise?: Matrix): Symmetric => {
  const columns = matrix.map((_, column) =>
    applied(
      transition,
      matrix.map((_, row) => entryOf(matrix, row, column)),
    ),
  )
  return symmetricOf(system, (row, column) =>
    plus(
      total(transition[column].map((weight, place) => times(weight, columns[place][row]))),
      noise ? forEachCopy(system, noise, row, column) : 0,
    ),
  )
}

/** The numbers in a vector and a symmetric matrix. */
export const storageOf = ({ copies }: System): number =>
  copies.reduce((sum, count, row) => sum + count * copies.slice(0, row + 1).reduce((all, one) => all + one, 1), 0)

/** A flat tensor, cut into pieces of these sizes. */
export const unpacked = (flat: Tensor, sizes: readonly number[]): Tensor[] => {
  let end = 0
  return sizes.map((size) => T.slice(flat, end, (end += size)))
}

/** The numbers in a vector. */
export const sizeOf = ({ copies }: System): number => copies.reduce((sum, count) => sum + count, 0)

/** The whole matrix, as [size, size]. */
export const denseMatrix = (matrix: Symmetric): Tensor => {
  const rows = matrix.map((_, row) => matrix.map((_, column) => entryOf(matrix, row, column)))
  return T.concat(rows.map((entries) => T.concat(entries, 1)))
}
