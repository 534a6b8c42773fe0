import { describe, expect, it } from 'vitest'
import { range } from '../../dsl/tensor/shape.js'
import { showProgram } from '../../src/compiler/program.js'
import { type Backend, condition, cpu, evaluate, Kernel, Objective, Param, predict, run } from '../../src/index.js'
import { expectClose } from '../support/expectations.support.js'
import { asked, kernels, later, pairOf } from './cases.support.js'

const parallel: Backend = { ...cpu(), parallel: true }

/** Uneven, unsorted and partly repeated, and one block is padded. */
const x = range(1100).map((row) => ((row % 1050) * 6.180339887) % 10)
const data = { x, y: x.map((time, row) => Math.sin(time) + 0.2 * time + 0.3 * Math.cos(7 * row)) }

/** The filter that takes the rows in turn is held to the dense GP within this, and so this form is held to that filter. */
const promised = 1e-8

const expectSame = async (ask: (backend: Backend) => Promise<unknown>) =>
  expectClose(await ask(parallel), await ask(cpu()), promised)

describe('Process.stateSpace, in blocks', () => {
  it.each([
    'matern32',
    'a constant, a line and white',
    'Brownian motions that begin among the times',
    'a changing season',
  ])('has the same likelihood, gradient and predictions for %s', async (name) => {
    const [series] = pairOf(kernels[name]())
    await expectSame((backend) => run(evaluate(series, data, { backend })))
    await expectSame(async (backend) => {
      const fitted = await run(condition(series, data, { backend }))
      return [await run(predict(fitted, asked)), await run(predict(fitted, later))]
    })
  })

  it('has the same leave-one-out objective', () => {
    const [series] = pairOf(Kernel.matern32())
    return expectSame((backend) => run(evaluate(series, data, { backend, objective: Objective.leaveOneOut() })))
  })

  it('adds jitter where repeated times have no noise', async () => {
    const [series] = pairOf(Kernel.matern12(), Param.fixed(0))
    const { jitter } = await run(evaluate(series, { x, y: x.map(Math.sin) }, { backend: parallel }))
    expect(jitter.map(({ matrix }) => matrix)).toEqual(['the covariance of the data'])
  })

  it('has no scan longer than the root of the rows', async () => {
    const lengths: number[] = []
    const compile: Backend['compile'] = (program) => {
      lengths.push(...[...showProgram(program).matchAll(/scan of (\d+) steps/g)].map(([, steps]) => Number(steps)))
      return cpu().compile(program)
    }
    const [[series], backend] = [pairOf(Kernel.matern12()), { ...parallel, compile }]
    await run(evaluate(series, data, { backend }))
    await run(predict(await run(condition(series, data, { backend })), asked))
    // The rows are padded to a size that leaves room for more.
    expect(Math.max(...lengths)).toBeGreaterThan(1)
    expect(Math.max(...lengths)).toBeLessThan(Math.sqrt(2 * x.length))
  })
})
