import { lookup } from '../../dsl/lookup.js'
import type { LbfgsSettings } from '../../dsl/optimizer.js'
import * as T from '../../dsl/tensor/index.js'
import { sizeOf } from '../../dsl/tensor/shape.js'
import { drawsFor } from '../draws.js'
import { requireFinite, Session } from '../runtime/session.js'
import type { Measure, Probe } from './line-search.js'
import { descend } from './quasi-newton.js'
import type { Outcome, Search, StopReason } from './search.js'

/** Runs L-BFGS on the host, from the given start and from each restart. The backend computes the value and gradient. */
export const runLbfgs = (search: Search, { restarts, spread, memory, tolerance }: LbfgsSettings): Promise<Outcome> => {
  const { environment, feeds, variables, steps, report, snapshots } = search
  const sizes = variables.map(({ start }) => start.data.length)
  const split = (point: Float64Array): Float64Array[] => {
    let end = 0
    return sizes.map((size) => point.slice(end, (end += size)))
  }
  const flatGradient = T.concat([
    T.zeros([0]),
    ...search.gradients.map((gradient) => T.reshape(gradient, [sizeOf(gradient.shape)])),
  ])
  const outputs = { loss: T.neg(search.value), gradient: T.neg(flatGradient) }
  const descent = { steps, memory, tolerance: tolerance ?? (environment.precision === 'float64' ? 1e-9 : 1e-6) }

  return Session.with(environment, { outputs, feeds, lastWork: true }, async (session) => {
    // Jitter is settled at the start and then held, so that every point is judged by the same function.
    const first = await session.run()
    requireFinite('the objective at the starting values', first.loss)
    split(first.gradient).forEach((gradient, place) =>
      requireFinite(`the gradient by ${variables[place].name}`, gradient),
    )
    const start: Probe = {
      point: Float64Array.from(variables.flatMap(({ slot }) => [...lookup(feeds, slot)])),
      loss: first.loss[0],
      gradient: first.gradient,
    }

    // The search is a function of what it has measured, so a snapshot is that record, and resuming replays it.
    const record = new Map(snapshots?.resumed?.arrays)
    const keep = async (): Promise<void> => snapshots?.keep({ arrays: record, jitter: session.jitter })
    const lossAndGradientAt = async (point: Float64Array): Promise<Float64Array> => {
      split(point).forEach((values, place) => session.write(variables[place].slot, values))
      const { outputs, failed } = await session.attempt()
      const measured = new Float64Array(1 + point.length).fill(failed ? NaN : outputs.loss[0], 0, 1)
      measured.set(outputs.gradient, 1)
      return measured
    }
    let count = 0
    const measure: Measure = async (point) => {
      if (!(await search.pause())) return undefined
      const name = `measurement ${count++}`
      const measured = record.get(name) ?? (await lossAndGradientAt(point))
      if (snapshots && !record.has(name)) {
        record.set(name, measured)
        if (snapshots.isDue()) await keep()
      }
      return measured.every(Number.isFinite) ? { point, loss: measured[0], gradient: measured.subarray(1) } : undefined
    }
    await keep()

    let best: { probe: Probe; stopReason?: StopReason } = { probe: start }
    const outcome = async (stopReason: StopReason): Promise<Outcome> => {
      await keep()
      return { point: split(best.probe.point), value: -best.probe.loss, stopReason, jitter: session.jitter }
    }
    if (!(await report([-start.loss]))) return outcome('aborted')
    const draws = drawsFor(environment.seed, 'restarts')
    for (let round = 0; round <= restarts; round++) {
      const from = round === 0 ? start : await measure(start.point.map((value) => value + spread * draws.normal()))
      for await (const reached of from ? descend(measure, from, descent) : []) {
        if (reached.probe.loss <= best.probe.loss) best = reached
        search.reached(split(best.probe.point))
        const last = round === restarts && reached.stopReason
        if (!(await report([-reached.probe.loss], last ? best.stopReason : undefined))) return outcome('aborted')
      }
    }
    return outcome(best.stopReason ?? 'step limit')
  })
}
