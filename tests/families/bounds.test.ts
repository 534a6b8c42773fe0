import { describe, expect, it } from 'vitest'
import {
  type Data,
  evaluate,
  fit,
  type Fitted,
  freeze,
  Implicit,
  Kernel,
  Likelihood,
  Mean,
  model,
  type Model,
  Objective,
  Optimizer,
  parameters,
  predict,
  Process,
  run,
} from '../../src/index.js'
import { convergence, expectClose, expectFailure, untyped } from '../support/expectations.support.js'
import { logEvidence, posterior, rbf, total } from '../support/textbook.support.js'
import { centred, dot, networkFunctions, under } from './formulas.support.js'
import { interpreted, plane, regression, shaken, started } from './models.support.js'

const elboOf = async (subject: Fitted<number> | Model<number>, data: Data): Promise<number> =>
  (await run(evaluate(subject, data, { objective: Objective.elbo(), ...interpreted }))).value

const collapsing = { objective: Objective.collapsed(), steps: 0, ...interpreted }
const joint = { latent: true, covariance: true } as const
const noise = 0.2
const likelihood = freeze(Likelihood.gaussian({ variance: noise }))

describe('a VIP and the moment-matched GP', () => {
  const prior = freeze(Implicit.bayesianNetwork({ hidden: [3] }))
  const vip = model(Process.vip(prior, { functions: 4 }), likelihood)
  const matched = model(Process.momentMatched(prior, { functions: 4 }), likelihood)
  const points = [
    [0.3, -0.4],
    [2, 1],
  ]

  const textbook = async () => {
    const functions = networkFunctions(under(parameters(await started(vip, regression)), 'process'), [3, 1])
    const basis = (x: number[]) => centred(functions(x).flat())
    const problem = {
      kernel: (first: number[], second: number[]) => dot(basis(first).phi, basis(second).phi),
      x: plane.x,
      y: plane.y.map((value, row) => value - basis(plane.x[row]).m),
      noise,
    }
    const { mean, covariance } = posterior(problem, points)
    return {
      evidence: logEvidence(problem),
      mean: mean.map((value, row) => value + basis(points[row]).m),
      covariance: covariance(),
    }
  }

  it('have the evidence and the posterior of the textbook GP, the VIP at its best q', async () => {
    const { evidence, ...expected } = await textbook()
    const [exact, best] = [await started(matched, regression), await run(fit(vip, regression, collapsing))]
    expect(parameters(exact)['process.draws']).toEqual(parameters(best)['process.draws'])
    expectClose([exact.value, best.value, await elboOf(best, regression)], [evidence, evidence, evidence])
    for (const fitted of [exact, best]) {
      const { mean, covariance } = await run(predict(fitted, points, joint))
      expectClose({ mean, covariance }, expected)
    }
  })

  it('meet when q is trained, and the ELBO never passes the evidence on the way', async () => {
    const { evidence } = await textbook()
    const start = await shaken(vip, regression)
    const { history, value } = await run(fit(start, regression, { optimizer: Optimizer.lbfgs() }))
    expect(history[0]).toBeLessThan(evidence - 1)
    expect(Math.max(...history)).toBeLessThanOrEqual(evidence)
    expectClose(value, evidence, convergence ** 2)
  })
})

