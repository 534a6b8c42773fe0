// Which plane of the inputs a surface shows: its two axes, and the values of the other columns.
import { medianOf } from '../../dsl/averages.js'
import { finiteNumber, isOptions, listOf, optional, satisfying, type ValuesOf } from '../../dsl/component/setting.js'
import { labelColumnsOf } from '../../dsl/kernel/columns.js'
import { spheresIn } from '../../dsl/kernel/sphere.js'
import type { NumberArray } from '../../dsl/tensor/number-array.js'
import { range } from '../../dsl/tensor/shape.js'
import { counted, quote } from '../../dsl/wording.js'
import { listed } from '../data/cells.js'
import { categoriesIn } from '../data/columns.js'
import { labelOf } from '../data/labels.js'
import { dataError } from '../data/table.js'
import type { ModelState } from '../model/state.js'
import { extentOf, formatNumber } from './chart.js'
import { columnChoice, columnNumber } from './names.js'
import { type Interval, optionError, pairWhere, requireAmong } from './options.js'

export interface PlaneOptions {
  /** The horizontal and the vertical column, by name or by number from 0. Default: a `Kernel.sphere`'s longitude and latitude, else the first two that vary and hold no labels. */
  readonly columns?: readonly [string | number, string | number]
  /** With further columns: the point that the surface passes through, or some of its values by name. Default: the medians of the data. */
  readonly through?: readonly number[] | Readonly<Record<string, number | string>>
  /** Where the horizontal axis starts and ends. Default: the span of the data. */
  readonly xRange?: readonly [number, number]
  /** The same for the vertical axis. */
  readonly yRange?: readonly [number, number]
}

const interval = optional(pairWhere('[from, to], with from below to', (from, to) => from < to))

export const planeSettings = {
  columns: optional(
    satisfying<readonly (string | number)[]>(
      'two columns, by name or by number from 0',
      (value) => listOf(columnChoice).is(value) && value.length === 2,
    ),
  ),
  through: optional(
    satisfying<readonly number[] | Record<string, unknown>>(
      'a list of finite numbers, or values by the names of their columns',
      (value) => listOf(finiteNumber).is(value) || isOptions(value),
    ),
  ),
  xRange: interval,
  yRange: interval,
}

/** The horizontal and the vertical axis: a column, its name and its span. */
export type Axes = readonly { readonly column: number; readonly name: string; readonly span: Interval }[]

export interface Plane {
  readonly axes: Axes
  /** A point of the plane. */
  readonly through: readonly number[]
  /** Its values in the other columns, in words, if there are any. */
  readonly caption?: string
}

interface Column {
  readonly name: string
  readonly values: Float64Array
  /** Set for a column of labels, and empty if they have no names. */
  readonly labels?: readonly string[]
}

const columnsOf = ({ model, coding }: ModelState, x: NumberArray, names: readonly string[]): Column[] => {
  const [, width] = x.shape
  const [categories, labelled] = [coding && categoriesIn(coding), labelColumnsOf(model, width)]
  return range(width).map((column) => ({
    name: names[column] ?? `column ${column}`,
    values: x.data.filter((_, place) => place % width === column),
    labels: categories?.get(names[column]) ?? (labelled.includes(column) ? [] : undefined),
  }))
}

const defaultAxes = (columns: readonly Column[]): number[] => {
  const numeric = range(columns.length).filter((column) => !columns[column].labels)
  if (numeric.length < 2) {
    const problem = `x has ${counted(numeric.length, 'column')} of numbers, and a surface needs 2`
    throw dataError('plotSurface, data', problem, 'Use plotFit')
  }
  const varying = numeric.filter((column) => columns[column].values.some((value, _, all) => value !== all[0]))
  return (varying.length < 2 ? numeric : varying).slice(0, 2)
}

const numberIn = ({ name, labels = [] }: Column, value: unknown): number => {
  const number = labels.length > 0 ? labels.map(labelOf).indexOf(labelOf(value)) : value
  if (finiteNumber.is(number) && (labels.length === 0 || number >= 0)) return number
  const expected = labels.length > 0 ? `one of ${listed(labels)}` : 'a finite number'
  throw optionError(`plotSurface.through.${name}`, `expected ${expected}, got ${quote(value)}`, 'Correct it')
}

const pointOf = (
  given: readonly number[] | Record<string, unknown>,
  columns: readonly Column[],
  names: readonly string[],
): readonly number[] => {
  if (listOf(finiteNumber).is(given)) {
    if (given.length === columns.length) return given
    const problem = `it has ${counted(given.length, 'number')}, and x has ${counted(columns.length, 'column')}`
    throw optionError('plotSurface.through', problem, 'Give one for each column')
  }
  // A column of labels needs one of its own values, which the median of an even number may not be.
  const point = columns.map(({ values }) => medianOf([...values.subarray(1 - (values.length % 2))]))
  for (const [name, value] of Object.entries(given)) {
    if (names.length === 0)
      throw optionError('plotSurface.through', 'the columns have no names', 'Give a list, with a number for each')
    const column = columnNumber('plotSurface.through', name, names)
    point[column] = numberIn(columns[column], value)
  }
  return point
}

export const planeOf = (
  state: ModelState,
  x: NumberArray,
  names: readonly string[],
  requested: ValuesOf<typeof planeSettings>,
): Plane => {
  const columns = columnsOf(state, x, names)
  const chosen = requested.columns ?? spheresIn(state.model, columns.length).at(0)?.toReversed() ?? defaultAxes(columns)
  const axes = chosen.map((choice, axis) => {
    const column = columnNumber('plotSurface.columns', choice, names)
    requireAmong('plotSurface.columns', column, columns.length, 'column')
    const { name, values, labels } = columns[column]
    if (labels) throw optionError('plotSurface.columns', `${name} holds labels`, 'Choose one of them with through')
    return { column, name, span: [requested.xRange, requested.yRange][axis] ?? extentOf(values) }
  })
  if (axes[0].column === axes[1].column)
    throw optionError('plotSurface.columns', 'they are the same', 'Give two columns')
  const through = pointOf(requested.through ?? {}, columns, names)
  const held = columns
    .map(({ name, labels }, column) => `${name} = ${labels?.[through[column]] ?? formatNumber(through[column], 6)}`)
    .filter((_, column) => axes.every((axis) => axis.column !== column))
  return { axes, through, ...(held.length > 0 && { caption: `At ${held.join(', ')}` }) }
}
