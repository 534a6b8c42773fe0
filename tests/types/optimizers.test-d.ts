import { type Model, Optimizer, Setting, Tensor } from 'stochos'
import { expectTypeOf } from 'vitest'

const momentum = Optimizer.define({
  name: 'momentum',
  settings: { rate: Setting.required(Setting.positiveNumber) },
  state: ['velocity'],
  coefficients: ({ step }, { rate }) => ({ rate: rate / (step + 1) }),
  update: ({ point, gradient, state, coefficients }, settings) => {
    expectTypeOf(settings.rate).toEqualTypeOf<number>()
    // @ts-expect-error No such state is declared.
    void state.speed
    // @ts-expect-error No such coefficient is returned.
    void coefficients.decay
    return { point: Tensor.add(point, Tensor.mul(coefficients.rate, state.velocity)), state: { velocity: gradient } }
  },
})

expectTypeOf(momentum({ rate: 0.1 })).toEqualTypeOf<Optimizer>()
// @ts-expect-error The rate is required.
momentum()
// @ts-expect-error A definition needs an update or a search.
Optimizer.define({ name: 'empty' })

Optimizer.define({
  name: 'still',
  settings: { starts: Setting.optional(Setting.wholeNumber(1), 1) },
  starts: ({ starts }) => starts,
  async *search({ start }, { starts }) {
    yield start
    return starts > 1 ? 'stalled' : 'converged'
  },
})

// Testing the name tells the settings of the built-ins.
declare const optimizer: NonNullable<Model['training']['optimizer']>
expectTypeOf(optimizer.name === 'adam' ? optimizer.values.rate : optimizer.values.restarts).toEqualTypeOf<number>()
