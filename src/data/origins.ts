// The cuts of a backtest. Times are sorted, and rows at one time stay on one side of a cut.
import { failure } from '../../dsl/errors.js'
import { range } from '../../dsl/tensor/shape.js'
import { counted } from '../../dsl/wording.js'
import { significant } from './calendar.js'

const defaultOrigins = 5
const leastEarlier = 2

const optionError = (option: string, problem: string, remedy: string): Error =>
  failure('OptionError', { place: `backtest.${option}`, problem, remedy })

const atTimes = (times: readonly number[], origins: readonly number[]): number[] =>
  origins.map((origin, place) => {
    const cut = times.findIndex((time) => time >= origin)
    if (cut >= leastEarlier) return cut
    const problem = `${origin} leaves ${cut < 0 ? 'nothing to forecast' : 'too little to fit'}`
    throw optionError(`origins[${place}]`, problem, `Give a time from ${times[leastEarlier]} to ${times.at(-1)}`)
  })

/**
 * For each origin, how many of these different times come before it. A number of origins ends a horizon before the last time.
 * They lie a horizon apart, or closer if the first would otherwise have less than half of the series to learn from.
 */
export const cutsFor = (
  times: readonly number[],
  horizon: number,
  origins: number | readonly number[] | undefined,
): number[] => {
  const last = times.length - horizon
  if (last < leastEarlier) {
    const problem = `${counted(horizon, 'step')} of ${counted(times.length, 'time')} leave too little to fit`
    throw optionError('horizon', problem, 'Count it in steps of the series, and not in the units of x')
  }
  if (typeof origins === 'object') return atTimes(times, origins)
  const room = last - Math.min(last, Math.ceil(times.length / 2))
  const count = origins ?? Math.min(defaultOrigins, 1 + Math.floor(room / horizon))
  if (count > room + 1) {
    const problem = `the later half of the series has room for ${counted(room + 1, 'origin')} at this horizon`
    throw optionError('origins', problem, 'Ask for fewer, or give their times as a list')
  }
  const stride = Math.min(horizon, room / Math.max(1, count - 1))
  return range(count).map((place) => last - Math.round((count - 1 - place) * stride))
}

/** A naive forecast can repeat only a period that the rows before each origin cover. */
export const requirePeriod = (period: number | undefined, times: readonly number[], cuts: readonly number[]): void => {
  const span = times[Math.min(...cuts)] - times[0]
  if (period === undefined || period <= 1.01 * span) return
  const problem = `the rows before the first origin span ${significant(span)}, which is less than ${period}`
  throw optionError('period', problem, 'Give it in the units of x, and not in rows, or begin at a later origin')
}
