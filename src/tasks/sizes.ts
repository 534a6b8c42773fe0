import type { Draws } from '../../dsl/component/component.js'
import { listOf, numberWhere, optional, satisfying, type Setting, wholeNumber } from '../../dsl/component/setting.js'
import { failure } from '../../dsl/errors.js'
import type { TaskSource } from '../data/tasks.js'

type Count = number | readonly [least: number, most: number]

/** Each task draws its number of context points, and then of targets, uniformly. */
export interface SizeOptions {
  /** Default [3, 46]; for images [3, 196]. */
  readonly context?: Count
  /** Default as for the context. */
  readonly target?: Count
  /** The most points in all. Default: the most context points and the fewest targets, or the other way round if that is more. */
  readonly total?: number
  /** The share of tasks with no context, from which a model learns its prior. Default 0. */
  readonly empty?: number
}

const count = (least: number, most: number): Setting<Count, false> =>
  optional(
    satisfying<Count>(
      `a whole number from ${least}, or [least, most]`,
      (value) =>
        wholeNumber(least).is(value) ||
        (listOf(wholeNumber(least)).is(value) && value.length === 2 && value[0] <= value[1]),
    ),
    [3, most] as const,
  )

export const sizeSettings = (
  most: number,
): { context: Setting<Count>; target: Setting<Count>; total: Setting<number | undefined>; empty: Setting<number> } => ({
  context: count(0, most),
  target: count(1, most),
  total: optional(wholeNumber(1)),
  empty: optional(
    numberWhere('a share from 0 to 1', (value) => value >= 0 && value <= 1),
    0,
  ),
})

export interface Sizes {
  /** The fewest points that a series must have. */
  readonly minSize: number
  /** For series of at most this length. */
  maxSize(available: number): TaskSource['maxSize']
  draw(draws: Draws, available: number): { context: number; points: number }
}

export const sizesOf = (place: string, options: Required<Omit<SizeOptions, 'total'>> & SizeOptions): Sizes => {
  const [context, target] = [options.context, options.target].map((given) =>
    typeof given === 'number' ? [given, given] : given,
  )
  const { total = Math.max(context[1] + target[0], context[0] + target[1]), empty } = options
  const minSize = context[0] + target[0]
  if (total < minSize) {
    const problem = `it is ${total}, and the smallest task has ${minSize} points`
    throw failure('OptionError', { place: `${place}.total`, problem, remedy: 'Raise it, or ask for fewer points' })
  }
  const maxSize: Sizes['maxSize'] = (available) => {
    const points = Math.min(total, available, context[1] + target[1])
    return { context: Math.min(context[1], points - target[0]), points }
  }
  const draw: Sizes['draw'] = (draws, available) => {
    const between = (low: number, high: number): number => low + Math.floor(draws.uniform() * (high - low + 1))
    const limit = maxSize(available)
    const rows = draws.uniform() < empty ? 0 : between(context[0], limit.context)
    return { context: rows, points: rows + between(target[0], Math.min(target[1], limit.points - rows)) }
  }
  return { minSize, maxSize, draw }
}