describe('a sparse GP', () => {
  const data = { x: [-1.7, -0.9, 0.4, 1.3, 2.4], y: [-0.8, -1.1, 0.3, 1.2, 0.9] }
  const problem = { kernel: rbf(0.8, 1.5), x: data.x, y: data.y.map((value) => value - 0.4), noise }
  const sparse = (inducing: number[]) =>
    model(
      Process.sparse(freeze(Kernel.rbf({ lengthscale: 0.8, variance: 1.5 })), {
        mean: freeze(Mean.constant({ value: 0.4 })),
        inducing,
        learnInducing: false,
        jitter: 0,
      }),
      likelihood,
    )

  it('is exact when its inducing points are the data', async () => {
    const best = await run(fit(sparse(data.x), data, collapsing))
    expectClose([best.value, await elboOf(best, data)], [logEvidence(problem), logEvidence(problem)])
    const expected = posterior(problem, [-3, 0, 1.3])
    const { mean, covariance } = await run(predict(best, [-3, 0, 1.3], joint))
    expectClose([mean, covariance], [expected.mean.map((value) => value + 0.4), expected.covariance()])
    expect(await elboOf(await shaken(best.model, data), data)).toBeLessThan(logEvidence(problem))
  })

  it("has Titsias's bound with fewer, which rises with each one and stays below the evidence", async () => {
    const bounds: number[] = []
    for (const inducing of [[0], [0, 2], [0, 2, -1]]) {
      const left = posterior({ ...problem, x: inducing, y: inducing, noise: 0 }, data.x).covariance()
      const kernel = (i: number, j: number): number => problem.kernel(data.x[i], data.x[j]) - left[i][j]
      const rows = data.x.map((_, row) => row)
      const { value } = await run(evaluate(sparse(inducing), data, { objective: collapsing.objective, ...interpreted }))
      expectClose(
        value,
        logEvidence({ ...problem, kernel, x: rows }) - total(rows.map((i) => left[i][i])) / (2 * noise),
      )
      bounds.push(value)
    }
    const rising = [...bounds, logEvidence(problem)]
    expect(rising.toSorted((first, second) => first - second)).toEqual(rising)
  })
})

describe('the collapsed bound', () => {
  const gaps = plane.pairs.map((pair, row) => pair.map((value, output) => (row % 3 === output ? null : value)))
  const known = plane.pairs.map((_, row) => [row % 2 ? null : 0.05, 0.3])

  describe.each([
    ['a sparse GP', Process.sparse(Kernel.rbf(), { outputs: 2, inducing: 3 })],
    [
      'a VIP with shared functions',
      Process.vip(Implicit.randomFeatures({ features: 5 }), { outputs: 2, functions: 3 }),
    ],
    ['a full VIP', Process.vip(Implicit.randomFeatures({ features: 5, outputs: 2 }), { outputs: 2, functions: 3 })],
  ])('of %s with two outputs', (_name, process) => {
    it.each([
      ['complete data', { y: plane.pairs }],
      ['gaps', { y: gaps }],
      ['known noise', { y: plane.pairs, noise: known }],
      ['an output that is never observed', { y: plane.y, output: plane.y.map(() => 1) }],
    ])('is the ELBO after its fit, which no change of q can raise: %s', async (_kind, observed) => {
      const data = { x: plane.x, ...observed }
      const subject = model(process, Likelihood.gaussian({ variance: [0.2, 0.5] }), { standardize: true })
      const fitted = await run(fit(subject, data, { ...collapsing, steps: 2 }))
      const { value, gradient } = await run(evaluate(fitted, data, { objective: Objective.elbo() }))
      expect(fitted.value).toBeGreaterThan(fitted.history[0])
      expectClose(value, fitted.value)
      const slopes = [gradient['process.posteriorMean'], gradient['process.posteriorFactor']].flat(2)
      expectClose(
        slopes,
        slopes.map(() => 0),
      )
    })
  })

  it('refuses a stack, and labels', async () => {
    const layer = () => Process.sparse(Kernel.rbf(), { inducing: 2 })
    const [deep, classifier] = [
      model(Process.stack(layer(), layer()), likelihood),
      model(layer(), Likelihood.bernoulli()),
    ]
    const data = { x: plane.x, y: plane.labels }
    await expectFailure(fit(deep, data, untyped(collapsing)), 'ModelError', 'a single sparse or VIP layer')
    await expectFailure(fit(classifier, data, untyped(collapsing)), 'ModelError', 'a Gaussian likelihood')
  })
})
