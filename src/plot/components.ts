import { boolean, optional, wholeNumber } from '../../dsl/component/setting.js'
import { kernelsOnInputs } from '../../dsl/kernel/columns.js'
import type { Kernel } from '../../dsl/kernel/kernel.js'
import { constant, type Mean, zero } from '../../dsl/mean.js'
import { firstLevel } from '../../dsl/models/first-level.js'
import type { Process } from '../../dsl/process/process.js'
import { dataFor } from '../checks/data.js'
import { type Data, rowCount } from '../data/dataset.js'
import { type Fitted, stateOfFitted } from '../model/fitted.js'
import { namedIn, termsIn } from '../prediction/component.js'
import { warpOf } from '../model/warping.js'
import { readOptions, run, type Verb, verb } from '../runtime/verb.js'
import { curveSettings, type PlotFitOptions } from './fit-options.js'
import { plotFit } from './fit.js'
import { plotGrid } from './grid.js'
import { optionError, pixelsFrom } from './options.js'

export interface PlotComponentsOptions extends Omit<
  PlotFitOptions,
  'component' | 'derivative' | 'centre' | 'latent' | 'heldOut' | 'column' | 'points' | 'height'
> {
  /** With several inputs, the column to draw along, from 0. Default: for each term, the one column that it reads. */
  readonly column?: number
  /** The points that each curve is worked out at. Default: twice the rows, from 300 to 1,500; with `samples`, 300. */
  readonly points?: number
  /** Show each term less its own mean over the data. Terms can trade levels, which would widen all their bands. Default true, unless they have names. */
  readonly centre?: boolean
  /** Of each plot, in pixels, 150 or more. Default 170. */
  readonly height?: number
}

const settings = {
  ...curveSettings,
  centre: optional(boolean, true),
  points: optional(wholeNumber(2)),
  height: optional(pixelsFrom(150), 170),
}

/** The one column that a term reads, if there is only one. */
const onlyColumnOf = (term: Kernel<number>, columns: number): number | undefined => {
  const readers = kernelsOnInputs(term, columns).filter(([{ args }]) => args.by || !(args.of ?? args.parts))
  const [first, second] = new Set(readers.flatMap(([, read]) => read))
  return second === undefined ? first : undefined
}

/**
 * The fit beside the data, and under it the posterior of each term of its kernel, and its prior mean unless that is level.
 *
 * @example const svg = await run(plotComponents(fitted, data))
 */
export const plotComponents = (
  fitted: Fitted<number>,
  data: Data,
  options?: PlotComponentsOptions,
): Verb<SVGSVGElement> =>
  verb('plotComponents', async () => {
    const state = stateOfFitted('plotComponents', fitted)
    const { environment, title, centre, ...requested } = readOptions('plotComponents', settings, options, state)
    const dataset = dataFor(state, data)
    const columns = dataset.x.shape[1]
    // A season of a few rows would be drawn as a slower one through fewer points than there are rows.
    const { points = requested.samples > 0 ? 300 : Math.max(300, Math.min(1500, 2 * rowCount(dataset))) } = requested
    const common = { ...requested, ...environment, points }
    const named = namedIn(state.model)
    if (named.length > 0) {
      const scale = options?.centre && warpOf(state.model) ? ' of the warped y' : ''
      const parts = named.map(({ name }) =>
        plotFit(fitted, data, { ...common, centre: options?.centre, component: name, title: `The ${name}${scale}` }),
      )
      return run(plotGrid([plotFit(fitted, data, common), ...parts], { columns: 1, title }))
    }
    const parts = termsIn(state.model, 'plotComponents').map(({ kernel }, position) => {
      const column = requested.column ?? (columns === 1 ? 0 : onlyColumnOf(kernel, columns))
      const problem = `term ${position}, ${kernel}, reads several columns`
      if (column === undefined) throw optionError('plotComponents.column', problem, 'Give the column to draw along')
      return plotFit(fitted, data, {
        ...common,
        column,
        centre,
        component: position,
        title: `Term ${position}${centre ? ', centred' : ''}: ${kernel}`,
      })
    })
    const mean = (state.model.args.process as Process<number>).args.mean as Mean
    const isLevel = [zero(), constant(), firstLevel()].some(({ definition }) => definition === mean.definition)
    const hasCurve = columns === 1 || requested.column !== undefined
    const whole = plotFit(
      fitted,
      data,
      hasCurve ? common : { ...environment, level: requested.level, output: requested.output },
    )
    const prior = plotFit(fitted, data, { ...common, samples: 0, component: 'mean', title: `The prior mean: ${mean}` })
    const plots = [whole, ...(hasCurve && !isLevel ? [prior] : []), ...parts]
    return run(plotGrid(plots, { columns: 1, title }))
  })
