import { failure, isStochosError } from '../../../dsl/errors.js'
import { lookup } from '../../../dsl/lookup.js'
import { type AdamSettings, schedules } from '../../../dsl/optimizer.js'
import * as T from '../../../dsl/tensor/index.js'
import { input, type Tensor } from '../../../dsl/tensor/node.js'
import { quote } from '../../../dsl/wording.js'
import { guardsOf } from '../../compiler/guards.js'
import { type Jitter, type Request, requireFinite, Session } from '../../runtime/session.js'
import type { Outcome, Search, Snapshot, StopReason } from './search.js'

/** Two numbers for each step, which the host works out: rate/(1 − β₁ᵗ), and 1/√(1 − β₂ᵗ). */
const ratesInput = 'Adam rates'
const bestValue = 'best value'
const bestOf = (slot: string): string => `best ${slot}`

const isFinite = (x: Tensor): Tensor => T.less(T.abs(x), 3e38)

/** One program for a whole step: value, gradient, update and the best point so far. A run that fails changes no state. */
const stepProgram = (
  { variables, value, gradients, feeds, batchAt }: Search,
  { clip, beta1, beta2, epsilon }: AdamSettings,
): Request<'value' | 'norm'> => {
  const norm = T.sqrt(gradients.reduce((total, gradient) => T.add(total, T.sum(T.square(gradient))), T.constant(0)))
  const sound = guardsOf([value]).reduce(
    (all, guard) => T.mul(all, guard.sound),
    T.mul(isFinite(value), isFinite(norm)),
  )
  const shrink = clip === undefined ? 1 : T.div(clip, T.maximum(norm, clip))
  const rates = input(ratesInput, [2])
  // The largest of many estimates is only the luckiest, so among estimates the last point that worked is kept.
  const improved = batchAt ? sound : T.mul(sound, T.less(input(bestValue, []), value))

  const updates: Record<string, Tensor> = { [bestValue]: T.where(improved, value, input(bestValue, [])) }
  const state = new Map(feeds).set(bestValue, Float64Array.of(-3e38))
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
  return { outputs: { value, norm }, updates, feeds: state }
}

const ratesAt = (step: number, steps: number, { rate, schedule, warmup, beta1, beta2 }: AdamSettings): Float64Array => {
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
  return Float64Array.of(scheduled / (1 - beta1 ** (step + 1)), 1 / Math.sqrt(1 - beta2 ** (step + 1)))
}

export const runAdam = (search: Search, settings: AdamSettings): Promise<Outcome> => {
  const { variables, steps, report, history, snapshots } = search
  const program = stepProgram(search, settings)
  const state = Object.keys(program.updates ?? {})
  const resumed = snapshots?.resumed
  for (const value of resumed?.arrays.get('history') ?? []) history.push(value)
  const feeds = new Map([
    ...program.feeds,
    ...(resumed ? state.map((name) => [name, lookup(resumed.arrays, name)] as const) : []),
  ])
  return Session.with(
    search.environment,
    { ...program, feeds, jitter: resumed?.jitter, lastWork: true },
    async (session) => {
      // A step that fails climbs the whole ladder of jitters, and the point that is kept needs none of that.
      let jitter: readonly Jitter[] = session.jitter
      const snapshot = async (): Promise<Snapshot> => {
        const arrays = new Map([['history', Float64Array.from(history) as Float64Array]])
        for (const name of state) arrays.set(name, await session.read(name))
        return { arrays, jitter }
      }
      const finish = async (stopReason: StopReason): Promise<Outcome> => ({
        point: await Promise.all(variables.map(({ slot }) => session.read(bestOf(slot)))),
        value: (await session.read(bestValue))[0],
        stopReason,
        jitter,
      })
      for (let step = history.length; step <= steps; step++) {
        session.write(ratesInput, ratesAt(step, steps, settings))
        if (search.batchAt) session.startRound(step, await search.batchAt(step))
        let value: number
        try {
          const outputs = await session.run()
          requireFinite('the objective at the starting values', outputs.value)
          requireFinite('the gradient at the starting values', outputs.norm)
          value = outputs.value[0]
          jitter = session.jitter
        } catch (thrown) {
          const numerical =
            isStochosError(thrown) && (thrown._tag === 'FactorizationError' || thrown._tag === 'NumericalError')
          if (step > 0 && numerical) return finish('diverged')
          throw thrown
        }
        const goesOn = await report(value, step === steps ? 'step limit' : undefined)
        // The first snapshot comes at once, so that a place that cannot be written to is found early.
        if (snapshots && (step === 0 || step === steps || !goesOn || snapshots.isDue()))
          await snapshots.keep(await snapshot())
        if (!goesOn) return finish('aborted')
      }
      return finish('step limit')
    },
  )
}
