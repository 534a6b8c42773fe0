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
import { type Axis, chart } from './chart.js'
import { colourBarMargin, heatMap, paletteOf } from './heat-map.js'
import { type ChartOptions, chartSettings } from './options.js'
import { openDocument } from './page.js'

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

const grey = [170, 170, 170]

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
    // White is 0 in every picture: blue lies below it, and red above.
    const palette = paletteOf('BuRd', (value) => (value / limit + 1) / 2, grey)
    const [top, bottom] = matrix.down.domain
    return chart(await openDocument(), requested, {
      shape: 'square',
      grid: false,
      marginRight: colourBarMargin,
      x: matrix.across,
      y: { ...matrix.down, domain: [bottom, top] },
      marks: [await heatMap(values, palette, [signed ? -limit : 0, limit])],
    })
  })
}
