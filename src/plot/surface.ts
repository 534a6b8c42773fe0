import type * as Plot from '@observablehq/plot'
import { boolean, optional, wholeNumber } from '../../dsl/component/setting.js'
import { classesOf } from '../../dsl/likelihood/likelihood.js'
import { range } from '../../dsl/tensor/shape.js'
import { dataFor } from '../checks/data.js'
import type { Data } from '../data/dataset.js'
import { dataError } from '../data/table.js'
import { inputNames, requireSameCoding } from '../model/coding.js'
import { type Fitted, stateOfFitted } from '../model/fitted.js'
import { numbered, outputChoice } from '../model/outputs.js'
import { chosenBy, type ComponentOptions, componentSettings } from '../prediction/component.js'
import { readOptions, run, type Verb, verb } from '../runtime/verb.js'
import { type PathOptions, pathSettings, predict } from '../verbs/predict.js'
import { chart } from './chart.js'
import { observationsOf } from './fit-options.js'
import { ofOutput } from './fit-values.js'
import { plotGrid } from './grid.js'
import { colourBarMargin, heatMap } from './heat-map.js'
import { crowd } from './marks.js'
import { namesOf } from './names.js'
import { type ChartOptions, chartSettings, requireAmong } from './options.js'
import { openDocument } from './page.js'
import { planeOf, type PlaneOptions, planeSettings } from './surface-axes.js'
import { binned, dotsFor, type Scale, scaleOver } from './surface-marks.js'

export interface PlotSurfaceOptions extends ChartOptions, PathOptions, ComponentOptions, PlaneOptions {
  /** The predictions along the longer side of a panel. Default 100. */
  readonly points?: number
  /** The output to show or, of more than two classes, the class, from 0; or its name in `Process.joint`. Default 0. */
  readonly output?: number | string
  /** Show the function itself, and not its observations. Default false. */
  readonly latent?: boolean
}

const settings = {
  ...chartSettings,
  ...pathSettings,
  ...componentSettings,
  ...planeSettings,
  points: optional(wholeNumber(2), 100),
  output: optional(outputChoice, 0),
  latent: optional(boolean, false),
}

/** About the room that ticks and labels take from a panel. */
const margins = { across: 60 + colourBarMargin, down: 58 }

/** The cells across and down of a grid over a frame this many times as high as it is wide. */
const gridOf = (longer: number, aspect: number): number[] =>
  [1, aspect].map((side) => Math.max(2, Math.round((longer * side) / Math.max(1, aspect))))

/**
 * Maps of the predicted mean and deviation over two columns, each with its colour bar. The data are dots, which on the
 * mean have the colours of their values. More than 2,000 would hide it, so they get a map of their own.
 *
 * @example const svg = await run(plotSurface(fitted, data, { xLabel: 'east (m)', yLabel: 'north (m)' }))
 */
export const plotSurface = (fitted: Fitted<number>, data: Data, options?: PlotSurfaceOptions): Verb<SVGSVGElement> =>
  verb('plotSurface', async () => {
    const state = stateOfFitted('plotSurface', fitted)
    const { environment, paths, component, title, ...requested } = readOptions('plotSurface', settings, options, state)
    chosenBy('plotSurface', state, { component, latent: options?.latent })
    const [{ model }, latent] = [state, requested.latent || component !== undefined]
    const output = numbered(model, requested.output, 'plotSurface.output')
    // With an output for each class, the mean of one is the probability of that class.
    const isClass = !latent && model.outputs > 1 && model.outputs === classesOf(model.support)
    requireAmong('plotSurface.output', output, latent || isClass ? model.outputs : model.targets, 'output')
    requireSameCoding(state, data)
    const dataset = dataFor(state, data)
    if (dataset.x.shape[0] === 0) throw dataError('plotSurface, data', 'there are no rows', 'Give at least one')
    const names = namesOf(data)
    const { axes, through, caption } = planeOf(
      state,
      dataset.x,
      state.coding ? inputNames(state.coding) : names.x,
      requested,
    )
    const [across, up] = axes

    // Spans of like size are taken to be in one unit, and keep their proportions.
    const ratio = (up.span[1] - up.span[0]) / (across.span[1] - across.span[0])
    const { width: panelWidth = 480 } = requested
    const inner = panelWidth - margins.across
    const { height = Math.round(inner * (ratio > 1 / 3 && ratio < 2 ? ratio : 1)) + margins.down } = requested
    const aspect = (height - margins.down) / inner
    const cells = gridOf(requested.points, aspect)
    const [lefts, heights] = axes.map(({ span: [from, to] }, axis) =>
      range(cells[axis]).map((cell) => from + ((to - from) * (cell + 0.5)) / cells[axis]),
    )
    const grid = heights
      .toReversed()
      .flatMap((y) => lefts.map((x) => through.with(across.column, x).with(up.column, y)))
    // Counts among different trials share no one surface, and their shares do.
    const trials = dataset.trials && !latent ? grid.map(() => range(model.targets).fill(1)) : undefined
    const predicted = await run(predict(fitted, grid, { ...environment, paths, latent, component, trials }))
    const [means, deviations] = [ofOutput(predicted.mean, output), ofOutput(predicted.variance, output).map(Math.sqrt)]

    const observations = observationsOf(dataset, model.targets > 1 ? output : 0, model.targets, !latent)
      .filter(({ inputs }) =>
        axes.every(({ column, span: [from, to] }) => inputs[column] >= from && inputs[column] <= to),
      )
      .map((one) => (isClass ? { ...one, y: Number(one.y === output) } : one))
    const isCrowded = observations.length > crowd
    const document = await openDocument()
    const target = trials ? `share of ${names.y.at(output) ?? 'successes'}` : names.y.at(output)
    const subject = isClass ? (state.coding?.classes?.[output] ?? `class ${output}`) : !latent && target
    const panel = async (
      name: string,
      values: readonly ArrayLike<number>[],
      { palette, bar }: Scale,
      marks: Plot.Markish[] = [],
    ): Promise<SVGSVGElement> => {
      const [x, y] = axes.map(({ name: label, span }) => ({ domain: span, label }))
      const framed = {
        ...requested,
        width: panelWidth,
        height,
        title: subject ? `${subject}: ${name.toLowerCase()}` : name,
      }
      const all = [await heatMap(values, palette, bar), ...marks]
      return chart(document, framed, { shape: 'square', grid: false, marginRight: colourBarMargin, x, y, marks: all })
    }
    const inRows = (flat: readonly number[]): number[][] =>
      range(cells[1]).map((row) => flat.slice(row * cells[0], (row + 1) * cells[0]))
    const [ofMean, observed] = [scaleOver('viridis', means), observations.map(({ y }) => y)]
    const panels = [
      await panel(
        'Mean',
        inRows(means),
        ofMean,
        isCrowded ? [] : dotsFor(observations, axes, latent ? undefined : ofMean.palette),
      ),
      await panel(
        'Deviation',
        inRows(deviations),
        scaleOver('Oranges', deviations),
        isCrowded ? [] : dotsFor(observations, axes),
      ),
    ]
    if (isCrowded) {
      // With about three rows to a cell, few cells are empty by chance.
      const bins = gridOf(Math.min(inner, Math.sqrt((observations.length / 3) * Math.max(aspect, 1 / aspect))), aspect)
      panels.push(
        await panel('Data', binned(observations, axes, bins), latent ? scaleOver('viridis', observed) : ofMean),
      )
    }
    return run(plotGrid(panels, { title: title ?? caption, columns: 2 }))
  })
