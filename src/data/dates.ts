import { quote } from '../../dsl/wording.js'
import { type CellReader, expected, type Refusal, textOf, unsettled } from './cells.js'

export type DateUnit = 'years' | 'days' | 'seconds'
export type DateOrder = 'day first' | 'month first'

const orders = ['day first', 'month first'] as const

type Day = readonly [year: number, month: number, day: number]

const months = 'january february march april may june july august september october november december'.split(' ')

/** `Date.parse` is no help here: it takes almost anything, guesses the order, and uses the local time zone. */
const daySpellings = [
  /^(?<year>\d{4})(?:-(?<month>\d\d))?$/,
  /^(?<year>\d{4})(?<month>\d\d)(?<day>\d\d)$/,
  /^(?<year>\d{4})([-/.])(?<month>\d\d?)\2(?<day>\d\d?)$/,
  /^(?<first>\d\d?)([-/.])(?<second>\d\d?)\2(?<year>\d{4})$/,
  /^(?:(?<day>\d\d?)[ -])?(?<name>[a-z]{3,9})\.?[ -](?<year>\d{4})$/i,
  /^(?<name>[a-z]{3,9})\.? (?<day>\d\d?),? (?<year>\d{4})$/i,
]

const timeSpelling =
  /(?:T|,? )(\d\d?):([0-5]\d)(?::([0-5]\d(?:[.,]\d+)?))?(?:\s?([ap])m)? ?(?:Z|UTC|GMT|([+-])([01]\d)(?::?([0-5]\d))?)?$/i

/** Milliseconds since 1970, or NaN for a day that is not in the calendar. `Date.UTC` would move years below 100. */
export const startOf = ([year, month, day]: Day): number => {
  const date = new Date(0)
  date.setUTCFullYear(year, month - 1, day)
  return date.getUTCMonth() === month - 1 && date.getUTCDate() === day ? date.getTime() : NaN
}

/** Milliseconds since midnight in UTC, or NaN for a time that is not on the clock. */
const timeOfDay = ([, hours, minutes, seconds = '0', half, sign, zoneHours, zoneMinutes = '0']: string[]): number => {
  if (Number(hours) > (half ? 12 : 23)) return NaN
  const hour = half ? (Number(hours) % 12) + (half.toLowerCase() === 'p' ? 12 : 0) : Number(hours)
  const ahead = sign ? Number(`${sign}1`) * (Number(zoneHours) * 60 + Number(zoneMinutes)) : 0
  return ((hour * 60 + Number(minutes) - ahead) * 60 + Number(seconds.replace(',', '.'))) * 1000
}

const daysMeant = (text: string, order: DateOrder | undefined): Day[] => {
  const parts = daySpellings.find((spelling) => spelling.test(text))?.exec(text)?.groups
  if (!parts) return []
  const year = Number(parts.year)
  if (parts.first === undefined) {
    const month = parts.name ? months.findIndex((name) => name.startsWith(parts.name.toLowerCase())) + 1 : parts.month
    return [[year, Number(month ?? 1), Number(parts.day ?? 1)]]
  }
  const dayFirst: Day = [year, Number(parts.second), Number(parts.first)]
  const monthFirst: Day = [year, Number(parts.first), Number(parts.second)]
  return order ? [order === 'day first' ? dayFirst : monthFirst] : [dayFirst, monthFirst]
}

/** Every moment that a cell can stand for, in milliseconds since 1970. */
export const momentsMeant = (cell: unknown, order?: DateOrder): number[] => {
  if (cell instanceof Date) return [cell.getTime()].filter(Number.isFinite)
  const text = textOf(cell)
  const time = timeSpelling.exec(text)
  const moments = daysMeant(text.slice(0, time?.index), order).map((day) => startOf(day) + (time ? timeOfDay(time) : 0))
  return [...new Set(moments.filter(Number.isFinite))]
}

const inUnit = (moment: number, unit: DateUnit): number => {
  if (unit !== 'years') return moment / (unit === 'days' ? 86_400_000 : 1000)
  const year = new Date(moment).getUTCFullYear()
  const [start, end] = [startOf([year, 1, 1]), startOf([year + 1, 1, 1])]
  return year + (moment - start) / (end - start)
}

const refusal = (cell: unknown, order: DateOrder | undefined): Refusal => {
  const readings = momentsMeant(cell).length
  if (readings === 0) return expected('a date', cell, 'Write it in ISO 8601, as 2024-01-31 or 2024-01-31T09:30:00Z')
  return order
    ? unsettled(`${quote(cell)} is not written ${order}`, 'Correct it, or dateOrder')
    : unsettled(
        `${quote(cell)} is ambiguous: the day or the month may come first`,
        "Give dateOrder: 'day first' or 'month first'",
      )
}

/** The one order that some of the dates can only be read in: 31/01/2024 shows that the day comes first. */
const orderShown = (cells: Iterable<unknown>): DateOrder | undefined => {
  const shown = new Set<DateOrder>()
  for (const cell of cells) {
    const possible = orders.filter((order) => momentsMeant(cell, order).length > 0)
    if (possible.length === 1) shown.add(possible[0])
  }
  return shown.size === 1 ? [...shown][0] : undefined
}

/**
 * Reads one column's dates as decimal years, or as days or seconds since 1970. A time without a zone is in UTC.
 * Unless an order is `stated`, 01/02/2024 has the one that the column shows, which `onOrder` is told.
 */
export const dateReader = (
  unit: DateUnit,
  stated: DateOrder | undefined,
  cells: () => Iterable<unknown>,
  onOrder: (order: DateOrder) => void,
): CellReader => {
  let order = stated
  return (cell) => {
    let moments = momentsMeant(cell, order)
    if (moments.length > 1) {
      order = orderShown(cells())
      if (order) onOrder(order)
      moments = momentsMeant(cell, order)
    }
    return moments.length === 1 ? inUnit(moments[0], unit) : refusal(cell, order)
  }
}
