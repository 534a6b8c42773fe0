import { describe, expect, it } from 'vitest'
import { choleskySteps, solveSteps, transposedSystem, type Update } from './blocked.js'
import type { Matrix } from './matrix.js'

const size = 7
const square = (address: number): Matrix => ({ address, rows: size, columns: size, rowStride: size, columnStride: 1 })
const placeOf = (of: Matrix, row: number, column: number): number =>
  of.address + row * of.rowStride + column * of.columnStride

/** The matrix min(i, j) + 1 at address 0 is L·Lᵀ for the lower triangle of ones. It is followed by a copy. */
const start = (): number[] =>
  Array.from({ length: 2 * size ** 2 }, (_, place) => Math.min(Math.floor(place / size) % size, place % size) + 1)

const subtract = (memory: number[], { left, right, result }: Update<Matrix>): void => {
  for (let row = 0; row < result.rows; row++)
    for (let column = 0; column < result.columns; column++)
      for (let step = 0; step < left.columns; step++)
        memory[placeOf(result, row, column)] -= memory[placeOf(left, row, step)] * memory[placeOf(right, step, column)]
}

describe('steps by blocks of one row', () => {
  it('factorise a matrix, and solve with the factor and its transpose', () => {
    const memory = start()
    const [factor, right] = [square(0), square(size ** 2)]
    // Every pivot is 1, so the updates are all that there is to do.
    for (const { update } of choleskySteps(factor, 1)) subtract(memory, update)
    for (let row = 0; row < size; row++)
      expect(memory.slice(row * size, row * size + row + 1)).toEqual(new Array(row + 1).fill(1))
    for (const [lower, side] of [[factor, right], transposedSystem(factor, right)])
      for (const { update } of solveSteps(lower, side, 1)) subtract(memory, update)
    expect(memory.slice(size ** 2)).toEqual(Array.from({ length: size ** 2 }, (_, at) => Number(at % (size + 1) === 0)))
  })
})
