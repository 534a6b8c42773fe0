import * as Plot from '@observablehq/plot'
import { range } from '../../dsl/tensor/shape.js'
import { encodeBitmap, framedBitmap } from './bitmap.js'
import { formatNumber } from './chart.js'
import { custom } from './marks.js'
import type { Interval } from './options.js'
import { element } from './page.js'

/** A value's red, green and blue, from 0 to 255. */
export type Palette = (value: number) => readonly number[]

const shades = 255

/** A scheme gives its colours as #rrggbb or as rgb(r, g, b). */
const channelsOf = (colour: string): number[] =>
  colour.startsWith('#')
    ? Array.from(colour.matchAll(/\w\w/g), ([digits]) => parseInt(digits, 16))
    : Array.from(colour.matchAll(/\d+/g), Number)

/** The colours of a scheme, by a value's share of the way along it. A value that is not finite is `missing`. */
export const paletteOf = (
  scheme: Plot.ColorScheme,
  shareOf: (value: number) => number,
  missing: readonly number[],
): Palette => {
  const scale = Plot.scale({ color: { type: 'linear', scheme, domain: [0, shades - 1] } })
  const colours = range(shades).map((shade) => channelsOf(String(scale.apply(shade))))
  return (value) =>
    Number.isFinite(value) ? colours[Math.round(Math.max(0, Math.min(1, shareOf(value))) * (shades - 1))] : missing
}

const painted = (values: readonly ArrayLike<number>[], palette: Palette, side: number): Promise<string> => {
  const [height, width] = [values.length, values[0].length]
  const bytes = new Uint8Array(3 * height * width)
  for (const row of range(height))
    for (const column of range(width)) bytes.set(palette(values[row][column]), 3 * (row * width + column))
  return encodeBitmap({ height, width, channels: 3, bytes }, { width: side, height: side })
}

/** From the top down, in steps of 1, 2 or 5 times a power of ten: the widest that leave three ticks or more. */
const roundValuesIn = ([least, greatest]: Interval): number[] => {
  const widest = greatest / 3 - least / 3
  const power = Math.max(10 ** Math.floor(Math.log10(widest)), Number.MIN_VALUE)
  const step = power * ([5, 2].find((factor) => factor * power <= widest) ?? 1)
  const [first, last] = [Math.floor(greatest / step), Math.ceil(least / step)]
  return Array.from({ length: first - last + 1 }, (_, place) => (first - place) * step)
}

/** The room to the right of a heat map that its colour bar needs. */
export const colourBarMargin = 90

/** Rows of cells that fill the frame from the top down, beside a colour bar over an interval. */
export const heatMap = async (
  values: readonly ArrayLike<number>[],
  palette: Palette,
  [least, greatest]: Interval,
): Promise<Plot.Markish> => {
  const downwards = range(shades).map((row) => [greatest + (row / (shades - 1)) * (least - greatest)])
  const [cells, ramp] = [await painted(values, palette, 360), await painted(downwards, palette, 1)]
  return custom(({ document, marginLeft: x, marginTop: y, marginRight, marginBottom, ...whole }) => {
    const [width, height] = [whole.width - x - marginRight, whole.height - y - marginBottom]
    const ticks = roundValuesIn([least, greatest]).map((value) => {
      const share = (greatest - value) / (greatest - least)
      return element(document, 'text', { x: x + width + 26, y: y + share * height + 4 }, [formatNumber(value)])
    })
    return element(document, 'g', {}, [
      framedBitmap(document, cells, { x, y, width, height }),
      element(document, 'g', { 'aria-label': 'colour scale', 'text-anchor': 'start' }, [
        framedBitmap(document, ramp, { x: x + width + 10, y, width: 12, height }),
        ...ticks,
      ]),
    ])
  })
}
