import { describe, expect, it } from 'vitest'
import { drawsFor } from '../../src/draws.js'
import {
  condition,
  evaluate,
  fit,
  Implicit,
  Kernel,
  Likelihood,
  model,
  Models,
  Network,
  Optimizer,
  Param,
  Prior,
  Process,
  reference,
  run,
  Tasks,
  Tensor,
} from '../../src/index.js'
import { expectClose, expectFailure, untyped } from '../support/expectations.support.js'
import { type Covariance, normalLogDensity, rbf } from '../support/textbook.support.js'
import { expectMean, firstOf, upTo } from './tasks.support.js'
import type { CheckedTask } from '../../src/data/tasks.js'

const pair = { context: 1, target: 1 }
const noise = (variance: number) => Likelihood.gaussian({ variance: Param.fixed(variance) })

/** Tasks of two points have mean 0 and this covariance, noise included. */
const expectMoments = (
  tasks: CheckedTask[],
  kernelOf: (task: CheckedTask) => Covariance<number>,
  variance: number,
): void => {
  const whitened = tasks.map((task) => {
    const [[a, b], [u, v], k] = [task.x.data, task.y.data, kernelOf(task)]
    const slope = k(a, b) / (k(a, a) + variance)
    return [u / Math.sqrt(k(a, a) + variance), (v - slope * u) / Math.sqrt(k(b, b) + variance - slope * k(a, b))]
  })
  for (const side of [0, 1]) {
    expectMean(
      whitened.map((both) => both[side]),
      0,
    )
    expectMean(
      whitened.map((both) => both[side] ** 2),
      1,
    )
  }
  expectMean(
    whitened.map(([first, second]) => first * second),
    0,
  )
}

const drawnFor = ({ hyperparameters = {} }: CheckedTask, name: string): number =>
  hyperparameters[`process.kernel.${name}`].data[0]

const expectUniform = (values: number[], lower: number, upper: number): void => {
  const shares = values.map((value) => (value - lower) / (upper - lower))
  expect(shares.filter((share) => !(share > 0 && share < 1))).toEqual([])
  for (const level of [0.1, 0.5, 0.9])
    expectMean(
      shares.map((share) => Number(share < level)),
      level,
    )
}

describe("the papers' curves", () => {
  const periodic =
    (period: number, lengthscale = 1, variance = 1): Covariance<number> =>
    (a, b) =>
      variance * Math.exp((-2 * Math.sin((Math.PI * (a - b)) / period) ** 2) / lengthscale ** 2)
  const matern =
    (lengthscale: number, variance: number): Covariance<number> =>
    (a, b) => {
      const r = (Math.sqrt(5) * Math.abs(a - b)) / lengthscale
      return variance * (1 + r + r ** 2 / 3) * Math.exp(-r)
    }
  const switching =
    (before: Covariance<number>, after: Covariance<number>): Covariance<number> =>
    (a, b) =>
      a < 0 !== b < 0 ? 0 : (a < 0 ? before : after)(a, b)
  // Close points tell kernels apart, and far ones are independent under all.
  const drawn = (kind: Parameters<typeof Models.curves>[0]['kind']): Promise<CheckedTask[]> =>
    firstOf(Tasks.draw(Models.curves({ kind }), { ...pair, range: [-0.4, 0.4] }), 1024)

  it.each([
    ['rbf', 0.1, [0.1, 0.6]],
    ['matern', 0.1, [0.1, 0.6]],
    ['periodic', 0.3, [0.6, 1]],
  ] as const)('%s follows its priors, and each task the kernel that it drew', async (kind, least, [lower, upper]) => {
    const tasks = await drawn(kind)
    expectUniform(
      tasks.map((task) => Math.sqrt(drawnFor(task, 'variance'))),
      least,
      1,
    )
    expectUniform(
      tasks.map((task) => drawnFor(task, 'lengthscale')),
      lower,
      upper,
    )
    if (kind === 'periodic')
      expectUniform(
        tasks.map((task) => drawnFor(task, 'period')),
        0.8,
        1,
      )
    const kernelOf = (task: CheckedTask): Covariance<number> => {
      const [lengthscale, variance] = [drawnFor(task, 'lengthscale'), drawnFor(task, 'variance')]
      return kind === 'periodic'
        ? periodic(drawnFor(task, 'period'), lengthscale, variance)
        : { rbf, matern }[kind](lengthscale, variance)
    }
    expectMoments(tasks, kernelOf, 0.02 ** 2)
  })

  it.each([
    ['periodic-periodic', switching(periodic(1), periodic(0.5))],
    ['periodic-rbf', switching(periodic(0.5), rbf(0.5, 1))],
    ['rbf-rbf', switching(rbf(1, 1), rbf(0.4, 1))],
  ] as const)('%s changes its kernel at 0', async (kind, kernel) =>
    expectMoments(await drawn(kind), () => kernel, 0.02 ** 2),
  )
})

