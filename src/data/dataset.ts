import { hasRole, isOptions } from '../../dsl/component/setting.js'
import { type Domain, takesTrials } from '../../dsl/likelihood/likelihood.js'
import type { NumberArray } from '../../dsl/tensor/number-array.js'
import { range } from '../../dsl/tensor/shape.js'
import { counted, nearestName, quote } from '../../dsl/wording.js'
import { dataError, joinRows, readInputs, readTable, type Rows, type RowsWithGaps, takeRows } from './table.js'

/** Observations, with one row for each point. Rows and outputs are counted from 0. */
export interface Data {
  readonly x: Rows
  /** One column for each output, or a single column beside `output`. With several outputs, `null` marks one not observed. */
  readonly y: RowsWithGaps
  /** Known noise variances, shaped like `y` and in its units squared. `null` leaves a value to the likelihood. */
  readonly noise?: RowsWithGaps
  /** Which output each row observed. */
  readonly output?: Rows
  /** For each row: the column of x along which y is a slope, or `null` if it is a value. */
  readonly derivative?: RowsWithGaps
  /** For each row, a multiplier of its log-likelihood, 0 or more: a weight of 2 counts as the row repeated. */
  readonly weights?: Rows
  /** A known number that is added to f before the likelihood, such as the log of a count's exposure. Shaped like `y`. */
  readonly offset?: Rows
  /** For `Likelihood.binomial`: the trials whose successes `y` counts. Shaped like `y`. */
  readonly trials?: Rows
}

/** Checked inputs. Without `output`, each row stands for every output. */
export interface PointSet {
  readonly x: NumberArray
  readonly output?: NumberArray
  /** One column: that of x along which the row stands for a slope, or NaN for a value. */
  readonly derivative?: NumberArray
  /** Shaped like the values, and NaN where it is not known. */
  readonly noise?: NumberArray
  /** Shaped like the values. */
  readonly offset?: NumberArray
  /** Shaped like the values. Data have them whenever their likelihood takes them. */
  readonly trials?: NumberArray
}

/** Checked data, with no gaps in `y`, which has a column for each output that a row stands for. */
export interface Dataset extends PointSet {
  readonly y: NumberArray
  /** One column, above 0. */
  readonly weights?: NumberArray
}

export const rowCount = ({ x }: PointSet): number => x.shape[0]

/** The output that one of the flat values belongs to. */
export const outputAt = ({ output }: PointSet, place: number, outputs: number): number =>
  output?.data[place] ?? place % outputs

/** The weight of one of the flat values. */
export const weightAt = ({ weights, y }: Dataset, place: number): number =>
  weights?.data[Math.floor(place / y.shape[1])] ?? 1

/** The sum of a term over the flat values, by their weights. Of the default term, the number of observations. */
export const sumOver = (data: Dataset, term: (place: number) => number = () => 1): number =>
  data.y.data.reduce((total, _, place) => total + weightAt(data, place) * term(place), 0)

export const averageOver = (data: Dataset, term: (place: number) => number): number =>
  sumOver(data, term) / sumOver(data)

/** Some rows, in new arrays or in those of `into`. */
export const selectRows = <Set extends PointSet>(set: Set, rows: ArrayLike<number>, into?: Set): Set => {
  const selected = { ...set }
  for (const key in set) {
    const [array, room] = [set[key], into?.[key]] as (NumberArray | undefined)[]
    if (array) selected[key] = takeRows(array, rows, room?.data) as Set[typeof key]
  }
  return selected
}

/** The same data with one row for each observed value. */
const onePerValue = (dataset: Dataset): Dataset => {
  if (dataset.output) return dataset
  const { x, y, derivative, noise, weights, offset, trials } = dataset
  const outputs = y.shape[1]
  const observed = range(y.data.length).filter((place) => !Number.isNaN(y.data[place]))
  const column = (read: (place: number) => number): NumberArray => ({
    shape: [observed.length, 1],
    data: Float64Array.from(observed, read),
  })
  return {
    x: takeRows(
      x,
      observed.map((place) => Math.floor(place / outputs)),
    ),
    y: column((place) => y.data[place]),
    output: column((place) => place % outputs),
    derivative: derivative && column((place) => derivative.data[Math.floor(place / outputs)]),
    noise: noise && column((place) => noise.data[place]),
    weights: weights && column((place) => weightAt(dataset, place)),
    offset: offset && column((place) => offset.data[place]),
    ...(trials && { trials: column((place) => trials.data[place]) }),
  }
}

export const requireEach = (
  name: string,
  { shape, data }: NumberArray,
  holds: (value: number) => boolean,
  expected: string,
  remedy: string,
): void => {
  const place = data.findIndex((value) => !holds(value))
  if (place >= 0)
    throw dataError(`${name}, row ${Math.floor(place / shape[1])}`, `expected ${expected}, got ${data[place]}`, remedy)
}

