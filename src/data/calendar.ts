// Times as dates, and lengths of time in words.
import { usualGap } from '../../dsl/models/series/structure.js'
import { folded } from './cells.js'
import type { ColumnOptions } from './columns.js'
import { type DateUnit, startOf } from './dates.js'

type TimeUnit = DateUnit | 'milliseconds'

/** The numbers that pass for each unit: the years 1400 to 2200, and Unix times from 1973 to 2286. */
const plausible: readonly (readonly [TimeUnit, number, number])[] = [
  ['years', 1400, 2200],
  ['seconds', 1e8, 1e10],
  ['milliseconds', 1e11, 1e13],
]

/** The unit that the times were read in or, for plain numbers, that their size suggests. */
const unitOf = (
  first: number,
  last: number,
  coding: ColumnOptions | undefined,
  column: number,
): TimeUnit | undefined => {
  const name = folded([coding?.x ?? []].flat()[column] ?? '')
  const stated = Object.entries(coding?.dates ?? {}).find(([key]) => folded(key) === name)?.[1]
  return stated ?? plausible.find(([, from, to]) => first >= from && last <= to)?.[0]
}

const day = 86_400_000

/** In milliseconds since 1970. */
const momentOf = (time: number, unit: TimeUnit): number => {
  if (unit !== 'years') return time * { days: day, seconds: 1000, milliseconds: 1 }[unit]
  const [start, end] = [0, 1].map((later) => startOf([Math.floor(time) + later, 1, 1]))
  return start + (time - Math.floor(time)) * (end - start)
}

/** A number to so many digits, with an exponent where its zeros would be too many to count. */
export const significant = (value: number, digits: number = 3): string => {
  const rounded = Number(value.toPrecision(digits))
  return Math.abs(rounded) >= 10 ** (digits + 6) ? rounded.toExponential() : String(rounded)
}

/** What is known of the times of one series. */
export interface Calendar {
  /** A day, a week and a year in the unit of the times, if that is known, by the adjective for each. */
  readonly periods: Readonly<Record<string, number>>
  /** A time, to the precision of the usual gap. */
  date(time: number): string
  /** A length of time. */
  duration(length: number): string
  /** The length of time to give a rate over, with its words. */
  rateOver(horizon: number): { readonly length: number; readonly words: string }
}

const plain = (gap: number): Calendar => ({
  periods: {},
  date: (time) => String(Number(time.toFixed(Math.min(20, Math.max(0, 1 - Math.floor(Math.log10(gap))))))),
  duration: (length) => significant(length, 4),
  rateOver: () => ({ length: 1, words: 'for each unit of x' }),
})

/** For sorted times, of which two or more differ. They are this column of data that were read with this coding. */
export const calendarFor = (times: Float64Array, coding: ColumnOptions | undefined, column: number = 0): Calendar => {
  const [first, last, gap] = [times[0], times[times.length - 1], usualGap(times)]
  const unit = unitOf(first, last, coding, column)
  if (!unit) return plain(gap)
  // A day is a different share of a leap year, so this is its mean length over the series.
  const ofDay = ((last - first) * day) / (momentOf(last, unit) - momentOf(first, unit))
  const year = unit === 'years' ? 1 : 365.25 * ofDay
  const lengths = Object.entries({
    year,
    week: 7 * ofDay,
    day: ofDay,
    hour: ofDay / 24,
    minute: ofDay / 1440,
    second: ofDay / 86_400,
  })
  const within = (length: number) => lengths.find(([, one]) => one <= 1.001 * length) ?? lengths[lengths.length - 1]
  const [ofYear, ofMonth, ofDate, ofMinute] = [4, 7, 10, 16]
  const shown = gap > 0.9 * year ? ofYear : gap > 27 * ofDay ? ofMonth : gap > 0.9 * ofDay ? ofDate : ofMinute
  // A twelfth of a year may fall a day or two short of the month that it stands for.
  const margin = shown <= ofMonth ? 3 * day : 30_000
  return {
    periods: { daily: ofDay, weekly: 7 * ofDay, yearly: year },
    date: (time) => new Date(momentOf(time, unit) + margin).toISOString().slice(0, shown).replace('T', ' '),
    duration: (length) => {
      const [name, one] = within(length)
      const count = significant(length / one)
      return `${count} ${name}${count === '1' ? '' : 's'}`
    },
    rateOver: (horizon) => {
      // Months have no rate for a week.
      const [name, length] = within(gap > 27 * ofDay ? year : 4 * horizon)
      return { length, words: name === 'hour' ? 'an hour' : `a ${name}` }
    },
  }
}
