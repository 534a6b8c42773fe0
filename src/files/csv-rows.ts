import { dataError } from '../data/table.js'

export interface Row {
  readonly cells: string[]
  /** The line that it starts on, counted from 1. */
  readonly line: number
}

/** Rows that are cut into cells each time they are asked for, since the cells of a large file take ten times its size. */
export interface RowList extends Iterable<Row> {
  readonly length: number
  at(row: number): Row
}

/** The line of one of a row's cells: a quoted cell before it may span several. */
export const lineOf = ({ cells, line }: Row, column: number): number =>
  cells.slice(0, column).reduce((sum, cell) => sum + (cell.includes('\n') ? cell.split('\n').length - 1 : 0), line)

const lineEnd = (text: string, start: number): number => {
  const end = text.indexOf('\n', start)
  return end < 0 ? text.length : end
}

/** The position at which a line starts, or the end of the text. */
export const startOfLine = (text: string, line: number): number => {
  let start = 0
  for (let above = 1; above < line && start < text.length; above++) start = lineEnd(text, start) + 1
  return start
}

/**
 * The rows that are not empty, from a line on. Lines must end in "\n". Quoting is that of RFC 4180, except that a quote
 * which does not enclose its whole cell is text, as in 5" pipe. csv-parse alone takes longer than all the rest of `readCsv`.
 */
export const rowsIn = (file: string, text: string, firstLine: number, delimiter: string): RowList => {
  const spaces = `[^\\S\\n${delimiter}]*`
  const quoted = `${spaces}"([^"]*(?:""[^"]*)*)"(?!")${spaces}`
  const cell = new RegExp(`${quoted}(?=[${delimiter}\\n]|$)|[^${delimiter}\\n]*`, 'y')
  const quotedStart = new RegExp(quoted, 'y')
  const filled = new RegExp(`[^\\s"${delimiter}]`)

  /** A cell that opens a quote must close it on the same line, or the rows below would be taken for its text. */
  const requireClosed = (start: number, line: number): void => {
    quotedStart.lastIndex = start
    const inner = quotedStart.exec(text)?.[1]
    if (inner !== undefined && !inner.includes('\n')) return
    throw dataError(
      `${file}, line ${line}`,
      inner === undefined ? 'a quote is opened and never closed' : 'a quote is out of place',
      'Put the whole cell in quotes, and double each quote inside it',
    )
  }

  const quotedRow = (start: number, line: number): Row & { end: number } => {
    const cells: string[] = []
    for (let place = start; ; place++) {
      cell.lastIndex = place
      const [whole, inner] = cell.exec(text) as RegExpExecArray
      if (inner === undefined && whole.trimStart().startsWith('"')) requireClosed(place, line)
      cells.push(inner?.replaceAll('""', '"') ?? whole.trim())
      place += whole.length
      if (text[place] !== delimiter) return { cells, line, end: place }
    }
  }

  // On a line of plain cells and simply quoted ones, every delimiter parts two cells.
  const plainCell = `(?:"[^"${delimiter}\\n]*"|[^"${delimiter}\\n]*)`
  const plainLine = new RegExp(`${plainCell}(?:[${delimiter}]${plainCell})*(?=\\n|$)`, 'y')

  let [length, most] = [0, 1]
  for (let end = text.indexOf('\n'); end >= 0; end = text.indexOf('\n', end + 1)) most++
  const [starts, lines, isPlain] = [new Uint32Array(most), new Uint32Array(most), new Uint8Array(most)]
  for (let [start, line] = [startOfLine(text, firstLine), firstLine]; start < text.length;) {
    const own = text.slice(start, lineEnd(text, start))
    plainLine.lastIndex = start
    const row = own.includes('"') && !plainLine.test(text) ? quotedRow(start, line) : undefined
    if (row ? row.cells.some((one) => one.trim() !== '') : filled.test(own)) {
      starts[length] = start
      lines[length] = line
      isPlain[length++] = row ? 0 : 1
    }
    line = (row ? lineOf(row, row.cells.length) : line) + 1
    start = (row?.end ?? start + own.length) + 1
  }

  const at = (row: number): Row => {
    if (!isPlain[row]) return quotedRow(starts[row], lines[row])
    const own = text.slice(starts[row], lineEnd(text, starts[row]))
    const cells: string[] = []
    for (let start = 0, end = 0; end >= 0; start = end + 1) {
      end = own.indexOf(delimiter, start)
      const stop = end < 0 ? own.length : end
      cells.push(own[start] === '"' ? own.slice(start + 1, stop - 1) : own.slice(start, stop).trim())
    }
    return { cells, line: lines[row] }
  }
  return {
    length,
    at,
    *[Symbol.iterator]() {
      for (let row = 0; row < length; row++) yield at(row)
    },
  }
}
