import * as Plot from '@observablehq/plot'
import { boolean, isOptions, optional } from '../../dsl/component/setting.js'
import { failure } from '../../dsl/errors.js'
import { isKernel, type Kernel } from '../../dsl/kernel/kernel.js'
import { isList, toNested } from '../../dsl/tensor/number-array.js'
import { range } from '../../dsl/tensor/shape.js'
import { counted, quote } from '../../dsl/wording.js'
import { dataError, readTable, type Rows } from '../data/table.js'
import type { Environment } from '../runtime/session.js'
import { readOptions, run, type Verb, verb } from '../runtime/verb.js'
import { gram } from '../verbs/gram.js'
import { encodeBitmap, framedBitmap } from './bitmap.js'
import { type Axis, chart, formatNumber } from './chart.js'
import { custom } from './marks.js'
import { type ChartOptions, chartSettings, type Interval } from './options.js'
import { element, openDocument } from './page.js'

export interface PlotKernelOptions extends ChartOptions {
  /** Divide by the deviations, for values from −1 to 1. A point with no variance is grey. Default false. */
  readonly correlation?: boolean
}

const settings = { ...chartSettings, correlation: optional(boolean, false) }

interface Matrix {
  readonly values: number[][]
  readonly across: Axis
  readonly down: Axis
}

const counting = (count: number, label?: string): Axis => ({ domain: [-0.5, count - 0.5], whole: true, label })

/** An axis in the units of x, if its points are single numbers at even steps. */
const evenAxis = (points: number[][]): Axis | undefined => {
  const [first, last] = [points[0][0], points[points.length - 1][0]]
  const step = (last - first) / (points.length - 1)
  const even = points.every(
    (point, place) => point.length === 1 && Math.abs(point[0] - first - place * step) < 0.01 * Math.abs(step),
  )
  return even ? { domain: [first - step / 2, last + step / 2] } : undefined
}

const readRows = (name: string, rows: unknown): number[][] => {
  const table = readTable(name, rows)
  if (table.shape[0] === 0) throw dataError(`plotKernel, ${name}`, 'there are no rows', 'Give at least one')
  return toNested(table) as number[][]
}

const ofKernel = async (kernel: Kernel<number>, x: unknown, environment: Environment): Promise<Matrix> => {
  const points = readRows('x', x)
  const values = await run(gram(kernel, points, environment))
  const { outputs } = kernel
  // By point and then by output, the matrix is a fine check. By output, it is a block for each pair.
  const order = range(outputs).flatMap((output) => points.map((_, point) => point * outputs + output))
  const axis =
    outputs > 1
      ? counting(order.length, 'point, output by output')
      : (evenAxis(points) ?? counting(points.length, 'point'))
  return { values: order.map((row) => order.map((column) => values[row][column])), across: axis, down: axis }
}

const ofNumbers = (matrix: unknown): Matrix => {
  const values = readRows('matrix', matrix)
  return { values, across: counting(values[0].length), down: counting(values.length) }
}

const correlationsOf = (values: number[][]): number[][] => {
  const remedy = 'Give a covariance matrix, or leave out correlation'
  if (values.length !== values[0].length)
    throw dataError(
      'matrix',
      `it has ${counted(values.length, 'row')} and ${counted(values[0].length, 'column')}`,
      remedy,
    )
  const negative = values.findIndex((row, place) => row[place] < 0)
  if (negative >= 0)
    throw dataError(`matrix, row ${negative}`, `expected a variance, got ${values[negative][negative]}`, remedy)
  const deviations = values.map((row, place) => Math.sqrt(row[place]))
  return values.map((row, first) => row.map((value, second) => value / deviations[first] / deviations[second]))
}

const shades = 255
const grey = [170, 170, 170]

