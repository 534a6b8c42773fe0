import { boolean, listOf, optional, positiveNumber } from '../../dsl/component/setting.js'
import { failure, isStochosError } from '../../dsl/errors.js'
import { averageOf, cycleOf, evidenceOf, type FittedCandidate, weightsOf } from '../../dsl/models/series/averaging.js'
import { type Candidate, candidatesFor, type SeriesTraits } from '../../dsl/models/series/candidates.js'
import { type Structure, structureOf, usualGap } from '../../dsl/models/series/structure.js'
import { range } from '../../dsl/tensor/shape.js'
import { calendarFor, significant } from '../data/calendar.js'
import { type Data, type Dataset, rowCount, selectRows } from '../data/dataset.js'
import { readSeries } from '../data/series.js'
import { inTurns } from '../event-loop.js'
import { codingOf } from '../model/coding.js'
import { describe, type Findings, seasonNames, sizesOf } from '../model/findings.js'
import { type Fitted, fittedFrom, stateOf } from '../model/fitted.js'
import { conditionOn } from '../posterior/conditioning.js'
import type { Environment } from '../runtime/session.js'
import { type JobControls, sideBySide } from '../runtime/side-by-side.js'
import { readOptions, run, type Verb, verb, type VerbOptions } from '../runtime/verb.js'
import { type Progress, progressSettings } from '../training/monitor.js'
import { warningsOfSeries } from '../warnings/series.js'
import { fitAsJob } from './fit.js'
import { predict } from './predict.js'

export interface ForecasterOptions extends VerbOptions {
  /** The periods of the seasons, in the units of x. No others are then sought, so `[]` says that there are none. Default: found. */
  readonly periods?: readonly number[]
  /** Whether it may take the square root or the logarithm of y. Later values must then not be negative. Default true. */
  readonly transform?: boolean
  /** Called as each candidate's fit ends, with that fit's objective. `progressBar()` makes one for a terminal. */
  readonly onProgress?: (progress: Progress) => void
  /** Ends the work with an error, since an average of some of the candidates would mislead. */
  readonly signal?: AbortSignal
}

/** A fitted model, and what was found on the way to it. */
export interface Forecaster extends Fitted<1, SeriesTraits> {
  readonly findings: Findings
}

const settings = { periods: optional(listOf(positiveNumber)), transform: optional(boolean, true), ...progressSettings }

const requireResolved = (periods: readonly number[], times: Float64Array): void => {
  const [gap, span] = [usualGap(times), times[times.length - 1] - times[0]]
  const place = periods.findIndex((period) => period < gap / 4 || period > span)
  if (place < 0) return
  throw failure('OptionError', {
    place: `forecaster.periods[${place}]`,
    problem: `times that are ${significant(gap)} apart and span ${significant(span)} cannot show a period of ${periods[place]}`,
    remedy: 'Give it in the units of x, and not in rows',
  })
}

const asData = ({ x, y, weights }: Dataset): Data => ({ x: x.data, y: y.data, weights: weights?.data })

/** The rows that a long series' candidates are fitted to: the latest, which show what is brief, and a spread of the rest. */
const [latestRows, earlierRows] = [2000, 2000]

const rowsToFit = (series: Dataset): Dataset => {
  const earlier = rowCount(series) - latestRows
  if (earlier <= earlierRows) return series
  // One row of each stretch. The golden ratio keeps the choice out of step with every season.
  const within = (stretch: number): number => ((stretch * (Math.sqrt(5) - 1)) / 2) % 1
  const spread = range(earlierRows).map((stretch) => Math.floor(((stretch + within(stretch)) * earlier) / earlierRows))
  return selectRows(series, [...new Set(spread), ...range(latestRows).map((row) => earlier + row)])
}

interface Controls extends Pick<ForecasterOptions, 'onProgress' | 'signal'> {
  readonly environment: Environment
}

const aborted = (when: string): Error =>
  failure('OptionError', { place: 'forecaster.signal', problem: `it fired ${when}`, remedy: 'Allow more time' })

/** Fits lists of candidates, and counts them all in one progress. A candidate that fails numerically is left out. */
const fitter = (data: Data, steps: number, { environment, onProgress, signal }: Controls) => {
  const started = performance.now()
  let step = 0
  return async (candidates: readonly Candidate[]): Promise<FittedCandidate[]> => {
    const failures: unknown[] = []
    const jobs = candidates.map(({ name, model }) => async ({ onCompiled, signal: own }: JobControls<Progress>) => {
      try {
        const { model: fitted, value } = await run(fitAsJob(model, data, { ...environment, signal: own }, onCompiled))
        if (!own.aborted) onProgress?.({ step: ++step, steps, value, elapsedMs: performance.now() - started })
        return [{ name, model: fitted, value }]
      } catch (error) {
        if (!isStochosError(error) || error._tag !== 'NumericalError') throw error
        failures.push(error)
        return []
      }
    })
    const fits = await sideBySide(jobs, { signal })
    if (signal?.aborted) throw aborted(`with ${step} of ${steps} candidates fitted`)
    if (failures.length === jobs.length) throw failures[0]
    return fits.flat()
  }
}

