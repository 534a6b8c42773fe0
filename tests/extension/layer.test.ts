import {
  evaluate,
  fit,
  Gaussian,
  Kernel,
  Likelihood,
  load,
  model,
  Objective,
  Param,
  parameters,
  predict,
  Process,
  run,
  sample,
  save,
  Setting,
  Tensor,
  Trait,
} from 'stochos'
import { assertLaws, checkProcess } from 'stochos/properties'
import { describe, expect, it } from 'vitest'
import { expectClose, expectFailure } from '../support/expectations.support.js'

/** Polynomials in the first column: the features are deviation·xᵏ. */
const powers = Process.defineLayer({
  name: 'powers',
  params: { deviation: 1 },
  settings: { degree: Setting.required(Setting.wholeNumber(0)) },
  methods: ({ deviation, degree }) => ({
    basis: (x) => {
      const terms = Array.from({ length: degree + 1 }, (_, power) => Tensor.pow(Tensor.at(x, 0, 1), power))
      return { features: Tensor.mul(deviation, Tensor.stack(terms)) }
    },
  }),
})

const x = Array.from({ length: 24 }, (_, row) => row / 8 - 1.5)
const data = { x, y: x.map((at, row) => 1 - at * at + 0.1 * Math.sin(7 * row)) }
const noise = (variance = 0.05) => Likelihood.gaussian({ variance: Param.fixed(variance) })
const lines = (options = {}) => powers({ degree: 1, deviation: Param.fixed(1), ...options })
const collapsed = { objective: Objective.collapsed() }

/** The GP that `lines` equals: k(x, x′) = 1 + x·x′. */
const equalGp = model(
  Process.gp(Kernel.polynomial({ degree: 1, variance: Param.fixed(1), offset: Param.fixed(1) })),
  noise(),
)

describe("a user's layer", () => {
  it('takes the collapsed bound, which is the evidence of the GP that it equals', async () => {
    const bound = await run(evaluate(model(lines(), noise()), data, collapsed))
    expectClose(bound.value, (await run(evaluate(equalGp, data))).value)
  })

  it("is left by that fit with the GP's posterior, where the ELBO meets the bound", async () => {
    const [layer, gp] = [await run(fit(model(lines(), noise()), data, collapsed)), await run(fit(equalGp, data))]
    expectClose(await run(predict(layer, [-2, 0.3])), await run(predict(gp, [-2, 0.3])))
    expectClose((await run(evaluate(layer, data, { objective: Objective.elbo() }))).value, gp.value)
  })

  it('pays for a residual in the bound: Σ variance/2σ²', async () => {
    const rough = Process.defineLayer({
      name: 'rough',
      methods: () => ({
        basis: (x) => {
          const ones = Tensor.broadcast(1, [x.shape[0]])
          const features = Tensor.stack([ones, Tensor.at(x, 0, 1)])
          return { features, residual: Gaussian.diagonal(Tensor.zeros(ones.shape), Tensor.mul(0.01, ones)) }
        },
      }),
    })
    const bound = await run(evaluate(model(rough(), noise()), data, collapsed))
    expectClose(bound.value, (await run(evaluate(equalGp, data))).value - (24 * 0.01) / (2 * 0.05))
  })

  it('joins a stack at either end, trains, and is saved', async () => {
    const stack = Process.stack(
      lines({ outputs: 2 }),
      Process.sparse(Kernel.rbf(), { inducing: 6 }),
      powers({ degree: 2 }),
    )
    const fitted = await run(fit(model(stack, noise()), data, { steps: 1500 }))
    const found = await run(predict(fitted, [-1, 0, 1]))
    // The data have a deviation of 0.77 about their mean, and lie within 0.1 of 1 − x².
    expectClose(found.mean, [0, 1, 0], 0.2)
    expectClose(await run(predict(await run(load(save(fitted), { definitions: [powers] })), [-1, 0, 1])), found)
  })

  it('keeps the laws, alone and in a stack', async () => {
    await assertLaws(checkProcess(lines({ outputs: 2 }), { cases: 4 }))
    await assertLaws(checkProcess(Process.stack(lines(), lines()), { cases: 4 }))
  })

  it('draws from its prior', async () => {
    const draws = await run(sample(model(lines(), noise()), [0, 1, 2], { count: 4000 }))
    expectClose(draws[0][2] - draws[0][1], draws[0][1] - draws[0][0])
    // Var f(2) = 5, and its estimate has a relative standard error of √(2/4000) = 0.022.
    expectClose(draws.reduce((total, [, , last]) => total + last ** 2, 0) / 4000, 5, 0.1)
  })

  it.each([
    [
      'features by row',
      (x: Tensor) => ({ features: x }),
      'shape [24, 1] as its features. Return a tensor of shape [1, 24]',
    ],
    ['a mean by row', (x: Tensor) => ({ features: Tensor.transpose(x), mean: x }), 'shape [24, 1] as its mean'],
    ['no features', () => ({}) as never, 'undefined as its features'],
  ])('is refused with %s', async (_, basis, message) => {
    const wrong = model(Process.defineLayer({ name: 'wrong', methods: () => ({ basis }) })(), noise())
    for (const options of [{}, collapsed]) await expectFailure(evaluate(wrong, data, options), 'ModelError', message)
  })
})

