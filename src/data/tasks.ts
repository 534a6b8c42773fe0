import { hasRole } from '../../dsl/component/setting.js'
import type { Support } from '../../dsl/likelihood/likelihood.js'
import type { Model } from '../../dsl/model.js'
import type { NumberArray } from '../../dsl/number-array.js'

/** One task's points, checked. The context comes first. */
export interface Task {
  readonly x: NumberArray
  readonly y: NumberArray
  readonly contextRows: number
  /** For a drawn task: the values that the source's parameters with priors had, by name. */
  readonly hyperparameters?: Readonly<Record<string, NumberArray>>
}

/** Tasks that have been checked. Each is a function of its number alone. */
export interface TaskSource {
  /** Infinite for a stream. */
  readonly count: number
  /** The most context points, and the most points, of any task. */
  readonly most: { readonly context: number; readonly points: number }
  taskAt(index: number): Promise<Task>
}

/** What a model asks of its tasks, as far as it says. */
export interface Expected {
  readonly inputs?: number
  readonly targets?: number
  readonly support?: Support
}

/** The stream that trains is never the one that scores, whatever the seeds. */
export interface Stream {
  readonly seed: number
  readonly use: 'training' | 'testing'
}

/** Data for a neural process: many small problems, each with a context and targets. The first verb checks them. */
export interface Tasks {
  readonly role: 'set of tasks'
  /** @internal */
  open(expected: Expected, stream: Stream): TaskSource
  /** @internal The model that they are drawn from. */
  readonly source?: Model<number>
}

/** @internal Its type names an internal field, which the published declarations lack. */
export const tasksOf = (open: Tasks['open'], source?: Model<number>): Tasks => ({ role: 'set of tasks', open, source })

export const isTasks = (value: unknown): value is Tasks => hasRole(value, 'set of tasks')

/** Tasks to test on, where a stream has no end. */
export const defaultCount = 1000

export const takeTasks = async (source: TaskSource, indices: readonly number[]): Promise<Task[]> => {
  const tasks: Task[] = []
  for (const index of indices) tasks.push(await source.taskAt(index))
  return tasks
}
