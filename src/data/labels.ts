import { quote } from '../../dsl/wording.js'
import { type CellReader, expected, folded, invalid, listed, type Refusal, textOf, unsettled } from './cells.js'
import { isNumeral } from './numbers.js'
import { outweighs, Tally } from './tally.js'

/** How R, pandas, databases and spreadsheets write that a value is missing. */
const missing = /^(?:n\/?a|<na>|nan|null|\\n|[-–—.?]+|#n\/a|#[a-z/0]+[!?])$/i

export const labelOf = (cell: unknown): string => textOf(cell).normalize('NFC')

export const isLabel = (text: string): boolean => text !== '' && !missing.test(text)

const hasDigit = (text: string): boolean => /\p{Nd}/u.test(text)

/** Whether a text may be taken for a class unasked. A digit rules that out, or "12 kg" and a mistyped number would be. */
export const isWord = (text: string): boolean => !hasDigit(text) && isLabel(text)

/**
 * The classes of a column of words, sorted by code unit so that neither row order nor locale can change them. A column
 * in which the words do not outweigh the cells with digits has none.
 */
export const classesIn = (cells: Iterable<unknown>, rows: number): string[] | undefined => {
  const [words, others] = [new Tally(Infinity), new Tally()]
  for (const cell of cells) {
    const text = textOf(cell)
    if (hasDigit(text)) others.add(text)
    else if (isLabel(text)) words.add(labelOf(text))
    if (others.cells > rows / 2) return undefined
  }
  return outweighs(words, others) ? [...words.values].sort() : undefined
}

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

/** What two spellings of one label share. Between digits, a mark may tell two labels apart, as in 1.5 and 15. */
const spellingOf = (label: string): string => folded(label).replace(/(?<!\d)[.,;:!\s]|[.,;:!\s](?!\d)|\p{C}/gu, '')

/** Among words, -999 or 99 is a code for a missing value. Any other text with a digit may be a class, such as 0 among 'low' and 'high'. */
const strayAmong = (classes: readonly string[], label: string): Refusal =>
  (isNumeral(label) && /^(?:[-−]|99+$)/.test(label) ? invalid : unsettled)(
    `${quote(label)} has a digit, unlike the labels ${listed(classes)}`,
    'Correct it, or list all the labels in classes if it is one',
  )

/** A `classReader` for classes that were inferred from the column. It refuses a second spelling of a name. */
export const foundClassReader = (classes: readonly string[]): CellReader => {
  const read = classReader(classes)
  const spellings = new Map<string, string>()
  const accepted = new Set<string>()
  return (cell) => {
    const label = labelOf(cell)
    if (!isLabel(label)) return read(cell)
    if (hasDigit(label)) return strayAmong(classes, label)
    if (accepted.has(label)) return read(cell)
    const key = spellingOf(label)
    const first = spellings.get(key) ?? label
    spellings.set(key, first)
    if (first === label) accepted.add(label)
    return first === label
      ? read(cell)
      : unsettled(
          `${quote(label)} looks like another spelling of ${quote(first)}`,
          'Spell them alike, or list both in classes if they differ',
        )
  }
}

/**
 * Numbers the labels of a column of x: first those that are `known`, and then any others, sorted. A label that the model
 * has not met thus gets a number of its own, unless it looks like another spelling of one that it has.
 */
export const categoryReader = (
  known: readonly string[],
  cells: Iterable<unknown>,
): { labels: string[]; read: CellReader } => {
  const listedLabels = known.map(labelOf)
  const met = new Set<string>()
  for (const cell of cells) met.add(labelOf(cell))
  for (const label of listedLabels) met.delete(label)
  const others = [...met].filter(isLabel).sort()
  const spellings = new Map([...listedLabels, ...others].toReversed().map((label) => [spellingOf(label), label]))
  const doubles = new Set(others.filter((label) => spellings.get(spellingOf(label)) !== label))
  const labels = [...known, ...others]
  const numbers = new Map(labels.map((label, place) => [labelOf(label), place]))
  const read: CellReader = (cell) => {
    const label = labelOf(cell)
    if (doubles.has(label))
      return unsettled(
        `${quote(label)} looks like another spelling of ${quote(spellings.get(spellingOf(label)))}`,
        'Spell them alike, or list both in categories if they differ',
      )
    return (
      numbers.get(label) ??
      (label === ''
        ? expected('a label', cell)
        : invalid(`${quote(label)} marks a missing value`, 'Fill it in, or list it in categories if it is a label'))
    )
  }
  return { labels, read }
}
