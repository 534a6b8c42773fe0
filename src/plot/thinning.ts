// A long series has far more rows than its plot has pixels.
import { type Dataset, selectRows } from '../data/dataset.js'
import { extentOf } from './chart.js'
import type { PlotFitOptions } from './fit-options.js'

/** Up to this many rows, a plot's lists of points take little memory. */
const mostRows = 2 ** 16

/** More than the pixels of a plot of the default size. */
const leastCells = { across: 1024, up: 512 }

/** Which of some equal cells holds a value, counted from 1. Values beyond either end have one further cell. */
const cellAmong =
  (count: number, [from, to]: readonly [number, number]) =>
  (value: number): number =>
    1 + Math.max(-1, Math.min(count, Math.floor(((count - 1) * (value - from)) / (to - from))))

/** Of a long series of plain values, the first row in each cell of a grid that is finer than the plot. Other data stay whole. */
export const thinned = (
  dataset: Dataset,
  { range, width = 0, height = 0 }: Pick<PlotFitOptions, 'range' | 'width' | 'height'>,
): Dataset => {
  const { x, y, output, derivative, trials } = dataset
  if (x.shape[0] <= mostRows || x.shape[1] > 1 || y.shape[1] > 1 || output || derivative || trials) return dataset
  const [from, to] = range ?? extentOf(x.data)
  const shown = y.data.filter((_, row) => from <= x.data[row] && x.data[row] <= to)
  if (shown.length === 0) return dataset

  const [across, up] = [Math.max(leastCells.across, Math.ceil(width)), Math.max(leastCells.up, Math.ceil(height))]
  const [alongX, alongY] = [cellAmong(across, [from, to]), cellAmong(up, extentOf(shown))]
  const firsts = new Map<number, number>()
  for (let row = 0; row < x.data.length; row++) {
    const cell = alongX(x.data[row]) * (up + 2) + alongY(y.data[row])
    if (!firsts.has(cell)) firsts.set(cell, row)
  }
  return selectRows(dataset, [...firsts.values()])
}
