import { optional, wholeNumber } from '../../dsl/component/setting.js'
import { floorSetting } from '../../dsl/encoder/combinators.js'
import { failure } from '../../dsl/errors.js'
import { addNoise, covariance } from '../../dsl/gaussian/index.js'
import { type NumberArray, toNested } from '../../dsl/tensor/number-array.js'
import { exact } from '../../dsl/objective/index.js'
import type { Tensor } from '../../dsl/tensor/node.js'
import { range } from '../../dsl/tensor/shape.js'
import { vmapTree } from '../../dsl/tensor/vmap.js'
import { quote } from '../../dsl/wording.js'
import { padTasks } from '../batches/tasks.js'
import { noScaling } from '../data/scaling.js'
import { dataError, takeRows } from '../data/table.js'
import { isTasks, takeTasks, type CheckedTask, type Tasks, type TaskSource } from '../data/tasks.js'
import { compute } from '../runtime/session.js'
import { readOptions, type Verb, verb, type VerbOptions } from '../runtime/verb.js'
import { feedTasks, taskProblem } from '../trace/tasks.js'
import { Trace } from '../trace/trace.js'
import { feedHyperparameters } from './drawn.js'
import { diagonalized } from './eigen.js'
import { indicesInBatches, type LogDensities, summarized, type Sums, type TaskScores } from './scores.js'

export interface CountOptions extends VerbOptions {
  /** The tasks to take from the start. Default: all, or 1000 of an endless stream. */
  readonly count?: number
}

export const countSettings = { count: optional(wholeNumber(1)) }

const openToTest = (name: string, tasks: Tasks, seed: number): TaskSource => {
  if (isTasks(tasks)) return tasks.open({}, { seed, use: 'testing' })
  throw dataError(name, `expected tasks, got ${quote(tasks)}`, 'Make them with Tasks.draw, Tasks.split or Tasks.from')
}

/** With one row for each point. */
export interface TakenTask {
  readonly context: { readonly x: number[][]; readonly y: number[][] }
  readonly target: { readonly x: number[][]; readonly y: number[][] }
}

/** The tasks that `score` would use, as plain data. */
export const take = (tasks: Tasks, options?: CountOptions): Verb<TakenTask[]> =>
  verb('Tasks.take', async () => {
    const { count, environment } = readOptions('Tasks.take', countSettings, options)
    const source = openToTest('Tasks.take', tasks, environment.seed)
    return (await takeTasks(source, indicesInBatches(source, count).flat())).map(({ x, y, contextRows }) => {
      const part = (rows: number[]): TakenTask['context'] => ({
        x: toNested(takeRows(x, rows)) as number[][],
        y: toNested(takeRows(y, rows)) as number[][],
      })
      return { context: part(range(contextRows)), target: part(range(x.shape[0]).slice(contextRows)) }
    })
  })

/** A task's sums under the posterior N(mean, matrix) of its padded points, with all variances raised to floor². */
const flooredSums = (
  { y, contextRows }: CheckedTask,
  mean: Float64Array,
  matrix: Float64Array,
  floor: number,
): Sums => {
  const logDensity = (gap: number, variance: number): number => {
    const raised = Math.max(variance, floor ** 2)
    return -0.5 * (Math.log(2 * Math.PI * raised) + gap ** 2 / raised)
  }
  const [rows, outputs] = y.shape
  const places = range(rows * outputs).slice(contextRows * outputs)
  const gaps = Float64Array.from(places, (place) => y.data[place] - mean[place])
  const block = places.map((row) => Float64Array.from(places, (column) => matrix[row * mean.length + column]))
  const targets = gaps.reduce((total, gap, place) => total + logDensity(gap, block[place][place]), 0)
  const { eigenvalues, coordinates } = diagonalized(block, gaps)
  const targetsJointly = eigenvalues.reduce(
    (total, variance, place) => total + logDensity(coordinates[place], variance),
    0,
  )
  const context = floor > 0 ? contextRows * outputs * logDensity(0, 0) : 0
  return { context, targets, targetsJointly, allJointly: context + targetsJointly, contextRows, rows }
}

type Limits<Floor extends number> = Floor extends 0 ? Pick<LogDensities, 'tgtMarg' | 'tgtJoint'> : LogDensities

/**
 * The scores that no model can beat in expectation, on the tasks that `score` would use: those of the exact GP that drew
 * them, given each task's true hyperparameters. Its variances are raised to `floor`² (default 0.1²), and it copies the
 * context. With a floor of 0 only the targets' scores have a limit.
 */
export const oracle = <const Floor extends number = 0.1>(
  tasks: Tasks,
  options?: CountOptions & { readonly floor?: Floor },
): Verb<Limits<Floor> & TaskScores<Limits<Floor>>> =>
  verb('Tasks.oracle', async () => {
    const { count, floor, environment } = readOptions(
      'Tasks.oracle',
      { ...countSettings, floor: floorSetting },
      options,
    )
    const source = openToTest('Tasks.oracle', tasks, environment.seed)
    const model = tasks.source
    const closedForm = model && exact().needs.every((trait) => model.traits.includes(trait))
    if (!closedForm || new Trace(model, 0).behaviour.process.conditioning !== 'exact')
      throw dataError('Tasks.oracle', 'these tasks are not drawn from an exact GP', 'Give Tasks.draw of one')

    const sums: Sums[] = []
    const batches = indicesInBatches(source, count)
    for (const indices of batches) {
      const taken = await takeTasks(
        source,
        batches[0].map((_, place) => indices[place] ?? indices[0]),
      )
      const trace = new Trace(model, 0)
      const task = feedTasks(
        trace,
        padTasks(taken, taken.length, source, noScaling(taken[0].x.shape[1], model.targets)),
      )
      const outputs = vmapTree(
        (one) => {
          const { process, observer, data, given } = taskProblem(
            trace.rebound(one.drawn),
            one.task,
            source,
            trace.evalOptions({ purpose: 'joint' }),
          )
          const gaussian = addNoise(process.at(data, given).gaussian, observer.noise as Tensor)
          return { mean: gaussian.mean, covariance: covariance(gaussian) }
        },
        { task, drawn: feedHyperparameters(trace, taken) },
      )
      const { values } = await compute(environment, { outputs, feeds: trace.feeds })
      const own = ({ data }: NumberArray, place: number): Float64Array =>
        data.subarray((place * data.length) / taken.length, ((place + 1) * data.length) / taken.length)
      indices.forEach((_, place) =>
        sums.push(flooredSums(taken[place], own(values.mean, place), own(values.covariance, place), floor)),
      )
    }
    if (!sums.every(({ targetsJointly }) => Number.isFinite(targetsJointly))) {
      const remedy = 'Give the source some noise, or the oracle a floor'
      throw failure('NumericalError', { place: 'Tasks.oracle', problem: 'a target has no variance', remedy })
    }
    const { standardError, ...scores } = summarized(sums, floor)
    const limits = ({ tgtMarg, tgtJoint }: LogDensities): Limits<0> => ({ tgtMarg, tgtJoint })
    return (
      floor > 0
        ? { ...scores, standardError }
        : { ...limits(scores), floor, tasks: scores.tasks, standardError: limits(standardError) }
    ) as never
  })
