import { describe, expect, it } from 'vitest'
import * as T from '../../dsl/tensor/index.js'
import { input } from '../../dsl/tensor/node.js'
import { range } from '../../dsl/tensor/shape.js'
import { execute, graphOf } from '../../tests/backends/conformance/harness.support.js'
import { cpu, explain, Kernel, Likelihood, model, Process, run } from '../index.js'
import { fuse } from './fuse.js'
import { lower } from './lower.js'
import { planMemory } from './memory-plan.js'
import { showPlan } from './plan.js'
import { simplify } from './simplify.js'

const planOf = (outputs) => fuse(lower(simplify({ precision: 'float64', outputs, updates: {} })))

describe('fusion', () => {
  it('makes one loop of a chain and the reductions that share it, and stores nothing between them', () => {
    const weights = T.exp(T.add(input('x', [40, 50]), input('row', [50])))
    expect(showPlan(planOf({ rows: T.sum(weights, 1), largest: T.max(weights) })).split('\n')).toEqual([
      'input "x" @0',
      'input "row" @1',
      'loop [40, 50]',
      '  v0 = @0[50i0+i1]',
      '  v1 = @1[i1]',
      '  v2 = add v0 v1',
      '  v3 = exp v2',
      '  @3[i0] sum= v3',
      '  @4[0] max= v3',
      'output "rows" @3',
      'output "largest" @4',
    ])
  })

  it('does work that depends on one row once for that row', () => {
    const plan = planOf({ pairs: T.mul(T.expandDims(T.tanh(input('x', [40])), 1), input('y', [50])) })
    const withTanh = plan.steps.filter(
      (step) => step.kind === 'loop' && step.body.some((line) => line.kind === 'apply' && line.apply === 'tanh'),
    )
    expect(withTanh.map((loop) => loop.extents)).toEqual([[40]])
  })

  it('hands a transposed operand to matmul without copying it', () => {
    const x = input('x', [40, 50])
    expect(planOf({ product: T.matmul(T.transpose(x), x) }).steps).toHaveLength(1)
  })

  it('compiles a chain far deeper than the call stack', async () => {
    const graph = graphOf([[3]], (x) => range(20_000).reduce((total) => T.add(total, 1), T.floor(T.abs(x))))
    expect([...(await execute(cpu(), 'float64', graph))[0]]).toEqual([20_000, 20_000, 20_000])
  })
})

describe('the memory plan', () => {
  it('needs two temporaries for a chain of products of any length', () => {
    const matrix = input('x', [64, 64])
    const plan = planOf({ power: range(10).reduce((total) => T.tanh(T.matmul(total, matrix)), matrix) })
    expect(planMemory(plan, 8).bytes).toBe(3 * 64 * 64 * 8)
  })

  it.each([
    ['rbf', 8, 1000, 2],
    ['rbf', 40, 1000, 3],
    ['matern52', 8, 1000, 3],
    ['periodic', 8, 1000, 3],
    ['rbf', 8, 1100, 1],
    ['matern52', 8, 1100, 1],
  ])('holds the gradient of %s on %i columns and %i rows in %i matrices', async (name, columns, rows, matrices) => {
    const x = range(rows).map((row) => range(columns).map(() => row))
    const gp = model(Process.gp(Kernel[name]({ lengthscale: range(columns).map(() => 1) })), Likelihood.gaussian())
    const { bytes } = await run(explain(gp, { x, y: range(rows) }))
    expect(bytes / (8 * rows ** 2)).toBeLessThan(matrices + 0.1)
  })
})
