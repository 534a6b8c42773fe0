import { describe, expect, it } from 'vitest'
import { checkKernel } from '../../properties/index.js'
import {
  condition,
  fit,
  gram,
  Kernel,
  Likelihood,
  model,
  Param,
  parameters,
  predict,
  Process,
  run,
  Tensor,
} from '../../src/index.js'
import { expectClose } from '../support/expectations.support.js'
import { observed, range } from '../support/random.support.js'

const series = (kernel: Kernel, harmonics?: number) =>
  model(Process.stateSpace(kernel, { harmonics }), Likelihood.gaussian())

describe('the kernels of motions', () => {
  const lags = [0, 1e-3, 0.07, 0.3, 1, 4.5]
  const fromZero = async (kernel: Kernel): Promise<number[]> => (await run(gram(kernel, [0], lags)))[0]

  it.each<[number, (a: number) => number]>([
    [0.6, (a) => Math.exp(-0.6 * a) * (Math.cos(0.8 * a) + 0.75 * Math.sin(0.8 * a))],
    [1, (a) => Math.exp(-a) * (1 + a)],
    [1.25, (a) => (4 * Math.exp(-a / 2) - Math.exp(-2 * a)) / 3],
  ])('an oscillator with a damping of %s is its closed form', async (damping, correlation) =>
    expectClose(
      await fromZero(Kernel.oscillator({ variance: 3, period: 2, damping })),
      lags.map((lag) => 3 * correlation(Math.PI * lag)),
    ),
  )

  it('Brownian motion and its integral begin at their origin', async () => {
    const [options, x] = [{ variance: 6, origin: 1 }, [0, 2, 4]]
    expectClose(await run(gram(Kernel.brownian(options), x, x)), [
      [0, 0, 0],
      [0, 6, 6],
      [0, 6, 18],
    ])
    expectClose(await run(gram(Kernel.integratedBrownian(options), x, x)), [
      [0, 0, 0],
      [0, 2, 8],
      [0, 8, 54],
    ])
  })

  it.each([Kernel.brownian, Kernel.integratedBrownian, Kernel.oscillator])(
    'start in the units of the data',
    async (kernel) => {
      const { x, y } = observed(
        range(60, (row) => row - 30),
        (time) => 5 + Math.sin(time / 2),
        0.1,
      )
      const [plain, unix] = [
        { x, y },
        { x: x.map((time) => 1.7e9 + 3600 * time), y },
      ]
      const values = [plain, unix].map(async (rows) => (await run(fit(series(kernel()), rows, { steps: 0 }))).value)
      expectClose(await values[1], await values[0], 1e-8)
    },
  )
})

describe('the form of a periodic kernel', () => {
  const x = range(9, (step) => step / 16)
  const errorOf = async (lengthscale: number, harmonics?: number): Promise<number> => {
    const kernel = Kernel.periodic({ lengthscale })
    const prior = await run(condition(series(kernel, harmonics), { x: [], y: [] }))
    const [exact] = await run(gram(kernel, [0], x))
    const [found] = (await run(predict(prior, x, { latent: true, covariance: true }))).covariance
    return Math.max(...exact.map((value, place) => Math.abs(value - found[place])))
  }

  it.each([2, 1, 0.5, 0.2])('is within 1e-13 by default, at a lengthscale of %s', async (lengthscale) =>
    expect(await errorOf(lengthscale)).toBeLessThan(1e-13),
  )

  it('lacks the share of the harmonics that it leaves out', async () =>
    // 1 − (I₀(1) + 2·I₁(1) + 2·I₂(1))/e, from the tables of Bessel functions.
    expectClose(await errorOf(1, 2), 1 - (1.2660658778 + 2 * 0.565159104 + 2 * 0.1357476698) / Math.E, 1e-9))
})

describe('a series with more rows than a fit samples for its starts', () => {
  const rows = observed(range(20_000, Number), (time) => Math.sin((2 * Math.PI * time) / 7.3), 0.5)

  it('starts a period that repeats thousands of times', async () => {
    const fitted = await run(fit(series(Kernel.oscillator()), rows, { steps: 0 }))
    expectClose(parameters(fitted)['process.kernel.period'], 7.3, 1e-4)
  })

  it('is not warned of a lengthscale that is longer than its gaps', async () => {
    const fitted = await run(fit(series(Kernel.matern32({ lengthscale: Param.fixed(1) })), rows, { steps: 2 }))
    expect(fitted.warnings.map(({ code }) => code)).not.toContain('short-lengthscale')
  })
})

describe('the law of state-space forms', () => {
  it.each([
    [
      'The gradient by kernel.rate gives a slope',
      (rate: Tensor, step: Tensor) => Tensor.mul(Tensor.stopGradient(rate), step),
    ],
    [
      'The gradient by kernel.rate is NaN',
      (rate: Tensor, step: Tensor) => Tensor.sqrt(Tensor.square(Tensor.mul(rate, step))),
    ],
  ])('catches a form whose values alone are right: %s', async (phrase, exponent) => {
    const kernel = Kernel.define({
      name: 'decay',
      params: { rate: 1 },
      value: (x, y, { rate }) => Tensor.exp(Tensor.mul(-1, rate, Kernel.distance(x, y))),
      stateSpace: ({ rate }) => ({
        covariance: () => [[1]],
        transition: (from, to) => [[Tensor.exp(Tensor.neg(exponent(rate, Tensor.sub(to, from))))]],
      }),
    })
    const { laws } = await run(checkKernel(kernel(), { columns: [1], cases: 24 }))
    const broken = laws
      .filter(({ passed }) => !passed)
      .map(({ name, counterexample }) => [name, counterexample?.problem])
    expect(broken).toEqual([['state-space form', expect.stringContaining(phrase)]])
  })
})