const requireSupport = (y: NumberArray, { support, upper }: Domain): void => {
  const require = (holds: (value: number) => boolean, expected: string, remedy: string): void =>
    requireEach('y', y, (value) => Number.isNaN(value) || holds(value), expected, remedy)
  const isCount = (value: number): boolean => Number.isInteger(value) && value >= 0
  if (support === 'positive' && upper)
    require((value) =>
      value > 0 &&
      value <
        upper, 'a proportion strictly between 0 and 1', 'Divide percentages by 100. For successes among trials, use Likelihood.binomial; else move 0 and 1 inwards, as by (y·(rows − 1) + 0.5)/rows')
  if (support === 'positive')
    require((value) => value > 0, 'a number above 0', 'Drop the row, or use another likelihood')
  if (support === 'counts')
    require(isCount, 'a count: 0, 1, 2 and so on', upper
      ? 'Give the number of successes, and not their share'
      : 'Correct the row, or use another likelihood')
  if (typeof support !== 'object') return
  const labels = support.classes === 2 ? 'the label 0 or 1' : `a label from 0 to ${support.classes - 1}`
  const remedy =
    support.classes === 2
      ? 'Number the classes from 0, and give Likelihood.multiclass their count if there are more than two'
      : 'Number the classes from 0, and give the likelihood their count as classes'
  require((value) => isCount(value) && value < support.classes, labels, remedy)
}

/** A near miss of these is an error. One of the others, such as "heights", may well be a field of the user's own. */
const guardedFields = ['x', 'y', 'noise', 'output'] as const

export const dataFields = [...guardedFields, 'weights', 'offset', 'trials', 'derivative'] as const

/** A user's data as a record with no misspelt field. Its rows are not checked yet. */
export const readFields = (data: unknown): Readonly<Record<string, unknown>> => {
  if (hasRole(data, 'set of tasks'))
    throw dataError('data', 'expected one data set, got tasks', "Give one task's context, as { x, y }")
  if (!isOptions(data))
    throw dataError('data', `expected { x, y }, got ${quote(data)}`, 'Give the inputs as x and the targets as y')
  for (const key of Object.keys(data)) {
    // Other fields are ignored, unless they look like a misspelt one, or like known noise.
    const meant = nearestName(key, guardedFields) ?? (/noise|var|err|sigma|std/i.test(key) ? 'noise' : undefined)
    if (meant && data[meant] === undefined && meant !== key)
      throw dataError(key, 'data have no such field', `Write ${meant}, or take the field out`)
  }
  return data
}

/** A field with a row for each of the points `x`. */
export const readBeside = (
  name: string,
  given: unknown,
  x: NumberArray,
  { width, gaps = false, remedy }: { readonly width: number; readonly gaps?: boolean; readonly remedy: string },
): NumberArray => {
  const table = readTable(name, given, gaps)
  const [rows, columns] = table.shape
  if (rows !== x.shape[0])
    throw dataError(name, `it has ${counted(rows, 'row')}, and x has ${x.shape[0]}`, 'Give one row for each point')
  if (rows > 0 && columns !== width)
    throw dataError(name, `expected ${counted(width, 'column')}, got ${columns}`, remedy)
  return { ...table, shape: [rows, width] }
}

/** The trials at some points: a row for each, or one number for all. */
export const readTrials = (given: unknown, x: NumberArray, width: number): NumberArray => {
  const trials =
    typeof given === 'number'
      ? { shape: [x.shape[0], width], data: new Float64Array(x.shape[0] * width).fill(given) }
      : readBeside('trials', given, x, { width, remedy: 'Give it the shape of y' })
  requireEach(
    'trials',
    trials,
    (value) => Number.isInteger(value) && value >= 1,
    'a whole number, 1 or more',
    'Correct it, or drop the row',
  )
  return trials
}

const requireAtMost = (y: NumberArray, trials: NumberArray): void => {
  const place = y.data.findIndex((count, one) => count > trials.data[one])
  if (place < 0) return
  throw dataError(
    `y, row ${Math.floor(place / y.shape[1])}`,
    `it counts ${y.data[place]} successes in ${counted(trials.data[place], 'trial')}`,
    "Give each row's trials as the field trials of the data, or one number for all as the likelihood's option trials",
  )
}

/** A row of weight 0 says nothing, and its noise σ²/w would be infinite. */
const withoutWeightless = (dataset: Dataset): Dataset => {
  const weights = dataset.weights?.data
  if (!weights?.includes(0)) return dataset
  const kept = range(weights.length).filter((row) => weights[row] > 0)
  if (kept.length === 0) throw dataError('weights', 'they are all 0', 'Give at least one row a weight above 0')
  return selectRows(dataset, kept)
}

