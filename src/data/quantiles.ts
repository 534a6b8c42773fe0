import type { NumberArray } from '../../dsl/tensor/number-array.js'
import { range } from '../../dsl/tensor/shape.js'
import { epochs } from '../draws.js'

const levels = 64
/** Quantiles are found from at most this many rows, so that their cost does not grow with the data. */
const mostRows = 2048

/** Evenly spaced quantiles of each column, as [levels, columns]. Each is a value that the column has. */
export const quantilesOf = ({ shape: [rows, columns], data }: NumberArray): NumberArray => {
  const chosen = rows > mostRows ? epochs(rows, mostRows, 0, 'quantile rows')(0) : range(rows)
  const quantiles = new Float64Array(levels * columns)
  const values = new Float64Array(chosen.length)
  for (let column = 0; column < columns; column++) {
    for (let place = 0; place < chosen.length; place++) values[place] = data[chosen[place] * columns + column]
    values.sort()
    for (let level = 0; level < levels; level++)
      quantiles[level * columns + column] = values[Math.floor(((level + 0.5) * values.length) / levels)]
  }
  return { shape: [levels, columns], data: quantiles }
}
