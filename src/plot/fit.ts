import { medianOf } from '../../dsl/averages.js'
import { failure, isStochosError } from '../../dsl/errors.js'
import { classesOf } from '../../dsl/likelihood/likelihood.js'
import { toNested } from '../../dsl/tensor/number-array.js'
import { range } from '../../dsl/tensor/shape.js'
import { dataFor } from '../checks/data.js'
import { type Data, type Dataset, readData, rowCount } from '../data/dataset.js'
import { dataError } from '../data/table.js'
import { requireSameCoding } from '../model/coding.js'
import { type Fitted, stateOfFitted } from '../model/fitted.js'
import { numbered } from '../model/outputs.js'
import { columnsOf, type ModelState } from '../model/state.js'
import { chosenBy } from '../prediction/component.js'
import { hasOnlyMeanSlope } from '../prediction/slopes.js'
import { readOptions, type Verb, verb } from '../runtime/verb.js'
import { type Chart, chart } from './chart.js'
import { confusion, predictedAgainstObserved } from './fit-agreement.js'
import { classCurves, sliceOf, valueCurve } from './fit-curve.js'
import { type FitRequest, fitSettings, observationsOf, type PlotFitOptions } from './fit-options.js'
import { namesOf } from './names.js'
import { optionError, requireAmong } from './options.js'
import { colours, openDocument } from './page.js'
import { thinned } from './thinning.js'

/** Faults in the second data set must not read as faults in the first. */
const readHeldOut = ({ model }: ModelState, data: Data, columns: number | undefined): Dataset => {
  try {
    return readData(data, model.targets, columns, model)
  } catch (error) {
    if (!isStochosError(error)) throw error
    throw failure(
      'DataError',
      error.faults.map((fault) => ({ ...fault, place: `heldOut, ${fault.place}` })),
    )
  }
}

const agreement = (request: FitRequest, classes: number | undefined): Promise<Chart> => {
  const unused =
    (['component', 'derivative'] as const).find((key) => request[key] !== undefined) ??
    (['samples', 'centre', 'latent', 'range', 'through'] as const).find((key) => request[key])
  if (unused) {
    const problem = 'it needs a curve, and with several inputs the plot is of predicted against observed'
    throw optionError(`plotFit.${unused}`, problem, 'Give column, for a slice along that input')
  }
  if (classes && request.heldOut)
    throw optionError('plotFit.heldOut', 'a confusion matrix counts one data set', 'Give the held-out rows as the data')
  if (request.series.every(({ observations }) => observations.length === 0))
    throw dataError('plotFit, data', `output ${request.output} has no observed values`, 'Give at least one')
  return classes ? confusion(request, classes) : predictedAgainstObserved(request)
}

/**
 * A model's predictions beside the data. With one input, or along a chosen `column`, it shows the mean, the band and any
 * samples; for a classifier, the probability of each class. With several inputs it shows predicted against observed; for a
 * classifier, the confusion matrix. Data that were read by column name give their names to the axes and the classes.
 *
 * @example const svg = await run(plotFit(fitted, data, { samples: 3, xLabel: 'year' }))
 */
export const plotFit = (fitted: Fitted<number>, data: Data, options?: PlotFitOptions): Verb<SVGSVGElement> =>
  verb('plotFit', async () => {
    const state = stateOfFitted('plotFit', fitted)
    const read = readOptions('plotFit', fitSettings, options, state)
    chosenBy('plotFit', state, { component: read.component, latent: options?.latent })
    const requested = {
      ...read,
      output: numbered(state.model, read.output, 'plotFit.output'),
      latent: read.latent || read.centre || (read.component ?? read.derivative) !== undefined,
    }
    const { outputs, targets, support } = state.model
    for (const rows of [data, requested.heldOut]) requireSameCoding(state, rows)
    const first = dataFor(state, data)
    const known = rowCount(first) > 0 ? first.x.shape[1] : columnsOf(state)
    const given = requested.heldOut === undefined ? [first] : [first, readHeldOut(state, requested.heldOut, known)]
    const datasets = given.map((dataset) => thinned(dataset, requested))
    if (datasets.some(({ offset }) => offset)) {
      const remedy = 'Use plotCalibration, or leave it out to see the predictions at an offset of 0'
      throw dataError('plotFit, offset', 'rows with different offsets share no one curve', remedy)
    }
    const everywhere = datasets.flatMap(({ x }) => toNested(x) as number[][])
    const columns = known ?? everywhere[0]?.length ?? requested.through?.length ?? 1
    requireAmong('plotFit.column', requested.column, columns, 'column')
    if (requested.derivative !== undefined && hasOnlyMeanSlope(state.model))
      throw optionError('plotFit.derivative', 'a stack or a neural process has no band for its slope', 'Use predict')
    requireAmong('plotFit.output', requested.output, requested.latent ? outputs : targets, 'output')
    // Counts among different trials share no one curve, and their shares do.
    const allTrials = datasets.flatMap(({ trials }) => Array.from(trials?.data ?? []))
    const asShares = !requested.latent && allTrials.some((count) => count !== state.model.upper)
    const series = datasets.map((dataset, place) => ({
      ...(place === 0 ? { label: 'data', colour: colours.ink } : { label: 'held out', colour: colours.accent }),
      observations: observationsOf(dataset, requested.output, targets, asShares, requested.derivative),
    }))
    const names = namesOf(data)
    const shares = asShares && {
      trials: Math.round(medianOf(allTrials)),
      names: { ...names, y: range(targets).map((output) => `share of ${names.y.at(output) ?? 'successes'}`) },
    }
    const request = { ...requested, fitted, series, names, ...shares }
    const classes = requested.latent ? undefined : classesOf(support)

    const curve = (): Promise<Chart> => {
      if (classes && requested.samples > 0)
        throw optionError('plotFit.samples', "a classifier's samples are of its latent function", 'Add latent: true')
      const slice = sliceOf(request, everywhere, columns)
      return classes ? classCurves(request, slice, classes) : valueCurve(request, slice)
    }
    const content = await (columns > 1 && requested.column === undefined ? agreement(request, classes) : curve())
    return chart(await openDocument(), requested, content)
  })
