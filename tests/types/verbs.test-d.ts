// Compiled by types.test.ts, and never run.
import { pipe } from 'fp-ts/lib/function.js'
import { concatAll } from 'fp-ts/lib/Monoid.js'
import * as TE from 'fp-ts/lib/TaskEither.js'
import { describe, expectTypeOf, it } from 'vitest'
import {
  condition,
  evaluate,
  fit,
  freeze,
  gram,
  Kernel,
  learned,
  Likelihood,
  Mean,
  model,
  Network,
  Objective,
  observe,
  Optimizer,
  Param,
  predict,
  Prior,
  Process,
  run,
  sample,
  score,
  Setting,
  type StochosError,
  Tensor,
} from '../../src/index.js'

const x = [0, 1]
const data = { x, y: [1, 2] }
const rbf = Kernel.rbf()
const pair = pipe(Kernel.matern52(), Kernel.coregionalize({ outputs: 2 }))
const single = model(Process.gp(rbf), Likelihood.gaussian())
const double = model(Process.gp(pair), Likelihood.gaussian())
const [one, two] = [await run(fit(single, data)), await run(fit(double, data))]

const meanUnder = async <Outputs extends number>(kernel: Kernel<Outputs>) =>
  (await run(predict(await run(fit(model(Process.gp(kernel), Likelihood.gaussian()), data)), x))).mean

describe('a prediction', () => {
  it('has a number at each point for one output, and a list for several', async () => {
    const [flat, nested] = [await run(predict(one, x)), await run(predict(two, x))]
    expectTypeOf(flat.mean).toEqualTypeOf<number[]>()
    expectTypeOf(flat.variance).toEqualTypeOf<number[]>()
    expectTypeOf(nested.mean).toEqualTypeOf<number[][]>()
    expectTypeOf(nested.variance).toEqualTypeOf<number[][]>()
    expectTypeOf((await run(sample(single, x)))[0]).toEqualTypeOf<number[]>()
    expectTypeOf((await run(sample(two, x)))[0]).toEqualTypeOf<number[][]>()
  })

  it('keeps that through condition, observe and a further fit', async () => {
    expectTypeOf((await run(predict(await run(condition(single, data)), x))).mean).toEqualTypeOf<number[]>()
    expectTypeOf((await run(predict(await run(observe(two, data)), x))).mean).toEqualTypeOf<number[][]>()
    expectTypeOf((await run(predict(await run(fit(two, data)), x))).mean).toEqualTypeOf<number[][]>()
  })

  it('keeps that through every combinator', async () => {
    const wrapped = pipe(pair, Kernel.scale(2), Kernel.select([0]), Kernel.warp(Network.tanh()))
    expectTypeOf(await meanUnder(wrapped)).toEqualTypeOf<number[][]>()
    expectTypeOf(await meanUnder(Kernel.sum(rbf, pair))).toEqualTypeOf<number[][]>()
    expectTypeOf(await meanUnder(Kernel.product(pair, rbf))).toEqualTypeOf<number[][]>()
    expectTypeOf(await meanUnder(Kernel.changePoint(rbf, pair))).toEqualTypeOf<number[][]>()
    expectTypeOf(await meanUnder(freeze(learned(two, pair)))).toEqualTypeOf<number[][]>()
    expectTypeOf(await meanUnder(Kernel.sum(rbf, Kernel.changePoint(rbf, Kernel.scale()(rbf))))).toEqualTypeOf<
      number[]
    >()
    expectTypeOf(await meanUnder(concatAll(Kernel.sumMonoid)([rbf, rbf]))).toEqualTypeOf<number[]>()
  })

  it('may be either if the number of outputs is not known', async () => {
    expectTypeOf(await meanUnder(Kernel.coregionalize({ outputs: x.length })(rbf))).toEqualTypeOf<
      number[] | number[][]
    >()
  })

  it('surely has a covariance and quantiles only if they were asked for', async () => {
    const full = await run(predict(one, x, { covariance: true, quantiles: [0.1, 0.9] }))
    expectTypeOf(full.covariance).toEqualTypeOf<number[][]>()
    expectTypeOf(full.quantiles).toEqualTypeOf<number[][]>()
    expectTypeOf((await run(predict(two, x, { quantiles: [0.5] }))).quantiles).toEqualTypeOf<number[][][]>()

    const plain = await run(predict(one, x, { latent: true }))
    // @ts-expect-error No covariance was asked for.
    void plain.covariance[0]
    // @ts-expect-error No quantiles were asked for.
    void plain.quantiles[0]
    // @ts-expect-error The option may be false.
    void (await run(predict(one, x, { covariance: x.length > 1 }))).covariance[0]
  })
})

describe('other results', () => {
  it('are plain numbers', async () => {
    expectTypeOf(await run(gram(pair, x))).toEqualTypeOf<number[][]>()
    expectTypeOf((await run(score(one, data))).rmse).toEqualTypeOf<number>()
    expectTypeOf(
      (await run(evaluate(single, data, { objective: Objective.leaveOneOut() }))).value,
    ).toEqualTypeOf<number>()
    expectTypeOf(learned(one, Param.positive(1)).value).toEqualTypeOf<number>()
    expectTypeOf(learned(one, Param.real([1, 2])).value).toEqualTypeOf<readonly number[]>()
  })

  it('compose as TaskEither', () => {
    const means = pipe(
      fit(single, data),
      TE.flatMap((fitted) => predict(fitted, x)),
      TE.map(({ mean }) => mean),
    )
    expectTypeOf(means).toEqualTypeOf<TE.TaskEither<StochosError, number[]>>()
  })

  it('fail with an error that narrows by its tag', () => (error: StochosError) => {
    if (error._tag === 'MemoryError') expectTypeOf(error.neededBytes).toEqualTypeOf<number>()
    // @ts-expect-error Only a MemoryError has a size.
    if (error._tag === 'DataError') void error.neededBytes
  })
})

