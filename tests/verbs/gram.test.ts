import { describe, expect, it } from 'vitest'
import { allBackends } from '../support/backends.support.js'
import { gram, Kernel, run, Tensor } from '../../src/index.js'
import { expectClose, expectFailure, untyped } from '../support/expectations.support.js'
import { bothOutputs, newPoints, twoOutputCovariance, twoOutputKernel, wave } from '../support/problems.support.js'
import { matrixOf, rbf } from '../support/textbook.support.js'
import { watched } from '../support/watched-backend.support.js'

const kernel = Kernel.rbf({ lengthscale: 0.8, variance: 1.5 })

describe.each(allBackends)('gram on $name', (backend) => {
  it('has a row for each of x, and a column for each of x2, which defaults to x', async () => {
    expectClose(await run(gram(kernel, wave.x, newPoints, { backend })), matrixOf(rbf(0.8, 1.5), wave.x, newPoints))
    expectClose(await run(gram(kernel, wave.x, { backend })), matrixOf(rbf(0.8, 1.5), wave.x))
  })

  it('runs by point and then by output', async () => {
    const expected = matrixOf(twoOutputCovariance, bothOutputs(newPoints), bothOutputs([0, 1]))
    expectClose(await run(gram(twoOutputKernel, newPoints, [0, 1], { backend })), expected)
  })

  it('answers for no points', async () => {
    expect(await run(gram(kernel, [], [0, 1], { backend }))).toEqual([])
    expect(await run(gram(kernel, [0, 1], [], { backend }))).toEqual([[], []])
  })
})

describe('gram', () => {
  it('takes its options in third or fourth place', async () => {
    const { backend, programs } = watched()
    await run(gram(kernel, [0], { backend, precision: 'float32' }))
    await run(gram(kernel, [0], undefined, { backend }))
    expect(programs.map(({ precision }) => precision)).toEqual(['float32', 'float64'])
  })

  it('refuses a constructor that was not called', async () => {
    await expectFailure(gram(untyped(Kernel.rbf), [0]), 'ModelError', 'expected a kernel, got a function')
  })

  it('fails rather than return NaN', async () => {
    const logarithmic = Kernel.warp(Tensor.log)(Kernel.rbf())
    await expectFailure(gram(logarithmic, [-1, 1]), 'NumericalError', 'the kernel matrix', 'NaN')
  })
})
