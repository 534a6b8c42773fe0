import type { Structure } from '../../dsl/models/series/structure.js'
import { counted } from '../../dsl/wording.js'
import type { Calendar } from '../data/calendar.js'
import type { Warning } from '../model/warning.js'

/** A day is a smaller share of a leap year than of another, so in decimal years it has no one period. */
const unevenDays = ({ first, last, seasons }: Structure, { periods: { daily, yearly } }: Calendar): Warning[] => {
  if (yearly !== 1 || last - first < 1 || seasons.every(({ period }) => period > 1.5 * daily)) return []
  const message =
    "in decimal years the length of a day changes with leap years, which blurs the daily season. Give the times as 'days' or 'seconds'."
  return [{ code: 'uneven-days', message }]
}

const unreadRows = (unread: number): Warning[] => {
  const message = `the earliest ${counted(unread, 'row')} were left out. For a season that is longer than the rest, average the rows over longer steps first, or fit a Process.stateSpace of your own.`
  return unread > 0 ? [{ code: 'unread-rows', message }] : []
}

const lastLeftOut = ({ outliers, last }: Structure, calendar: Calendar, rows: number): Warning[] => {
  const message = `the last value, at ${calendar.date(last)}, is far from all that came before, and was left out as an outlier. If it begins a new level, the forecast is wrong: call forecaster again when another row has come.`
  return outliers.includes(rows - 1) ? [{ code: 'last-outlier', message }] : []
}

/** The warnings of a forecaster that `read` only the latest of the rows that it was `given`. */
export const warningsOfSeries = (
  structure: Structure,
  calendar: Calendar,
  { read, given }: Readonly<Record<'read' | 'given', number>>,
): Warning[] => [
  ...unevenDays(structure, calendar),
  ...lastLeftOut(structure, calendar, read),
  ...unreadRows(given - read),
]