describe('a definition', () => {
  it('receives tensors for parameters, values for settings and functions for parts', async () => {
    const mine = Kernel.define({
      name: 'mine',
      params: { scale: 1, weights: Param.deferred() },
      settings: {
        of: Setting.required(Setting.kernel),
        by: Setting.optional(Setting.network, Network.tanh()),
        mode: Setting.optional(Setting.oneOf('near', 'far'), 'near'),
        limit: Setting.optional(Setting.finiteNumber),
      },
      value: (x, y, { scale, weights, of, by, mode, limit }) => {
        expectTypeOf(x).toEqualTypeOf<Tensor>()
        expectTypeOf(scale).toEqualTypeOf<Tensor>()
        expectTypeOf(weights([2], (draws) => draws.normal())).toEqualTypeOf<Tensor>()
        expectTypeOf(mode).toEqualTypeOf<'near' | 'far'>()
        expectTypeOf(limit).toEqualTypeOf<number | undefined>()
        return of(by(x), by(y))
      },
    })

    expectTypeOf(await meanUnder(mine({ of: rbf, scale: [1, 2], mode: 'far' }))).toEqualTypeOf<number[]>()
    expectTypeOf(await meanUnder(mine({ of: pair, scale: Param.fixed(1) }))).toEqualTypeOf<number[][]>()
    // @ts-expect-error The kernel is required.
    mine({ scale: 2 })
    // @ts-expect-error So are the options, then.
    mine()
    // @ts-expect-error There is no such mode.
    mine({ of: rbf, mode: 'middle' })
    // @ts-expect-error A setting cannot be trained.
    mine({ of: rbf, limit: Param.real(1) })
    // @ts-expect-error There is no such option.
    mine({ of: rbf, scales: 2 })
  })

  it('names only the parameters that it declares', () => {
    // @ts-expect-error There is no parameter called width.
    Kernel.define({ name: 'mine', params: { scale: 1 }, value: (_x, _y, { width }) => width })
    // @ts-expect-error There is no parameter called width.
    Kernel.define({ name: 'mine', params: { scale: 1 }, perColumn: ['width'], value: () => 1 })
    // @ts-expect-error The value is a tensor or a number.
    Kernel.define({ name: 'mine', value: (x, y) => [x, y] })
  })

  it('types the options of a mean, a network and a prior alike', () => {
    const level = Mean.define({ name: 'level', params: { height: 0 }, value: (_, { height }) => height })
    const settings = { power: Setting.required(Setting.wholeNumber(1)) }
    const raised = Network.define({ name: 'raised', settings, value: (point, { power }) => Tensor.pow(point, power) })
    const heavy = Prior.define({ name: 'heavy', settings, logDensity: (value, { power }) => Tensor.mul(-power, value) })
    const height = Param.real(1, { prior: heavy({ power: 2 }) })
    Process.gp(Kernel.warp(raised({ power: 2 }))(rbf), { mean: level({ height }) })
    // @ts-expect-error A parameter is numbers.
    level({ height: 'tall' })
    // @ts-expect-error The power is required.
    raised({})
    // @ts-expect-error The power is a number.
    heavy({ power: '2' })
  })
})

describe('the compiler refuses', () => {
  it('misspelt and mistyped options', () => {
    // @ts-expect-error It is lengthscale.
    Kernel.rbf({ lengthScale: 1 })
    // @ts-expect-error The order is 0, 1 or 2.
    Kernel.arcCosine({ order: 3 })
    // @ts-expect-error A fixed value has no prior.
    Param.fixed(1, { prior: Prior.normal() })
    // @ts-expect-error The rate belongs to Adam.
    Optimizer.lbfgs({ rate: 0.1 })
    // @ts-expect-error It is steps.
    fit(single, data, { iterations: 5 })
    // @ts-expect-error There is no such precision.
    gram(rbf, x, { precision: 'float16' })
  })

  it('a part in the wrong place', () => {
    // @ts-expect-error The constructor was not called.
    Process.gp(Kernel.rbf)
    // @ts-expect-error A mean is no kernel.
    Kernel.sum(rbf, Mean.zero())
    // @ts-expect-error A kernel is no mean.
    Process.gp(rbf, { mean: rbf })
    // @ts-expect-error A kernel is no process.
    model(rbf, Likelihood.gaussian())
    // @ts-expect-error The kernel has two outputs.
    Kernel.coregionalize({ outputs: 3 })(pair)
  })

  it('a verb on the wrong thing', () => {
    // @ts-expect-error The model has met no data.
    predict(single, x)
    // @ts-expect-error The fit was not run.
    predict(fit(single, data), x)
    // @ts-expect-error There is no y.
    fit(single, { x })
  })

  it("JavaScript's arithmetic on tensors, and arrays in place of them", () => {
    // @ts-expect-error A tensor is no number.
    void (Tensor.iota(2) * 2)
    // @ts-expect-error An array is no tensor.
    Tensor.add([1, 2], 1)
    // @ts-expect-error Subtraction takes two operands.
    Tensor.sub(1, 2, 3)
  })
})
