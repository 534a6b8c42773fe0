import type * as Plot from '@observablehq/plot'
import { medianOf } from '../../dsl/averages.js'
import { boolean, finiteNumber, listOf, optional, satisfying, wholeNumber } from '../../dsl/component/setting.js'
import { spheresIn } from '../../dsl/kernel/sphere.js'
import { range } from '../../dsl/tensor/shape.js'
import { counted } from '../../dsl/wording.js'
import { dataFor } from '../checks/data.js'
import type { Data } from '../data/dataset.js'
import { dataError } from '../data/table.js'
import { inputNames, requireSameCoding } from '../model/coding.js'
import { type Fitted, stateOfFitted } from '../model/fitted.js'
import { numbered, outputChoice } from '../model/outputs.js'
import { chosenBy, type ComponentOptions, componentSettings } from '../prediction/component.js'
import { readOptions, run, type Verb, verb } from '../runtime/verb.js'
import { type PathOptions, pathSettings, predict } from '../verbs/predict.js'
import { chart, extentOf } from './chart.js'
import { observationsOf } from './fit-options.js'
import { ofOutput } from './fit-values.js'
import { plotGrid } from './grid.js'
import { colourBarMargin, heatMap } from './heat-map.js'
import { crowd } from './marks.js'
import { columnChoice, columnNumber, namesOf } from './names.js'
import { type ChartOptions, chartSettings, optionError, pairWhere, requireAmong } from './options.js'
import { openDocument } from './page.js'
import { type Axes, binned, dotsFor, type Scale, scaleOver } from './surface-marks.js'

export interface PlotSurfaceOptions extends ChartOptions, PathOptions, ComponentOptions {
  /** The horizontal and the vertical column, by name or by number from 0. Default: the first two, or a `Kernel.sphere`'s longitude and latitude. */
  readonly columns?: readonly [string | number, string | number]
  /** With further columns: the point that the surface passes through. Default: the medians of the data. */
  readonly through?: readonly number[]
  /** Where the horizontal axis starts and ends. Default: the span of the data. */
  readonly xRange?: readonly [number, number]
  /** The same for the vertical axis. */
  readonly yRange?: readonly [number, number]
  /** The predictions along the longer side of a panel. Default 100. */
  readonly points?: number
  /** The output to show, from 0; or its name in `Process.joint`. Default 0. */
  readonly output?: number | string
  /** Show the function itself, and not its observations. Default false. */
  readonly latent?: boolean
}

const interval = optional(pairWhere('[from, to], with from below to', (from, to) => from < to))

const settings = {
  ...chartSettings,
  ...pathSettings,
  ...componentSettings,
  columns: optional(
    satisfying<readonly (string | number)[]>(
      'two columns, by name or by number from 0',
      (value) => listOf(columnChoice).is(value) && value.length === 2,
    ),
  ),
  through: optional(listOf(finiteNumber)),
  xRange: interval,
  yRange: interval,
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
    requireAmong('plotSurface.output', output, latent ? model.outputs : model.targets, 'output')
    requireSameCoding(state, data)
    const dataset = dataFor(state, data)
    const [rows, width] = dataset.x.shape
    if (rows === 0) throw dataError('plotSurface, data', 'there are no rows', 'Give at least one')
    if (width < 2) throw dataError('plotSurface, data', 'x has 1 column, and a surface needs 2', 'Use plotFit')

    const names = state.coding ? inputNames(state.coding) : namesOf(data).x
    const columns = requested.columns ?? spheresIn(model, width).at(0)?.toReversed() ?? [0, 1]
    const valuesOf = (column: number): Float64Array => dataset.x.data.filter((_, place) => place % width === column)
    const axes: Axes = columns.map((chosen, axis) => {
      const column = columnNumber('plotSurface.columns', chosen, names)
      requireAmong('plotSurface.columns', column, width, 'column')
      return { column, span: [requested.xRange, requested.yRange][axis] ?? extentOf(valuesOf(column)) }
    })
    const [across, up] = axes
    if (across.column === up.column) throw optionError('plotSurface.columns', 'they are the same', 'Give two columns')
    // A column of labels needs one of its own values, which the median of an even number may not be.
    const { through = range(width).map((column) => medianOf([...valuesOf(column).subarray(1 - (rows % 2))])) } =
      requested
    if (through.length !== width) {
      const problem = `it has ${counted(through.length, 'number')}, and x has ${counted(width, 'column')}`
      throw optionError('plotSurface.through', problem, 'Give one for each column')
    }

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
    const predicted = await run(predict(fitted, grid, { ...environment, paths, latent, component }))
    const [means, deviations] = [ofOutput(predicted.mean, output), ofOutput(predicted.variance, output).map(Math.sqrt)]

    const observations = observationsOf(dataset, model.targets > 1 ? output : 0, model.targets, false).filter(
      ({ inputs }) => axes.every(({ column, span: [from, to] }) => inputs[column] >= from && inputs[column] <= to),
    )
    const isCrowded = observations.length > crowd
    const document = await openDocument()
    const target = latent ? undefined : namesOf(data).y.at(output)
    const panel = async (
      name: string,
      values: readonly ArrayLike<number>[],
      { palette, bar }: Scale,
      marks: Plot.Markish[] = [],
    ): Promise<SVGSVGElement> => {
      const [x, y] = axes.map(({ column, span }) => ({ domain: span, label: names[column] ?? `column ${column}` }))
      const framed = {
        ...requested,
        width: panelWidth,
        height,
        title: target ? `${target}: ${name.toLowerCase()}` : name,
      }
      const all = [await heatMap(values, palette, bar), ...(isCrowded ? [] : marks)]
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
      await panel('Deviation', inRows(deviations), scaleOver('Oranges', deviations), dotsFor(observations, axes)),
    ]
    if (isCrowded) {
      // With about three rows to a cell, few cells are empty by chance.
      const bins = gridOf(Math.min(inner, Math.sqrt((observations.length / 3) * Math.max(aspect, 1 / aspect))), aspect)
      panels.push(
        await panel('Data', binned(observations, axes, bins), latent ? scaleOver('viridis', observed) : ofMean),
      )
    }
    return run(plotGrid(panels, { title, columns: 2 }))
  })
