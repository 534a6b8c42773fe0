import { isStochosError } from '../../dsl/errors.js'
import { lookup } from '../../dsl/lookup.js'
import type { Optimizer, StopReason, UpdateRule } from '../../dsl/optimizer/optimizer.js'
import type { RunQueue } from '../backends/backend.js'
import { LazyFeeds } from '../runtime/feeds.js'
import { type Jitter, requireFinite, Session } from '../runtime/session.js'
import { Stopping } from './stopping.js'
import type { Outcome, Point, Snapshot, TrainingRun } from './training-run.js'
import { bestOf, bestValue, nextStep, stepInput, updateProgram } from './update-program.js'

/** On a device, about this much work is sent before its values are read: often enough for a progress bar, and to abort. */
const queuedMs = 50
/** How often the parameters are copied from a device, in case it is lost. */
const rescueMs = 1000

/** Runs an update rule, one program for each step, with its state on the backend. */
export const runUpdates = (run: TrainingRun, optimizer: Optimizer, rule: UpdateRule): Promise<Outcome> => {
  const { report, history, snapshots } = run
  const { variables } = run.objective
  const { inputAt, ...program } = updateProgram(run, optimizer, rule)
  const state = Object.keys(program.updates ?? {}).filter((name) => name !== nextStep)
  const stopping = new Stopping(run)
  const resumed = snapshots?.resumed
  for (const value of resumed?.arrays.get('history') ?? []) history.push(value)
  const feeds = new LazyFeeds(program.feeds)
  if (resumed) for (const name of state) feeds.set(name, lookup(resumed.arrays, name))
  const startingPoint = (): Point => variables.map(({ slot }) => lookup(feeds, bestOf(slot)))
  if (history.length > 1) run.onPoint(startingPoint())
  return Session.with(
    run.environment,
    { ...program, feeds, jitter: resumed?.jitter, lastUse: true },
    async (session) => {
      run.onCompiled?.(session.mostAtOnce)
      // A step that fails tries every jitter, and the point that is kept needs none of that.
      let jitter: readonly Jitter[] = session.jitter
      const snapshot = async (): Promise<Snapshot> => {
        const arrays = await Promise.all(state.map(async (name) => [name, await session.read(name)] as const))
        return {
          arrays: new Map([['history', Float64Array.from(history) as Float64Array], ...arrays, ...stopping.arrays]),
          jitter,
        }
      }
      const bestPoint = (): Promise<Float64Array[]> =>
        Promise.all(variables.map(({ slot }) => session.read(bestOf(slot))))
      const reached = async (): Promise<Omit<Outcome, 'stopReason'>> => ({
        point: await bestPoint(),
        value: (await session.read(bestValue))[0],
        jitter,
      })
      const finish = async (stopReason: StopReason): Promise<Outcome> => ({
        ...(await reached()),
        ...stopping.best,
        stopReason,
      })

      const prepare = async (step: number, isQueued: boolean): Promise<void> => {
        session.write(stepInput, inputAt(step, stopping.scheduleAt(step), isQueued))
        const batch = await run.batchAt?.(step)
        if (batch) session.startRound(step, batch.feeds)
      }
      /** The value of one step, with more jitter if it needs that; or nothing if it diverges. */
      const runOne = async (step: number): Promise<number[] | undefined> => {
        await prepare(step, false)
        try {
          const outputs = await session.run()
          requireFinite('the objective at the initial values', outputs.value)
          requireFinite('the gradient at the initial values', outputs.norm)
          jitter = session.jitter
          return [outputs.value[0]]
        } catch (thrown) {
          const numerical = isStochosError(thrown) && ['FactorizationError', 'NumericalError'].includes(thrown._tag)
          if (step > 0 && numerical) return undefined
          throw thrown
        }
      }
      /** The values of some steps in a row, up to the first that fails. */
      const runQueued = async (queue: RunQueue, first: number, count: number): Promise<number[]> => {
        for (let step = first; step < first + count; step++) {
          await prepare(step, true)
          queue.send()
        }
        return (await queue.receive()).filter(({ ok }) => ok[0] === 1).map(({ value }) => value[0])
      }

      const { queue } = session
      let [queueLength, rescuedAt] = [1, -Infinity]
      while (history.length <= stopping.lastStep) {
        const first = history.length
        const started = queue ? performance.now() : 0
        const checked = stopping.nextCheck(first)
        const count = Math.min(queueLength, checked + 1 - first)
        const values = await (queue && count > 1 ? runQueued(queue, first, count) : runOne(first))
        if (!values) return finish('diverged')
        if (first === 1) run.onPoint(startingPoint())
        if (queue) {
          const fitting = Math.min(queue.capacity, 2 * queueLength, (count * queuedMs) / (performance.now() - started))
          // A step that failed is taken again alone, to find out why.
          queueLength = values.length < count ? 1 : Math.max(1, Math.floor(fitting))
          if (first > 0 && started - rescuedAt > rescueMs) {
            run.onPoint(await bestPoint())
            rescuedAt = started
          }
        }
        const isLast = first + values.length > stopping.lastStep
        const goesOn = await report(values, isLast ? stopping.stopReason : undefined)
        if (history.length > checked) await stopping.check(reached)
        // The first snapshot comes at once, so that a place that cannot be written to is found early.
        if (snapshots && (first === 0 || isLast || !goesOn || snapshots.isDue())) await snapshots.keep(await snapshot())
        if (!goesOn) return finish('aborted')
      }
      return finish(stopping.stopReason)
    },
  )
}
