import { mapValues } from '../../dsl/lookup.js'
import { input } from '../../dsl/tensor/node.js'
import type { NumberArray } from '../../dsl/tensor/number-array.js'
import { range } from '../../dsl/tensor/shape.js'
import { pointsPerTask } from '../backends/memory-limit.js'
import { scalingOfTasks } from '../checks/data.js'
import { requireRoomFor } from '../checks/size.js'
import { type Scaling, standardized } from '../data/scaling.js'
import { takeTasks, type CheckedTask, type TaskSampler, type TaskSource } from '../data/tasks.js'
import { epochs } from '../draws.js'
import type { ModelState } from '../model/state.js'
import { refillable } from '../runtime/feeds.js'
import type { Environment } from '../runtime/session.js'
import type { Batch, Batches } from './batch.js'

/** Σ log spread: what standardising takes from the log-density of one point. */
export const logSpread = ({ y }: Scaling): number => y.reduce((total, { spread }) => total + Math.log(spread), 0)

/** A batch of tasks, or under `vmap` one of them. */
export type PaddedTasks<Array> = Readonly<Record<'x' | 'y' | 'contextRows' | 'rows' | 'weight', Array>>

/**
 * All tasks get the most points that any has, so that one program serves every batch. Padding has weight 0, and repeats
 * real points: a model need not be finite at others, and no weight cancels a NaN.
 */
export const padTasks = (
  tasks: readonly CheckedTask[],
  size: number,
  { maxSize }: TaskSource,
  scaling: Scaling,
  into?: PaddedTasks<Float64Array>,
): PaddedTasks<NumberArray> => {
  const table = (key: 'x' | 'y'): NumberArray => {
    const columns = scaling[key].length
    const length = maxSize.points * columns
    const data = into?.[key] ?? new Float64Array(size * length)
    for (let place = 0; tasks.length > 0 && place < size; place++) {
      const own = (tasks[place] ?? tasks[0])[key].data
      for (let entry = 0, start = place * length; entry < length; entry++)
        data[start + entry] = entry < own.length ? own[entry] : data[start + entry - own.length]
    }
    return { shape: [size, maxSize.points, columns], data }
  }
  const padded = { x: table('x'), y: table('y') }
  const { x, y } = tasks.length > 0 ? standardized(padded, scaling, true) : padded
  const list = (key: keyof PaddedTasks<unknown>, read: (task: CheckedTask) => number): NumberArray => {
    const data = into?.[key].fill(0) ?? new Float64Array(size)
    for (let place = 0; place < tasks.length; place++) data[place] = read(tasks[place])
    return { shape: [size], data }
  }
  return {
    x,
    y,
    contextRows: list('contextRows', ({ contextRows }) => contextRows),
    rows: list('rows', ({ x }) => x.shape[0]),
    weight: list('weight', () => 1 / tasks.length),
  }
}

export interface TaskBatches extends Batches {
  readonly kind: 'tasks'
  readonly source: TaskSource
  readonly first: Batch & { readonly feeds: PaddedTasks<NumberArray> }
  /** Set if the program draws x and y, which `batchAt` then leaves out. */
  readonly sampler?: TaskSampler
}

/** `count` tasks in batches. A finite set is shuffled for each pass. */
export const taskBatches = async (
  state: ModelState,
  source: TaskSource,
  environment: Environment,
  batchSize: number,
  count: number = source.count,
): Promise<TaskBatches> => {
  const scaling = await scalingOfTasks(state, source, environment)
  const size = Math.min(count, batchSize)
  const sizes = [
    { name: 'batchSize', value: size },
    { name: pointsPerTask, value: source.maxSize.points },
  ]
  requireRoomFor([input('x', [size, source.maxSize.points, scaling.x.length], sizes)], environment)
  const shuffled = epochs(count, size, environment.seed, 'tasks')
  const indicesAt = (step: number): number[] =>
    source.count < Infinity
      ? Array.from(shuffled(step))
      : range(Math.min(size, count - step * size)).map((place) => step * size + place)
  const batchAt = async (step: number, into?: PaddedTasks<Float64Array>): Promise<TaskBatches['first']> => {
    const tasks = await takeTasks(source, indicesAt(step))
    return { feeds: padTasks(tasks, size, source, scaling, into), share: tasks.length / count }
  }
  // Each step writes its batch of an endless stream, so no task is made before the program is known to fit.
  const first = count < Infinity ? await batchAt(0) : { feeds: padTasks([], size, source, scaling), share: 0 }
  const room = mapValues(first.feeds, ({ data }) => refillable(data.slice())) as PaddedTasks<Float64Array>
  return {
    kind: 'tasks',
    source,
    scaling,
    count: Math.ceil(count / size),
    first,
    batchAt: (step) => batchAt(step, room),
  }
}

/** Values this many spreads from 0 lose 10 of float32's 24 bits, unless they are standardised first. */
const farthestCentre = 2 ** 10

/** Batches of an endless stream that the program draws for itself, if the stream can be drawn so. */
export const drawnInProgram = (batches: TaskBatches): TaskBatches | undefined => {
  const { source, scaling, first } = batches
  const { sampler } = source
  if (!sampler || [...scaling.x, ...scaling.y].some(({ centre, spread }) => Math.abs(centre) > farthestCentre * spread))
    return undefined
  const [size] = first.feeds.rows.shape
  return { ...batches, sampler, batchAt: (step) => ({ feeds: sampler.feedsAt(step, size), share: 0 }) }
}
