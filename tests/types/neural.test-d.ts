// Compiled by types.test.ts, and never run.
import { pipe } from 'fp-ts/lib/function.js'
import { describe, expectTypeOf, it } from 'vitest'
import {
  condition,
  Encoder,
  fit,
  type Kernel,
  learnedPrior,
  Likelihood,
  model,
  Models,
  Network,
  Objective,
  predict,
  Process,
  run,
  sample,
  score,
  Tasks,
} from '../../src/index.js'

const toEight = Encoder.through(Network.affine({ outputs: 8 }))
const [queries, keys] = [toEight(Encoder.queries()), toEight(Encoder.contextInputs())]
const pooled = Encoder.pool(keys)
const tasks = Tasks.draw(Models.curves({ kind: 'rbf' }))
const data = { x: [0], y: [0] }

describe('encoders', () => {
  it('know their rows and widths', () => {
    expectTypeOf(queries).toEqualTypeOf<Encoder<'queries', 8>>()
    expectTypeOf(pooled).toEqualTypeOf<Encoder<'task', 8>>()
    expectTypeOf(Encoder.join(pooled, queries).rows).toEqualTypeOf<'queries'>()
    expectTypeOf(Encoder.attention({ queries, keys, values: keys })).toEqualTypeOf<Encoder<'queries', 8>>()
    expectTypeOf(Encoder.attentionBlock({ queries: keys, keys, values: keys, width: 16 })).toEqualTypeOf<
      Encoder<'context', 16>
    >()
  })

  it('never let queries see each other', () => {
    // @ts-expect-error The keys are of the queries.
    Encoder.attention({ queries, keys: queries, values: keys })
    // @ts-expect-error The values are of the queries.
    Encoder.attentionBlock({ queries, keys, values: queries })
    // @ts-expect-error A mean over the queries.
    Encoder.pool(queries)
    // @ts-expect-error The same, in a pipe.
    pipe(Encoder.join(pooled, queries), Encoder.pool)
    // @ts-expect-error A latent for each query.
    Encoder.latent()(queries)
    // @ts-expect-error A head needs a row for each query.
    Process.neural(keys, { inputs: 1 })
  })

  it('must meet in their widths', () => {
    const [fromEight, fromFour] = [Network.affine({ inputs: 8, outputs: 2 }), Network.affine({ inputs: 4, outputs: 2 })]
    expectTypeOf(pipe(keys, Encoder.through(Network.relu()), Encoder.pool, Encoder.through(fromEight))).toEqualTypeOf<
      Encoder<'task', 2>
    >()
    // @ts-expect-error Eight features meet four inputs.
    Encoder.through(fromFour)(queries)
    // @ts-expect-error The same, through an activation and a mean.
    pipe(keys, Encoder.through(Network.relu()), Encoder.pool, Encoder.through(fromFour))
  })
})

describe('the exact objective', () => {
  const objective = Objective.exact()

  it('suits the presets that have no latent variable', () => {
    fit(Models.cnp({ inputs: 1 }), tasks, { objective })
    fit(Models.banp({ inputs: 1 }), tasks, { objective })
    fit(Models.dknp({ inputs: 1 }), tasks, { objective })
    fit(Models.np({ inputs: 1 }), tasks, { objective: Objective.elbo() })
    // @ts-expect-error An NP has no closed form.
    fit(Models.np({ inputs: 1 }), tasks, { objective })
    // @ts-expect-error Nor has an ANP.
    fit(Models.anp({ inputs: 1 }), tasks, { objective })
  })

  it('suits a custom design unless a latent path lies anywhere in it', () => {
    const modelOf = <Paths extends string>(encoder: Encoder<'queries', number, Paths>) =>
      Process.neural(encoder, { inputs: 1 })
    const [plain, sampling] = [Encoder.join(queries, pooled), Encoder.join(queries, Encoder.latent()(pooled))]
    const attending = Encoder.attentionBlock({ queries: sampling, keys, values: keys })
    fit(model(modelOf(toEight(plain)), Likelihood.gaussian()), tasks, { objective })
    fit(model(modelOf(Encoder.attentionBlock({ queries, keys, values: keys })), Likelihood.gaussian()), tasks, {
      objective,
    })
    // @ts-expect-error The latent path is under a network.
    fit(model(modelOf(toEight(sampling)), Likelihood.gaussian()), tasks, { objective })
    // @ts-expect-error The latent path is under attention.
    fit(model(modelOf(attending), Likelihood.gaussian()), tasks, { objective })
  })
})

describe('results', () => {
  it('have the outputs of the model', async () => {
    const one = await run(condition(await run(fit(Models.anp({ inputs: 1 }), tasks)), data))
    const three = await run(fit(Models.dknp({ inputs: 2, outputs: 3 }), tasks))
    expectTypeOf((await run(predict(one, [0]))).mean).toEqualTypeOf<number[]>()
    expectTypeOf((await run(predict(three, [[0, 0]]))).mean).toEqualTypeOf<number[][]>()
    expectTypeOf((await run(sample(three, [[0, 0]])))[0]).toEqualTypeOf<number[][]>()
    expectTypeOf(learnedPrior(three).kernel).toEqualTypeOf<Kernel<3>>()
    expectTypeOf((await run(score(one, tasks))).allJoint).toEqualTypeOf<number>()
    expectTypeOf((await run(score(one, data))).rmse).toEqualTypeOf<number>()
  })

  it('of the oracle cover the context only with a floor', async () => {
    expectTypeOf(await run(Tasks.oracle(tasks))).toHaveProperty('allJoint')
    expectTypeOf(await run(Tasks.oracle(tasks, { floor: 0 }))).not.toHaveProperty('allJoint')
  })

  it('need options that suit the preset', () => {
    // @ts-expect-error A CNP has no attention.
    Models.cnp({ inputs: 1, heads: 2 })
    // @ts-expect-error Only a DKNP has a rank.
    Models.anp({ inputs: 1, rank: 2 })
  })
})
