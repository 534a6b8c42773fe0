import { counted, quote } from '../../dsl/wording.js'
import { folded, invalid, type Refusal, unsettled } from '../data/cells.js'
import type { Sheet } from '../data/sheet.js'
import { columnOf } from '../data/columns.js'
import { isWord } from '../data/labels.js'
import { dataError } from '../data/table.js'
import { delimiterFor, delimiters, headerIn } from './csv-header.js'
import { lineOf, type Row, type RowList, rowsIn } from './csv-rows.js'

const isEmptyFrom = ({ cells }: Row, column: number): boolean => cells.slice(column).every((cell) => cell === '')

/**
 * The cells that each row must have. A row with more or fewer may have shifted, so it is not read; but some programs end
 * every row except the header with a delimiter, or the header alone.
 */
const widthOf = (header: Row, rows: RowList): number => {
  const { length } = rows.at(0).cells
  const shared = Math.min(length, header.cells.length)
  if (length === header.cells.length || !isEmptyFrom(header, shared)) return header.cells.length
  for (const row of rows) if (row.cells.length !== length || !isEmptyFrom(row, shared)) return header.cells.length
  return length
}

const misfit = (cells: readonly unknown[], width: number, delimiter: string): Refusal | undefined => {
  if (cells.length === width) return undefined
  const problem = `it has ${counted(cells.length, 'cell')}, starting with ${quote(cells[0])}, and the header has ${width}`
  if (cells.length < width) return invalid(problem, 'Complete the row, or delete it')
  const remedy = `Put quotes around each cell that holds ${quote(delimiter)}`
  return unsettled(problem, delimiter === ',' ? `${remedy}, such as a number with a decimal comma` : remedy)
}

const summaryWord = /^(?:(?:grand |sub)?totals?|sum|average|mean):?$/

/** Whether a cell starts as a number or a date does. */
const isNumeric = (cell: string): boolean => /^\s*[-+]?\.?\d/.test(cell)

const patternOf = ({ cells }: Row): string => cells.map((cell) => (isNumeric(cell) ? '9' : 'a')).join('')

const isFilled = (cell: string): boolean => cell !== ''

/** A title or a footnote: it has no number, or fills one cell of a wider table. */
const isRemark = ({ cells }: Row, width: number): boolean =>
  !cells.some(isNumeric) || (width > 1 && cells.findIndex(isFilled) === cells.findLastIndex(isFilled))

/**
 * The rows of totals that end a table, among any footnotes. They are made of numbers like any other, and their label may be
 * in a column that is not read.
 */
const totalsIn = (rows: RowList, width: number): Map<number, Refusal> => {
  const found = new Map<number, Refusal>()
  for (let place = rows.length - 1; place >= 2; place--) {
    const row = rows.at(place)
    const isUnique = (cell: string, column: number): boolean => {
      for (const other of rows) if (other.line !== row.line && other.cells[column] === cell) return false
      return true
    }
    const label = row.cells.find((cell, column) => summaryWord.test(folded(cell)) && isUnique(cell, column))
    if (label === undefined && !isRemark(row, width)) break
    if (label === undefined) continue
    const remedy = 'Delete the row, or relabel it if it is data'
    found.set(place, invalid(`${quote(label)} marks it as a summary of the rows above`, remedy))
  }
  return found
}

/**
 * The header of a further table, whose rows would be read under the first one's names if it were only dropped. It has
 * numbers below it, and either moves the names, or has other words in their columns after an empty line.
 */
const laterHeader = (header: Row, rows: RowList, columns: readonly number[]): Row | undefined => {
  const names = columns.map((column) => folded(header.cells[column]))
  let apart = false
  const isHeader = (row: Row, place: number): boolean => {
    if (!isRemark(row, header.cells.length)) return (apart = false)
    const above = rows.at(place - 1)
    apart ||= row.line > lineOf(above, above.cells.length) + 1
    if (isRemark(rows.at(place + 1), header.cells.length)) return false
    const titles = row.cells.map(folded)
    if (columns.every((column, at) => titles[column] === names[at])) return false
    const words = titles.filter((title) => isWord(title))
    const isRenamed = new Set(words).size > 1 && columns.every((column) => words.includes(titles[column]))
    return names.every((name) => titles.includes(name)) || (apart && isRenamed)
  }
  for (let place = 1; place < rows.length - 1; place++) if (isHeader(rows.at(place), place)) return rows.at(place)
  return undefined
}

