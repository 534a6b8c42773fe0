import { failure } from '../../dsl/errors.js'
import { mapValues } from '../../dsl/lookup.js'
import type { ModelBehaviour } from '../../dsl/model.js'
import { type NumberArray, singleNumber } from '../../dsl/number-array.js'
import type { Objective, Problem } from '../../dsl/objective/objective.js'
import type { Observations } from '../../dsl/points.js'
import { amortized, type Given } from '../../dsl/process/process.js'
import * as T from '../../dsl/tensor/index.js'
import type { Tensor } from '../../dsl/tensor/node.js'
import { range } from '../../dsl/tensor/shape.js'
import { type Scaling, standardized } from '../data/scaling.js'
import { joinRows } from '../data/table.js'
import { epochs } from '../draws.js'
import { columnsOf, type State } from '../model/fitted.js'
import { type Batch, type Material, scalingWith } from '../checks/data.js'
import type { Trace } from '../trace/trace.js'
import type { Environment } from '../runtime/session.js'
import type { Stream, Task, Tasks, TaskSource } from '../data/tasks.js'

/** Tasks to test on, where a stream has no end. */
export const defaultCount = 1000

export const openFor = (state: State, tasks: Tasks, stream: Stream): TaskSource =>
  tasks.open({ inputs: columnsOf(state), targets: state.model.targets, support: state.model.support }, stream)

export const takeTasks = async (source: TaskSource, indices: readonly number[]): Promise<Task[]> => {
  const tasks: Task[] = []
  for (const index of indices) tasks.push(await source.taskAt(index))
  return tasks
}

/** The first tasks stand for all, in setting a model's units. */
export const scalingOfTasks = async (state: State, source: TaskSource, environment: Environment): Promise<Scaling> => {
  const first = await takeTasks(source, range(Math.min(source.count, 128)))
  return scalingWith(state, { x: joinRows(first.map(({ x }) => x)), y: joinRows(first.map(({ y }) => y)) }, environment)
}

/** Σ log spread: what standardising takes from the log-density of one point. */
export const logSpread = ({ y }: Scaling): number => y.reduce((total, { spread }) => total + Math.log(spread), 0)

/** One task of a batch. */
export type Packed<Array> = Readonly<Record<'x' | 'y' | 'contextRows' | 'rows' | 'weight', Array>>

/**
 * All tasks get the most points that any has, so that one program serves every batch. Padding has weight 0, and repeats
 * real points: a model need not be finite at others, and no weight cancels a NaN.
 */
export const packed = (
  tasks: readonly Task[],
  size: number,
  { most }: TaskSource,
  scaling: Scaling,
): Packed<NumberArray> => {
  const scaled = tasks.map((task) => standardized(task, scaling))
  const table = (key: 'x' | 'y'): NumberArray => {
    const columns = scaling[key].length
    const data = new Float64Array(size * most.points * columns)
    const length = most.points * columns
    for (let place = 0; place < size; place++) {
      const own = (scaled[place] ?? scaled[0])[key].data
      for (let entry = 0; entry < length; entry++) data[place * length + entry] = own[entry % own.length]
    }
    return { shape: [size, most.points, columns], data }
  }
  const list = (read: (task: Task) => number): NumberArray => {
    const data = new Float64Array(size)
    data.set(tasks.map(read))
    return { shape: [size], data }
  }
  return {
    x: table('x'),
    y: table('y'),
    contextRows: list(({ contextRows }) => contextRows),
    rows: list(({ x }) => x.shape[0]),
    weight: list(() => 1 / tasks.length),
  }
}

export const feedPacked = (trace: Trace<ModelBehaviour>, batch: Packed<NumberArray>): Packed<Tensor> =>
  mapValues(batch, (array, name) => trace.feed(name, array)) as Packed<Tensor>

/** One task as a problem on all its points, given its context; and which of the points are targets. */
export const taskProblem = (
  { process, likelihood }: ModelBehaviour,
  task: Packed<Tensor>,
  { most }: TaskSource,
  given: Given,
): Problem & { readonly data: { readonly mask: Tensor }; readonly targets: Tensor } => {
  const first = (rows: number, count: Tensor): Observations & { mask: Tensor } => ({
    x: T.slice(task.x, 0, rows),
    y: T.reshape(T.slice(task.y, 0, rows), [rows * task.y.shape[1]]),
    mask: T.less(T.iota(rows), count),
  })
  const [data, context] = [first(most.points, task.rows), first(Math.max(1, most.context), task.contextRows)]
  if (!process.summarize) {
    const problem = 'it cannot be conditioned on a context, so it cannot take tasks'
    throw failure('ModelError', { place: 'process', problem, remedy: 'Give it one data set, as { x, y }' })
  }
  const summary = process.summarize(context, likelihood(context, process.outputs).noise, given)
  return {
    process,
    observer: likelihood(data, process.outputs),
    data,
    given: { ...given, context: summary, observed: given.purpose === 'training' ? data : undefined },
    scale: T.constant(1),
    targets: T.sub(data.mask, T.less(T.iota(most.points), task.contextRows)),
  }
}

/** `count` tasks in batches. The objective is per point: the mean over tasks of each one's value over its points. */
export const taskBatches = async (
  state: State,
  source: TaskSource,
  environment: Environment,
  batchSize: number,
  count: number = source.count,
): Promise<Material> => {
  const scaling = await scalingOfTasks(state, source, environment)
  const size = Math.min(count, batchSize)
  const shuffled = epochs(count, size, environment.seed, 'tasks')
  const indicesAt = (step: number): number[] =>
    source.count < Infinity
      ? shuffled(step)
      : range(Math.min(size, count - step * size)).map((place) => step * size + place)
  const batchAt = async (step: number): Promise<Batch & { feeds: Packed<NumberArray> }> => {
    const tasks = await takeTasks(source, indicesAt(step))
    return { feeds: packed(tasks, size, source, scaling), share: tasks.length / count }
  }
  const first = await batchAt(0)

  const judge = (trace: Trace<ModelBehaviour>, objective: Objective): Tensor => {
    const jacobian = trace.feed('log Jacobian', singleNumber(logSpread(scaling)))
    const terms = trace.random.each(feedPacked(trace, first.feeds), (task, random) => {
      const { targets, ...problem } = taskProblem(
        trace.behaviour,
        task,
        source,
        trace.given({ purpose: 'training', random }),
      )
      // A GP would score its own context best with no noise at all.
      const mask = objective.targetsOnly || !state.model.traits.includes(amortized) ? targets : problem.data.mask
      const value = objective.value({ ...problem, data: { ...problem.data, mask } })
      return T.mul(task.weight, T.sub(T.div(value, T.maximum(T.sum(mask), 1)), jacobian))
    })
    return T.sum(terms)
  }
  return { scaling, batches: Math.ceil(count / size), batchAt, judge }
}
