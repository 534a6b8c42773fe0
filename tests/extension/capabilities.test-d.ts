import {
  Encoder,
  type EvalOptions,
  fit,
  type Given,
  Implicit,
  Likelihood,
  model,
  Objective,
  Process,
  Setting,
  type Tasks,
  Tensor,
  Trait,
} from 'stochos'
import { expectTypeOf, it } from 'vitest'

declare const tasks: Tasks
const data = { x: [0], y: [0] }

it('a layer has its widths, its settings and its traits in its type', () => {
  const layer = Process.defineLayer({
    name: 'layer',
    settings: { size: Setting.required(Setting.wholeNumber(1)) },
    methods: ({ size }) => ({ basis: (x) => ({ features: Tensor.zeros([size, x.shape[0]]) }) }),
  })
  expectTypeOf(layer({ size: 1, outputs: 3 }).outputs).toEqualTypeOf<3>()
  fit(model(layer({ size: 1 }), Likelihood.gaussian()), data, { objective: Objective.collapsed() })
  const stack = Process.stack(layer({ size: 1, outputs: 3 }), layer({ size: 1, inputs: 3 }))
  // @ts-expect-error A stack is not linear in its weights.
  fit(model(stack, Likelihood.gaussian()), data, { objective: Objective.collapsed() })
  // @ts-expect-error The widths do not meet.
  Process.stack(layer({ size: 1, outputs: 3 }), layer({ size: 1, inputs: 2 }))
  // @ts-expect-error The size is required.
  layer({ outputs: 3 })
  // @ts-expect-error There is no such option.
  layer({ size: 1, output: 3 })
})

it('a declared latent path rules out the exact objective', () => {
  const plain = Encoder.define({ name: 'plain', rows: 'queries', value: ({ queries }) => queries })
  const latent = Encoder.define({
    name: 'latent',
    rows: 'queries',
    paths: [Trait.latentPath],
    value: ({ queries }) => queries,
  })
  const exact = { objective: Objective.exact() }
  fit(model(Process.neural(plain(), { inputs: 2 }), Likelihood.gaussian()), tasks, exact)
  // @ts-expect-error A latent path leaves no closed form.
  fit(model(Process.neural(latent(), { inputs: 2 }), Likelihood.gaussian()), tasks, exact)
})

it('the deprecated names still compile', () => {
  expectTypeOf<Given>().toEqualTypeOf<EvalOptions>()
  Implicit.define({ name: 'old', value: (point, _, { noise }) => noise.normal(point.shape) })
  Encoder.define({
    name: 'old',
    rows: 'queries',
    settings: { of: Setting.required(Setting.encoder('queries')) },
    value: (task, { of }) => {
      const { queries, context, noise, owe } = task
      const halved = of({ ...task, owe: (kl, logWeight) => owe(Tensor.mul(0.5, kl), logWeight) })
      return Tensor.add(halved, of({ queries, context, noise, owe }))
    },
  })
})
