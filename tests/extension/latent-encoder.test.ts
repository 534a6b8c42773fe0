import {
  condition,
  Encoder,
  evaluate,
  fit,
  Gaussian,
  Likelihood,
  model,
  Objective,
  Optimizer,
  Param,
  parameters,
  predict,
  Process,
  run,
  Setting,
  Tasks,
  Tensor,
  Trait,
} from 'stochos'
import { assertLaws, checkEncoder } from 'stochos/properties'
import { describe, expect, it } from 'vitest'
import { expectClose, expectFailure, untyped } from '../support/expectations.support.js'

const { add, exp, mul, square, sub } = Tensor

type AnyEncoder = Encoder<'queries', number, string>

const tasks = Tasks.from([{ context: { x: [0], y: [2] }, target: { x: [1], y: [2] } }])
const noNoise = Likelihood.gaussian({ variance: Param.fixed(0) })
const neural = (encoder: AnyEncoder) => model(Process.neural(encoder, { inputs: 1 }), noNoise)
const valueOf = async (encoder: AnyEncoder, objective?: Objective): Promise<number> =>
  (await run(evaluate(neural(encoder), tasks, { objective: untyped(objective) }))).value

/** The features that predict this mean at every query, with unit noise: 0.1 + 0.9·softplus(a) = 1. */
const predicting = (mean: Tensor, queries: Tensor): Tensor =>
  Tensor.broadcast(Tensor.stack([mean, Math.log(Math.E - 1)]), [queries.shape[0], 2])

describe("a user's latent encoder", () => {
  // A level z ~ N(0, 1), with q(z) = N(mean, deviation²) in training.
  const level = Encoder.define({
    name: 'level',
    rows: 'queries',
    paths: [Trait.latentPath],
    params: { mean: 0, logDeviation: 0 },
    value: ({ queries, observed, random, addKl }, { mean, logDeviation }) => {
      const standard = random.normal([])
      if (!observed) return predicting(standard, queries)
      const z = add(mean, mul(exp(logDeviation), standard))
      const kl = sub(mul(0.5, add(square(mean), exp(mul(2, logDeviation)), -1)), logDeviation)
      addKl(kl, add(mul(0.5, sub(square(standard), square(z))), logDeviation))
      return predicting(z, queries)
    },
  })

  it('trains by the ELBO to the exact posterior', async () => {
    const objective = Objective.elbo({ paths: 1000 })
    const found = parameters(
      await run(fit(neural(level()), tasks, { objective, optimizer: Optimizer.adam({ rate: 0.01 }), steps: 600 })),
    )
    // Two observations of 2 under unit noise give N(4/3, 1/3). Without the KL term, q would shrink onto z = 2.
    expectClose(
      [found['process.encoder.mean'], Math.exp(2 * Number(found['process.encoder.logDeviation']))],
      [4 / 3, 1 / 3],
      0.03,
    )
  })

  it('reaches the evidence there by importance weights, at every draw', async () => {
    const exactQ = level({ mean: 4 / 3, logDeviation: -0.5 * Math.log(3) })
    // log N([2, 2]; 0, I + 11ᵀ), for each of the two points.
    const evidence = (-4 / 3 - 0.5 * Math.log(3) - Math.log(2 * Math.PI)) / 2
    expectClose(await valueOf(exactQ, Objective.elbo({ importance: true, paths: 3 })), evidence)
  })

  it('predicts the mixture over its latent', async () => {
    const { variance } = await run(
      predict(await run(condition(neural(level()), { x: [0], y: [2] })), [1], { paths: 4000 }),
    )
    // The latent's share is 1, and is estimated with a standard error of 0.022.
    expectClose(variance, [2], 0.05)
  })

  it('has no exact objective', async () => {
    const latent = model(Process.neural(level(), { inputs: 1 }), noNoise)
    await expectFailure(evaluate(latent, tasks, { objective: untyped(Objective.exact()) }), 'ModelError', 'closed-form')
  })

  it('may read the targets under the laws', () => assertLaws(checkEncoder(level(), { cases: 4 })))
})

