import {
  condition,
  crossValidate,
  evaluate,
  fit,
  type Fitted,
  Gaussian,
  Implicit,
  Kernel,
  Likelihood,
  load,
  type Model,
  model,
  Models,
  Objective,
  observe,
  Process,
  run,
  Tensor,
  Trait,
} from 'stochos'
import { describe, expectTypeOf, it } from 'vitest'

const data = { x: [0, 1], y: [1, 2] }
const [rbf, gaussian] = [Kernel.rbf(), Likelihood.gaussian()]
const exact = model(Process.gp(rbf), gaussian)
const sparse = model(Process.sparse(rbf), gaussian)
const belief = (x: Tensor) => ({ gaussian: Gaussian.lowRank(Tensor.zeros([x.shape[0]]), x) })

describe('condition and observe', () => {
  it('do not compile on a variational model', async () => {
    // @ts-expect-error A sparse GP.
    condition(sparse, data)
    // @ts-expect-error A single VIP layer.
    condition(model(Process.vip(Implicit.randomFeatures()), gaussian), data)
    // @ts-expect-error A stack of layers.
    condition(Models.dgp({ inputs: 1, likelihood: Likelihood.bernoulli() }), data)
    // @ts-expect-error A fitted one.
    observe(await run(fit(sparse, data)), data)
    const mine = Process.define({
      name: 'mine',
      traits: [Trait.variational],
      methods: () => ({ at: ({ x }) => belief(x) }),
    })
    // @ts-expect-error A user's own.
    condition(model(mine(), gaussian), data)
  })

  it('compile wherever they may work', async () => {
    expectTypeOf(await run(condition(exact, data))).toEqualTypeOf(await run(observe(exact, data)))
    condition(Models.np({ inputs: 1 }), data)
    condition(sparse as Model, data)
    observe(await run(load(new Uint8Array())), data)
    condition(model(data.x.length > 9 ? Process.gp(rbf) : (Process.sparse(rbf) as Process), gaussian), data)
    condition(exact as Model<1, (typeof exact | typeof sparse)['traits'][number]>, data)
  })

  it('compile in generic functions', () => {
    const given = <Outputs extends number, Traits extends string>(
      subject: Model<Outputs, Traits> | Fitted<Outputs, Traits>,
    ): Promise<Fitted<Outputs, Traits>> => run(condition(subject, data))
    const updated = <Subject extends Fitted>(subject: Subject) => observe(subject, data)
    const under = <Traits extends string>(process: Process<1, Traits>) => condition(model(process, gaussian), data)
    const closed = <Traits extends typeof Trait.closedForm>(subject: Model<1, Traits>) => condition(subject, data)
    type Either = typeof Trait.closedForm | typeof Trait.variational
    const either = <Traits extends Either>(subject: Fitted<1, Traits>) => observe(subject, data)
    void [given, updated, under, closed, either]
  })

  it("compile on a user's variational process that can summarise data, whose type stays assignable", () => {
    const both = Process.define({
      name: 'both',
      traits: [Trait.variational],
      methods: () => ({ at: ({ x }) => belief(x), summarize: ({ y }) => ({ y }) }),
    })
    condition(model(both(), gaussian), data)
    const plain: Process<1, typeof Trait.variational> = both()
    const again: ReturnType<typeof both> = plain
    void again
  })
})

describe('the exact objectives', () => {
  it('do not compile for an exact GP with any other likelihood than the Gaussian', () => {
    const [gp, objective] = [Process.gp(rbf), Objective.exact()]
    const mine = Likelihood.define({
      name: 'mine',
      logDensity: (y, f) => Tensor.sub(y, f),
      mean: (f) => f,
      variance: (f) => f,
    })
    // @ts-expect-error In the options of fit.
    fit(model(gp, Likelihood.poisson()), data, { objective })
    // @ts-expect-error With a user's likelihood.
    fit(model(gp, mine()), data, { objective: Objective.leaveOneOut() })
    // @ts-expect-error In evaluate.
    evaluate(model(gp, Likelihood.studentT()), data, { objective })
    // @ts-expect-error In crossValidate.
    crossValidate(model(gp, Likelihood.bernoulli()), data, { objective })
    // @ts-expect-error In the model's own recipe.
    model(gp, Likelihood.poisson(), { training: { objective } })
  })
})
