import { meanAndDeviation, medianOf } from '../averages.js'
import type { Column } from '../component/start.js'
import { range } from '../tensor/shape.js'

/** How the rows lie. Rows that repeat count once. */
export interface Spacing {
  /** The root mean square distance from the centre. */
  readonly spread: number
  /** The median distance from a row to its second nearest, which in one column is about the gap between rows, even or not. */
  readonly nearest: number
  readonly distinct: number
}

/** The rows whose neighbours are found. */
const probes = 48

const rowsFound = new WeakMap<readonly Column[], readonly number[]>()

/** The first of each set of equal rows. */
export const distinctRows = (columns: readonly Column[]): readonly number[] => {
  const known = rowsFound.get(columns)
  if (known) return known
  const all = columns.map(({ values }) => values)
  const compare = (first: number, second: number): number => {
    for (let column = 0; column < all.length; column++)
      if (all[column][first] !== all[column][second]) return all[column][first] - all[column][second]
    return 0
  }
  const rows = range(all[0]?.length ?? 0)
    .sort(compare)
    .filter((row, place, sorted) => place === 0 || compare(sorted[place - 1], row) !== 0)
  rowsFound.set(columns, rows)
  return rows
}

/** The squared distance from one row to every row, with each column divided by its unit. */
export const squaredDistancesFrom = (
  row: number,
  columns: readonly Column[],
  units: readonly number[],
): Float64Array => {
  const squares = new Float64Array(columns[0].values.length)
  columns.forEach(({ values }, column) => {
    const [own, inverse] = [values[row], 1 / units[column]]
    for (let other = 0; other < squares.length; other++) {
      const gap = (values[other] - own) * inverse
      squares[other] += gap * gap
    }
  })
  return squares
}

/** Each column's deviation, or 1 if it is constant. */
export const unitsOf = (columns: readonly Column[]): number[] => columns.map(({ deviation }) => deviation || 1)

/** In ascending order. */
const distinctValues = (values: Float64Array): Float64Array => {
  const sorted = values.toSorted()
  let count = 0
  for (let place = 0; place < sorted.length; place++)
    if (count === 0 || sorted[place] !== sorted[count - 1]) sorted[count++] = sorted[place]
  return sorted.subarray(0, count)
}

const robustUnits = new WeakMap<Column, number>()

const robustUnitOf = (column: Column): number => {
  const known = robustUnits.get(column)
  if (known) return known
  const distinct = distinctValues(column.values)
  const strays = Math.min(2, Math.floor(distinct.length / 5))
  const most = 3 * meanAndDeviation(distinct.subarray(strays, distinct.length - strays)).deviation || Infinity
  const unit = Math.min(column.deviation, most) || 1
  robustUnits.set(column, unit)
  return unit
}

/**
 * The unit of each column's lengthscale: its deviation, but at most three times that of its distinct values without the two
 * at each end. A stray value, such as −9999 for a gap, would otherwise make every start too long to see the column at all.
 * Trimming a share of the rows instead would also hide a column that is near 0 in most of them.
 */
export const robustUnitsOf = (columns: readonly Column[]): number[] => columns.map(robustUnitOf)

/** `nearest`, for all the values of one column. Undefined if there are fewer than three distinct ones. */
export const gapOf = (values: Float64Array): number | undefined => {
  const distinct = distinctValues(values)
  const count = distinct.length
  const stride = Math.ceil(count / 1024)
  const gaps: number[] = []
  for (let place = 1; place < count - 1; place += stride)
    gaps.push(Math.max(distinct[place] - distinct[place - 1], distinct[place + 1] - distinct[place]))
  return medianOf(gaps) || undefined
}

/** Among the values at these rows; of two, the larger. */
const thirdLeast = (values: Float64Array, rows: readonly number[]): number => {
  let [first, second, third] = [Infinity, Infinity, Infinity]
  for (let place = 0; place < rows.length; place++) {
    const value = values[rows[place]]
    if (value >= third) continue
    third = Math.max(second, value)
    second = Math.max(first, Math.min(second, value))
    first = Math.min(first, value)
  }
  return rows.length > 2 ? third : second
}

const measure = (columns: readonly Column[], standardised: boolean): Spacing => {
  const spread = Math.hypot(...columns.map(({ deviation }) => (standardised ? Math.sign(deviation) : deviation)))
  const rows = distinctRows(columns)
  if (rows.length < 2 || spread === 0) return { spread: spread || 1, nearest: spread || 1, distinct: 1 }
  const [{ gap }] = columns
  if (gap && columns.length === 1)
    return { spread, nearest: standardised ? gap / robustUnitOf(columns[0]) : gap, distinct: rows.length }
  // Distances are taken in units of the spread, so that their squares neither overflow nor vanish.
  const units = standardised ? robustUnitsOf(columns).map((unit) => unit * spread) : columns.map(() => spread)
  const stride = Math.ceil(rows.length / probes)
  const gaps = rows
    .filter((_, place) => place % stride === 0)
    .map((row) => thirdLeast(squaredDistancesFrom(row, columns, units), rows))
  return { spread, nearest: spread * Math.sqrt(medianOf(gaps)), distinct: rows.length }
}

const measured = new WeakMap<readonly Column[], Spacing[]>()

/** In the columns' own units or, if `standardised`, in their robust units. */
export const spacingOf = (columns: readonly Column[], standardised: boolean = false): Spacing => {
  const known = measured.get(columns) ?? []
  measured.set(columns, known)
  return (known[Number(standardised)] ??= measure(columns, standardised))
}