describe('a stream', () => {
  const tasks = Tasks.draw(model(Process.gp(Kernel.rbf()), noise(0.5)), pair)

  it('has uniform inputs, and the noise of its likelihood', async () => {
    const drawn = await firstOf(tasks, 1024)
    expectUniform(
      drawn.flatMap(({ x }) => [...x.data]),
      -2,
      2,
    )
    expectMoments(drawn, () => rbf(1, 1), 0.5)
  })

  it('repeats no number between blocks, seeds or uses', async () => {
    const all = [
      await firstOf(tasks, 140),
      await firstOf(tasks, 10, { seed: 1 }),
      await firstOf(tasks, 10, { use: 'training' }),
    ].flat()
    expect(new Set(all.flatMap(({ x, y }) => [...x.data, ...y.data])).size).toBe(4 * 160)
  })

  it('has fresh noise between blocks, seeds and uses, as well as fresh inputs', async () => {
    const white = Tasks.draw(model(Process.gp(Kernel.constant()), noise(1)), pair)
    const all = [
      await firstOf(white, 140),
      await firstOf(white, 10, { seed: 1 }),
      await firstOf(white, 10, { use: 'training' }),
    ].flat()
    expect(new Set(all.map(({ y }) => y.data[0])).size).toBe(160)
  })

  it('gives a task by its number alone', async () => {
    const [first, source] = [await firstOf(tasks, 130), tasks.open({}, { seed: 0, use: 'testing' })]
    for (const index of [129, 3]) expect(await source.taskAt(index)).toEqual(first[index])
  })

  it('trains on the same tasks in batches of any size, and on others than it tests on', async () => {
    const gp = model(Process.gp(Kernel.rbf()), Likelihood.gaussian())
    // Steps of 1e-14 leave the model as it is, so that each step's value is that of its tasks.
    const historyAt = async (batchSize: number): Promise<readonly number[]> =>
      (
        await run(
          fit(gp, tasks, {
            batchSize,
            steps: 4 / batchSize,
            optimizer: Optimizer.adam({ rate: 1e-14 }),
            backend: reference(),
          }),
        )
      ).history
    const [single, double] = [await historyAt(1), await historyAt(2)]
    expectClose(double.slice(0, 2), [(single[0] + single[1]) / 2, (single[2] + single[3]) / 2])
    const tested = await run(evaluate(gp, tasks, { count: 1, backend: reference() }))
    expect(Math.abs(tested.value - single[0])).toBeGreaterThan(1e-6)
  })

  it("has the source's outputs, and the inputs that it is given", async () => {
    const source = model(Process.vip(Implicit.bayesianNetwork(), { outputs: 2 }), noise(0.1))
    const { x, y } = await Tasks.draw(source, { inputs: 3, context: 3, target: 1 })
      .open({ inputs: 3 }, { seed: 0, use: 'training' })
      .taskAt(0)
    expect([x.shape, y.shape]).toEqual([
      [4, 3],
      [4, 2],
    ])
  })

  it('does not take its inputs from the model, which would then be scored on other tasks than the oracle', async () => {
    const [subject, tasks] = [Models.cnp({ inputs: 2, width: 1 }), Tasks.draw(Models.curves({ kind: 'rbf' }))]
    await expectFailure(fit(subject, tasks, { steps: 1 }), 'DataError', 'Give Tasks.draw the option inputs: 2')
    await expectFailure(evaluate(subject, tasks, { count: 1 }), 'DataError', 'Give Tasks.draw the option inputs: 2')
  })

  const line = Implicit.fromNetwork(Network.bayesianAffine({ outputs: 1 }))

  it('from a VIP has whole functions of its prior, and not of the few that it keeps', async () => {
    const drawn = await firstOf(Tasks.draw(model(Process.vip(line, { functions: 2 }), noise(0.01)), pair), 1024)
    expectMoments(drawn, () => (a, b) => a * b + 1, 0.01)
  })

  it('from a stack passes each function through the next', async () => {
    const first = Process.inner({ noise: Param.fixed(0) })(Process.vip(line))
    const drawn = await firstOf(Tasks.draw(model(Process.stack(first, Process.vip(line)), noise(0.01)), pair), 2048)
    // f(x) = c·(x + a·x + b) + d, with a, b, c and d standard normal.
    const moment = (a: number, b: number): number => 2 * a * b + 2
    expectMean(
      drawn.map(({ x, y }) => y.data[0] ** 2 / (moment(x.data[0], x.data[0]) + 0.01)),
      1,
    )
    expectMean(
      drawn.map(({ x, y }) => (y.data[0] - y.data[1]) ** 2 / (2 * (x.data[0] - x.data[1]) ** 2 + 0.02)),
      1,
    )
  })
})

