import { describe, expect, it, vi } from 'vitest'
import { Neighbours } from '../../dsl/process/nearest/search.js'
import {
  condition,
  crossValidate,
  type Data,
  evaluate,
  fit,
  Kernel,
  Likelihood,
  load,
  Mean,
  model,
  Models,
  Objective,
  observe,
  Optimizer,
  parameters,
  predict,
  Process,
  reference,
  run,
  sample,
  save,
  score,
  cpu,
} from '../../src/index.js'
import { expectClose, expectFailure, untyped } from '../support/expectations.support.js'
import { twoOutputKernel } from '../support/problems.support.js'
import { queueing } from '../support/queueing.support.js'
import { observed, range, seeded } from '../support/random.support.js'
import { average, covarianceOf } from '../support/textbook.support.js'

const scattered = (count: number, seed = 2): number[][] => {
  const draws = seeded(seed)
  return range(count, () => [draws.uniform(), draws.uniform()])
}
const hills = ([east, north]: number[]): number => Math.sin(6 * east) * Math.cos(4 * north) + east
const survey = (count: number, seed = 2) => observed(scattered(count, seed), hills, 0.1, seed + 100)

type Options = Parameters<typeof Process.nearest>[1]

/** The exact GP and its approximation. */
const pair = (kernel: Kernel<number>, options: Options = {}) =>
  [Process.gp(kernel, { mean: options.mean }), Process.nearest(kernel, options)].map((process) =>
    model(process as Process<number>, Likelihood.gaussian({ variance: 0.01 })),
  )

const smooth = Kernel.matern52({ lengthscale: [0.4, 0.6] })

describe('with all rows as neighbours, Process.nearest is the exact GP', () => {
  const few = survey(12)
  const points = [...scattered(3, 7), few.x[0]]
  const cases: [string, Kernel<number>, Data][] = [
    ['on plain rows', smooth, few],
    ['on one row', smooth, survey(1)],
    ['with known noise', smooth, { ...few, noise: range(12, (row) => (row % 3 ? 0.02 * row : null)) }],
    [
      'with weights and an offset',
      smooth,
      { ...few, weights: range(12, (row) => 1 + row / 4), offset: few.y.toReversed() },
    ],
    ['at repeated points', Kernel.matern12(), { ...few, x: range(12, (row) => few.x[row % 4]) }],
    ['with slopes', smooth, { ...few, derivative: range(12, (row) => (row % 3 ? null : row % 2)) }],
    ['with two outputs', twoOutputKernel, { ...few, y: few.y.map((y, row) => [y, row / 9]) }],
    ['with gaps in two outputs', twoOutputKernel, { ...few, y: few.y.map((y, row) => [y, row % 3 ? null : row / 9]) }],
  ]

  it.each(cases)('%s', async (_name, kernel, data) => {
    const [expected, found] = await Promise.all(
      pair(kernel, { neighbours: 12, mean: Mean.linear({ intercept: 0.3 }) }).map(async (subject) => {
        const conditioned = await run(condition(subject, data))
        return {
          objective: await run(evaluate(subject, data)),
          marginals: { ...(await run(predict(conditioned, points))) },
          joint: { ...(await run(predict(conditioned, points, { covariance: true }))) },
        }
      }),
    )
    expectClose(found, expected)
  })

  it('in its components and its slopes', async () => {
    const rough = Kernel.matern32({ lengthscale: 0.1 })
    const [expected, found] = await Promise.all(
      pair(Kernel.sum(smooth, rough)).map(async (subject) => {
        const conditioned = await run(condition(subject, few))
        const asked = [{ component: rough }, { derivative: 1 }]
        return Promise.all(asked.map(async (options) => ({ ...(await run(predict(conditioned, points, options))) })))
      }),
    )
    expectClose(found, expected)
  })
})