/** White is 0 in every picture: blue lies below it, and red above. */
const painter = (limit: number): ((values: number[][], side: number) => Promise<string>) => {
  const scale = Plot.scale({ color: { type: 'linear', scheme: 'BuRd', domain: [0, shades - 1] } })
  const palette = range(shades).map((shade) => Array.from(String(scale.apply(shade)).matchAll(/\d+/g), Number))
  const colourOf = (value: number): number[] =>
    Number.isFinite(value)
      ? palette[Math.round(((Math.max(-1, Math.min(1, value / limit)) + 1) / 2) * (shades - 1))]
      : grey
  return (values, side) => {
    const [height, width] = [values.length, values[0].length]
    const bytes = new Uint8Array(3 * height * width)
    values.forEach((line, row) =>
      line.forEach((value, column) => bytes.set(colourOf(value), 3 * (row * width + column))),
    )
    return encodeBitmap({ height, width, channels: 3, bytes }, { width: side, height: side })
  }
}

/** From the top down, in steps of 1, 2 or 5 times a power of ten: the widest that leave three ticks or more. */
const roundValuesIn = ([least, greatest]: Interval): number[] => {
  const widest = greatest / 3 - least / 3
  const power = Math.max(10 ** Math.floor(Math.log10(widest)), Number.MIN_VALUE)
  const step = power * ([5, 2].find((factor) => factor * power <= widest) ?? 1)
  const [first, last] = [Math.floor(greatest / step), Math.ceil(least / step)]
  return Array.from({ length: first - last + 1 }, (_, place) => (first - place) * step)
}

const heatMap = async (values: number[][], [least, limit]: Interval): Promise<Plot.Markish> => {
  const paint = painter(limit)
  const downwards = (share: number): number => limit + share * (least - limit)
  const [cells, ramp] = [
    await paint(values, 360),
    await paint(
      range(shades).map((row) => [downwards(row / (shades - 1))]),
      1,
    ),
  ]
  return custom(({ document, marginLeft: x, marginTop: y, marginRight, marginBottom, ...whole }) => {
    const [width, height] = [whole.width - x - marginRight, whole.height - y - marginBottom]
    const ticks = roundValuesIn([least, limit]).map((value) => {
      const share = (limit - value) / (limit - least)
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

/**
 * A kernel's matrix at the points `x`, as a heat map. With several outputs it has a block for each pair of them.
 *
 * @example const svg = await run(plotKernel(learned(fitted, kernel), grid, { correlation: true }))
 */
export function plotKernel(kernel: Kernel<number>, x: Rows, options?: PlotKernelOptions): Verb<SVGSVGElement>
/** A given matrix, such as a prediction's `covariance`. */
export function plotKernel(matrix: readonly ArrayLike<number>[], options?: PlotKernelOptions): Verb<SVGSVGElement>
export function plotKernel(subject: unknown, second?: unknown, third?: unknown): Verb<SVGSVGElement> {
  return verb('plotKernel', async () => {
    if (!isKernel(subject) && !isList(subject)) {
      throw failure('ModelError', {
        place: 'plotKernel',
        problem: `expected a kernel or a matrix, got ${quote(subject)}`,
        remedy: 'Give a kernel such as Kernel.rbf(), or learned(fitted, kernel) for one with its fitted values',
      })
    }
    if (isKernel(subject) && (second === undefined || isOptions(second)))
      throw dataError('plotKernel, x', 'a kernel needs points', 'Write plotKernel(kernel, x, options)')
    const requested = readOptions('plotKernel', settings, isKernel(subject) ? third : second)
    const matrix = isKernel(subject) ? await ofKernel(subject, second, requested.environment) : ofNumbers(subject)
    const values = requested.correlation ? correlationsOf(matrix.values) : matrix.values
    const flat = values.flat()
    const limit = requested.correlation ? 1 : flat.reduce((most, value) => Math.max(most, Math.abs(value)), 0) || 1
    const signed = requested.correlation || flat.some((value) => value < 0)
    const [top, bottom] = matrix.down.domain
    return chart(await openDocument(), requested, {
      shape: 'square',
      grid: false,
      marginRight: 90,
      x: matrix.across,
      y: { ...matrix.down, domain: [bottom, top] },
      marks: [await heatMap(values, [signed ? -limit : 0, limit])],
    })
  })
}