/** A header above the chosen one, with all the names and with numbers below them. */
const earlierHeader = (above: readonly Row[], names: readonly string[]): Row | undefined =>
  above.slice(0, -1).find((row, place) => {
    const [titles, pattern] = [row.cells.map(folded), patternOf(above[place + 1])]
    const columns = names.map((name) => titles.indexOf(folded(name)))
    return titles.length > 1 && !columns.includes(-1) && columns.some((column) => pattern[column] === '9')
  })

const sheetOf = (file: string, place: string, header: Row, rows: RowList, delimiter: string): Sheet => {
  const width = widthOf(header, rows)
  const totals = totalsIn(rows, header.cells.length)
  return {
    header: header.cells,
    rows: rows.length,
    cellsOf: (row) => rows.at(row).cells,
    place,
    rowName: `${file}, line`,
    numberOf: (row, column) => lineOf(rows.at(row), column),
    refusalOf: (row, cells) => misfit(cells, width, delimiter) ?? totals.get(row),
    // Other delimiters are what programs choose where the comma is a decimal mark.
    usualMark: delimiter === ',' ? '.' : undefined,
  }
}

const emptyFile = (file: string): Error => dataError(file, 'the file is empty', 'Export it again, with its rows')

const otherTable = (file: string, { line }: Row, than: string): Error =>
  dataError(
    `${file}, line ${line}`,
    `it looks like the header of another table than the one ${than}`,
    'Keep one table in each file, or delete this line',
  )

const underOwnHeader = (file: string, text: string, names: readonly string[], tried: readonly string[]): Sheet => {
  const found = headerIn(text, names, tried)
  if (!found) {
    // A quote that is never closed hides every row from the search. A strict reading reports it.
    for (const delimiter of tried) rowsIn(file, text, 1, delimiter)
    throw emptyFile(file)
  }
  if (found.found === 0 && found.cells.some(isNumeric))
    throw dataError(
      file,
      `no line names the column ${quote(names[0])}`,
      "Check the name, or, if the file has no header, name all its columns, as header: ['year', 'count']",
    )
  const { delimiter, line } = found
  const place = `${file}, line ${line}`
  // A wrong name is the likelier mistake, and under a wrong delimiter it would surface as a misplaced quote.
  const columns = names.map((name) => columnOf(place, found.cells, name))

  const header = { line, cells: found.cells.map((cell) => cell.trim()) }
  const rows = rowsIn(file, text, lineOf(found, found.cells.length) + 1, delimiter)
  if (rows.length === 0)
    throw dataError(place, 'there are no rows below the header', 'Export the file again, with its rows')
  const pattern = patternOf(rows.at(0))
  const stray = found.above.find((row) => pattern.includes('9') && patternOf(row) === pattern)
  if (stray) {
    const problem = `it looks like data, but the header is below it, on line ${line}`
    throw dataError(`${file}, line ${stray.line}`, problem, 'Move the header above the rows, or delete this line')
  }
  const other = earlierHeader(found.above, names) ?? laterHeader(header, rows, columns)
  if (other) throw otherTable(file, other, `on line ${line}`)
  return sheetOf(file, place, header, rows, delimiter)
}

const underGivenHeader = (
  file: string,
  text: string,
  names: readonly string[],
  tried: readonly string[],
  titles: readonly string[],
): Sheet => {
  const [place, header] = ['readCsv.header', { line: 0, cells: [...titles] }]
  const columns = names.map((name) => columnOf(place, titles, name))
  const delimiter = delimiterFor(file, text, titles.length, tried)
  const rows = rowsIn(file, text, 1, delimiter)
  if (rows.length === 0) throw emptyFile(file)
  const first = rows.at(0)
  if (names.every((name) => first.cells.map(folded).includes(folded(name))))
    throw dataError(`${file}, line ${first.line}`, 'the file has a header of its own', 'Leave the option header out')
  const other = laterHeader(header, rows, columns)
  if (other) throw otherTable(file, other, 'above it')
  return sheetOf(file, place, header, rows, delimiter)
}

/** Finds the table in a CSV file's text, by the names of its columns. Lines must end in "\n". */
export const sheetIn = (
  file: string,
  text: string,
  names: readonly string[],
  { delimiter, header }: { readonly delimiter?: string; readonly header?: readonly string[] },
): Sheet => {
  const tried = delimiter ? [delimiter] : delimiters
  return header ? underGivenHeader(file, text, names, tried, header) : underOwnHeader(file, text, names, tried)
}
