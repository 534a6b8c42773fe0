import { boolean, optional, required } from '../../dsl/component/setting.js'
import { classesOf } from '../../dsl/likelihood/likelihood.js'
import { range } from '../../dsl/tensor/shape.js'
import { categoriesIn } from '../data/columns.js'
import { joinRows, takeRows } from '../data/table.js'
import { inputNames } from '../model/coding.js'
import { type Fitted, stateOfFitted } from '../model/fitted.js'
import { numbered, outputChoice } from '../model/outputs.js'
import type { ModelState } from '../model/state.js'
import {
  backgroundOf,
  type BackgroundOptions,
  backgroundSettings,
  meanAt,
  withColumn,
} from '../prediction/background.js'
import { readOptions, type Verb, verb } from '../runtime/verb.js'
import { type PathOptions, pathSettings } from '../verbs/predict.js'
import { chart, extentOf } from './chart.js'
import { line } from './marks.js'
import { columnChoice, columnNumber } from './names.js'
import { type ChartOptions, chartSettings, pairWhere, requireAmong } from './options.js'
import { colours, openDocument } from './page.js'

export interface PlotEffectOptions extends ChartOptions, PathOptions, BackgroundOptions {
  /** Its name, or its number from 0. */
  readonly column: string | number
  /** The output to show or, of more than two classes, the class, from 0; or its name in `Process.joint`. Default 0. */
  readonly output?: number | string
  /** Show the function itself, and not the mean of its observations. Default false. */
  readonly latent?: boolean
  /** Where the curves start and end. Default: the span of the points. */
  readonly range?: readonly [number, number]
}

const settings = {
  ...chartSettings,
  ...pathSettings,
  ...backgroundSettings,
  column: required(columnChoice),
  output: optional(outputChoice, 0),
  latent: optional(boolean, false),
  range: optional(pairWhere('[from, to], with from below to', (from, to) => from < to)),
}

/** The points that set the span, those that are averaged, those that are drawn, and the steps along each curve. */
const counts = { spanning: 4096, averaged: 128, drawn: 24, steps: 48 }

const nameOfOutput = ({ model, coding }: ModelState, output: number): string | undefined => {
  const classes = classesOf(model.support)
  const target = [coding?.y ?? []].flat().at(model.targets > 1 ? output : 0)
  if (!classes || (classes > 2 && model.outputs !== classes)) return target
  const label = model.outputs === model.targets ? 1 : output
  return `probability of ${coding?.classes?.[label] ?? `class ${label}`}`
}

/**
 * One column's effect: the predicted mean as that column varies and the others stay as they are, for some typical points,
 * and on average (its partial dependence). Curves that are not parallel show that it interacts with other columns.
 *
 * @example const svg = await run(plotEffect(fitted, { column: 'Horsepower' }))
 */
export const plotEffect = (fitted: Fitted<number>, options: PlotEffectOptions): Verb<SVGSVGElement> =>
  verb('plotEffect', async () => {
    const state = stateOfFitted('plotEffect', fitted)
    const requested = readOptions('plotEffect', settings, options, state)
    const { environment, paths, latent } = requested
    const output = numbered(state.model, requested.output, 'plotEffect.output')
    const names = inputNames(state.coding)
    const column = columnNumber('plotEffect.column', requested.column, names)
    const all = backgroundOf('plotEffect', state, requested.x, counts.spanning, environment.seed)
    requireAmong('plotEffect.column', column, all.shape[1], 'column')
    const labels = state.coding && categoriesIn(state.coding).get(names[column])
    const [from, to] = requested.range ?? extentOf(all.data.filter((_, place) => place % all.shape[1] === column))
    const along = labels
      ? range(labels.length)
      : range(counts.steps + 1).map((step) => from + ((to - from) * step) / counts.steps)

    const points = takeRows(all, range(counts.averaged))
    const means = await meanAt(
      { state, environment, paths, latent },
      joinRows(along.map((value) => withColumn(points, column, () => value))),
    )
    const outputs = means.length / (along.length * counts.averaged)
    requireAmong('plotEffect.output', output, outputs, 'output')
    const curves = range(counts.averaged).map((row) =>
      along.map((_, step) => means[(step * counts.averaged + row) * outputs + output]),
    )
    const average = along.map((_, step) => curves.reduce((total, curve) => total + curve[step], 0) / curves.length)
    const drawn = curves.slice(0, counts.drawn)
    return chart(await openDocument(), requested, {
      shape: 'wide',
      x: {
        domain: labels ? [-0.5, labels.length - 0.5] : [from, to],
        whole: !!labels,
        names: labels,
        label: names[column] ?? `column ${column}`,
      },
      y: {
        domain: extentOf([...average, ...drawn.flat()], 0.04),
        label: latent ? undefined : nameOfOutput(state, output),
      },
      marks: [
        ...drawn.map((curve) => line('one point', along, curve, colours.faint, 0.6)),
        line('average', along, average, colours.line, 2.5),
      ],
      keys: [
        { label: 'average', colour: colours.line, shape: 'line' },
        { label: 'single points', colour: colours.faint, shape: 'line' },
      ],
    })
  })
