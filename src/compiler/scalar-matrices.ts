// The matrix primitives as straight-line code, on one row-major matrix.
import { range } from '../../dsl/tensor/shape.js'
import type { Elements, FoldingBody } from './scalarize.js'

const dot = (body: FoldingBody, indices: readonly number[], factors: (index: number) => [number, number]): number =>
  body.combine(
    'add',
    indices.map((index) => body.apply('mul', ...factors(index))),
  )

export const multiply = (
  body: FoldingBody,
  left: Elements,
  right: Elements,
  rows: number,
  columns: number,
): Elements => {
  const depth = left.length / rows
  return range(rows).flatMap((row) =>
    range(columns).map((column) =>
      dot(body, range(depth), (k) => [left[row * depth + k], right[k * columns + column]]),
    ),
  )
}

/** All zeros unless every pivot is positive and finite. */
export const cholesky = (body: FoldingBody, matrix: Elements, size: number): Elements => {
  const [zero, infinity] = [body.number(0), body.number(Infinity)]
  const factor = matrix.map(() => zero)
  let sound = body.number(1)
  for (const row of range(size)) {
    for (const column of range(row + 1)) {
      const known = dot(body, range(column), (k) => [factor[row * size + k], factor[column * size + k]])
      const rest = body.apply('sub', matrix[row * size + column], known)
      if (row === column)
        sound = body.apply(
          'mul',
          sound,
          body.apply('mul', body.apply('less', zero, rest), body.apply('less', rest, infinity)),
        )
      factor[row * size + column] =
        row === column ? body.apply('sqrt', rest) : body.apply('div', rest, factor[column * size + column])
    }
  }
  return factor.map((entry) => body.apply('where', sound, entry, zero))
}

export const solve = (
  body: FoldingBody,
  factor: Elements,
  right: Elements,
  size: number,
  transposed: boolean,
): Elements => {
  const columns = right.length / size
  const rows = transposed ? range(size).reverse() : range(size)
  const solution = [...right]
  rows.forEach((row, solved) => {
    const entry = (k: number): number => factor[transposed ? k * size + row : row * size + k]
    for (const column of range(columns)) {
      const known = dot(body, rows.slice(0, solved), (k) => [entry(k), solution[k * columns + column]])
      solution[row * columns + column] = body.apply(
        'div',
        body.apply('sub', right[row * columns + column], known),
        entry(row),
      )
    }
  })
  return solution
}

export const choleskyInverse = (body: FoldingBody, factor: Elements, size: number): Elements => {
  const identity = factor.map((_, place) => body.number(Number(place % (size + 1) === 0)))
  return solve(body, factor, solve(body, factor, identity, size, false), size, true)
}