/** What a cycle must add to the evidence, in nats. Its period was picked from the whole spectrum, where noise has humps too. */
const cycleCost = 5

/** The fitted candidates, with the structure's cycle only if the last of them is the likelier for it. */
const fitCandidates = async (
  proposed: Structure,
  series: Dataset,
  controls: Controls,
): Promise<{ structure: Structure; fits: FittedCandidate[] }> => {
  const plain = { ...proposed, cycle: undefined }
  const [without, withCycle] = [plain, proposed].map((one) => candidatesFor(one, rowCount(series)))
  const fitAll = fitter(asData(rowsToFit(series)), without.length + (proposed.cycle ? 1 : 0), controls)
  if (!proposed.cycle) return { structure: plain, fits: await fitAll(without) }
  const trials = await fitAll([without, withCycle].flatMap((candidates) => candidates.slice(-1)))
  if (trials.length < 2) return { structure: plain, fits: await fitAll(without) }
  const hasCycle = evidenceOf(trials[1]) > evidenceOf(trials[0]) + cycleCost
  const others = await fitAll((hasCycle ? withCycle : without).slice(0, -1))
  return { structure: hasCycle ? proposed : plain, fits: [...others, trials[Number(hasCycle)]] }
}

/** The search for the structure holds several numbers for each row and harmonic, so only the latest rows are read. */
const mostRows = 100_000

/**
 * A fitted model of a series, whose structure it finds itself: seasons, a cycle, shifts of level, outliers and a transform of y.
 * It fits several kinds of trend, and averages them by their evidence. Printing the result says what it found.
 *
 * @example const fitted = await run(forecaster({ x: years, y: ppm }))
 */
export const forecaster = (data: Data, options?: ForecasterOptions): Verb<Forecaster> =>
  verb('forecaster', async () => {
    const { periods, transform, ...controls } = readOptions('forecaster', settings, options)
    const [given, coding] = [readSeries('forecaster', data), codingOf(data)]
    const whole = selectRows(given, range(rowCount(given)).slice(-mostRows))
    const times = whole.x.data
    requireResolved(periods ?? [], times)
    const calendar = calendarFor(times, coding)

    const search = { given: periods && [...new Set(periods)], expected: Object.values(calendar.periods), transform }
    const proposed = await inTurns(structureOf({ times, values: whole.y.data }, search), controls.signal)
    if (!proposed) throw aborted('before the structure was found')
    const series = selectRows(
      whole,
      range(times.length).filter((row) => !proposed.outliers.includes(row)),
    )
    const { structure, fits } = await fitCandidates(proposed, series, controls)

    const weights = weightsOf(fits, rowCount(rowsToFit(series)))
    const names = seasonNames(structure, calendar)
    const components = ['trend', ...names, ...(structure.cycle ? ['cycle'] : []), 'residual']
    const average = averageOf(structure, fits, { weights, components, rows: rowCount(series) })
    const state = await conditionOn({ ...stateOf('forecaster', average), coding }, series, controls.environment)

    const horizon = (structure.last - structure.first) / 10
    const ends = [structure.last, structure.last + horizon]
    const { mean, variance } = await run(
      predict(fittedFrom<1, SeriesTraits>(state), ends, { ...controls.environment, component: 'trend' }),
    )
    const [now, later] = mean
    const findings: Findings = {
      ...sizesOf(structure, names, { now, later, horizon }),
      ...(structure.cycle && { cycle: fits.reduce((total, one, place) => total + weights[place] * cycleOf(one), 0) }),
      outliers: structure.outliers.map((row) => times[row]),
      candidates: fits
        .map(({ name }, place) => ({ name, weight: weights[place] }))
        .filter(({ weight }) => weight > 0)
        .sort((a, b) => b.weight - a.weight),
      components,
    }
    const subject = coding?.y === undefined ? undefined : String(coding.y)
    const isLevel = (later - now) ** 2 <= Math.abs(variance[1] - variance[0]) / 4
    const description = describe(findings, { structure, calendar, horizon, subject, isLevel })
    const warnings = warningsOfSeries(structure, calendar, { read: times.length, given: rowCount(given) })
    return { ...fittedFrom<1, SeriesTraits>({ ...state, description, warnings }), findings }
  })
