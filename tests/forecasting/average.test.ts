import { describe, it } from 'vitest'
import { harmonics, line } from '../../dsl/models/series/parts.js'
import { assertLaws, checkKernel } from '../../properties/index.js'
import { condition, Kernel, Likelihood, Mean, model, observe, predict, Process, run } from '../../src/index.js'
import { expectClose, expectFailure, untyped } from '../support/expectations.support.js'
import { observed, range } from '../support/random.support.js'

const data = observed([0.3, 1.1, 1.9, 2.2, 3.7, 4.1, 5.6], Math.sin, 0.2)
const at = [0.7, 4.5, 7]
const terms = [
  [Kernel.matern52({ lengthscale: 3 }), Kernel.matern12({ variance: 0.2 })],
  [line({ centre: 2 }), harmonics({ period: 5, orders: [1, 3], shares: [0.7, 0.3] })],
]
const means = [Mean.constant({ value: 0.5 }), Mean.constant({ value: -1 })]
const membersOf = (exact: typeof Process.stateSpace) =>
  terms.map((own, member) => exact(Kernel.sum(...own), { mean: means[member] }))
const [shares, noises, noise] = [[0.75, 0.25], [0.5, 2], 0.1]
const options = { weights: [3, 1], noises, components: ['slow', 'quick'] }
const averageOf = (members: Process[]) =>
  model(Process.average(members, options), Likelihood.gaussian({ variance: noise }))
const weighted = (term: (member: number) => number): number => shares[0] * term(0) + shares[1] * term(1)

const alone = await Promise.all(
  membersOf(Process.gp).map((member, place) =>
    run(condition(model(member, Likelihood.gaussian({ variance: noise * noises[place] })), data)),
  ),
)

describe.each([
  ['dense', Process.gp],
  ['state-space', Process.stateSpace],
] as const)('an average of %s members', async (_, exact) => {
  const averaged = averageOf(membersOf(exact))
  const fitted = await run(condition(averaged, data))

  it('has the mean and the covariance of the mixture of their own posteriors', async () => {
    const own = await Promise.all(alone.map((one) => run(predict(one, at, { latent: true, covariance: true }))))
    const mean = at.map((_, row) => weighted((member) => own[member].mean[row]))
    const covariance = range(3, (row) =>
      range(
        3,
        (column) =>
          weighted((k) => own[k].covariance[row][column] + own[k].mean[row] * own[k].mean[column]) -
          mean[row] * mean[column],
      ),
    )
    const found = await run(predict(fitted, at, { latent: true, covariance: true }))
    expectClose([found.mean, found.covariance], [mean, covariance])
  })

  it('gives a component by name, and the first has the mean', async () => {
    const partOf = (component: number | 'mean') =>
      Promise.all(alone.map(async (one) => (await run(predict(one, at, { component }))).mean))
    const [slow, quick, level] = await Promise.all([partOf(0), partOf(1), partOf('mean')])
    const found = await Promise.all(options.components.map((component) => run(predict(fitted, at, { component }))))
    expectClose(
      found[0].mean,
      range(3, (row) => weighted((member) => slow[member][row] + level[member][row])),
    )
    expectClose(
      found[1].mean,
      range(3, (row) => weighted((member) => quick[member][row])),
    )
  })

  it('observes a further row as if it had been there', async () => {
    const earlier = await run(condition(averaged, { x: data.x.slice(0, -1), y: data.y.slice(0, -1) }))
    const later = await run(observe(earlier, { x: data.x.slice(-1), y: data.y.slice(-1) }))
    expectClose(await run(predict(later, at)), await run(predict(fitted, at)))
  })
})

describe('an average', () => {
  const members = membersOf(Process.gp)
  const conditioned = (process: Process) => condition(untyped(model(process, Likelihood.gaussian())), data)

  it('has the slope of a smooth component, and refuses that of a rough one', async () => {
    const fitted = await run(condition(averageOf(members), data))
    const { mean } = await run(predict(fitted, [2 - 1e-5, 2 + 1e-5], { component: 'slow' }))
    const slope = await run(predict(fitted, [2], { component: 'slow', derivative: 0 }))
    expectClose(slope.mean, [(mean[1] - mean[0]) / 2e-5], 1e-6)
    await expectFailure(predict(fitted, [2], { component: 'quick', derivative: 0 }), 'OptionError', 'matern12')
    await expectFailure(predict(fitted, [2], { derivative: 0 }), 'OptionError', 'matern12')
  })

  it('names the faults of its arguments', async () => {
    await expectFailure(conditioned(Process.average([])), 'ModelError', 'there are none')
    await expectFailure(
      conditioned(Process.average(members, { weights: [1, 2, 3] })),
      'ModelError',
      'one for each member',
    )
    await expectFailure(conditioned(Process.average(members, { noises: [1, -1] })), 'ModelError', 'above 0')
    await expectFailure(
      conditioned(Process.average(members, { components: ['all'] })),
      'ModelError',
      'no sum of 1 part',
    )
    await expectFailure(conditioned(Process.average([Process.sparse(Kernel.rbf())])), 'ModelError', 'no exact process')
    const fitted = await run(condition(averageOf(members), data))
    await expectFailure(predict(fitted, at, { component: 'trend' }), 'OptionError', '"slow", "quick"')
  })
})

it.each(terms[1])("the forecaster's kernel $name obeys the laws", async (kernel) => {
  await assertLaws(checkKernel(kernel, { columns: [1] }))
})
