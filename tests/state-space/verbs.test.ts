import { describe, expect, it } from 'vitest'
import { plotComponents, plotFit } from '../../src/plot/index.js'
import {
  condition,
  crossValidate,
  evaluate,
  fit,
  Kernel,
  Likelihood,
  load,
  Mean,
  model,
  observe,
  predict,
  Process,
  run,
  sample,
  save,
  score,
  Tensor,
} from '../../src/index.js'
import { convergence, expectClose, expectFailure, untyped } from '../support/expectations.support.js'
import { range } from '../support/random.support.js'
import { nodesOf, watched } from '../support/watched-backend.support.js'
import { asked, data, later, pairOf } from './cases.support.js'

const rough = Kernel.matern32({ variance: 0.5 })
const both = Kernel.sum(rough, Kernel.integratedBrownian({ origin: -3, variance: 0.01 }))
const series = (kernel: Kernel) => model(Process.stateSpace(kernel), Likelihood.gaussian())

describe('draws of Process.stateSpace', () => {
  const count = 20_000

  it.each([
    ['the prior', { x: [], y: [] }, asked, undefined],
    ['the posterior', data, asked, undefined],
    ['a component', data, asked, rough],
    ['a forecast', data, later, undefined],
  ])("have the dense GP's moments, for %s", async (_, rows, x, component) => {
    const [own, dense] = await Promise.all(pairOf(both).map((one) => run(condition(one, rows))))
    const { mean, covariance } = await run(predict(dense, x, { latent: true, covariance: true, component }))
    const draws = await run(sample(own, x, { count, component }))
    const inDeviations = draws.map((draw) =>
      draw.map((value, at) => (value - mean[at]) / Math.sqrt(covariance[at][at])),
    )
    const average = (of: (draw: number[]) => number): number =>
      inDeviations.reduce((sum, one) => sum + of(one), 0) / count
    // Five standard errors of a mean of products of standard normals, whose variance is at most 2.
    const tolerance = 5 * Math.sqrt(2 / count)
    expectClose(
      x.map((_, at) => average((draw) => draw[at])),
      x.map(() => 0),
      tolerance,
    )
    expectClose(
      x.map((_, i) => x.map((_, j) => average((draw) => draw[i] * draw[j]))),
      covariance.map((row, i) => row.map((entry, j) => entry / Math.sqrt(covariance[i][i] * covariance[j][j]))),
      tolerance,
    )
  })
})

describe('the verbs, on Process.stateSpace', () => {
  it('fit, score and cross-validate as on the dense GP', async () => {
    const [own, dense] = await Promise.all(
      pairOf(Kernel.matern32()).map(async (one) => {
        const fitted = await run(fit(one, data))
        const { mean } = await run(crossValidate(one, data, { folds: 2 }))
        return [fitted.value, { ...(await run(score(fitted, { x: asked, y: asked.map(Math.sin) }))) }, mean]
      }),
    )
    expectClose(own, dense, convergence)
  })

  it('save, load and plot it', async () => {
    const kernel = Kernel.sum(Kernel.oscillator(), Kernel.brownian(), Kernel.periodic({ lengthscale: 3 }))
    const fitted = await run(
      condition(model(Process.stateSpace(kernel, { harmonics: 1 }), Likelihood.gaussian()), data),
    )
    const loaded = await run(load(save(fitted)))
    expect(await run(predict(loaded, later))).toEqual(await run(predict(fitted, later)))
    const simple = await run(condition(series(both), data))
    for (const plot of [plotFit(simple, data), plotComponents(simple, data)])
      expect((await run(plot)).outerHTML).toContain('<path')
  })

  it('warn if a fitted season needs more harmonics than it has', async () => {
    const fitted = (lengthscale: number) => {
      const process = Process.stateSpace(Kernel.periodic({ lengthscale }), { harmonics: 2 })
      return run(fit(model(process, Likelihood.gaussian()), data, { steps: 0 }))
    }
    // At z = 1, 1 − e⁻ᶻ·(I₀ + 2·I₁ + 2·I₂) = 0.0185, and the third and fourth harmonics have 0.0163 and 0.0020 of that.
    const [{ code, message }] = (await fitted(1)).warnings
    expect([code, message]).toEqual(['few-harmonics', expect.stringMatching(/1\.9%.*harmonics: 4/)])
    expect((await fitted(2)).warnings).toEqual([])
  })

  it('warn of a line at Unix times, unless x is moved to the data', async () => {
    const unix = { x: data.x.map((time) => 1.7e9 + time), y: data.y }
    const isWarned = async (process: Process<1>, standardize = false): Promise<boolean> => {
      const { warnings } = await run(fit(model(process, Likelihood.gaussian(), { standardize }), unix, { steps: 1 }))
      return warnings.some(({ code }) => code === 'far-origin')
    }
    const level = Kernel.matern12()
    const line = Process.stateSpace(Kernel.sum(level, Kernel.linear()))
    const moved = Kernel.warp((point) => Tensor.sub(point, 1.7e9))(Kernel.linear())
    expect([await isWarned(line), await isWarned(Process.stateSpace(level, { mean: Mean.linear() }))]).toEqual([
      true,
      true,
    ])
    expect([await isWarned(line, true), await isWarned(Process.gp(moved))]).toEqual([false, false])
  })

  it('warn once of too few harmonics when they condition with no fit', async () => {
    const first = await run(
      condition(model(Process.stateSpace(Kernel.periodic(), { harmonics: 1 }), Likelihood.gaussian()), data),
    )
    for (const { warnings } of [first, await run(observe(first, { x: [], y: [] }))])
      expect(warnings.map(({ code }) => code)).toEqual(['few-harmonics'])
  })

  it('take starts from all the rows of a model with defaults only as their number passes a power of 2', async () => {
    let reads = 0
    const start = () => ({ variance: ++reads })
    const kernel = Kernel.define({
      name: 'counting',
      params: { variance: 1 },
      start,
      value: (_, __, { variance }) => variance,
      stateSpace: ({ variance }) => ({ covariance: () => [[variance]], transition: () => [[1]] }),
    })
    let fitted = await run(condition(series(kernel()), { x: range(61, Number), y: range(61, Math.sin) }))
    const wereRead: boolean[] = []
    for (const time of [61, 62, 63, 64]) {
      reads = 0
      fitted = await run(observe(fitted, { x: [time], y: [0] }))
      wereRead.push(reads > 0)
    }
    expect(wereRead).toEqual([false, false, true, false])
  })

  it('go over no earlier row to observe a later one, or to forecast', async () => {
    const { backend, programs } = watched()
    const fitted = await run(condition(series(rough), { x: range(500, Number), y: range(500, Math.sin) }))
    await run(predict(await run(observe(fitted, { x: [500], y: [0] }, { backend })), [501, 502]))
    const lengths = nodesOf(programs).flatMap(({ operation }) => (operation.kind === 'scan' ? operation.length : []))
    expect(Math.max(...lengths)).toBe(1)
  })
})

