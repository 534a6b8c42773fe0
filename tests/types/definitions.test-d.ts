import { expectTypeOf } from 'vitest'
import {
  evaluate,
  Gaussian,
  Kernel,
  Likelihood,
  model,
  Objective,
  Process,
  Setting,
  Tensor,
  Trait,
} from '../../src/index.js'

const methods = () => ({ at: () => ({ gaussian: Gaussian.diagonal(Tensor.zeros([1]), Tensor.zeros([1])) }) })
const traits = [Trait.closedForm] as const

// A definition's outputs are 1, a number, or those of a setting.
expectTypeOf(Process.define({ name: 'one', traits, methods })().outputs).toEqualTypeOf<1>()
expectTypeOf(Process.define({ name: 'two', traits, outputs: 2, methods })().outputs).toEqualTypeOf<2>()
expectTypeOf(Kernel.define({ name: 'three', outputs: 3, value: () => 1 })().outputs).toEqualTypeOf<3>()

const settings = { kernel: Setting.required(Setting.kernel) }
const wrapping = Process.define({ name: 'wrapping', settings, traits, outputs: 'kernel', methods })
const coupled = Kernel.coregionalize({ outputs: 2 })(Kernel.rbf())
expectTypeOf(wrapping({ kernel: coupled }).outputs).toEqualTypeOf<2>()

// @ts-expect-error The period must name a parameter.
Kernel.define({ name: 'wave', params: { length: 1 }, period: 'period', value: () => 1 })

const bound = Objective.define({ name: 'bound', needs: [Trait.variational], value: () => Tensor.constant(0) })
const data = { x: [0], y: [0] }
evaluate(model(Process.sparse(Kernel.rbf()), Likelihood.gaussian()), data, { objective: bound() })
// @ts-expect-error The process is not variational.
evaluate(model(wrapping({ kernel: Kernel.rbf() }), Likelihood.gaussian()), data, { objective: bound() })
