import { failure } from '../../dsl/errors.js'
import { isList, type NumberArray } from '../../dsl/tensor/number-array.js'
import { counted, quote } from '../../dsl/wording.js'

type Numbers =
  | readonly number[]
  | Float64Array
  | Float32Array
  | Int32Array
  | Uint32Array
  | Int16Array
  | Uint16Array
  | Int8Array
  | Uint8Array

/** One row for each point: a number, or a list of numbers. */
export type Rows = Numbers | readonly Numbers[]

/** Rows in which `null` marks a value that is not known. */
export type RowsWithGaps = Rows | readonly (number | null)[] | readonly (readonly (number | null)[])[]

export const dataError = (place: string, problem: string, remedy: string): Error =>
  failure('DataError', { place, problem, remedy })

/** Copies rows into a matrix. A gap, where gaps are allowed, becomes NaN; a NaN in the rows themselves is refused. */
export const readTable = (name: string, rows: unknown, gaps: boolean = false): NumberArray => {
  if (!isList(rows)) {
    throw dataError(
      name,
      `expected a list of rows, got ${quote(rows)}`,
      'Give number[] for one column, or number[][] with one row per point',
    )
  }
  const cellsOf = (row: unknown): ArrayLike<unknown> => (isList(row) ? row : [row])
  const columns = rows.length > 0 ? cellsOf(rows[0]).length : 0
  if (rows.length > 0 && columns === 0)
    throw dataError(`${name}, row 0`, 'the row is empty', 'Give each row at least one number')
  const data = new Float64Array(rows.length * columns)
  for (let row = 0; row < rows.length; row++) {
    const cells = cellsOf(rows[row])
    if (cells.length !== columns) {
      throw dataError(
        `${name}, row ${row}`,
        `it has ${counted(cells.length, 'column')}, and row 0 has ${columns}`,
        'Give every row the same length',
      )
    }
    for (let column = 0; column < columns; column++) {
      const cell = cells[column]
      if (!Number.isFinite(cell) && !(gaps && cell === null)) {
        const remedy =
          ['string', 'boolean', 'bigint'].includes(typeof cell) || cell instanceof Date
            ? 'Convert it to a number first'
            : gaps
              ? 'Drop the row, or fill in the value. Except for a neural process, null may mark one that is not known'
              : 'Drop the row, or fill in the value'
        throw dataError(`${name}, row ${row}, column ${column}`, `expected a finite number, got ${quote(cell)}`, remedy)
      }
      data[row * columns + column] = (cell as number | null) ?? NaN
    }
  }
  return { shape: [rows.length, columns], data }
}

/** Rows of inputs, for a model that has met inputs of some width before, or has not. */
export const readInputs = (name: string, rows: unknown, columns: number | undefined): NumberArray => {
  const table = readTable(name, rows)
  const [count, given] = table.shape
  if (count === 0) return { ...table, shape: [0, columns ?? 1] }
  if (columns === undefined || given === columns) return table
  const remedy =
    given === 1 && count === columns
      ? 'For a single point, wrap it in a list: [[…]]'
      : 'Give the same columns, with one row per point'
  throw dataError(name, `it has ${counted(given, 'column')}, and the model's inputs have ${columns}`, remedy)
}

/**
 * The given rows of an array, in the given order. A minibatch's rows are seldom in the cache, so the first loop is kept
 * short, and waits for many of them at once.
 */
export const takeRows = ({ shape, data }: NumberArray, rows: ArrayLike<number>, into?: Float64Array): NumberArray => {
  const [count, width] = [rows.length, shape[1] ?? 1]
  const taken = into ?? new Float64Array(count * width)
  for (let place = 0; place < count && width > 0; place++) {
    const from = rows[place] * width
    taken[place * width] = data[from]
    taken[place * width + width - 1] = data[from + width - 1]
  }
  for (let place = 0; place < count && width > 2; place++)
    for (let column = 1, from = rows[place] * width; column < width - 1; column++)
      taken[place * width + column] = data[from + column]
  return { shape: shape.with(0, count), data: taken }
}

export const joinRows = (parts: readonly NumberArray[]): NumberArray => {
  const data = new Float64Array(parts.reduce((size, part) => size + part.data.length, 0))
  let filled = 0
  for (const part of parts) data.set(part.data, (filled += part.data.length) - part.data.length)
  return {
    shape: parts[0].shape.with(
      0,
      parts.reduce((rows, part) => rows + part.shape[0], 0),
    ),
    data,
  }
}

export const columnOf = ({ shape: [rows, columns], data }: NumberArray, column: number): Float64Array =>
  new Float64Array(rows).map((_, row) => data[row * columns + column])
