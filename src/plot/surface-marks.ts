import type * as Plot from '@observablehq/plot'
import { range } from '../../dsl/tensor/shape.js'
import { extentOf } from './chart.js'
import type { Observation } from './fit-options.js'
import { type Palette, paletteOf } from './heat-map.js'
import { dots, dotSize } from './marks.js'
import type { Interval } from './options.js'
import { colours } from './page.js'
import type { Axes } from './surface-axes.js'

/** The mean of the observations in each cell, from the top row down; NaN where there are none. */
export const binned = (observations: readonly Observation[], axes: Axes, cells: readonly number[]): Float64Array[] => {
  const [sums, counts] = [0, 1].map(() => range(cells[1]).map(() => new Float64Array(cells[0])))
  for (const { inputs, y } of observations) {
    const [across, up] = axes.map(({ column, span: [from, to] }, axis) =>
      Math.min(cells[axis] - 1, Math.floor((cells[axis] * (inputs[column] - from)) / (to - from))),
    )
    sums[up][across] += y
    counts[up][across]++
  }
  return sums.map((row, up) => row.map((sum, across) => sum / counts[up][across])).reverse()
}

/** A dot for each observation: with a palette, a ring that holds the colour of its value. */
export const dotsFor = (
  observations: readonly Observation[],
  [across, up]: Axes,
  palette?: Palette,
): Plot.Markish[] => {
  const at = ({ inputs }: Observation): { x: number; y: number } => ({ x: inputs[across.column], y: inputs[up.column] })
  const size = dotSize(observations.length)
  if (!palette) return [dots('data', observations.map(at), colours.ink, size / 1.5)]
  const byColour = new Map<string, Observation[]>()
  for (const one of observations) {
    const colour = `rgb(${palette(one.y)})`
    byColour.set(colour, [...(byColour.get(colour) ?? []), one])
  }
  const filled = [...byColour].map(([colour, own]) => dots('value', own.map(at), colour, size + 0.5))
  return [dots('data', observations.map(at), colours.ink, size + 1.5), ...filled]
}

const white = [255, 255, 255]

/** The colours of a map, and the interval of its colour bar. */
export interface Scale {
  readonly palette: Palette
  readonly bar: Interval
}

export const scaleOver = (scheme: Plot.ColorScheme, values: readonly number[]): Scale => {
  const [least, greatest] = extentOf(values)
  return { palette: paletteOf(scheme, (value) => (value - least) / (greatest - least), white), bar: [least, greatest] }
}
