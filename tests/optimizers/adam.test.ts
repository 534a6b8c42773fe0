import { describe, expect, it } from 'vitest'
import { allBackends } from '../support/backends.support.js'
import { fit, Kernel, Optimizer, Param, parameters, run, Tensor } from '../../src/index.js'
import { expectClose, expectFailure } from '../support/expectations.support.js'
import { correlated, curved, gp, independent, pair, scatter, scatterLogDensity } from '../support/problems.support.js'
import { total } from '../support/textbook.support.js'

type AdamOptions = NonNullable<Parameters<typeof Optimizer.adam>[0]>

const steps = 12

/** Algorithm 1 of Kingma and Ba, climbing the density of `scatter` by its level and the logarithm of its noise. */
const handWritten = (
  { rate = 0.01, beta1 = 0.9, beta2 = 0.999, epsilon = 1e-8, clip = Infinity }: AdamOptions,
  factorAt: (step: number) => number,
): { level: number; noise: number }[] => {
  const [point, first, second] = [0, 0, 0].map(() => [0, 0])
  const visited = [{ level: 0, noise: 1 }]
  for (let step = 1; step <= steps; step++) {
    const { level, noise } = visited[step - 1]
    const gradient = [
      total(scatter.y.map((value) => (value - level) / noise)),
      total(scatter.y.map((value) => ((value - level) ** 2 / noise - 1) / 2)),
    ]
    const shrink = Math.min(1, clip / Math.hypot(...gradient))
    gradient.forEach((slope, place) => {
      first[place] = beta1 * first[place] + (1 - beta1) * shrink * slope
      second[place] = beta2 * second[place] + (1 - beta2) * (shrink * slope) ** 2
      const [mean, meanSquare] = [first[place] / (1 - beta1 ** step), second[place] / (1 - beta2 ** step)]
      point[place] += (rate * factorAt(step) * mean) / (Math.sqrt(meanSquare) + epsilon)
    })
    visited.push({ level: point[0], noise: Math.exp(point[1]) })
  }
  return visited
}

const done = (step: number): number => (step - 1) / steps

describe.each(allBackends)('Adam on $name', (backend) => {
  it.each<[string, AdamOptions, (step: number) => number]>([
    ['its defaults', {}, () => 1],
    ['other decays and epsilon', { rate: 0.2, beta1: 0.5, beta2: 0.8, epsilon: 0.3 }, () => 1],
    ['no averaging', { rate: 0.2, beta1: 0, beta2: 0 }, () => 1],
    ['a rate that overshoots', { rate: 1.5 }, () => 1],
    ['a linear schedule', { rate: 0.2, schedule: 'linear' }, (step) => 1 - done(step)],
    ['a cosine schedule', { rate: 0.2, schedule: 'cosine' }, (step) => Math.cos((Math.PI * done(step)) / 2) ** 2],
    ["a user's schedule", { rate: 0.2, schedule: (share) => 0.1 ** share }, (step) => 0.1 ** done(step)],
    ['a warm-up', { rate: 0.2, warmup: 4 }, (step) => Math.min(1, step / 4)],
    ['both', { rate: 0.2, warmup: 4, schedule: 'linear' }, (step) => Math.min(1, step / 4) * (1 - done(step))],
    ['clipping of the early steps only', { rate: 0.2, clip: 8 }, () => 1],
  ])('follows a hand-written Adam with %s, and keeps its best point', async (_title, options, factorAt) => {
    const fitted = await run(fit(independent(), scatter, { backend, steps, optimizer: Optimizer.adam(options) }))
    const visited = handWritten(options, factorAt)
    const history = visited.map(({ level, noise }) => scatterLogDensity(level, noise))
    const best = Math.max(...history)
    const { level, noise } = parameters(fitted)
    expectClose(fitted.history, history)
    expectClose([fitted.value, { level, noise }], [best, visited[history.indexOf(best)]])
  })

  it('says that it diverged when a step leads to NaN, and keeps the best point before', async () => {
    const optimizer = Optimizer.adam({ rate: 0.3 })
    const fitted = await run(fit(curved(Tensor.log, 0.5), { x: [0], y: [-3] }, { backend, optimizer }))
    expect([fitted.stopReason, fitted.history.length]).toEqual(['diverged', 2])
    // Adam's first step has the length of its rate, less a share of about epsilon.
    expectClose(parameters(fitted).knob, 0.2, 1e-8)
  })

  describe('when a step leads to a matrix that cannot be factorised', () => {
    const diverging = fit(correlated(0.1), pair, { backend, optimizer: Optimizer.adam({ rate: 1 }) })

    it('says that it diverged, and keeps the best point before', async () => {
      const fitted = await run(diverging)
      expect([fitted.stopReason, parameters(fitted).correlation]).toEqual(['diverged', 0.1])
    })

    it('leaves no jitter from the failed step in the model that it keeps', async () => {
      expect((await run(diverging)).jitter).toEqual([])
    })
  })

  it('takes one step only for a run that it repeats with jitter', async () => {
    const noiseless = gp(Kernel.constant({ variance: Param.positive(1, { name: 'variance' }) }), Param.fixed(0))
    const optimizer = Optimizer.adam({ rate: 0.1 })
    const fitted = await run(fit(noiseless, { x: [0, 1], y: [5, 5] }, { backend, optimizer, steps: 1 }))
    expect(fitted.jitter).toHaveLength(1)
    // As above, the first step has the length of the rate.
    expectClose(parameters(fitted).variance, Math.exp(0.1), 1e-8)
  })
})

it.each([NaN, -1, Infinity])('refuses a schedule that returns %d', async (factor) => {
  const optimizer = Optimizer.adam({ schedule: (share) => (share < 0.5 ? 1 : factor) })
  const fitting = fit(independent(), scatter, { optimizer, steps: 4 })
  await expectFailure(fitting, 'OptionError', 'optimizer.schedule', `${factor} at 0.5`)
})
