import { pipe } from 'fp-ts/lib/function.js'
import { describe, expect, it } from 'vitest'
import { sizeOf } from '../../dsl/tensor/shape.js'
import { allBackends } from '../support/backends.support.js'
import {
  type Backend,
  condition,
  Encoder,
  evaluate,
  fit,
  gram,
  Kernel,
  learnedPrior,
  Likelihood,
  Mean,
  type Model,
  model,
  Models,
  Network,
  Objective,
  Optimizer,
  Param,
  parameters,
  predict,
  Process,
  reference,
  run,
  sample,
  score,
  Tasks,
  Tensor,
} from '../../src/index.js'
import { expectClose, expectFailure, untyped } from '../support/expectations.support.js'
import { average, posterior, rbf } from '../support/textbook.support.js'
import { nodesOf, watched } from '../support/watched-backend.support.js'
import { dot } from './formulas.support.js'
import { numbersIn } from './models.support.js'
import { momentsOf, plainOf, upTo } from './neural-formulas.support.js'
import { curve, kinds, lively, nothing, pairsOf, precisely, script, splitOf, surface, tiny } from './neural.support.js'

const others = allBackends.flatMap((backend, place) =>
  backend === reference() ? [] : [[`${backend.name} (${place})`, backend] as const],
)

describe.each(kinds)('%s', (kind) => {
  const splits = [splitOf(0, 2, surface), splitOf(3, 1, surface), splitOf(2, 2, surface)]
  const outcomeOn = async (backend: Backend) => {
    // A large epsilon makes Adam's steps follow the size of the gradient, and not only its sign.
    const training = { optimizer: Optimizer.adam({ rate: 0.1, epsilon: 10 }), steps: 2, batchSize: 2 }
    const subject = await lively(tiny(kind, surface))
    const fitted = await run(fit(subject, Tasks.from(splits), { ...training, backend, precision: 'float64' }))
    const prediction = await run(
      predict(await run(condition(fitted, splits[1].context)), splits[0].target.x, { paths: 2 }),
    )
    expect(parameters(fitted)).not.toEqual(parameters(subject))
    return { history: fitted.history, values: parameters(fitted), prediction: { ...prediction } }
  }
  let expected: ReturnType<typeof outcomeOn> | undefined

  it.each(others)('fits and predicts on %s as it does on the reference', async (_name, backend) => {
    expectClose(await outcomeOn(backend), await (expected ??= outcomeOn(reference())))
  })
})

describe('programs', () => {
  it('are no more for many ragged batches than for two', async () => {
    const tasks = Tasks.split([pairsOf(9, curve, 'series')], { context: [1, 6], target: [1, 6], empty: 0.2 })
    const compiledIn = async (steps: number): Promise<number> => {
      const { backend, programs } = watched()
      const { history } = await run(fit(tiny('dknp', curve), tasks, { steps, batchSize: 2, backend }))
      expect(new Set(history.filter(Number.isFinite)).size).toBeGreaterThanOrEqual(steps)
      return programs.length
    }
    const few = await compiledIn(2)
    expect(await compiledIn(12)).toBe(few)
    expect(few).toBeLessThanOrEqual(3)
  })

  it('hold no dense matrix for a whole colour image', async () => {
    const { backend, programs } = watched()
    const design = { inputs: 2, outputs: 3 }
    const x = Tasks.pixels({ height: 32, width: 32 })
    const fitted = await run(condition(tiny('dknp', design), pairsOf(5, design, 'pixels'), { backend }))
    const { variance } = await run(predict(fitted, x))
    const draws = await run(sample(fitted, x, { count: 2, latent: false }))
    expect(numbersIn([variance, draws]).filter(Number.isFinite)).toHaveLength(3 * 3072)
    // The widest row is two heads' scores for a context padded to 8. One chunk of pixels alone would need 1536².
    expect(Math.max(...nodesOf(programs).map(({ shape }) => sizeOf(shape)))).toBeLessThanOrEqual(1024 * 16)
  })
})

const noiseless = Likelihood.gaussian({ variance: Param.fixed(0) })
const toWidth = (outputs: number) => Encoder.through(Network.affine({ outputs }))

