import { describe, expect, it } from 'vitest'
import {
  condition,
  fit,
  Implicit,
  Kernel,
  learned,
  Likelihood,
  model,
  Models,
  Objective,
  Optimizer,
  Param,
  Process,
  reference,
  run,
  score,
  Tasks,
} from '../../src/index.js'
import { expectClose, expectFailure, untyped } from '../support/expectations.support.js'
import {
  average,
  diagonalOf,
  logEvidence,
  normalLogDensity,
  posterior,
  rbf,
  total,
} from '../support/textbook.support.js'
import { firstOf } from './tasks.support.js'

const gpOf = (lengthscale: number | Param, noise: number) =>
  model(
    Process.gp(Kernel.rbf({ lengthscale, variance: Param.fixed(1) })),
    Likelihood.gaussian({ variance: Param.fixed(noise) }),
  )

const interpreted = { backend: reference() }

describe('the oracle', () => {
  it.each([0, 0.3])(
    "is the floored posterior under each task's own hyperparameters, at a floor of %d",
    async (floor) => {
      // One more task than a batch holds.
      const [count, noise] = [17, 0.02 ** 2]
      const tasks = Tasks.draw(Models.curves({ kind: 'rbf' }), { context: [0, 3], target: 2, range: [-0.5, 0.5] })
      const logDensity = (gap: number, variance: number): number =>
        normalLogDensity(gap, 0, Math.max(variance, floor ** 2))
      const each = (await firstOf(tasks, count)).map(({ contextRows: c, hyperparameters = {}, ...task }) => {
        const [x, y] = [[...task.x.data], [...task.y.data]]
        const [lengthscale, variance] = ['lengthscale', 'variance'].map(
          (name) => hyperparameters[`process.kernel.${name}`].data[0],
        )
        const given = posterior(
          { kernel: rbf(lengthscale, variance), x: x.slice(0, c), y: y.slice(0, c), noise },
          x.slice(c),
        )
        const [[a, d], b] = [diagonalOf(given.covariance()).map((value) => value + noise), given.covariance()[0][1]]
        const [u, v] = given.mean.map((mean, row) => y[c + row] - mean)
        const eigenvalues = [1, -1].map((sign) => (a + d) / 2 + sign * Math.hypot((a - d) / 2, b))
        const angle = Math.atan2(2 * b, a - d) / 2
        const along = [u * Math.cos(angle) + v * Math.sin(angle), v * Math.cos(angle) - u * Math.sin(angle)]
        const [apart, together] = [
          logDensity(u, a) + logDensity(v, d),
          total(along.map((gap, i) => logDensity(gap, eigenvalues[i]))),
        ]
        const copied = c * logDensity(0, 0)
        return [apart / 2, together / 2, (copied + apart) / (c + 2), (copied + together) / (c + 2)]
      })
      const [tgtMarg, tgtJoint, allMarg, allJoint] = each[0].map((_, place) => average(each.map((task) => task[place])))
      const { standardError, ...found } = await run(Tasks.oracle(tasks, { count, floor, ...interpreted }))
      const expected = { tgtMarg, tgtJoint, ...(floor > 0 && { ctx: logDensity(0, 0), allMarg, allJoint }) }
      expectClose(found, { ...expected, floor, tasks: count })
      expect(Object.keys(standardError).sort()).toEqual(Object.keys(expected).sort())
    },
  )

  // From an independent implementation, on 10,000 tasks or more: the scores, and their standard error.
  it.each([
    ['rbf', 0.1, { tgtMarg: 0.959, tgtJoint: 1.092, allMarg: 1.142, allJoint: 1.235 }, 0.009],
    ['matern', 0, { tgtMarg: 1.115, tgtJoint: 1.383 }, 0.009],
    ['periodic-periodic', 0.1, { tgtMarg: 0.8, tgtJoint: 1.01, allMarg: 1.04, allJoint: 1.19 }, 0.018],
  ] as const)('has the known limits for %s at a floor of %d', async (kind, floor, known, error) => {
    const { standardError, ...found } = await run(
      Tasks.oracle(Tasks.draw(Models.curves({ kind })), { count: 384, floor }),
    )
    for (const name of Object.keys(known) as (keyof typeof known)[]) {
      expect(Math.abs(found[name] - known[name]), name).toBeLessThan(4 * Math.hypot(standardError[name], error))
      expect(standardError[name]).toBeLessThan(0.06)
    }
  })

  it('refuses what no exact GP drew', async () => {
    const vip = model(Process.vip(Implicit.bayesianNetwork()), Likelihood.gaussian())
    const given = Tasks.from([{ context: { x: [0], y: [0] }, target: { x: [1], y: [1] } }])
    for (const tasks of [given, Tasks.draw(vip), Tasks.draw(Models.cnp({ inputs: 1 }))])
      await expectFailure(Tasks.oracle(tasks), 'DataError', 'not drawn from an exact GP')
    await expectFailure(Tasks.oracle(untyped([])), 'DataError', 'expected tasks')
  })
})

