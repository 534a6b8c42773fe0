import { expect, it } from 'vitest'
import { thinned } from './thinning.js'

const rows = 70_000
const column = (at: (row: number) => number) => ({
  shape: [rows, 1],
  data: Float64Array.from({ length: rows }, (_, row) => at(row)),
})
const spiked = { x: column(Number), y: column((row) => (row === 12_345 ? 1e6 : row % 2)) }

it('keeps one row for each cell of a long series, and so its outlier', () => {
  const { x, y } = thinned(spiked, {})
  expect(x.shape).toEqual([1024 + 1, 1])
  expect(x.data[y.data.indexOf(1e6)]).toBe(12_345)
})

it('keeps every row of a narrow range', () => {
  const { x } = thinned(spiked, { range: [100, 599] })
  expect(x.data.filter((time) => 100 <= time && time <= 599)).toHaveLength(500)
})