describe('priors', () => {
  const withPrior = (prior: Prior, bounds?: [number, number]) =>
    model(Process.gp(Kernel.rbf({ lengthscale: Param.positive(0.7, { prior, bounds }) })), noise(0.1))

  // The mean, the mean square, and the log-density at 0.7.
  it.each([
    ['normal', Prior.normal({ mean: 1, deviation: 2 }), 1, 5, normalLogDensity(0.7, 1, 4)],
    [
      'logNormal',
      Prior.logNormal({ mean: 1, deviation: 0.5 }),
      Math.exp(1.125),
      Math.exp(2.5),
      normalLogDensity(Math.log(0.7), 1, 0.25) - Math.log(0.7),
    ],
    ['gamma', Prior.gamma({ shape: 3, rate: 2 }), 1.5, 3, Math.log(4 * 0.49 * Math.exp(-1.4))],
    [
      'gamma of a shape below 1',
      Prior.gamma({ shape: 0.5, rate: 2 }),
      0.25,
      0.1875,
      Math.log(Math.sqrt(2 / (Math.PI * 0.7)) * Math.exp(-1.4)),
    ],
    ['uniform', Prior.uniform({ lower: -1, upper: 3 }), 1, 7 / 3, Math.log(1 / 4)],
    [
      'uniformDeviation',
      Prior.uniformDeviation({ lower: 0.5, upper: 2 }),
      7.875 / 4.5,
      31.96875 / 7.5,
      -Math.log(3 * Math.sqrt(0.7)),
    ],
  ])('%s has its moments and its density', async (_name, prior, mean, square, logDensity) => {
    const draws = drawsFor(0, 'prior')
    const values = upTo(10_000).map(() => prior.draw?.(draws) ?? NaN)
    expectMean(values, mean)
    expectMean(
      values.map((value) => value ** 2),
      square,
    )
    const { logPrior } = await run(evaluate(withPrior(prior), { x: [0], y: [0] }, { backend: reference() }))
    expectClose(logPrior, logDensity)
  })

  it("are cut off at a parameter's bounds", async () => {
    const drawn = await firstOf(Tasks.draw(withPrior(Prior.uniform({ lower: -1, upper: 3 }), [0.5, 1]), pair), 512)
    expectUniform(
      drawn.map((task) => drawnFor(task, 'lengthscale')),
      0.5,
      1,
    )
  })

  it.each([
    ['with no mass in the bounds', Prior.uniform({ lower: -2, upper: -1 }), 'no mass'],
    ['with no draw', Prior.define({ name: 'own', logDensity: (value) => Tensor.neg(value) })(), 'cannot be drawn'],
    ['with its ends swapped', Prior.uniform({ lower: 2, upper: 1 }), 'not above lower'],
  ])('are refused %s', async (_name, prior, phrase) => {
    await expectFailure(Tasks.take(Tasks.draw(withPrior(prior), pair)), 'ModelError', 'lengthscale', phrase)
  })
})

it('a fitted source, an empty range and the wrong widths are refused', async () => {
  const source = Models.curves({ kind: 'rbf' })
  const fitted = await run(condition(source, { x: [], y: [] }))
  await expectFailure(Tasks.take(Tasks.draw(untyped(fitted))), 'ModelError', 'fitted.model')
  await expectFailure(Tasks.take(Tasks.draw(source, { range: [1, 1] })), 'OptionError', 'Tasks.draw.range')
  await expectFailure(
    fit(Models.cnp({ inputs: 1, outputs: 2 }), Tasks.draw(source)),
    'DataError',
    '1 output',
    '1 and 2',
  )
})
