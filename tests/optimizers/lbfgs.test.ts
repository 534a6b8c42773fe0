import { describe, expect, it } from 'vitest'
import { allBackends } from '../support/backends.support.js'
import { fit, type FitOptions, Optimizer, parameters, type Progress, run, Tensor } from '../../src/index.js'
import { convergence, expectClose } from '../support/expectations.support.js'
import { correlated, curved, independent, pair, scatter, scatterLogDensity } from '../support/problems.support.js'
import { watched } from '../support/watched-backend.support.js'

describe.each(allBackends)('L-BFGS on $name', (backend) => {
  it('finds the mean and the variance of independent values, and never goes down', async () => {
    const fitted = await run(fit(independent(), scatter, { backend }))
    const { level, noise } = parameters(fitted)
    expect(fitted.stopReason).toBe('converged')
    expectClose([level, noise], [3, 3.2], convergence)
    expectClose(fitted.value, scatterLogDensity(3, 3.2), convergence ** 2)
    expect(fitted.history).toEqual(fitted.history.toSorted((first, second) => first - second))
  })

  it('converges in float32', async () => {
    const fitted = await run(fit(independent(), scatter, { backend, precision: 'float32' }))
    expect(fitted.stopReason).toBe('converged')
    // The root of float32's tolerance, 1e-6, times an objective near 10.
    expectClose([parameters(fitted).level, parameters(fitted).noise], [3, 3.2], Math.sqrt(1e-5))
  })

  it('reaches an optimum beside matrices that cannot be factorised, with no jitter', async () => {
    const fitted = await run(fit(correlated(0.1), pair, { backend }))
    expectClose(parameters(fitted).correlation, 0.28, convergence)
    expect(fitted).toMatchObject({ stopReason: 'converged', jitter: [] })
  })
})

describe('L-BFGS', () => {
  it('backs off from a failed factorisation', async () => {
    const { backend, writes } = watched()
    await run(fit(correlated(0.1), pair, { backend, steps: 1 }))
    const tried = writes.filter(([name]) => name.includes('correlation')).map(([, value]) => value)
    expect(Math.max(...tried)).toBeGreaterThan(1)
    expect(tried.at(-1)).toBeGreaterThan(0.1)
    expect(tried.at(-1)).toBeLessThan(1)
  })

  it('backs off from an objective that is NaN', async () => {
    const fitted = await run(fit(curved(Tensor.log, 0.5), { x: [0], y: [-3] }))
    expectClose(parameters(fitted).knob, Math.exp(-3), convergence)
  })

  it('says that it stalled at a cliff', async () => {
    const cliff = curved((knob) => Tensor.where(Tensor.lessEqual(knob, 0), knob, -100), 0)
    const fitted = await run(fit(cliff, { x: [0], y: [5] }))
    expect([fitted.stopReason, parameters(fitted).knob]).toEqual(['stalled', 0])
  })

  it('stops sooner under a looser tolerance', async () => {
    const stepsWith = async (tolerance: number): Promise<number> =>
      (await run(fit(independent(), scatter, { optimizer: Optimizer.lbfgs({ tolerance }) }))).history.length
    expect(await stepsWith(0.1)).toBeLessThan(await stepsWith(1e-9))
  })
})

describe('restarts', () => {
  // a³ − 3a reaches 18 at a = 3, and has a local peak of 2 at a = −1.
  const cubic = (start: number) => curved((knob) => Tensor.sub(Tensor.pow(knob, 3), Tensor.mul(3, knob)), start)
  const optimizer = Optimizer.lbfgs({ restarts: 12, spread: 4 })
  const fitFrom = (start: number, options: FitOptions<never> = {}) =>
    run(fit(cubic(start), { x: [0], y: [18] }, options))

  it('leave a local optimum', async () => {
    expectClose(parameters(await fitFrom(-1.2)).knob, -1, convergence)
    expectClose(parameters(await fitFrom(-1.2, { optimizer })).knob, 3, convergence)
  })

  it.each([0, 1, 2, 3])('keep the best start, though others end lower, with seed %d', async (seed) => {
    const fitted = await fitFrom(3, { optimizer, seed })
    expectClose(parameters(fitted).knob, 3, convergence)
    expect([fitted.value, fitted.stopReason]).toEqual([Math.max(...fitted.history), 'converged'])
  })

  it('follow the seed', async () => {
    const [first, again, other] = await Promise.all([1, 1, 2].map((seed) => fitFrom(-1.2, { optimizer, seed })))
    expect(again.history).toEqual(first.history)
    expect(other.history).not.toEqual(first.history)
  })

  it('each get the full steps, and only the very last reports a reason', async () => {
    const calls: Progress[] = []
    const twice = Optimizer.lbfgs({ restarts: 2 })
    await run(fit(independent(), scatter, { optimizer: twice, steps: 2, onProgress: (now) => calls.push(now) }))
    expect(calls.map(({ step, steps, stopReason }) => [step, steps, stopReason])).toEqual(
      [1, 2, 3, 4, 5, 6].map((step) => [step, 6, step === 6 ? 'step limit' : undefined]),
    )
  })

  it('are passed over where they cannot be computed', async () => {
    const fitted = await run(fit(correlated(0.1), pair, { optimizer: Optimizer.lbfgs({ restarts: 5, spread: 100 }) }))
    expectClose(parameters(fitted).correlation, 0.28, convergence)
    expect(fitted).toMatchObject({ stopReason: 'converged', jitter: [] })
  })
})
