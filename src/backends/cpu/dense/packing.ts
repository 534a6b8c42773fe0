import { columnsOf, type Matrix, partOf, transposeOf, upsideDown } from '../../../compiler/matrix.js'
import { roundUp } from '../memory.js'
import { copyBlocks } from './kernels/copy.js'
import { type Caller, type Operand, stridesOf } from './kernels/kernel.js'
import { cacheLine, offsets, packedBytes } from './kernels/layout.js'

/** Equally wide panels of columns: the first as a matrix, and the count of numbers from each to the next. */
export interface Panels {
  readonly first: Operand
  readonly count: number
  readonly step: number
}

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
  roundUp(rows, lanes) * roundUp(columns, lanes) + cacheLine / width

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

/** A transposition goes in squares, of which the scratch area has room for a whole last one. */
const copyPanels = (caller: Caller, source: Panels, target: Panels, negates?: boolean): void => {
  const side = isTransposed(source.first) || isTransposed(target.first) ? caller.lanes : 1
  const rows = target.first.origin === 'scratch' ? roundUp(source.first.rows, side) : source.first.rows
  copyRows(caller, source, target, 0, side, Math.floor(rows / side), negates)
  copyRows(caller, source, target, rows - (rows % side), rows % side, 1, negates)
}

/**
 * Copies panels to the scratch area, where each is contiguous. Rows keep their order in memory, so that
 * those of a matrix that is upside down can be read in vectors too.
 */
export const pack = (caller: Caller, panels: Panels): Panels => {
  const { first, count } = panels
  if (first.rowStride < 0) return flipped(pack(caller, flipped(panels)))
  const target = inScratch(caller, offsets.packed, first.rows, first.columns)
  const packed = { first: target, count, step: stepOf(caller, first.rows, first.columns) }
  copyPanels(caller, panels, packed)
  return packed
}

const flipped = (panels: Panels): Panels => ({ ...panels, first: upsideDown(panels.first) })

/** Copies packed panels back. */
export const unpack = (caller: Caller, packed: Panels, panels: Panels): void =>
  panels.first.rowStride < 0 ? unpack(caller, flipped(packed), flipped(panels)) : copyPanels(caller, packed, panels)

/** Copies or negates a matrix with contiguous rows or columns, which may be its own target. */
export const copy = (caller: Caller, source: Operand, target: Operand, negates?: boolean): void => {
  const whole = source.columns - (source.columns % caller.lanes)
  for (const span of [
    [0, whole],
    [whole, source.columns],
  ] as const) {
    const columns = Math.min(caller.lanes, span[1] - span[0])
    const [from, to] = [source, target].map((matrix) => panelsOf(columnsOf(matrix, span), columns))
    if (columns > 0) copyPanels(caller, from, to, negates)
  }
}
