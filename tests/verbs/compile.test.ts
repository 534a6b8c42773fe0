import { describe, expect, it } from 'vitest'
import {
  compile,
  defineVerb,
  Gaussian,
  gram,
  Kernel,
  Likelihood,
  model,
  Objective,
  evaluate,
  Process,
  reference,
  run,
  Setting,
  Tensor,
  Trait,
} from '../../src/index.js'
import { expectFailure } from '../support/expectations.support.js'

describe('a compiled function', async () => {
  const linear = await run(
    compile({
      part: Kernel.linear({ variance: 2 }),
      inputs: { x: [2] },
      outputs: ({ part, inputs: { x }, gradient, random }) => {
        const { inputs, parameters } = gradient(part(x, x))
        return { value: part(x, x), byX: inputs.x, byVariance: parameters['kernel.variance'], drawn: random.normal([]) }
      },
    }),
  )
  const outputsAt = async (x: number[], options = {}) => (await run(linear.call({ x }, options))).outputs

  it('gives variance·x·x and its gradients', async () => {
    const { value, byX, byVariance } = await outputsAt([3, 4])
    expect([...value, ...byX, ...byVariance]).toEqual([50, 12, 16, 25])
  })

  it('keeps calls that run together apart, and their parameters too', async () => {
    const calls = [outputsAt([1, 0], { parameters: { 'kernel.variance': 7 } }), outputsAt([2, 0]), outputsAt([0, 3])]
    expect((await Promise.all(calls)).map(({ value }) => value[0])).toEqual([7, 8, 18])
  })

  it('draws the same numbers in one round, and others in another', async () => {
    const [first, second, again] = await Promise.all([0, 1, 0].map((round) => outputsAt([0, 0], { round })))
    expect(again.drawn).toEqual(first.drawn)
    expect(second.drawn).not.toEqual(first.drawn)
  })

  it('refuses a wrong shape, an unknown parameter and one out of its range', async () => {
    await expectFailure(linear.call({ x: [1, 2, 3] }), 'DataError', 'expected shape [2]')
    await expectFailure(linear.call({ x: [1, 2] }, { parameters: { variance: 1 } }), 'OptionError', 'kernel.variance')
    await expectFailure(linear.call({ x: [1, 2] }, { parameters: { 'kernel.variance': 0 } }), 'OptionError', 'range')
  })
})

it("one call's jitter does not reach the next", async () => {
  const factor = await run(
    compile({
      inputs: { k: [2, 2] },
      outputs: ({ inputs }) => ({ factor: Tensor.factorize(inputs.k, { name: 'k' }) }),
    }),
  )
  const [singular, valid] = await Promise.all([
    run(factor.call({ k: [1, 1, 1, 1] })),
    run(factor.call({ k: [4, 0, 0, 9] })),
  ])
  expect(singular.jitter.map(({ matrix }) => matrix)).toEqual(['k'])
  expect([valid.jitter, [...valid.outputs.factor]]).toEqual([[], [2, 0, 0, 3]])
})

it("a user's verb fills in its defaults, and checks its subject and options", async () => {
  const varianceAt = defineVerb({
    name: 'varianceAt',
    subject: Setting.kernel,
    settings: { point: Setting.optional(Setting.finiteNumber, 3) },
    work: (kernel, { point, ...options }) => run(gram(kernel, [point], options)),
  })
  expect(await run(varianceAt(Kernel.linear()))).toEqual([[9]])
  await expectFailure(varianceAt(Kernel.linear), 'ModelError', 'call it')
  await expectFailure(varianceAt(Kernel.linear(), { piont: 1 }), 'OptionError', 'point')
})

describe('a definition with a result of the wrong shape is refused', () => {
  const [data, backend] = [{ x: [0, 1], y: [0, 1] }, reference()]

  it('for a process', async () => {
    const single = Process.define({
      name: 'single',
      traits: [Trait.closedForm],
      methods: () => ({ at: () => ({ gaussian: Gaussian.diagonal(Tensor.zeros([1]), Tensor.zeros([1])) }) }),
    })
    await expectFailure(evaluate(model(single(), Likelihood.gaussian()), data, { backend }), 'ModelError', 'Return [2]')
  })

  it('for an objective', async () => {
    const objective = Objective.define({ name: 'unsummed', value: ({ data }) => data.y })()
    const gp = model(Process.gp(Kernel.rbf()), Likelihood.gaussian())
    await expectFailure(evaluate(gp, data, { backend, objective }), 'ModelError', 'Tensor.sum')
  })
})