describe('a long series', () => {
  // Far apart for their kernel, short series are independent, so the dense GP of each one is the reference.
  const kernel = Kernel.product(Kernel.periodic({ period: 2.3 }), Kernel.matern12({ lengthscale: 2 }))
  const [own, dense] = pairOf(kernel, 0.1, Mean.zero())
  const copies = 850
  const shifted = (x: number[], copy: number): number[] => x.map((time) => time + 128 * copy)
  const all = { x: range(copies, (copy) => shifted(data.x, copy)).flat(), y: range(copies, () => data.y).flat() }

  it('is filtered in segments, with the same likelihood and gradient', async () => {
    const [whole, one] = [await run(evaluate(own, all)), await run(evaluate(dense, data))]
    const each = Object.values(whole.gradient).map((slope) => Number(slope) / copies)
    expectClose([whole.value / copies, each], [one.value, Object.values(one.gradient)], 1e-8)
  })

  it('is smoothed in segments, with the same predictions', async () => {
    const [whole, one] = [await run(condition(own, all)), await run(condition(dense, data))]
    const { mean, variance, covariance } = await run(predict(one, asked, { covariance: true }))
    const chosen = [0, 1, 2, 3, 400, copies - 1]
    const found = await run(
      predict(
        whole,
        chosen.flatMap((copy) => shifted(asked, copy)),
      ),
    )
    expectClose([found.mean, found.variance], [chosen.flatMap(() => mean), chosen.flatMap(() => variance)], 1e-8)
    expectClose((await run(predict(whole, shifted(asked, 400), { covariance: true }))).covariance, covariance, 1e-8)
  })
})

describe('Process.stateSpace refuses', () => {
  const withForm = (form: unknown) => Kernel.define({ name: 'own', value: () => 1, stateSpace: () => untyped(form) })()

  it('a kernel with no form, by its place', () =>
    expectFailure(
      fit(series(Kernel.sum(Kernel.matern12(), Kernel.rbf())), data),
      'ModelError',
      'process.kernel.parts[1]',
      'rbf has no state-space form',
      'matern52',
    ))

  it('several columns', () =>
    expectFailure(
      fit(series(rough), { x: data.x.map((time) => [time, -time]), y: data.y }),
      'ModelError',
      'Process.nearest',
    ))

  it('a likelihood that is not Gaussian', () =>
    expectFailure(condition(model(Process.stateSpace(rough), Likelihood.studentT()), data), 'ModelError', 'Gaussian'))

  it.each([
    ['Return { covariance', undefined],
    ['the transition', { covariance: () => [[1]], transition: () => Tensor.eye(1) }],
    ['the loading', { covariance: () => [[1]], transition: () => [[1]], loading: () => [1, 0] }],
    ['Give a function', { covariance: () => [[1]], transition: () => [[1]], loading: [1] }],
  ])('a form that is malformed: %s', (phrase, form) =>
    expectFailure(evaluate(series(withForm(form)), data), 'ModelError', 'process.kernel', phrase),
  )
})
