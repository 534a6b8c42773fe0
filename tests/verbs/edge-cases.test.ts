import { describe, expect, it } from 'vitest'
import {
  condition,
  cpu,
  fit,
  freeze,
  gram,
  Kernel,
  Likelihood,
  model,
  Param,
  parameters,
  predict,
  Process,
  run,
  Tensor,
} from '../../src/index.js'
import { expectClose, expectFailure, untyped } from '../support/expectations.support.js'
import { gp, independent, scatter, twoOutputKernel, wave } from '../support/problems.support.js'

describe('a start close to a bound', () => {
  it.each<[number, [number, number]]>([
    [1e-4 + 1e-18, [1e-4, 10]],
    [1e-4 + 1e-18, [1e-4, Infinity]],
    [10 - 1e-12, [1e-4, 10]],
  ])('does not hold a fit there (%s in %s)', async (start, bounds) => {
    const fitted = await run(
      fit(independent(Param.fixed(3), Param.positive(start, { name: 'noise', bounds })), scatter),
    )
    expect(parameters(fitted).noise).toBeCloseTo(3.2, 3)
  })
})

describe('float32', () => {
  it('factorises again for a model that was conditioned in float64', async () => {
    const x = Array.from({ length: 40 }, (_, row) => row / 4)
    const [data, tight] = [{ x, y: x.map(Math.sin) }, gp(Kernel.rbf({ lengthscale: 2.5, variance: 10 }), 1e-10)]
    const single = { precision: 'float32' } as const
    const prediction = await run(predict(await run(condition(tight, data)), [5.1], single))
    expect(prediction).toEqual(await run(predict(await run(condition(tight, data, single)), [5.1])))
    expect(prediction.jitter).toHaveLength(1)
  })

  it('refuses targets that it would round away', async () => {
    const data = { x: [0, 1], y: [1e8, 1e8 + 1] }
    await expectFailure(condition(gp(Kernel.rbf()), data, { precision: 'float32' }), 'DataError', 'y, column 0')
  })
})

describe('a definition', () => {
  const gramOf = (value) => gram(Kernel.define({ name: 'mine', params: { reach: 1 }, value })(), [0, 1])

  it('cannot read an argument that it does not declare', async () => {
    await expectFailure(
      gramOf((x, y, { raech }) => Kernel.squaredDistance(x, y, raech)),
      'ModelError',
      'raech',
      'reach',
    )
  })

  it('cannot take a point for an array', async () => {
    await expectFailure(
      gramOf((x, y) => (x[0] === y[0] ? 1 : 0)),
      'ShapeError',
      'JavaScript array',
      'Tensor.at',
    )
    await expectFailure(
      gramOf((x) => (x.length > 0 ? 1 : 0)),
      'ShapeError',
      'JavaScript array',
    )
  })

  it('is told of the elementwise function when it gives a reduction two tensors', async () => {
    await expectFailure(
      gramOf((x, y) => Tensor.min(x, y)),
      'ShapeError',
      'Tensor.min',
      'Tensor.minimum',
    )
  })
})

describe('freeze', () => {
  it('keeps a tie between parts that are frozen one by one', async () => {
    const lengthscale = Param.positive(2, { name: 'shared' })
    const kernel = Kernel.sum(freeze(Kernel.rbf({ lengthscale })), freeze(Kernel.matern12({ lengthscale })))
    expectClose(await run(gram(kernel, [0], [2])), [[Math.exp(-0.5) + Math.exp(-1)]])
  })

  it('refuses a fitted model', async () => {
    const fitted = await run(condition(gp(Kernel.rbf()), wave))
    expect(() => freeze(untyped(fitted))).toThrow('freeze(learned(')
  })
})

it.each(['noiseVariance', 'variance', 'yerr'])('known noise under the name %s is refused', async (name) => {
  await expectFailure(condition(gp(Kernel.rbf()), { x: [0], y: [0], [name]: [1] }), 'DataError', name, 'Write noise')
})

it('a misspelt option of a backend is refused', async () => {
  await expectFailure(gram(Kernel.rbf(), [0], { backend: cpu(untyped({ BLAS: false })) }), 'OptionError', 'Write blas')
})

it('a list of kernels in place of several is told to be spread', async () => {
  await expectFailure(gram(Kernel.sum(untyped([Kernel.rbf()])), [0]), 'ModelError', 'Spread the list')
})

it('gaps in y do not change the scaling of x', async () => {
  const pair = model(Process.gp(twoOutputKernel), Likelihood.gaussian(), { standardize: true })
  const y = [
    [1, 2],
    [null, 3],
  ]
  expect((await run(condition(pair, { x: [0, 2], y }))).scaling?.x).toEqual([{ centre: 1, spread: 1 }])
})