describe('a KL divergence counts', () => {
  const reporting = (kl: number, name: 'addKl' | 'owe' = 'addKl'): AnyEncoder =>
    Encoder.define({
      name: 'reporting',
      rows: 'queries',
      value: (input) => {
        input[name](Tensor.constant(kl), Tensor.constant(-kl))
        return predicting(Tensor.constant(2), input.queries)
      },
    })()
  /** Both points lie at the predicted mean, and an objective on tasks is given for each point. */
  const less = (kl: number): number => -0.5 * Math.log(2 * Math.PI) - kl / 2

  it.each([
    ['the ELBO', Objective.elbo()],
    ['the weighted ELBO', Objective.elbo({ importance: true, paths: 2 })],
    ['the α energy', Objective.elbo({ alpha: 1 })],
    ['the default objective', undefined],
    ['the leave-one-out score', Objective.leaveOneOut()],
  ])('in %s, though its encoder declares no latent path', async (_, objective) => {
    expectClose(await valueOf(reporting(1000), objective), less(1000))
    expectClose(await valueOf(reporting(1000, 'owe'), objective), less(1000))
  })

  it('once for an encoder that is used twice, and once for each of two', async () => {
    const mean = Encoder.define({
      name: 'mean',
      rows: 'queries',
      settings: { of: Setting.required(Setting.listOf(Setting.encoder('queries'))) },
      value: (input, { of }) => {
        const copy = { ...input }
        return mul(0.5, add(of[0](copy), of[1](copy)))
      },
    })
    const tied = reporting(10)
    expectClose(await valueOf(mean({ of: [tied, tied] })), less(10))
    expectClose(await valueOf(mean({ of: [tied, reporting(4)] })), less(14))
  })

  it.each([
    ['addKl', 'addKl'],
    ['addKl', 'owe'],
    ['owe', 'addKl'],
  ] as const)('as a combinator rescales it, when that replaces %s and its part calls %s', async (outer, inner) => {
    const halved = Encoder.define({
      name: 'halved',
      rows: 'queries',
      settings: { of: Setting.required(Setting.encoder('queries')) },
      value: (input, { of }) => of({ ...input, [outer]: (kl: Tensor) => input.addKl(mul(0.5, kl)) }),
    })
    expectClose(await valueOf(halved({ of: reporting(10, inner) })), less(5))
    const weighted = evaluate(neural(halved({ of: reporting(10) })), tasks, {
      objective: Objective.elbo({ importance: true }),
    })
    await expectFailure(weighted, 'OptionError', 'no log weight')
  })

  it('or is refused, beside a bootstrap path', async () => {
    const both = Encoder.add(reporting(1), Encoder.bootstrap(Encoder.join(Encoder.queries(), Encoder.queries())))
    await expectFailure(evaluate(neural(both), tasks), 'ModelError', 'both a latent path and a bootstrap path')
  })
})

it.each([
  ['exact', -0.5 * Math.log(2 * Math.PI) - 4.5],
  ['learned', -0.5 * Math.log(2 * Math.PI) - (4.5 + 0.5) / 2],
] as const)(
  'on tasks, a process with %s conditioning is scored on its own share of the points',
  async (conditioning, expected) => {
    const standard = Process.define({
      name: 'standard',
      traits: [Trait.closedForm, Trait.amortized],
      conditioning,
      methods: () => ({
        summarize: () => ({}),
        at: ({ x }) => ({ gaussian: Gaussian.diagonal(Tensor.zeros([x.shape[0]]), Tensor.broadcast(1, [x.shape[0]])) }),
      }),
    })
    const unequal = Tasks.from([{ context: { x: [0], y: [1] }, target: { x: [1], y: [3] } }])
    expect((await run(evaluate(model(standard(), noNoise), unequal))).value).toBeCloseTo(expected, 12)
  },
)
