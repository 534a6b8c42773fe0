/** A matrix in memory. The address and the strides count numbers, and strides may be negative. A backend may add to it. */
export interface Matrix {
  readonly address: number
  readonly rows: number
  readonly columns: number
  readonly rowStride: number
  readonly columnStride: number
}

export type Span = readonly [start: number, end: number]

export const transposeOf = <Of extends Matrix>(of: Of): Of => ({
  ...of,
  rows: of.columns,
  columns: of.rows,
  rowStride: of.columnStride,
  columnStride: of.rowStride,
})

export const partOf = <Of extends Matrix>(of: Of, [top, bottom]: Span, [left, right]: Span): Of => ({
  ...of,
  address: of.address + top * of.rowStride + left * of.columnStride,
  rows: bottom - top,
  columns: right - left,
})

export const rowsOf = <Of extends Matrix>(of: Of, rows: Span): Of => partOf(of, rows, [0, of.columns])

export const columnsOf = <Of extends Matrix>(of: Of, columns: Span): Of => partOf(of, [0, of.rows], columns)

/** The same matrix from its last row up. */
export const upsideDown = <Of extends Matrix>(of: Of): Of => ({
  ...of,
  address: of.address + (of.rows - 1) * of.rowStride,
  rowStride: -of.rowStride,
})

/** The same matrix from its last column back. */
export const backwards = <Of extends Matrix>(of: Of): Of => transposeOf(upsideDown(transposeOf(of)))

/** Cuts [0, length) into spans of `size`, and a shorter last one. */
export const spansOf = (length: number, size: number): Span[] =>
  Array.from({ length: Math.ceil(length / size) }, (_, place) => [place * size, Math.min(length, (place + 1) * size)])