describe('in a stack', () => {
  /** A deterministic layer, f(x) = 2x. */
  const doubling = (name: string, stacking?: 'bare' | 'never') =>
    Process.define({
      name,
      traits: [Trait.variational],
      stacking,
      methods: () => ({
        at: ({ x }) => {
          const mean = Tensor.mul(2, Tensor.at(x, 0, 1))
          return { gaussian: Gaussian.diagonal(mean, Tensor.zeros(mean.shape)), variational: true }
        },
        initialOutputs: (initial) => {
          const inputs = initial.inputs()
          return inputs && { ...inputs, data: inputs.data.map((value) => 2 * value) }
        },
      }),
    })()
  const initialized = (...layers: Process[]) => run(fit(model(Process.stack(...layers), noise()), data, { steps: 0 }))
  const meanAtOne = async (first: Process): Promise<unknown> =>
    (await run(predict(await initialized(first, doubling('last')), [1]))).mean

  it('a process gets the skip connection unless it declares otherwise, whatever its name', async () => {
    // The mean is over 100 paths, whose noise has a deviation of 2·e^−2.5 = 0.16, or 6e-4 where there is only the jitter.
    for (const name of ['inner', 'stack']) expectClose(await meanAtOne(doubling(name)), [6], 0.01)
    expectClose(await meanAtOne(doubling('own', 'bare')), [4], 1e-4)
    await expectFailure(
      fit(model(Process.stack(doubling('own', 'never'), lines()), noise()), data),
      'ModelError',
      'layers[0]',
      'not a layer',
    )
  })

  it('the next layer initialises from the outputs that a process states', async () => {
    const fitted = await initialized(doubling('own', 'bare'), Process.sparse(Kernel.rbf(), { inducing: 1 }))
    expectClose(parameters(fitted)['process.layers[1].inducingPoints'], [[2 * -0.0625]])
  })

  it("a user's layer initialises from the inputs that reach it", async () => {
    const centred = Process.defineLayer({
      name: 'centred',
      params: { top: Param.frozen() },
      methods: ({ top }) => ({
        basis: (x, { initial }) => {
          const largest = top([], () => Math.max(...(initial?.inputs()?.data ?? [0])))
          return { features: Tensor.transpose(Tensor.sub(x, largest)) }
        },
      }),
    })
    expect(parameters(await initialized(doubling('own', 'bare'), centred()))['process.layers[1].top']).toBe(2 * 1.375)
  })

  it('a layer that samples is refused', async () => {
    const sampling = Process.define({
      name: 'sampling',
      traits: [Trait.variational],
      methods: () => ({
        at: ({ x }) => ({ gaussian: Gaussian.diagonal(Tensor.transpose(x), Tensor.transpose(x)), mixing: 'jointly' }),
      }),
    })
    const stack = model(Process.stack(sampling(), lines()), noise())
    await expectFailure(evaluate(stack, data), 'ModelError', 'layers[0]: it gives a mixture')
  })
})

describe("a user's objective with a closed-form optimum", () => {
  it('sets the posterior as the objective that it builds on does', async () => {
    const halved = Objective.define({
      name: 'halved',
      needs: [Trait.linear, Trait.gaussianNoise],
      value: (problem) => Tensor.mul(0.5, Objective.collapsed().value(problem)),
      closedFormOptimum: (problem) => Objective.collapsed().closedFormOptimum?.(problem) ?? [],
    })
    const fitted = await run(fit(model(lines(), noise()), data, { objective: halved() }))
    expectClose(await run(predict(fitted, [2])), await run(predict(await run(fit(equalGp, data)), [2])))
  })

  it('is refused if it sets what is no parameter', async () => {
    const astray = Objective.define({
      name: 'astray',
      value: (problem) => Objective.elbo().value(problem),
      closedFormOptimum: ({ data }) => [[data.y, data.y]],
    })
    const fitting = fit(model(lines(), noise()), data, { objective: astray() })
    await expectFailure(fitting, 'ModelError', 'Objective.astray', 'what is no parameter')
  })
})

it('a process that claims Trait.linear and has no linear form is refused', async () => {
  const claiming = Process.define({
    name: 'claiming',
    traits: [Trait.linear],
    settings: { of: Setting.required(Setting.process) },
    methods: ({ of }) => ({ at: of.at }),
  })
  await expectFailure(evaluate(model(claiming({ of: lines() }), noise()), data, collapsed), 'ModelError', 'defineLayer')
})
