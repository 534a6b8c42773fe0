import { quote } from '../../dsl/wording.js'
import { type CellReader, expected, folded, invalid, listed, textOf, unsettled } from './cells.js'

/** How R, pandas, databases and spreadsheets write that a value is missing. */
const missing = /^(?:n\/?a|<na>|nan|null|\\n|[-–—.?]+|#n\/a|#[a-z/0]+[!?])$/i

export const labelOf = (cell: unknown): string => textOf(cell).normalize('NFC')

const isLabel = (text: string): boolean => text !== '' && !missing.test(text)

/** Whether a column holds class names. One digit rules that out, or "12 kg" and a mistyped number would become classes. */
export const holdsLabels = (cells: readonly unknown[]): boolean =>
  !cells.some((cell) => /\p{Nd}/u.test(textOf(cell))) && cells.some((cell) => isLabel(textOf(cell)))

/** Numbers labels by their place in `classes`. */
export const classReader = (classes: readonly string[]): CellReader => {
  const numbers = new Map(classes.map((name, place) => [labelOf(name), place]))
  return (cell) => {
    const label = labelOf(cell)
    const number = numbers.get(label)
    if (number !== undefined) return number
    if (isLabel(label))
      return unsettled(
        `${quote(label)} is not one of the classes ${listed(classes)}`,
        'Correct it, or add it to classes',
      )
    return label === ''
      ? expected('a class name', cell)
      : invalid(`${quote(label)} marks a missing value`, 'Fill it in, or list it in classes if it is a class')
  }
}

/** The classes that a column holds, sorted by code unit so that neither row order nor locale can change them. */
export const classesIn = (cells: readonly unknown[]): string[] =>
  [...new Set(cells.map(labelOf))].filter(isLabel).sort()

/** A `classReader` for classes that were inferred from the column. It refuses a second spelling of a name. */
export const foundClassReader = (classes: readonly string[]): CellReader => {
  const read = classReader(classes)
  const spellings = new Map<string, string>()
  return (cell) => {
    const label = labelOf(cell)
    if (!isLabel(label)) return read(cell)
    const key = folded(label).replace(/[.,;:!\s\p{C}]/gu, '')
    const first = spellings.get(key) ?? label
    spellings.set(key, first)
    return first === label
      ? read(cell)
      : unsettled(
          `${quote(label)} looks like another spelling of ${quote(first)}`,
          'Spell them alike, or list both in classes if they differ',
        )
  }
}
