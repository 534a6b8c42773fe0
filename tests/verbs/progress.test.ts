import { describe, expect, it } from 'vitest'
import { fit, Optimizer, parameters, type Progress, run } from '../../src/index.js'
import { expectClose, expectFailure } from '../support/expectations.support.js'
import {
  independent,
  scatter,
  scatterLogDensity,
  smooth,
  smoothRegression,
  smoothStart,
  wave,
} from '../support/problems.support.js'
import { logEvidence } from '../support/textbook.support.js'
import { watched } from '../support/watched-backend.support.js'

/** Keeps the thread busy, as a slow step would. */
const block = (milliseconds: number): void =>
  void Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, milliseconds)

const abortingAt = (last: number): { signal: AbortSignal; onProgress: (progress: Progress) => void } => {
  const controller = new AbortController()
  return { signal: controller.signal, onProgress: ({ step }) => void (step === last && controller.abort()) }
}

describe.each([Optimizer.lbfgs(), Optimizer.adam({ rate: 0.1 })])('a fit with $name', (optimizer) => {
  it('calls onProgress after each step, with the reason on the last', async () => {
    const calls: Progress[] = []
    const { history } = await run(fit(smooth(), wave, { optimizer, steps: 3, onProgress: (now) => calls.push(now) }))
    expect(calls).toEqual(
      [1, 2, 3].map((step) => ({
        step,
        steps: 3,
        value: history[step],
        elapsedMs: expect.any(Number),
        stopReason: step === 3 ? 'step limit' : undefined,
      })),
    )
  })

  it('lets a timer run before it ends', async () => {
    const controller = new AbortController()
    const onProgress = (): void => {
      setTimeout(() => controller.abort(), 0)
      block(20)
    }
    const fitted = await run(fit(smooth(), wave, { optimizer, steps: 5, onProgress, signal: controller.signal }))
    expect(fitted.stopReason).toBe('aborted')
  })

  it('stops on its signal where a step limit would have left it', async () => {
    const aborted = await run(fit(smooth(), wave, { optimizer, ...abortingAt(2) }))
    const limited = await run(fit(smooth(), wave, { optimizer, steps: 2 }))
    expect(aborted.stopReason).toBe('aborted')
    expect([aborted.history, parameters(aborted)]).toEqual([limited.history, parameters(limited)])
  })

  it('keeps its starting values if the signal has already fired', async () => {
    const fitted = await run(fit(smooth(), wave, { optimizer, signal: AbortSignal.abort() }))
    expect([fitted.stopReason, fitted.history.length, parameters(fitted)]).toEqual(['aborted', 1, smoothStart])
  })

  it.each([2, 3, 4, 5])('ends on a signal during run %d of its program, with valid parameters', async (last) => {
    const controller = new AbortController()
    let runs = 0
    const { backend } = watched({ beforeRun: () => ++runs === last && controller.abort() })
    const fitted = await run(fit(smooth(), wave, { optimizer, backend, signal: controller.signal }))
    // The one further run conditions on the data.
    expect([fitted.stopReason, runs]).toEqual(['aborted', last + 1])
    expectClose(logEvidence(smoothRegression(parameters(fitted))), Math.max(...fitted.history))
  })

  it('fails with whatever onProgress throws as its cause', async () => {
    const thrown = new RangeError('the chart is full')
    const onProgress = (): never => {
      throw thrown
    }
    const { cause } = await expectFailure(fit(smooth(), wave, { optimizer, onProgress }), 'UnexpectedError', 'is full')
    expect(cause).toBe(thrown)
  })
})

it('keeps the best parameters on a signal, and not the latest', async () => {
  const overshooting = Optimizer.adam({ rate: 1.5 })
  const fitted = await run(fit(independent(), scatter, { optimizer: overshooting, ...abortingAt(5) }))
  const best = Math.max(...fitted.history)
  expect(fitted.history.at(-1)).toBeLessThan(best - 0.1)
  const { level, noise } = parameters(fitted) as Record<string, number>
  expectClose([fitted.value, scatterLogDensity(level, noise)], [best, best])
})
