import { failure } from '../../dsl/errors.js'
import { lookup } from '../../dsl/lookup.js'
import { type AdamSettings, schedules } from '../../dsl/optimizer.js'
import * as T from '../../dsl/tensor/index.js'
import { input, type Tensor } from '../../dsl/tensor/node.js'
import { counterLimit } from '../../dsl/tensor/random.js'
import { quote } from '../../dsl/wording.js'
import { guardsOf } from '../compiler/guards.js'
import type { Request } from '../runtime/session.js'
import type { Search } from './search.js'

/** What the host works out for each step t: rate/(1 − β₁ᵗ), 1/√(1 − β₂ᵗ), t (or −1 if it is sent alone), and t + 1. */
export const ratesInput = 'Adam rates'
/**
 * The one step of a burst that may change the state: after a step that fails, those that were sent with it do nothing.
 * Only the program writes it, since a write to the state from the host can cost as much as a step.
 */
export const dueStep = 'step that is due'
export const bestValue = 'best value'
export const bestOf = (slot: string): string => `best ${slot}`

const isFinite = (x: Tensor): Tensor => T.less(T.abs(x), 3e38)

/** One program for a whole step: value, gradient, update and the best point so far. A run that fails changes no state. */
export const stepProgram = (
  { variables, value, gradients, feeds, batchAt }: Search,
  { clip, beta1, beta2, epsilon }: AdamSettings,
): Request<'value' | 'norm' | 'sound'> => {
  const norm = T.sqrt(gradients.reduce((total, gradient) => T.add(total, T.sum(T.square(gradient))), T.constant(0)))
  const [rates, due] = [input(ratesInput, [4]), input(dueStep, [])]
  const isDue = T.maximum(T.equal(due, T.at(rates, 2)), T.less(T.at(rates, 2), 0))
  const sound = guardsOf([value]).reduce(
    (all, guard) => T.mul(all, guard.sound),
    T.mul(isDue, isFinite(value), isFinite(norm)),
  )
  const shrink = clip === undefined ? 1 : T.div(clip, T.maximum(norm, clip))
  // The largest of many estimates is only the luckiest, so among estimates the last point that worked is kept.
  const improved = batchAt ? sound : T.mul(sound, T.less(input(bestValue, []), value))

  const updates: Record<string, Tensor> = { [bestValue]: T.where(improved, value, input(bestValue, [])) }
  const state = new Map(feeds).set(bestValue, Float64Array.of(-3e38)).set(dueStep, Float64Array.of(0))
  variables.forEach(({ slot, input: point, start }, place) => {
    const gradient = T.mul(gradients[place], shrink)
    const average = (name: string, decay: number, term: Tensor): Tensor => {
      const old = input(`${name} of ${slot}`, point.shape)
      state.set(`${name} of ${slot}`, new Float64Array(start.data.length))
      return (updates[`${name} of ${slot}`] = T.where(sound, T.add(T.mul(decay, old), T.mul(1 - decay, term)), old))
    }
    const [mean, meanSquare] = [
      average('mean gradient', beta1, gradient),
      average('mean squared gradient', beta2, T.square(gradient)),
    ]
    const move = T.div(T.mul(T.at(rates, 0), mean), T.add(T.mul(T.sqrt(meanSquare), T.at(rates, 1)), epsilon))
    updates[slot] = T.where(sound, T.add(point, move), point)
    updates[bestOf(slot)] = T.where(improved, point, input(bestOf(slot), point.shape))
    state.set(bestOf(slot), lookup(feeds, slot))
  })
  return {
    outputs: { value, norm, sound },
    updates: { ...updates, [dueStep]: T.where(sound, T.at(rates, 3), due) },
    feeds: state,
  }
}

export const ratesAt = (
  step: number,
  steps: number,
  { rate, schedule, warmup, beta1, beta2 }: AdamSettings,
  isAlone: boolean,
): Float64Array => {
  // The run after the last step only measures where that step led.
  const factor = step < steps ? (typeof schedule === 'function' ? schedule : schedules[schedule])(step / steps) : 0
  if (!(Number.isFinite(factor) && factor >= 0)) {
    throw failure('OptionError', {
      place: 'optimizer.schedule',
      problem: `it returned ${quote(factor)} at ${step / steps}`,
      remedy: 'Return a number, 0 or more',
    })
  }
  const scheduled = rate * factor * Math.min(1, (step + 1) / Math.max(1, warmup))
  return Float64Array.of(
    scheduled / (1 - beta1 ** (step + 1)),
    1 / Math.sqrt(1 - beta2 ** (step + 1)),
    isAlone ? -1 : step % counterLimit,
    (step + 1) % counterLimit,
  )
}
