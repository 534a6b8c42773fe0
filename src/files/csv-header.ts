import { parse } from 'csv-parse/sync'
import { counted } from '../../dsl/wording.js'
import { folded } from '../data/cells.js'
import { isNumeral } from '../data/numbers.js'
import { dataError } from '../data/table.js'
import { lineOf, type Row, startOfLine } from './csv-rows.js'

export interface Header extends Row {
  readonly delimiter: string
  /** The rows that come before it. */
  readonly above: readonly Row[]
  /** How many of the names it holds. */
  readonly found: number
}

export const delimiters = [',', ';', '\t', '|'] as const

/** How far down the header may be. */
const searchedRows = 200

/** A lenient reading leaves the quotes on a cell that spaces follow. */
const unquoted = (cell: string): string => cell.replace(/^"(.*)"\s+$/s, '$1')

/** The first rows that are not empty. Titles are free text, and a wrong delimiter misplaces quotes, so nothing is refused. */
const firstRows = (text: string, delimiter: string): Row[] => {
  const rows: Row[] = []
  let line = 1
  parse(text.slice(0, startOfLine(text, 10 * searchedRows)), {
    delimiter,
    to: searchedRows,
    ltrim: true,
    record_delimiter: '\n',
    relax_quotes: true,
    relax_column_count: true,
    skip_records_with_error: true,
    on_record: (cells: string[]): null => {
      if (cells.some((cell) => cell.trim() !== '')) rows.push({ cells: cells.map(unquoted), line })
      line = lineOf({ cells, line }, cells.length) + 1
      return null
    },
  })
  return rows
}

const titleCount = ({ cells }: Row): number => cells.filter((cell) => cell.trim() !== '').length

/**
 * The row that holds most of the names, under whichever delimiter. A title or a note may hold a name too, so among equals
 * it is the first with the most cells, unless that has numbers in it.
 */
export const headerIn = (text: string, names: readonly string[], tried: readonly string[]): Header | undefined => {
  const candidates = tried.flatMap((delimiter) => {
    const rows = firstRows(text, delimiter)
    return rows.map((row, place) => {
      const titles = new Set(row.cells.map(folded))
      const found = names.filter((name) => titles.has(folded(name))).length
      const size = row.cells.some((cell) => isNumeral(cell.trim())) ? 0 : titleCount(row)
      return { ...row, delimiter, above: rows.slice(0, place), found, size }
    })
  })
  return candidates
    .sort((first, second) => second.found - first.found || second.size - first.size || first.line - second.line)
    .at(0)
}

/** For a file with no header: the delimiter that cuts most of its first rows into this many cells. */
export const delimiterFor = (file: string, text: string, width: number, tried: readonly string[]): string => {
  const fits = ({ cells }: Row): boolean =>
    cells.length >= width && cells.slice(width).every((cell) => cell.trim() === '')
  const candidates = tried.map((delimiter) => ({ delimiter, rows: firstRows(text, delimiter) }))
  const counts = candidates.map(({ rows }) => rows.filter(fits).length)
  const cellCounts = candidates.map(({ rows }) => rows.at(-1)?.cells.length ?? 0)
  // "1,5;2" has two cells under either delimiter, and a comma beside another delimiter is a decimal mark.
  const best = width > 1 ? counts.lastIndexOf(Math.max(...counts)) : 0
  if (counts[best] > 0 || Math.max(...cellCounts) === 0) return tried[best]
  const problem = `header has ${counted(width, 'name')}, and the rows have ${counted(Math.max(...cellCounts), 'cell')}`
  throw dataError(file, problem, 'Give a name for every column, also those that are not read')
}
