import {
  isOptions,
  listOf,
  oneOf,
  optional,
  readSettings,
  required,
  satisfying,
  wholeNumber,
  within,
} from '../../dsl/component/setting.js'
import { refuse } from '../../dsl/errors.js'
import { range } from '../../dsl/tensor/shape.js'
import { counted } from '../../dsl/wording.js'
import { dataError, readTable } from '../data/table.js'
import { readOptions, type Verb, verb } from '../runtime/verb.js'
import { type Bitmap, encodeBitmap, framedBitmap } from './bitmap.js'
import { extentOf } from './chart.js'
import { optionError, pairWhere, pixelsFrom, type PlotOptions, plotSettings, requireAmong, text } from './options.js'
import { colours, element, lineHeight, linesOf, moved, openDocument, padding, page } from './page.js'

export interface PlotImagesOptions extends PlotOptions {
  /** Of each image, with 1 channel for grey or 3 for colour. Default: a square, with the channels that fit. */
  readonly shape?: { readonly height: number; readonly width: number; readonly channels?: number }
  /** The values of black and of white; [1, 0] gives ink on paper. Default: the least and the greatest of all values. */
  readonly range?: readonly [number, number]
  /** One for each image, written under it. */
  readonly captions?: readonly string[]
  /** The images to mark in red, from 0. */
  readonly highlight?: readonly number[]
  /** Images in a row. Default 8, or all of them if there are fewer. */
  readonly columns?: number
  /** The width of each image on the page, in pixels. Default 84. */
  readonly size?: number
}

const settings = {
  ...plotSettings,
  shape: optional(satisfying<object>('{ height, width }', isOptions)),
  range: optional(pairWhere('[black, white], two different numbers', (black, white) => black !== white)),
  captions: optional(listOf(text)),
  highlight: optional(listOf(wholeNumber(0))),
  columns: optional(wholeNumber(1), 8),
  size: optional(pixelsFrom(8), 84),
}

const shapeSettings = {
  height: required(wholeNumber(1)),
  width: required(wholeNumber(1)),
  channels: optional(oneOf(1, 3)),
}

const shapeOf = (numbers: number, given: object | undefined): Omit<Bitmap, 'bytes'> => {
  const each = `each has ${counted(numbers, 'number')}`
  if (!given) {
    // No number is both a square and three times one.
    const channels = [1, 3].find((count) => Number.isInteger(Math.sqrt(numbers / count)))
    if (!channels) throw dataError('images', `${each}, which make no square`, 'Give shape: { height, width }')
    return { height: Math.sqrt(numbers / channels), width: Math.sqrt(numbers / channels), channels }
  }
  const { values, faults } = readSettings(shapeSettings, given)
  refuse('OptionError', within('plotImages.shape', faults))
  const { height, width, channels = numbers === 3 * height * width ? 3 : 1 } = values
  if (height * width * channels === numbers) return { height, width, channels }
  const problem = `${each}, and ${height} × ${width} × ${channels} is ${height * width * channels}`
  throw dataError('images', problem, 'Give a list of images, each as one flat list')
}

const gap = 10

/**
 * A grid of images, grey or in colour. An image is one flat list: row by row, with a pixel's channels side by side.
 *
 * @example const svg = await run(plotImages(digits, { captions: labels.map(String), columns: 10 }))
 */
export const plotImages = (images: readonly ArrayLike<number>[], options?: PlotImagesOptions): Verb<SVGSVGElement> =>
  verb('plotImages', async () => {
    const { title, captions, highlight = [], size, ...requested } = readOptions('plotImages', settings, options)
    const table = readTable('images', images)
    const [count, numbers] = table.shape
    if (count === 0) throw dataError('images', 'there are none', 'Give at least one')
    if (typeof images[0] === 'number')
      throw dataError('images', 'expected a list of images, got one of numbers', 'Wrap a single image in a list')
    const shape = shapeOf(numbers, requested.shape)
    if (captions && captions.length !== count) {
      const problem = `${counted(captions.length, 'caption')} for ${counted(count, 'image')}`
      throw optionError('plotImages.captions', problem, "Give one for each image, and '' for none")
    }
    for (const place of highlight) requireAmong('plotImages.highlight', place, count, 'image')

    const [black, white] = requested.range ?? extentOf(table.data)
    const bytes = Uint8ClampedArray.from(table.data, (value) => (255 * (value - black)) / (white - black))
    const box = { x: 0, y: 0, width: size, height: (size * shape.height) / shape.width }
    const encoded = await Promise.all(
      range(count).map((place) =>
        encodeBitmap({ ...shape, bytes: bytes.subarray(place * numbers, (place + 1) * numbers) }, box),
      ),
    )
    const document = await openDocument()
    const columns = Math.min(count, requested.columns)
    const lines = range(count).map((place) => (captions?.[place] ? linesOf(captions[place], size + gap) : []))
    const pitch = box.height + gap + lineHeight * lines.reduce((most, { length }) => Math.max(most, length), 0)
    const nodes = encoded.map((href, place) => {
      const marked = highlight.includes(place)
      const style = { x: size / 2, 'text-anchor': 'middle', ...(marked && { fill: colours.accent }) }
      const [left, top] = [(place % columns) * (size + gap), Math.floor(place / columns) * pitch]
      return moved(document, padding + left, padding + top, [
        framedBitmap(document, href, box),
        ...(marked
          ? [element(document, 'rect', { ...box, fill: 'none', stroke: colours.accent, 'stroke-width': 2 })]
          : []),
        ...lines[place].map((line, row) =>
          element(document, 'text', { ...style, y: box.height + lineHeight * (row + 1) - 1 }, [line]),
        ),
      ])
    })
    const [width, height] = [columns * (size + gap), Math.ceil(count / columns) * pitch].map(
      (length) => length - gap + 2 * padding,
    )
    return page(document, title, [{ width, height, nodes }])
  })
