// What a forecaster has found, in the data's units and in words.
import type { Structure } from '../../dsl/models/series/structure.js'
import { untransformed } from '../../dsl/models/series/transform.js'
import { counted } from '../../dsl/wording.js'
import { type Calendar, significant } from '../data/calendar.js'
import { aligned } from './aligned.js'

/** What `forecaster` has found in a series. Times and periods are in the units of x, and sizes in those of y. */
export interface Findings {
  /** Of y. Components are on this scale. */
  readonly transform: 'none' | 'square root' | 'logarithm'
  /** The trend at the last time, and its mean slope over the next tenth of the series' span. */
  readonly trend: { readonly level: number; readonly slope: number }
  /** A swing is from trough to peak, at the last level. */
  readonly seasons: readonly { readonly name: string; readonly period: number; readonly swing: number }[]
  /** The mean length of a cycle that keeps no fixed period, if there is one. */
  readonly cycle?: number
  /** Each has the first time at the new level, and what it adds to the last level. */
  readonly shifts: readonly { readonly time: number; readonly size: number }[]
  /** The times of the rows that were left out. */
  readonly outliers: readonly number[]
  /** The models that are averaged, by how their trends go on. The weights add up to 1. */
  readonly candidates: readonly { readonly name: string; readonly weight: number }[]
  /** What `predict` takes as `component`. They add up to f. */
  readonly components: readonly string[]
}

/** One season is 'season'. Several are told apart by their periods. */
export const seasonNames = ({ seasons }: Structure, calendar: Calendar): string[] =>
  seasons.map(({ period }) => {
    const [adjective] = Object.entries(calendar.periods).find(([, one]) => Math.abs(period / one - 1) < 0.002) ?? []
    return seasons.length === 1
      ? 'season'
      : adjective
        ? `${adjective} season`
        : `season of ${calendar.duration(period)}`
  })

/** The part of the findings that is in the units of y, from the trend on the transformed scale now and after `horizon`. */
export const sizesOf = (
  { transform, seasons, shifts }: Structure,
  names: readonly string[],
  { now, later, horizon }: Readonly<Record<'now' | 'later' | 'horizon', number>>,
): Pick<Findings, 'transform' | 'trend' | 'seasons' | 'shifts'> => {
  const at = (move: number): number => untransformed(transform, now + move)
  return {
    transform: transform.power === 1 ? 'none' : transform.power === 0 ? 'logarithm' : 'square root',
    trend: { level: at(0), slope: (at(later - now) - at(0)) / horizon },
    seasons: seasons.map(({ period, extremes: [low, high] }, place) => ({
      name: names[place],
      period,
      swing: at(high) - at(low),
    })),
    shifts: shifts.map(({ time, size }, place) => {
      const since = shifts.slice(place + 1).reduce((total, one) => total + one.size, 0)
      return { time, size: at(-since) - at(-since - size) }
    }),
  }
}

/** What the description needs beside the findings. */
export interface Wording {
  readonly structure: Structure
  readonly calendar: Calendar
  readonly horizon: number
  /** The trend's move over the horizon is small beside its uncertainty. */
  readonly isLevel: boolean
  /** The name of y, if it has one. */
  readonly subject?: string
}

/** Enough digits of a level to show the series' movement about it, which may be slight beside the level itself. */
const digitsFor = ({ transform, level, variance }: Structure): number => {
  const [middle, above] = [level, level + Math.sqrt(variance)].map((z) => untransformed(transform, z))
  return Math.min(12, Math.max(4, 2 + Math.ceil(Math.log10(Math.abs(middle / (above - middle)) || 1))))
}

export const describe = (findings: Findings, { structure, calendar, horizon, isLevel, subject }: Wording): string => {
  const { transform, trend, seasons, cycle, shifts, outliers, candidates, components } = findings
  const { date, duration } = calendar
  const rate = calendar.rateOver(horizon)
  const course = isLevel
    ? 'with no clear slope'
    : `and expected to ${trend.slope > 0 ? 'rise' : 'fall'} by ${significant(Math.abs(trend.slope) * rate.length)} ${rate.words}`
  const rows = [
    ['Trend', `${significant(trend.level, digitsFor(structure))} at the end, ${course}`],
    ...seasons.map(({ period, swing }) => [
      'Season',
      `a period of ${duration(period)}, with ${significant(swing)} from trough to peak`,
    ]),
    ...(seasons.length === 0 ? [['Season', 'none found']] : []),
    ...(cycle ? [['Cycle', `about ${duration(cycle)} long, and irregular`]] : []),
    ...shifts.map(({ time, size }) => [
      'Shift',
      `the level ${size > 0 ? 'rose' : 'fell'} by ${significant(Math.abs(size))} at ${date(time)}`,
    ]),
    ...(outliers.length > 0
      ? [['Outliers', `${counted(outliers.length, 'value')} left out, at ${outliers.map(date).join(', ')}`]]
      : []),
    ['Transform', transform === 'none' ? 'none' : `the ${transform}, since y varies more where it is higher`],
    ...candidates.map(({ name, weight }, place) => [
      place === 0 ? 'Average of' : '',
      `${`${Math.round(100 * weight)}%`.padStart(3)} ${name}`,
    ]),
    ['Components', components.join(', ')],
  ]
  const heading = `A forecaster${subject ? ` of ${subject}` : ''}, from the series between ${date(structure.first)} and ${date(structure.last)}`
  return [heading, ...aligned(rows).map((line) => `  ${line}`)].join('\n')
}
