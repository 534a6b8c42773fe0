import { failure } from '../../dsl/errors.js'
import { lookup } from '../../dsl/lookup.js'
import type { Optimizer, UpdateRule } from '../../dsl/optimizer/optimizer.js'
import * as T from '../../dsl/tensor/index.js'
import { input, isTensor, type Tensor, topologicalOrder } from '../../dsl/tensor/node.js'
import { counterLimit } from '../../dsl/tensor/random.js'
import { sameShape, showShape, sizeOf } from '../../dsl/tensor/shape.js'
import { quote } from '../../dsl/wording.js'
import { guardsOf } from '../compiler/guards.js'
import { substitute } from '../compiler/substitute.js'
import { LazyFeeds } from '../runtime/feeds.js'
import type { Request } from '../runtime/session.js'
import type { TrainingRun } from './training-run.js'

/** What the host writes for step t: the rule's coefficients, then t (or −1 if the step is not queued), and t + 1. */
export const stepInput = 'step coefficients'
/**
 * The next queued step that is allowed to commit: after a step that fails, those queued behind it change nothing.
 * Only the program writes it, since a write to the state from the host can cost as much as a step.
 */
export const nextStep = 'next step'
export const bestValue = 'best value'
export const bestOf = (slot: string): string => `best ${slot}`

export interface UpdateProgram extends Request<'value' | 'norm' | 'ok'> {
  /** The numbers for `stepInput`, at this step of a schedule of `steps`. Each call fills the same array. */
  inputAt(step: number, steps: number, isQueued: boolean): Float64Array
}

const isFinite = (x: Tensor): Tensor => T.less(T.abs(x), 3e38)

/** One program for a whole step: value, gradient, update and the best point so far. A run that fails changes no state. */
export const updateProgram = (
  { objective: { variables, value, gradients, feeds }, steps, batchAt }: TrainingRun,
  { name, values: settings }: Optimizer,
  rule: UpdateRule,
): UpdateProgram => {
  const fault = (key: string, problem: string, remedy: string): Error =>
    failure('OptionError', { place: `Optimizer.${name}.${key}`, problem, remedy })
  // The run after the last step only evaluates where that step led, so its update is never read.
  const coefficientsAt = (step: number, schedule: number): Readonly<Record<string, number>> =>
    rule.coefficients?.({ step: Math.max(0, Math.min(step, schedule - 1)), steps: Math.max(1, schedule) }, settings) ??
    {}
  const keys = Object.keys(coefficientsAt(0, steps))
  const numbers = new Float64Array(keys.length + 2)
  const inputAt: UpdateProgram['inputAt'] = (step, schedule, isQueued) => {
    const found = coefficientsAt(step, schedule)
    for (let place = 0; place < keys.length; place++) {
      const coefficient = found[keys[place]]
      if (!Number.isFinite(coefficient))
        throw fault(
          'coefficients',
          `${keys[place]} is ${quote(coefficient)} at step ${step}`,
          'Return the same finite numbers by name at every step',
        )
      numbers[place] = coefficient
    }
    numbers[keys.length] = isQueued ? step % counterLimit : -1
    numbers[keys.length + 1] = (step + 1) % counterLimit
    return numbers
  }

  const [fromHost, next] = [input(stepInput, [keys.length + 2]), input(nextStep, [])]
  const coefficients = Object.fromEntries(keys.map((key, place) => [key, T.at(fromHost, place)]))
  const [step, following] = [T.at(fromHost, keys.length), T.at(fromHost, keys.length + 1)]
  const norm = T.sqrt(gradients.reduce((total, gradient) => T.add(total, T.sum(T.square(gradient))), T.constant(0)))
  const mayCommit = T.maximum(T.equal(next, step), T.less(step, 0))
  const ok = guardsOf([value]).reduce(
    (all, guard) => T.mul(all, guard.sound),
    T.mul(mayCommit, isFinite(value), isFinite(norm)),
  )
  // The largest of many estimates is only the luckiest, so among estimates the last point that worked is kept.
  const improved = batchAt ? ok : T.mul(ok, T.less(input(bestValue, []), value))

  const updates: Record<string, Tensor> = { [bestValue]: T.where(improved, value, input(bestValue, [])) }
  const initialState = new LazyFeeds(feeds).set(bestValue, Float64Array.of(-3e38)).set(nextStep, Float64Array.of(0))
  const committedState = new Map<Tensor, Tensor>()
  const points: Record<string, Tensor> = {}
  variables.forEach(({ name: parameter, slot, input: point }, place) => {
    const state = Object.fromEntries((rule.state ?? []).map((key) => [key, input(`${key} of ${slot}`, point.shape)]))
    const result = rule.update({ point, gradient: gradients[place], gradientNorm: norm, state, coefficients }, settings)
    const checked = (what: string, updated: unknown): Tensor => {
      if (isTensor(updated) && sameShape(updated.shape, point.shape)) return updated
      const found = isTensor(updated) ? `of shape ${showShape(updated.shape)}` : quote(updated)
      const remedy = `Return { point, state }, with tensors of the parameter's shape, ${showShape(point.shape)}`
      throw fault('update', `its ${what} for ${parameter} is ${found}`, remedy)
    }
    for (const [key, old] of Object.entries(state)) {
      const updated = checked(`state ${quote(key)}`, result?.state?.[key])
      committedState.set(updated, (updates[`${key} of ${slot}`] = T.where(ok, updated, old)))
      initialState.set(`${key} of ${slot}`, () => new Float64Array(sizeOf(point.shape)))
    }
    updates[slot] = points[slot] = checked('point', result?.point)
    updates[bestOf(slot)] = T.where(improved, point, input(bestOf(slot), point.shape))
    initialState.set(bestOf(slot), () => lookup(feeds, slot))
  })
  // The new points read the state as it is committed, so that it is stored once and their loops fuse with its own.
  const unchanged = new Set(topologicalOrder([ok, ...variables.map(({ input }) => input)]))
  const moved = substitute(points, (tensor) => (unchanged.has(tensor) ? tensor : committedState.get(tensor)))
  for (const { slot, input: point } of variables) updates[slot] = T.where(ok, moved[slot], point)
  return {
    outputs: { value, norm, ok },
    updates: { ...updates, [nextStep]: T.where(ok, following, next) },
    feeds: initialState,
    inputAt,
  }
}