describe('padding is no point that the data lack', () => {
  const logarithm = Network.fromFunction(Tensor.log)
  const embed = Encoder.through(Network.compose(logarithm, Network.affine({ outputs: 2 })))
  const [queries, keys] = [embed(Encoder.queries()), embed(Encoder.contextInputs())]
  const values = pipe(Encoder.contextOutputs(), Encoder.through(logarithm), toWidth(2))
  const attending = model(
    Process.neural(Encoder.attention({ queries, keys, values, heads: 1 }), { inputs: 1 }),
    noiseless,
  )
  const growth = Mean.define({
    name: 'growth',
    params: { rate: 1 },
    value: (x, { rate }) => Tensor.mul(rate, Tensor.log(x)),
  })
  const short = { context: nothing, target: { x: [2], y: [1] } }
  const long = { context: { x: [1], y: [2] }, target: { x: [3], y: [1] } }

  it('so an encoder may take the logarithm of a context', async () => {
    const fitted = await run(condition(attending, long.context, precisely))
    const [weights, bias] = Object.entries(parameters(fitted)).flatMap(([name, value]) =>
      name.includes('values') ? [numbersIn(value)] : [],
    )
    // All attention goes to the one point, so the mean is its first value.
    expectClose((await run(predict(fitted, [3]))).mean, [Math.log(2) * weights[0] + bias[0]])
  })

  it.each([
    ['an encoder', attending],
    ['a mean', model(Process.gp(Kernel.rbf(), { mean: growth() }), Likelihood.gaussian())],
  ])('so %s may take logarithms in a batch that is not full', async (_name, subject) => {
    const outcomeOf = async (splits: Parameters<typeof Tasks.from>[0]): Promise<number[]> => {
      const { value, gradient } = await run(evaluate<string>(subject, Tasks.from(splits), precisely))
      return [value, ...numbersIn(Object.values(gradient))]
    }
    const [first, second] = [await outcomeOf([short]), await outcomeOf([long])]
    const expected = first.map((value, place) => average([value, ...upTo(16).map(() => second[place])]))
    expectClose(await outcomeOf([short, ...upTo(16).map(() => long)]), expected)
  })
})

describe('a learned prior', () => {
  const learnedIn = async (design: typeof curve) => {
    // A context that the model has been given is no part of its prior.
    const fitted = await run(condition(await lively(tiny('dknp', design)), pairsOf(2, design, 'given'), precisely))
    const plain = plainOf('dknp', parameters(fitted), script)
    return { fitted, ...learnedPrior(fitted), headAt: (x: readonly (readonly number[])[]) => plain.base(nothing, x) }
  }

  it.each([
    ['one output', curve],
    ['two outputs', surface],
  ])("is a DKNP's latent prior, with %s", async (_name, design) => {
    const { fitted, kernel, mean, headAt } = await learnedIn(design)
    const { x } = pairsOf(3, design, 'grid')
    const expected = momentsOf([headAt(x)], false)
    const cross = expected.covariance.map((row) => row.slice(design.outputs))
    expectClose(await run(gram(kernel, x, x.slice(1), precisely)), cross)
    for (const subject of [fitted.model, model(Process.gp(kernel, { mean }), Likelihood.gaussian())]) {
      const prior = await run(condition<number, string>(subject, nothing, precisely))
      const found = await run(predict(prior, x, { latent: true, covariance: true }))
      expectClose({ mean: found.mean.flat(), covariance: found.covariance }, expected)
    }
  })

  it('serves in a sum and a product in an exact GP, and stays frozen', async () => {
    const { kernel, mean, headAt } = await learnedIn(curve)
    const combined = Kernel.sum(Kernel.product(kernel, Kernel.rbf({ lengthscale: 2 })), Kernel.rbf({ variance: 0.3 }))
    const subject = model(Process.gp(combined, { mean }), Likelihood.gaussian({ variance: 0.2 }))
    const [x, y, at] = [
      [-1, 0.2, 1.5],
      [0.4, -0.3, 1],
      [0, 2],
    ]
    const one = (point: number) => headAt([[point]])[0]
    const plain = (a: number, b: number): number => dot(one(a).w, one(b).w) * rbf(2, 1)(a, b) + rbf(1, 0.3)(a, b)
    const expected = posterior({ kernel: plain, x, y: y.map((value, row) => value - one(x[row]).mean), noise: 0.2 }, at)
    const found = await run(predict(await run(condition(subject, { x, y }, precisely)), at, { latent: true }))
    expectClose(
      found.mean,
      expected.mean.map((value, row) => value + one(at[row]).mean),
    )
    expectClose(found.variance, expected.variance)
    expect(Object.keys((await run(evaluate(subject, { x, y }, precisely))).gradient)).toHaveLength(5)
  })

  it.each(['cnp', 'np', 'bnp'] as const)('is refused for %s, with the models that have one', async (kind) => {
    const { kernel } = learnedPrior(await run(condition(tiny(kind, curve), nothing, precisely)))
    await expectFailure(gram(kernel, [0], precisely), 'ModelError', 'no prior of low rank', 'DKNP')
  })

  it('is refused on other columns than it was learned on', async () => {
    await expectFailure(gram((await learnedIn(surface)).kernel, [0], precisely), 'ModelError', '2 columns', 'gets 1')
  })
})

