import { quote } from '../../dsl/wording.js'
import { type CellReader, expected, type Refusal, textOf, unsettled } from './cells.js'

export type DecimalMark = '.' | ','

/** Thousands come in threes, with one separator throughout. `Number` alone would also take "", "0x1F" and "Infinity". */
const spelling = (mark: string, separators: string): RegExp =>
  new RegExp(
    `^[+-]?(?:(?:\\d+(?:[${mark}]\\d*)?|[${mark}]\\d+)(?:e[+-]?\\d+)?|` +
      `[1-9]\\d{0,2}([${separators}])\\d{3}(?:\\1\\d{3})*(?:[${mark}]\\d*)?)$`,
    'i',
  )

const spaces = " \u00a0\u2009\u202f'’"
const spellings = { '.': spelling('.', `,${spaces}`), ',': spelling(',', `.${spaces}`) }
const separators = { '.': new RegExp(`[,${spaces}]`, 'g'), ',': new RegExp(`[.${spaces}]`, 'g') }
const markNames = { '.': 'point', ',': 'comma' }

/** The commonest spellings, which need no rewriting. Their length keeps them finite. */
const [whole, withPointAlone] = [/^-?\d{1,99}$/, /^-?\d{1,99}\.\d+$/]
const thousandsOrFraction = /^-?[1-9]\d{0,2}\.\d{3}$/

const numberWith = (mark: DecimalMark, text: string): number | undefined => {
  const signed = text.replaceAll('−', '-')
  const value = spellings[mark].test(signed) ? Number(signed.replace(separators[mark], '').replace(',', '.')) : NaN
  return Number.isFinite(value) ? value : undefined
}

export const isNumeral = (text: string): boolean => (numberWith('.', text) ?? numberWith(',', text)) !== undefined

const notANumber = (cell: unknown): Refusal => {
  const text = textOf(cell)
  const negated = /^\((.+)\)$|^(.+)-$|^–(.+)$/.exec(text)?.slice(1).join('')
  // Dropping these would leave only the positive values.
  if (negated && isNumeral(negated))
    return unsettled(`${quote(text)} may be a negative number`, `Write it as -${negated}`)
  return expected('a number', cell, /^(?!#).*\p{Nd}/u.test(text) ? 'Write a plain number, such as -1234.5' : undefined)
}

const [showsPoint, showsComma] = [/\.|,.*,/, /,|\..*\./]

/** The marks that some cell can only be read with: 0.5 shows a point, and 1.234 shows nothing. */
const marksShown = (rows: Iterable<readonly unknown[]>): Set<DecimalMark> => {
  const shown = new Set<DecimalMark>()
  let mayShowMore = /[.,]/
  for (const cells of rows) {
    for (const cell of cells) {
      if (typeof cell !== 'string' || !mayShowMore.test(cell) || thousandsOrFraction.test(cell)) continue
      const [withPoint, withComma] = [numberWith('.', cell.trim()), numberWith(',', cell.trim())]
      if ((withPoint === undefined) !== (withComma === undefined)) shown.add(withPoint === undefined ? ',' : '.')
      if (shown.size === 2) return shown
      if (shown.size === 1) mayShowMore = shown.has('.') ? showsComma : showsPoint
    }
  }
  return shown
}

/**
 * Reads the numbers of one table, which must agree on their decimal mark. Unless the mark is `stated`, 1.234 and 1,234
 * are fractions where the table shows that mark and no other, or shows none and it is the `usual` one. They are never
 * taken for thousands, because a wrong guess is off by a factor of 1000.
 */
export const numberReader = (
  rows: () => Iterable<readonly unknown[]>,
  stated: DecimalMark | undefined,
  usual: DecimalMark | undefined,
): CellReader => {
  let shown: Set<DecimalMark> | undefined
  let decided = stated && { mark: stated, by: `decimal is '${stated}'` }
  /** Set once 1.234 has been read as a fraction. */
  let pointIsFraction = stated === '.'
  return (cell) => {
    if (typeof cell === 'number') return Number.isFinite(cell) ? cell : expected('a number', cell)
    if (typeof cell === 'string') {
      const isSettled = withPointAlone.test(cell)
        ? thousandsOrFraction.test(cell)
          ? pointIsFraction
          : decided?.mark === '.'
        : whole.test(cell)
      if (isSettled) return Number(cell)
    }
    const text = textOf(cell)
    const [withPoint, withComma] = [numberWith('.', text), numberWith(',', text)]
    const value = withPoint ?? withComma
    if (value === undefined) return notANumber(cell)
    if (withPoint === withComma) return value
    if (withPoint !== undefined && withComma !== undefined) {
      if (stated) return stated === '.' ? withPoint : withComma
      const own = text.includes('.') ? '.' : ','
      shown ??= marksShown(rows())
      if (shown.size === 0 ? own === usual : shown.size === 1 && shown.has(own)) {
        pointIsFraction = own === '.'
        return own === '.' ? withPoint : withComma
      }
      return unsettled(
        `${quote(text)} is ambiguous`,
        `Give decimal: '.' to read it as ${withPoint}, or decimal: ',' to read it as ${withComma}`,
      )
    }
    const mark = withPoint === undefined ? ',' : '.'
    decided ??= { mark, by: `${quote(text)} before it is written for a decimal ${markNames[mark]}` }
    if (mark === decided.mark) return value
    return unsettled(
      `${quote(text)} is written for a decimal ${markNames[mark]}, but ${decided.by}`,
      'Use one decimal mark throughout',
    )
  }
}
