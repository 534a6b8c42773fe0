import { quote } from '../../dsl/wording.js'
import { type CellReader, type Refusal, textOf } from './cells.js'
import { isLabel } from './labels.js'
import { type DecimalMark, isNumeral } from './numbers.js'
import { dataError } from './table.js'
import { outweighs, Tally } from './tally.js'

/** Cells under a header, from a file or from records. */
export interface Sheet {
  readonly header: readonly string[]
  readonly rows: number
  cellsOf(row: number): readonly unknown[]
  /** Where the header is, for messages. */
  readonly place: string
  /** What a row is called before its number, such as "sales.csv, line". */
  readonly rowName: string
  /** The number that the user knows a row by, or one of its cells. */
  numberOf(row: number, column: number): number
  /** What is wrong with a row as a whole. */
  refusalOf?(row: number, cells: readonly unknown[]): Refusal | undefined
  /** The decimal mark to assume where no number shows one. */
  readonly usualMark?: DecimalMark
}

export function* rowsOf(sheet: Sheet): Generator<readonly unknown[]> {
  for (let row = 0; row < sheet.rows; row++) yield sheet.cellsOf(row)
}

export function* cellsIn(sheet: Sheet, column: number): Generator<unknown> {
  for (let row = 0; row < sheet.rows; row++) yield sheet.cellsOf(row)[column]
}

/** One of a sheet's columns, and what turns its cells into numbers. */
export interface ColumnReader {
  readonly column: number
  readonly read: CellReader
}

export interface Dropped {
  readonly row: number
  readonly reason: string
}

const titleOf = (sheet: Sheet, column: number): string => `column ${quote(sheet.header[column].trim())}`

/** A few readable cells among many others, such as -999 among words, are the strays: to keep only their rows would mislead. */
const requireMostlyReadable = (sheet: Sheet, { column, read }: ColumnReader): void => {
  const [readable, unreadable] = [new Tally(), new Tally()]
  let first: (Refusal & { row: number }) | undefined
  for (let row = 0; row < sheet.rows; row++) {
    const cells = sheet.cellsOf(row)
    if (sheet.refusalOf?.(row, cells)) continue
    const [text, reading] = [textOf(cells[column]), read(cells[column])]
    if (typeof reading === 'number') readable.add(String(reading))
    else if (isLabel(text)) {
      unreadable.add(text)
      first ??= { ...reading, row }
    }
  }
  if (!first || !outweighs(unreadable, readable)) return
  throw dataError(
    `${sheet.rowName} ${sheet.numberOf(first.row, column)}, ${titleOf(sheet, column)}`,
    `${first.problem}, and only ${readable.cells} of the column's ${sheet.rows} cells can be read`,
    first.remedy,
  )
}

/** Hands each row that can be read to `keep`, as a number for each reader in an array that is reused. */
export const readRows = (
  sheet: Sheet,
  readers: readonly ColumnReader[],
  dropInvalid: boolean | undefined,
  keep: (numbers: readonly number[], place: number) => void,
): Dropped[] => {
  // An array that starts with fractions holds its numbers unboxed, and so do its slices.
  const numbers = new Array<number>(readers.length).fill(0.5)
  const dropped: Dropped[] = []
  let kept = 0
  let firstFault: Error | undefined
  for (let row = 0; row < sheet.rows; row++) {
    const cells = sheet.cellsOf(row)
    const whole = sheet.refusalOf?.(row, cells)
    let refusal: (Refusal & { column?: number }) | undefined = whole
    for (let place = 0; !whole && place < readers.length; place++) {
      const { column, read } = readers[place]
      const reading = read(cells[column])
      if (typeof reading === 'number') numbers[place] = reading
      else if (!refusal || (refusal.droppable && !reading.droppable)) refusal = { ...reading, column }
    }
    if (!refusal) {
      keep(numbers, kept++)
      continue
    }
    const { problem, remedy, droppable, column } = refusal
    const title = column === undefined ? [] : [titleOf(sheet, column)]
    const place = [`${sheet.rowName} ${sheet.numberOf(row, column ?? 0)}`, ...title].join(', ')
    if (!droppable) throw dataError(place, problem, remedy)
    if (!dropInvalid) {
      const units =
        row === 0 && !cells.some((cell) => isNumeral(textOf(cell))) ? ', or delete the row if it gives units' : ''
      throw dataError(place, problem, `${remedy}${units}; dropInvalid: true leaves such rows out`)
    }
    firstFault ??= dataError(place, `${problem}, and no other row can be read either`, remedy)
    dropped.push({ row: sheet.numberOf(row, 0), reason: [...title, problem].join(': ') })
  }
  if (firstFault && kept === 0) throw firstFault
  if (dropped.length > kept) for (const reader of readers) requireMostlyReadable(sheet, reader)
  return dropped
}
