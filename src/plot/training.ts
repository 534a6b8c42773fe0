import { finiteNumber, listOf } from '../../dsl/component/setting.js'
import { failure } from '../../dsl/errors.js'
import { range } from '../../dsl/tensor/shape.js'
import { quote } from '../../dsl/wording.js'
import { readOptions, type Verb, verb } from '../runtime/verb.js'
import { chart, extentOf, formatNumber } from './chart.js'
import type { Key } from './legend.js'
import { band, dots, line } from './marks.js'
import { type ChartOptions, chartSettings } from './options.js'
import { colours, openDocument } from './page.js'

const mostPoints = 300

/** The first step to show. A start is often so far below the rest that it would flatten them into one line. */
const firstShown = (history: readonly number[]): number => {
  const early = Math.floor(history.length / 20)
  const [least, greatest] = extentOf(history.slice(early))
  const climbed = history.findIndex((value) => value >= least - 4 * (greatest - least))
  // A fit that has converged within those steps has nothing else to show.
  return greatest - least > 1e-3 * (greatest - history[0]) || history.length > mostPoints ? climbed : 0
}

const average = (values: readonly number[]): number => values.reduce((total, value) => total + value) / values.length

/**
 * The objective at each step of a fit. A long fit is shown as the mean and the range of each run of steps.
 *
 * @example const svg = await run(plotTraining(await run(fit(co2, data))))
 */
export const plotTraining = (
  fitted: { readonly history: readonly number[] },
  options?: ChartOptions,
): Verb<SVGSVGElement> =>
  verb('plotTraining', async () => {
    const history: unknown = fitted?.history
    if (!listOf(finiteNumber).is(history) || history.length === 0) {
      throw failure('ModelError', {
        place: 'plotTraining',
        problem:
          history === undefined
            ? `expected the result of fit, got ${quote(fitted)} with no history`
            : `expected a history of one or more finite numbers, got ${quote(history)}`,
        remedy: 'Give what await run(fit(…)) returns, or { history } with a number for each step',
      })
    }
    const appearance = readOptions('plotTraining', chartSettings, options)
    const first = firstShown(history)
    const length = Math.ceil((history.length - first) / mostPoints)
    const runs = range(Math.ceil((history.length - first) / length)).map((place) => {
      const start = first + place * length
      const values = history.slice(start, start + length)
      return { step: start + (values.length - 1) / 2, values }
    })
    const steps = runs.map(({ step }) => step)
    const [mean, low, high] = [
      runs.map(({ values }) => average(values)),
      runs.map(({ values }) => Math.min(...values)),
      runs.map(({ values }) => Math.max(...values)),
    ]
    const start = first > 0 ? `; step 0 is off the scale, at ${formatNumber(history[0], 4)}` : ''
    const keys: Key[] = [
      { label: `${length > 1 ? `mean of ${length} steps` : 'each step'}${start}`, colour: colours.line, shape: 'line' },
      ...(length > 1 ? [{ label: 'their range', colour: colours.band, shape: 'area' } as const] : []),
    ]
    return chart(await openDocument(), appearance, {
      shape: 'wide',
      x: { domain: [0, Math.max(1, history.length - 1)], label: 'step', whole: true },
      y: { domain: extentOf([...low, ...high], 0.04), label: 'objective' },
      marks: [
        length > 1 ? band('range', steps, low, high) : null,
        runs.length > 1
          ? line('objective', steps, mean, colours.line)
          : dots('objective', [{ x: 0, y: mean[0] }], colours.line, 6),
      ],
      keys: length > 1 || first > 0 ? keys : [],
    })
  })
