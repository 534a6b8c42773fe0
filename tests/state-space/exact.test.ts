import { describe, expect, it } from 'vitest'
import { condition, evaluate, Kernel, Mean, Objective, observe, Param, predict, run } from '../../src/index.js'
import { expectClose, singleRounding } from '../support/expectations.support.js'
import { observed, range } from '../support/random.support.js'
import { asked, data, kernels, later, pairOf, times, values } from './cases.support.js'

/** What the manual states. */
const promised = 1e-8

const expectSame = async <Subject>(pair: readonly Subject[], ask: (subject: Subject) => Promise<unknown>) =>
  expectClose(await ask(pair[0]), await ask(pair[1]), promised)

const conditioned = (kernel: Kernel, rows: Parameters<typeof condition>[1] = data) =>
  Promise.all(pairOf(kernel).map((one) => run(condition(one, rows))))

describe.each(Object.entries(kernels))('Process.stateSpace of %s', (_, kernel) => {
  it("has the dense GP's likelihood and gradient", () =>
    expectSame(pairOf(kernel()), (one) => run(evaluate(one, data))))

  it("has the dense GP's joint predictions, among the rows and after them", async () => {
    const pair = await conditioned(kernel())
    for (const x of [asked, later]) await expectSame(pair, (one) => run(predict(one, x, { covariance: true })))
  })
})

describe('Process.stateSpace, against the dense GP', () => {
  const [trend, rough] = [Kernel.matern52({ lengthscale: 4 }), Kernel.matern12({ variance: 0.2 })]
  const season = Kernel.periodic({ period: 2.3 })
  // A slope multiplies the share of harmonic j by j², so this season is smoother than the default harmonics need.
  const gentle = Kernel.periodic({ period: 2.3, lengthscale: 2 })
  const smooth = Kernel.sum(trend, gentle, Kernel.integratedBrownian({ origin: -2, variance: 0.01 }), Kernel.linear())

  it('has the same prior', async () =>
    expectSame(await conditioned(smooth, { x: [], y: [] }), (one) => run(predict(one, asked, { covariance: true }))))

  it('has the same likelihood where each harmonic has a state of several numbers', () =>
    expectSame(pairOf(Kernel.product(season, Kernel.matern32({ lengthscale: 9 }))), (one) => run(evaluate(one, data))))

  it('takes known noise, weights and an offset for each row', async () => {
    const noise = times.map((_, row) => (row % 3 ? 0.01 * row : null))
    const rows = { ...data, noise, weights: times.map((_, row) => 1 + (row % 2)), offset: times.map(Math.cos) }
    await expectSame(pairOf(trend), (one) => run(evaluate(one, rows)))
    await expectSame(await conditioned(trend, rows), (one) => run(predict(one, asked, { latent: true })))
  })

  it('takes times that are as large as Unix times', async () => {
    const unix = (list: number[]): number[] => list.map((time) => 1.7e12 + 1000 * time)
    const kernel = Kernel.sum(Kernel.matern32({ lengthscale: 2000 }), Kernel.periodic({ period: 2300 }))
    const pair = pairOf(kernel, 0.1, Mean.zero())
    const rows = { x: unix(times), y: values }
    await expectSame(pair, (one) => run(evaluate(one, rows)))
    await expectSame(pair, async (one) => run(predict(await run(condition(one, rows)), unix(asked))))
  })

  it('keeps its digits at the first rows, under a prior that is far wider than the noise', async () => {
    const pair = await conditioned(Kernel.sum(trend, Kernel.constant({ variance: 1e6 })))
    await expectSame(pair, (one) => run(predict(one, asked, { covariance: true })))
  })

  it.each([
    ['a lengthscale', Kernel.matern52({ lengthscale: 2000 })],
    ["an oscillator's period", Kernel.oscillator({ period: 30_000, damping: 0.3, variance: 100 })],
  ])('keeps its gradient in float32, where %s is thousands of gaps long', async (_, kernel) => {
    const [series] = pairOf(kernel, 0.01, Mean.zero())
    const rows = observed(range(5000, Number), (time) => Math.sin(time / 1000), 0.1)
    const [single, double] = [
      await run(evaluate(series, rows, { precision: 'float32' })),
      await run(evaluate(series, rows)),
    ]
    expectClose(single.gradient['process.kernel.variance'], double.gradient['process.kernel.variance'], singleRounding)
  })

  it.each([Kernel.brownian(), Kernel.integratedBrownian()])(
    'has the gradient by an origin that a row lies on: %#',
    (kernel) => expectSame(pairOf(kernel), (one) => run(evaluate(one, { x: [0, 1], y: [0, 2] }))),
  )

  it('has the same leave-one-out objective', () =>
    expectSame(pairOf(Kernel.sum(trend, rough)), (one) =>
      run(evaluate(one, data, { objective: Objective.leaveOneOut() })),
    ))

  it('has the same components, also where a term is scaled or used twice', async () => {
    const pair = await conditioned(Kernel.sum(Kernel.scale(3)(Kernel.sum(rough, season)), rough, Kernel.constant()))
    for (const component of [0, 2, rough, 'mean'] as const)
      await expectSame(pair, (one) => run(predict(one, asked, { component, covariance: true })))
    await expectSame(pair, (one) => run(predict(one, later, { component: season, covariance: true })))
  })

  it.each([
    [
      'a Matérn and an integrated Brownian motion',
      Kernel.sum(Kernel.matern32(), Kernel.integratedBrownian({ origin: -2 })),
    ],
    ['an oscillator', Kernel.oscillator({ period: 3 })],
    ['a growing season', Kernel.product(gentle, Kernel.linear({ variance: 0.1 }))],
  ])('predicts and observes the slopes of %s', async (_, kernel) => {
    const rows = { ...data, derivative: times.map((_, row) => (row % 4 ? null : 0)) }
    await expectSame(pairOf(kernel), (one) => run(evaluate(one, rows)))
    for (const given of [data, rows])
      await expectSame(await conditioned(kernel, given), (one) => run(predict(one, asked, { derivative: 0 })))
  })

  it('observes later rows, earlier ones, and more than it has room for', async () => {
    let pair = await conditioned(Kernel.sum(rough, season))
    for (const x of [[10.2], [11, 10.2, 10.7], [3.3], [12, 13, 14, 15, 16]]) {
      pair = await Promise.all(pair.map((one) => run(observe(one, { x, y: x.map(Math.sin) }))))
      for (const points of [asked, [16, 17]]) await expectSame(pair, (one) => run(predict(one, points)))
    }
  })

  it('takes one row, and no points', async () => {
    const pair = await conditioned(trend, { x: [2], y: [1] })
    for (const x of [[1, 2, 3], []]) await expectSame(pair, (one) => run(predict(one, x)))
  })

  it('adds jitter, and says so, where repeated times have no noise', async () => {
    const [series] = pairOf(trend, Param.fixed(0))
    const { jitter } = await run(evaluate(series, { x: [1, 2, 2, 3], y: [0, 1, 1, 0] }))
    expect(jitter.map(({ matrix }) => matrix)).toEqual(['the covariance of the data'])
  })
})