/** Undefined if no row is a slope. */
const readDerivative = (given: unknown, x: NumberArray): NumberArray | undefined => {
  const remedy = 'Give each row the column along which its y is a slope, counted from 0, or null for a value'
  const derivative = readBeside('derivative', given, x, { width: 1, gaps: true, remedy })
  const isColumn = (value: number): boolean => Number.isInteger(value) && value >= 0 && value < x.shape[1]
  const expected = `null or a column from 0 to ${x.shape[1] - 1}`
  requireEach('derivative', derivative, (value) => Number.isNaN(value) || isColumn(value), expected, remedy)
  return derivative.data.some(isColumn) ? derivative : undefined
}

/** Checks and copies a user's data, for a model with this many outputs and, if it has met data before, input columns. */
export const readData = (
  unchecked: unknown,
  outputs: number,
  columns: number | undefined,
  domain: Domain = { support: 'real' },
  requireValues = (y: NumberArray): void => requireSupport(y, domain),
): Dataset => {
  const data = readFields(unchecked)
  const x = readInputs('x', data.x, columns)
  const beside = (name: string, width: number, gaps: boolean, remedy: string): NumberArray =>
    readBeside(name, data[name], x, { width, gaps, remedy })

  const output =
    data.output === undefined ? undefined : beside('output', 1, false, 'Give one output number for each row')
  if (output) {
    const expected = `a whole number from 0 to ${outputs - 1}`
    requireEach(
      'output',
      output,
      (value) => Number.isInteger(value) && value >= 0 && value < outputs,
      expected,
      `The model has ${counted(outputs, 'output')}, counted from 0`,
    )
  }
  const width = output ? 1 : outputs
  const y = beside(
    'y',
    width,
    outputs > 1 && !output,
    typeof domain.support === 'object' && outputs === 1
      ? 'Give each row the number of its class, and not a one-hot list'
      : outputs === 1
        ? 'Give one target for each row; several targets need a model with as many outputs, from the option outputs or, for an exact GP, Kernel.coregionalize'
        : `The model has ${counted(outputs, 'output')}: give a column for each or, except for a neural process, one column and the field output`,
  )
  requireValues(y)
  const trials = takesTrials(domain) ? readTrials(data.trials ?? domain.upper, x, width) : undefined
  if (trials) requireAtMost(y, trials)
  if (typeof data.noise === 'number')
    throw dataError(
      'noise',
      `expected a list of rows, got ${data.noise}`,
      'For one known variance, give the likelihood Param.fixed',
    )
  const noise = data.noise === undefined ? undefined : beside('noise', width, true, 'Give it the shape of y')
  if (noise)
    requireEach('noise', noise, (value) => !(value < 0), 'a variance, 0 or more', 'Square a standard deviation first')
  const weights = data.weights === undefined ? undefined : beside('weights', 1, false, 'Give one weight for each row')
  if (weights)
    requireEach('weights', weights, (value) => value >= 0, 'a weight, 0 or more', 'Correct it, or drop the row')
  const offset = data.offset === undefined ? undefined : beside('offset', width, false, 'Give it the shape of y')
  const derivative = data.derivative === undefined ? undefined : readDerivative(data.derivative, x)
  const dataset = withoutWeightless({
    ...{ x, y, noise, output },
    ...(weights && { weights }),
    ...(offset && { offset }),
    ...(trials && { trials }),
    ...(derivative && { derivative }),
  })
  return dataset.y.data.some(Number.isNaN) ? onePerValue(dataset) : dataset
}

export const joinData = (earlier: Dataset, later: Dataset): Dataset => {
  const parts = earlier.output || later.output ? [earlier, later].map(onePerValue) : [earlier, later]
  const noiseOf = ({ noise, y }: Dataset): NumberArray => noise ?? { ...y, data: y.data.map(() => NaN) }
  const offsetOf = ({ offset, y }: Dataset): NumberArray => offset ?? { ...y, data: y.data.map(() => 0) }
  const byRow = (field: 'weights' | 'derivative', absent: number): NumberArray | undefined =>
    (earlier[field] ?? later[field]) &&
    joinRows(
      parts.map(
        (part) => part[field] ?? { shape: [rowCount(part), 1], data: new Float64Array(rowCount(part)).fill(absent) },
      ),
    )
  return {
    x: joinRows(parts.map(({ x }) => x)),
    y: joinRows(parts.map(({ y }) => y)),
    output: parts[0].output && joinRows(parts.flatMap(({ output }) => output ?? [])),
    noise: (earlier.noise ?? later.noise) && joinRows(parts.map(noiseOf)),
    weights: byRow('weights', 1),
    derivative: byRow('derivative', NaN),
    offset: (earlier.offset ?? later.offset) && joinRows(parts.map(offsetOf)),
    ...(later.trials && { trials: joinRows(parts.flatMap(({ trials }) => trials ?? [])) }),
  }
}
