import { type Matrix, partOf, transposeOf, upsideDown } from '../../../compiler/matrix.js'
import { copyBlocks } from './kernels/copy.js'
import { type Caller, type Operand, stridesOf } from './kernels/kernel.js'
import { packedBytes } from './kernels/layout.js'

/** Equally wide panels of columns: the first as a matrix, and the count of numbers from each to the next. */
export interface Panels {
  readonly first: Operand
  readonly count: number
  readonly step: number
}

const roundUp = (count: number, unit: number): number => unit * Math.ceil(count / unit)

/** A matrix where it lies, as panels of `columns`. */
export const panelsOf = (matrix: Operand, columns: number): Panels => ({
  first: { ...matrix, columns },
  count: matrix.columns / columns,
  step: columns * matrix.columnStride,
})

/** A matrix in the scratch area, at an offset in bytes, whose rows are whole vectors. */
export const inScratch = ({ lanes, width }: Caller, offset: number, rows: number, columns: number): Operand => ({
  origin: 'scratch',
  address: offset / width,
  rows,
  columns,
  rowStride: roundUp(columns, lanes),
  columnStride: 1,
})

/** The numbers from one packed panel to the next. A cache line between them keeps them out of the same sets. */
const stepOf = ({ lanes, width }: Caller, rows: number, columns: number): number =>
  roundUp(rows, lanes) * roundUp(columns, lanes) + 64 / width

/** How many panels of this size can be packed at once. */
export const mostPanels = (caller: Caller, rows: number, columns: number): number =>
  Math.floor(packedBytes / caller.width / stepOf(caller, rows, columns))

const isTransposed = ({ rowStride, columnStride }: Matrix): boolean => rowStride === 1 && columnStride !== 1

/** Copies `turns` blocks of `rows` rows of each panel, from row `top` on. */
const copyRows = (
  caller: Caller,
  source: Panels,
  target: Panels,
  top: number,
  rows: number,
  turns: number,
  negates?: boolean,
): void => {
  if (rows === 0 || turns === 0) return
  const { columns } = source.first
  const [from, to] = [source, target].map(({ first }) => partOf(first, [top, top + rows], [0, columns]))
  const isPadded = to.origin === 'scratch'
  const down = [from, to].map(({ rowStride }) => rows * rowStride * caller.width)
  const across = [source, target].map(({ step }) => step * caller.width)
  const isDownInside = isTransposed(from) || isTransposed(to) || source.count === 1
  const counts = isDownInside ? [source.count, turns, ...across, ...down] : [turns, source.count, ...down, ...across]
  const [left, right] = isTransposed(to) ? [from, to].map(transposeOf) : [from, to]
  const setting = {
    rows: left.rows,
    columns: left.columns,
    source: stridesOf(left),
    target: stridesOf(right),
    isPadded,
    negates,
  }
  caller.call(copyBlocks, setting, counts, [from, to])
}

/**
 * Copies panels to an offset in the scratch area, where each is contiguous. Rows keep their order in memory, so that
 * those of a matrix that is upside down can be read in vectors too.
 */
export const pack = (
  caller: Caller,
  panels: Panels,
  offset: number,
  rowLength: number = panels.first.columns,
): Panels => {
  const { first, count } = panels
  if (first.rowStride < 0) return flipped(pack(caller, flipped(panels), offset, rowLength))
  const rows = isTransposed(first) ? caller.lanes : 1
  const target = { ...inScratch(caller, offset, first.rows, rowLength), columns: first.columns }
  const packed = { first: target, count, step: stepOf(caller, first.rows, rowLength) }
  copyRows(caller, panels, packed, 0, rows, Math.ceil(first.rows / rows))
  return packed
}

const flipped = (panels: Panels): Panels => ({ ...panels, first: upsideDown(panels.first) })

/** Copies packed panels back. */
export const unpack = (caller: Caller, packed: Panels, panels: Panels): void => {
  const { first } = panels
  if (first.rowStride < 0) return unpack(caller, flipped(packed), flipped(panels))
  const rows = isTransposed(first) ? caller.lanes : 1
  const rest = first.rows % rows
  copyRows(caller, packed, panels, 0, rows, Math.floor(first.rows / rows))
  copyRows(caller, packed, panels, first.rows - rest, rest, 1)
}

/** Negates a matrix with contiguous rows. */
export const negate = (caller: Caller, matrix: Operand): void => {
  const whole = matrix.columns - (matrix.columns % caller.lanes)
  for (const [start, end] of [
    [0, whole],
    [whole, matrix.columns],
  ]) {
    if (start === end) continue
    const panels = panelsOf(partOf(matrix, [0, matrix.rows], [start, end]), Math.min(caller.lanes, end - start))
    copyRows(caller, panels, panels, 0, 1, matrix.rows, true)
  }
}