describe('an exact GP on tasks', () => {
  const tasks = Tasks.draw(gpOf(0.5, 0.05), { context: [0, 4], target: [1, 4] })

  it("scores the textbook's conditional densities, which for the true model are the oracle's", async () => {
    const options = { count: 18, seed: 2, ...interpreted }
    const each = (await run(Tasks.take(tasks, options))).map(({ context, target }) => {
      const [x, y, at, wanted] = [context.x, context.y, target.x, target.y].map((rows) => rows.flat())
      const known = { kernel: rbf(0.5, 1), x, y, noise: 0.05 }
      const { mean, variance } = posterior(known, at)
      const together = logEvidence({ ...known, x: [...x, ...at], y: [...y, ...wanted] }) - logEvidence(known)
      return [
        average(wanted.map((value, row) => normalLogDensity(value, mean[row], variance[row] + 0.05))),
        together / at.length,
      ]
    })
    const expected = [...[0, 1].map((place) => average(each.map((task) => task[place]))), 0]
    const fitted = await run(condition(gpOf(0.5, 0.05), { x: [], y: [] }))
    for (const found of [
      await run(score(fitted, tasks, options)),
      await run(Tasks.oracle(tasks, { ...options, floor: 0 })),
    ])
      expectClose([found.tgtMarg, found.tgtJoint, found.floor], expected)
  })

  it('learns the lengthscale that drew them', async () => {
    const lengthscale = Param.positive(1.5)
    const training = {
      objective: Objective.exact({ targetsOnly: true }),
      optimizer: Optimizer.adam({ rate: 0.1, schedule: 'cosine' }),
    }
    const fitted = await run(fit(gpOf(lengthscale, 0.05), tasks, { ...training, steps: 100 }))
    // Each task holds about one unit of Fisher information on log ℓ, and the last 400 or so decide: an error near 0.05.
    expect(Math.abs(Math.log(Number(learned(fitted, lengthscale).value) / 0.5))).toBeLessThan(0.2)
  })

  it("is scored in the data's units when it standardises", async () => {
    const subject = model(Process.gp(Kernel.rbf()), Likelihood.gaussian(), { standardize: true })
    const taken = await run(Tasks.take(tasks, { count: 4 }))
    const stretched = ({ x, y }: (typeof taken)[0]['context']) => ({
      x: x.map(([one]) => 3 * one + 1),
      y: y.map(([one]) => 10 * one - 7),
    })
    const valuesOn = async (given: Tasks): Promise<number[]> => {
      const fitted = await run(fit(subject, given, { steps: 0, ...interpreted }))
      return [fitted.value, (await run(score(fitted, given))).tgtJoint]
    }
    const other = Tasks.from(
      taken.map(({ context, target }) => ({ context: stretched(context), target: stretched(target) })),
    )
    expectClose(
      await valuesOn(other),
      (await valuesOn(Tasks.from(taken))).map((value) => value - Math.log(10)),
    )
  })
})
