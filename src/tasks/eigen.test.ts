import { expect, it } from 'vitest'
import { normalRows } from '../../tests/families/models.support.js'
import { expectClose } from '../../tests/support/expectations.support.js'
import { total } from '../../tests/support/textbook.support.js'
import { diagonalized } from './eigen.js'

/** Each eigenvalue with its coordinate's size, from the least. */
const spectrumOf = (matrix: number[][], vector: number[]): number[][] => {
  const { eigenvalues, coordinates } = diagonalized(
    matrix.map((row) => Float64Array.from(row)),
    Float64Array.from(vector),
  )
  return eigenvalues.map((value, place) => [value, Math.abs(coordinates[place])]).sort(([a], [b]) => a - b)
}

it.each([1, 2, 12])('finds the sines that diagonalise a second difference of %i points, at any scale', (size) => {
  const places = Array.from({ length: size }, (_, place) => place + 1)
  const [vector] = normalRows(1, size, 'vector')
  const expected = places.map((k) => {
    const angle = (k * Math.PI) / (size + 1)
    const along = total(places.map((i) => vector[i - 1] * Math.sin(i * angle)))
    return [2 - 2 * Math.cos(angle), Math.abs(along) * Math.sqrt(2 / (size + 1))]
  })
  for (const scale of [1, 1e-20, 1e20]) {
    const matrix = places.map((i) => places.map((j) => scale * ([2, -1][Math.abs(i - j)] ?? 0)))
    expectClose(
      spectrumOf(matrix, vector).map(([value, along]) => [value / scale, along]),
      expected,
    )
  }
})

it('takes a matrix of rank one, a zero matrix and an empty one', () => {
  const v = [1, 2, 2]
  expectClose(
    spectrumOf(
      v.map((a) => v.map((b) => a * b)),
      v,
    ),
    [
      [0, 0],
      [0, 0],
      [9, 3],
    ],
  )
  expect(
    spectrumOf(
      [
        [0, 0],
        [0, 0],
      ],
      [1, 2],
    ),
  ).toEqual([
    [0, 1],
    [0, 2],
  ])
  expect(spectrumOf([], [])).toEqual([])
})