describe('with few neighbours', () => {
  const [data, points] = [survey(400), scattered(20, 7)]

  /** How far the approximate objective lies from the exact one, for each row. */
  const errorOf = async (kernel: Kernel<number>, rows: { x: number[][]; y: number[] }, neighbours: number) => {
    const [exact, found] = await Promise.all(pair(kernel, { neighbours }).map((one) => run(evaluate(one, rows))))
    return Math.abs(found.value - exact.value) / rows.y.length
  }

  it('the likelihood nears the exact one as they grow', async () => {
    const errors = await Promise.all([3, 10, 40].map((neighbours) => errorOf(smooth, data, neighbours)))
    expect(errors).toEqual(errors.toSorted((a, b) => b - a))
    expect(errors[2]).toBeLessThan(errors[0] / 10)
  })

  it('they follow the kernel, and not the units of a column or one that it ignores', async () => {
    const valueOf = async (kernel: Kernel, x: number[][]) =>
      (await run(evaluate(pair(kernel, { neighbours: 5 })[1], { x, y: data.y }))).value
    const stretched = data.x.map(([east, north], row) => [east, 1e6 * Math.sin(row), 1024 * north])
    const selected = Kernel.select([0, 2])(Kernel.matern52({ lengthscale: [0.4, 0.6 * 1024] }))
    expectClose(await valueOf(selected, stretched), await valueOf(smooth, data.x))
  })

  it('they are found across the date line', async () => {
    const across = {
      x: [
        [0, -179.9],
        [0, 178],
        [0, 170],
        [5, 179],
      ],
      y: [1, 2, 3, 4],
    }
    const [exact, local] = pair(Kernel.sphere({ lengthscale: 3 }), { predictionNeighbours: 1 })
    const at = async (subject: typeof exact, rows: Data) => ({
      ...(await run(predict(await run(condition(subject, rows)), [[0, 179.9]]))),
    })
    expectClose(await at(local, across), await at(exact, { x: [across.x[0]], y: [1] }))
  })

  it('the readings at one point count as one neighbour of a prediction', async () => {
    const stations = observed(
      range(30, (row) => points[row % 3]),
      hills,
      0.1,
      4,
    )
    const [expected, found] = await Promise.all(
      pair(smooth, { predictionNeighbours: 3 }).map(async (subject) => {
        const noise = range(30, (row) => (row === 4 ? 0 : row % 2 ? null : 0.05))
        return { ...(await run(predict(await run(condition(subject, { ...stations, noise })), points))) }
      }),
    )
    expectClose(found, expected)
  })

  it('one search serves every kind and size of query', async () => {
    // Programs share an array from 1,024 numbers on.
    const conditioned = await run(condition(pair(smooth, { neighbours: 3 })[1], survey(512)))
    const searching = vi.spyOn(Neighbours.prototype, 'around')
    await run(predict(conditioned, points))
    await run(predict(conditioned, [points[0]]))
    await run(sample(conditioned, points))
    expect(new Set(searching.mock.contexts).size).toBe(1)
    searching.mockRestore()
  })

  it('minibatches add up to the whole likelihood', async () => {
    const [many, [, subject]] = [survey(1100), pair(smooth, { neighbours: 4 })]
    // This objective is the same, and takes all the rows at once.
    const whole = Objective.define({ name: 'whole', value: Objective.exact().value })()
    expectClose(await run(evaluate(subject, many)), await run(evaluate(subject, many, { objective: whole })))
  })

  it('a fit on minibatches is the same on the reference, and on a backend that queues its runs', async () => {
    const options = { optimizer: Optimizer.adam(), steps: 12, batchSize: 8 }
    const [expected, ...others] = await Promise.all(
      [reference(), cpu(), queueing(cpu()).backend].map(async (backend) =>
        parameters(await run(fit(pair(smooth, { neighbours: 3 })[1], survey(30), { ...options, backend }))),
      ),
    )
    for (const found of others) expectClose(found, expected)
  })

  it('a prediction does not depend on the chunk that it is in', async () => {
    const conditioned = await run(condition(pair(smooth, { neighbours: 3 })[1], data))
    const { mean } = await run(predict(conditioned, [...scattered(600, 9), ...points]))
    expectClose(mean.slice(600), (await run(predict(conditioned, points))).mean)
  })

  it.each([false, true])('draws have the predicted moments, with pathwise: %s', async (pathwise) => {
    const conditioned = await run(condition(pair(Kernel.matern12(), { neighbours: 3 })[1], survey(60)))
    const [close, count] = [
      [
        [0.5, 0.5],
        [0.51, 0.5],
      ],
      1000,
    ]
    const { mean, covariance } = await run(predict(conditioned, close, { latent: true, covariance: true }))
    const draws = await run(sample(conditioned, close, { count, pathwise, features: 64 }))
    const [first, second] = [0, 1].map((point) => draws.map((draw) => draw[point]))
    // Four standard errors of a mean and of a covariance.
    expect(Math.abs(average(first) - mean[0])).toBeLessThan(4 * Math.sqrt(covariance[0][0] / count))
    for (const [other, expected] of [
      [first, covariance[0][0]],
      [second, covariance[0][1]],
    ] as const)
      expect(Math.abs(covarianceOf(first, other) / expected - 1)).toBeLessThan(4 * Math.sqrt(3 / count))
  })

  it('observe is condition on all the rows, and crossValidate scores it', async () => {
    const [, subject] = pair(smooth, { neighbours: 5 })
    const part = (from: number, to: number) => ({ x: data.x.slice(from, to), y: data.y.slice(from, to) })
    const inTurn = await run(observe(await run(condition(subject, part(0, 300))), part(300, 400)))
    const atOnce = await run(condition(subject, data))
    expectClose({ ...(await run(predict(inTurn, points))) }, { ...(await run(predict(atOnce, points))) })
    // The noise has a deviation of 0.1.
    expect((await run(crossValidate(subject, data, { folds: 2, steps: 3 }))).mean.rmse).toBeLessThan(0.13)
  })
})

describe('Process.nearest refuses', () => {
  it('another likelihood, leave-one-out and a count of 0', async () => {
    const [data, process] = [survey(6), Process.nearest(smooth)]
    await expectFailure(fit(model(process, Likelihood.studentT()), data), 'ModelError', 'Gaussian likelihood')
    const objective = Objective.leaveOneOut()
    await expectFailure(fit(model(process, Likelihood.gaussian()), data, { objective }), 'ModelError', 'crossValidate')
    await expectFailure(fit(pair(smooth, { neighbours: 0 })[1], data), 'ModelError', 'neighbours')
  })
})

describe('Models.field', () => {
  it('fits a small map in any units about as well as the exact preset, and is saved whole', async () => {
    const inUnits = ({ x, y }: ReturnType<typeof survey>) => ({
      x: x.map(([east, north]) => [5e5 + 1e4 * east, north / 100]),
      y: y.map((value) => 300 + 50 * value),
    })
    const [train, test] = [inUnits(survey(150)), inUnits(survey(100, 5))]
    const fitted = await run(fit(Models.field(), train))
    expect(fitted.warnings).toEqual([])
    const scores = await run(score(fitted, test))
    const exact = await run(score(await run(fit(Models.gp(), train)), test))
    expect(scores.rmse).toBeLessThan(1.1 * exact.rmse)
    expectClose({ ...(await run(score(await run(load(save(fitted))), test))) }, { ...scores })
  })

  it('takes no options', () =>
    expectFailure(
      fit((Models.field as (options: never) => never)(untyped({ size: 3 })), survey(6)),
      'ModelError',
      'size',
    ))
})
