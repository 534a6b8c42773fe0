import { labelColumnsOf } from '../../dsl/kernel/columns.js'
import { sphereRemedy, spheresIn } from '../../dsl/kernel/sphere.js'
import { gaussianNoise, type Likelihood, takesTrials } from '../../dsl/likelihood/likelihood.js'
import { amortized, type Process } from '../../dsl/process/process.js'
import type { NumberArray } from '../../dsl/tensor/number-array.js'
import { range } from '../../dsl/tensor/shape.js'
import { type Data, type Dataset, type PointSet, readBeside, readData, readTrials, rowCount } from '../data/dataset.js'
import { requireResolution, type Scaling, scalingOf, standardized } from '../data/scaling.js'
import { dataError, joinRows, readInputs } from '../data/table.js'
import { isTasks, type StreamKey, takeTasks, type Tasks, type TaskSource } from '../data/tasks.js'
import { areRecords, pointsIn, requireOrder } from '../model/coding.js'
import { columnsOf, type ModelState } from '../model/state.js'
import { fromWarpedScale, onWarpedScale, warpOf } from '../model/warping.js'
import type { Environment } from '../runtime/session.js'
import { refuseWarpOnTasks, requireDomain, requireWarpable } from './warp.js'
import { requireSlopes } from './slopes.js'

const requireOneLatent = ({ model }: ModelState): void => {
  if (model.outputs === model.targets) return
  const problem = `the likelihood reads ${model.outputs} outputs, so there is no one f to add it to`
  throw dataError('offset', problem, 'Leave it out, or make it a column of x')
}

const requireLabels = ({ model }: ModelState, { shape: [rows, columns], data }: NumberArray): void => {
  for (const column of labelColumnsOf(model, columns)) {
    const row = range(rows).find((one) => !Number.isInteger(data[one * columns + column]))
    if (row === undefined) continue
    const problem = `the model reads it as a label, and ${data[row * columns + column]} is no whole number`
    throw dataError(
      `x, row ${row}, column ${column}`,
      problem,
      'Number the labels, or choose their columns with Kernel.select',
    )
  }
}

const requireLatitudes = ({ model }: ModelState, { shape: [rows, columns], data }: NumberArray): void => {
  for (const [column] of spheresIn(model, columns)) {
    const row = range(rows).find((one) => Math.abs(data[one * columns + column]) > 90)
    if (row === undefined) continue
    const problem = `Kernel.sphere gets a latitude of ${data[row * columns + column]}, which is beyond ±90`
    throw dataError(`x, row ${row}, column ${column}`, problem, sphereRemedy)
  }
}

/** Checks points to predict at, as rows or as records, and any offset and trials there. */
export const pointsFor = (
  state: ModelState,
  points: unknown,
  givenOffset: unknown,
  givenTrials?: unknown,
): PointSet => {
  const {
    x: rows,
    offset,
    trials,
  } = areRecords(points)
    ? pointsIn(state, points, givenOffset, givenTrials)
    : { x: points, offset: givenOffset, trials: givenTrials }
  const x = readInputs('x', rows, columnsOf(state))
  requireLatitudes(state, x)
  if (trials !== undefined && !takesTrials(state.model))
    throw dataError('trials', 'the likelihood counts no successes', 'Leave them out, or use Likelihood.binomial')
  const located = { x, ...(trials !== undefined && { trials: readTrials(trials, x, state.model.targets) }) }
  if (offset === undefined) return located
  requireOneLatent(state)
  const remedy = 'Give each point a number for each output'
  return { ...located, offset: readBeside('offset', offset, x, { width: state.model.targets, remedy }) }
}

const requireSlopeData = (state: ModelState, dataset: Dataset, { data }: NumberArray): void => {
  const { name, takesDerivatives } = state.model.args.process as Process<number>
  if (!takesDerivatives)
    throw dataError('derivative', `the process ${name} cannot observe slopes`, 'Use Process.gp or Process.sparse')
  if (!state.model.traits.includes(gaussianNoise))
    throw dataError('derivative', 'slopes need a Gaussian likelihood', 'Leave them out, or use Likelihood.gaussian')
  const columns = [...new Set(data)].filter((column) => column >= 0)
  requireSlopes(state, dataset, columns, { tag: 'DataError', place: 'derivative' })
}

/** Checks data against a model, and against the data that it has met before. */
export const dataFor = (state: ModelState, data: unknown): Dataset => {
  const { targets, traits } = state.model
  const warp = warpOf(state.model)
  const dataset = readData(data, targets, columnsOf(state), state.model, warp && requireDomain(warp, state))
  requireOrder(state.model.args.likelihood as Likelihood, data)
  if (warp) requireWarpable(state, dataset)
  requireLabels(state, dataset.x)
  requireLatitudes(state, dataset.x)
  if (dataset.offset) requireOneLatent(state)
  if (dataset.derivative) requireSlopeData(state, dataset, dataset.derivative)
  if (!dataset.noise || traits.includes(gaussianNoise)) return dataset
  throw dataError('noise', 'known noise needs a Gaussian likelihood', 'Leave it out, or use Likelihood.gaussian')
}

export const requireRows = (verb: string, dataset: Dataset): Dataset => {
  if (rowCount(dataset) > 0) return dataset
  throw dataError(`${verb}, data`, 'there are no rows', 'Give at least one point; for the prior, condition on no rows')
}

const firstScaling = (state: ModelState, dataset: Dataset): Scaling => {
  const warped = state.model.standardize.y && onWarpedScale(state, dataset)
  return warped ? fromWarpedScale(firstScaling(...warped), state.model) : scalingOf(dataset, state.model)
}

/** A model's own units, which the first rows that it meets set. The precision must be able to hold the data in them. */
export const scalingWith = (state: ModelState, dataset: Dataset, { precision }: Environment): Scaling => {
  const scaling = state.scaling ?? firstScaling(state, dataset)
  if (precision === 'float32') {
    const { x, y } = standardized(dataset, scaling)
    requireResolution('x', x, precision)
    requireResolution('y', y, precision)
  }
  return scaling
}

export const openFor = (state: ModelState, tasks: Tasks, stream: StreamKey): TaskSource => {
  refuseWarpOnTasks(state)
  const { targets, support, upper } = state.model
  return tasks.open({ inputs: columnsOf(state), targets, support, upper }, stream)
}

/** The first tasks stand for all, in setting a model's units. */
export const scalingOfTasks = async (
  state: ModelState,
  source: TaskSource,
  environment: Environment,
): Promise<Scaling> => {
  const first = await takeTasks(source, range(Math.min(source.count, 128)))
  return scalingWith(state, { x: joinRows(first.map(({ x }) => x)), y: joinRows(first.map(({ y }) => y)) }, environment)
}

/** Data of either kind that suit a model. `count` is infinite for a stream of tasks. */
export type CheckedData = { readonly count: number } & (
  { readonly kind: 'rows'; readonly dataset: Dataset } | { readonly kind: 'tasks'; readonly tasks: TaskSource }
)

export const checkData = (verb: string, state: ModelState, data: Data | Tasks, stream: StreamKey): CheckedData => {
  if (isTasks(data)) {
    const tasks = openFor(state, data, stream)
    return { kind: 'tasks', count: tasks.count, tasks }
  }
  if (state.model.traits.includes(amortized)) {
    const remedy = 'Train it on Tasks.split, Tasks.from or Tasks.draw, and give it one data set with condition'
    throw dataError(`${verb}, data`, 'this process learns from many tasks, and not from one data set', remedy)
  }
  const dataset = requireRows(verb, dataFor(state, data))
  return { kind: 'rows', count: rowCount(dataset), dataset }
}