describe('invalid uses', () => {
  const [tasks, data] = [Tasks.from([splitOf(2, 1, curve)]), pairsOf(2, curve, 'data')]
  const [queries, keys] = [toWidth(2)(Encoder.queries()), toWidth(2)(Encoder.contextInputs())]
  const pooled = Encoder.pool(keys)

  it.each([
    ['a head of the wrong width', toWidth(3)(queries), 'its width is 3'],
    ['heads that do not divide the width', Encoder.attention({ queries, keys, values: keys, heads: 3 }), '3 heads'],
    ['attending to queries', Encoder.attention({ queries, keys: untyped(queries), values: keys }), 'of the context'],
    ['joining the queries and the context', Encoder.join(queries, keys), 'not of both'],
    [
      'the same, deeper inside',
      Encoder.join(queries, Encoder.pool(untyped(toWidth(2)(Encoder.join(queries, keys))))),
      'not of both',
    ],
    ['a number for an encoder', toWidth(2)(untyped(3)), 'got 3'],
    ['a sum of two widths', Encoder.add(queries, toWidth(3)(pooled)), '2 and 3'],
    ['a latent of odd width', Encoder.add(queries, Encoder.latent()(toWidth(3)(pooled))), 'twice the width'],
    ['a latent and a bootstrap', Encoder.join(Encoder.bootstrap(queries), Encoder.latent()(pooled)), 'Keep one'],
  ])('%s is refused', async (_name, encoder, phrase) => {
    const subject = model(Process.neural(untyped(encoder), { inputs: 1 }), noiseless)
    await expectFailure(evaluate(subject, tasks, precisely), 'ModelError', phrase)
  })

  it.each(kinds)('bad Fourier features are reported at the option of %s', async (kind) => {
    for (const fourier of [true, null, { count: 1 }, { count: 0, highest: 1 }, { count: 1, highest: 1, lowest: 0 }]) {
      const subject: Model<number> = Models[kind]({ inputs: 1, fourier: untyped(fourier) })
      await expectFailure(fit(subject, tasks), 'ModelError', `Models.${kind}.fourier: expected { count, highest }`)
    }
  })

  it.each(['anp', 'banp', 'dknp'] as const)(
    'heads that do not divide the width are reported at the option of %s',
    async (kind) => {
      for (const sizes of [{ width: 1 }, { heads: 3 }]) {
        const subject: Model<number> = Models[kind]({ inputs: 1, ...sizes })
        await expectFailure(fit(subject, tasks), 'ModelError', `Models.${kind}.width`, 'heads that divides')
      }
    },
  )

  it('an exact objective on a latent variable, one data set, known noise and bad options are refused', async () => {
    const cnp = tiny('cnp', curve)
    await expectFailure(fit(tiny('np', curve), tasks, { objective: Objective.exact() }), 'ModelError', 'closed-form')
    await expectFailure(fit(cnp, data), 'DataError', 'many tasks')
    await expectFailure(condition(cnp, { ...data, noise: [1, 1] }), 'ModelError', 'known noise')
    await expectFailure(fit(Models.dknp({ inputs: 1, floor: 1 }), tasks), 'ModelError', 'Models.dknp', 'floor')
    const untargeted = Tasks.from([{ context: data, target: nothing }])
    await expectFailure(
      score(await run(condition(cnp, nothing, precisely)), untargeted),
      'DataError',
      'none has a target',
    )
  })
})
