import { describe, expect, it } from 'vitest'
import type { Draws } from '../component/component.js'
import type { NumberArray } from '../tensor/number-array.js'
import { normalQuantile } from '../special.js'
import { range } from '../tensor/shape.js'
import { uniformAt } from '../threefry.js'
import { kMeans, principalDirections, projected } from './initialization.js'

const seeded = (seed: number): Draws => {
  let counter = 0
  const uniform = (): number => uniformAt(seed, 0, 0, counter++)
  return { uniform, normal: () => normalQuantile(uniform()) }
}

const table = (rows: number[][]): NumberArray => ({
  shape: [rows.length, rows[0].length],
  data: Float64Array.from(rows.flat()),
})

const rowsOf = (data: Float64Array, columns: number): number[][] =>
  range(data.length / columns).map((row) => [...data.subarray(row * columns, (row + 1) * columns)])

const dot = (first: number[], second: number[]): number =>
  first.reduce((total, value, place) => total + value * second[place], 0)

/** Equal but for rounding. */
const near = (rows: number[][]): unknown => rows.map((row) => row.map((value) => expect.closeTo(value, 10)))

describe('k-means', () => {
  it.each([0, 1, 2])('finds the means of distant clusters of unequal sizes, from seed %d', (seed) => {
    const points = [
      [-1, 0],
      [1, 0],
      [0, 3],
      [100, 50],
      [102, 52],
      [200, -70],
    ]
    const centres = rowsOf(kMeans(table(points), 3, seeded(seed)), 2).sort(([first], [second]) => first - second)
    expect(centres).toEqual(
      near([
        [0, 1],
        [101, 51],
        [200, -70],
      ]),
    )
  })

  it('keeps every distinct point, and makes distinct centres, when there are too few points', () => {
    const centres = [...kMeans(table([[1], [1], [4]]), 5, seeded(0))]
    expect(centres).toEqual(expect.arrayContaining([1, 4]))
    expect(new Set(centres.filter(Number.isFinite)).size).toBe(5)
  })
})

describe('principal directions', () => {
  const axes = [
    [1, 2, 2],
    [2, 1, -2],
    [2, -2, 1],
  ].map((axis) => axis.map((value) => value / 3))
  const overlaps = (first: number[][], second: number[][]): number[][] =>
    first.map((row) => second.map((other) => Math.abs(dot(row, other))))

  it('are the right singular vectors, the largest first', () => {
    const points = [1, 5, -3].map((size, place) => axes[place].map((value) => size * value))
    const found = rowsOf(principalDirections(table(points), 2, seeded(0)), 3)
    expect(overlaps(found, axes)).toEqual(
      near([
        [0, 1, 0],
        [0, 0, 1],
      ]),
    )
  })

  it.each([
    ['one point', [[1, 2, 2, 0]]],
    ['zeros', [[0, 0, 0, 0]]],
  ])('are orthonormal for %s, which span too few', (_name, points) => {
    const found = rowsOf(principalDirections(table(points), 3, seeded(0)), 4)
    expect(overlaps(found, found)).toEqual(near(range(3).map((row) => range(3).map((other) => Number(row === other)))))
  })

  it('project each point', () => {
    expect(
      projected(
        table([
          [1, 2, 3],
          [4, 5, 6],
        ]),
        table([
          [1, 0, -1],
          [0, 2, 0],
        ]),
      ),
    ).toEqual(
      table([
        [-2, 4],
        [-2, 10],
      ]),
    )
  })
})
