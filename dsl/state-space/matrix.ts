// Small matrices as lists of rows, with an expression for each entry. Entries that are the numbers 0 and 1 cost nothing.
import * as T from '../tensor/index.js'
import type { Operand } from '../tensor/node.js'
import { range } from '../tensor/shape.js'

export type Matrix = readonly (readonly Operand[])[]

export const times = (first: Operand, second: Operand): Operand => {
  if (first === 0 || second === 0) return 0
  if (first === 1 || second === 1) return first === 1 ? second : first
  return typeof first === 'number' && typeof second === 'number' ? first * second : T.mul(first, second)
}

export const plus = (first: Operand, second: Operand): Operand => {
  if (first === 0 || second === 0) return first === 0 ? second : first
  return typeof first === 'number' && typeof second === 'number' ? first + second : T.add(first, second)
}

export const minus = (first: Operand, second: Operand): Operand => {
  if (first === second) return 0
  return second === 0 ? first : T.sub(first, second)
}

export const total = (terms: readonly Operand[]): Operand => terms.reduce(plus, 0)

export const tabulated = (size: number, entry: (row: number, column: number) => Operand): Matrix =>
  range(size).map((row) => range(size).map((column) => entry(row, column)))

export const transposed = (matrix: Matrix): Matrix => tabulated(matrix.length, (row, column) => matrix[column][row])

export const scaled = (factor: Operand, matrix: Matrix): Matrix =>
  matrix.map((row) => row.map((entry) => times(factor, entry)))

export const entrywise = (combine: typeof plus, first: Matrix, second: Matrix): Matrix =>
  tabulated(first.length, (row, column) => combine(first[row][column], second[row][column]))

/** matrix·vector. The vector's entries may have any shape. */
export const applied = (matrix: Matrix, vector: readonly Operand[]): Operand[] =>
  matrix.map((row) => total(row.map((entry, column) => times(entry, vector[column]))))

/** A·P·Aᵀ, for a symmetric P. */
export const congruent = (transition: Matrix, covariance: Matrix): Matrix => {
  const full = transition.map((row) => applied(transition, applied(covariance, row)))
  return tabulated(full.length, (row, column) => full[Math.max(row, column)][Math.min(row, column)])
}

export const kronecker = (first: Matrix, second: Matrix): Matrix =>
  first.flatMap((outer) => second.map((inner) => outer.flatMap((left) => inner.map((right) => times(left, right)))))

export const blockDiagonal = (blocks: readonly Matrix[]): Matrix =>
  blocks.flatMap((block, place) =>
    block.map((row) => blocks.flatMap((other, at) => (at === place ? row : other.map(() => 0)))),
  )

/**
 * R with R·Rᵀ = matrix, for a positive semi-definite matrix. A pivot below this share of its diagonal entry counts as 0.
 * The last entries go first: over a short step, those of the highest derivative have the most noise and the least error.
 */
export const squareRoot = (matrix: Matrix, rounding: Operand): Matrix => {
  const columns: Operand[][] = []
  let rest = matrix
  for (const pivot of range(matrix.length).toReversed()) {
    const square = rest[pivot][pivot]
    const isKept = T.less(T.abs(times(rounding, matrix[pivot][pivot])), square)
    const inverse = square === 0 ? 0 : T.div(isKept, T.sqrt(T.where(isKept, square, 1)))
    const column = rest.map((row, place) => (place > pivot ? 0 : times(row[pivot], inverse)))
    const explained = tabulated(matrix.length, (row, other) => times(column[row], column[other]))
    rest = entrywise(minus, rest, explained)
    columns.unshift(column)
  }
  return transposed(columns)
}
