import { describe, expect, it } from 'vitest'
import { differentiate } from '../../dsl/tensor/differentiate.js'
import * as T from '../../dsl/tensor/index.js'
import { input, type Tensor } from '../../dsl/tensor/node.js'
import { range } from '../../dsl/tensor/shape.js'
import { planMemory } from './memory-plan.js'
import { planFor } from './planning.js'
import { schedule, showSchedule } from './schedule.js'
import { simplify } from './simplify.js'
import { avx2, type Target } from './target.js'

const planOf = (...results: Tensor[]) =>
  planFor(simplify({ precision: 'float64', outputs: Object.fromEntries(results.entries()), updates: {} }), avx2)

/** The stages, the chains and the first line of each step, with no numbers of storages. */
const outlineOf = (results: Tensor[], target: Target = avx2): string[] =>
  showSchedule(schedule(planOf(...results), target, 'float64'))
    .split('\n')
    .filter((line) => !/^ *(v\d+ =|@\d+\[\S+ \w*= v)/.test(line))
    .map((line) => line.replace(/@\d+(\[\S+\])? ?/g, '').trimEnd())

const weights = input('weights', [16, 16])

describe('the schedule', () => {
  it('takes each block through a product and a loop, and then adds the partial sums in order', () => {
    const plan = planOf(T.sum(T.tanh(T.matmul(input('x', [1024, 16]), weights)), 0))
    expect(showSchedule(schedule(plan, avx2, 'float64')).split('\n')).toEqual([
      '4 pieces',
      '  chain on blocks 0 1 2 3',
      '    @6 [256, 16] = matmul @5[16i0+i1] @1[16i0+i1]',
      '    loop [256, 16]',
      '      v0 = @6[16i0+i1]',
      '      v1 = tanh v0',
      '      @7[i1] sum= v1',
      '1 piece',
      '  chain on blocks 0',
      '    loop [16]',
      '      v0 = @8[i0+4096]',
      '      v1 = @8[i0+8208]',
      '      v2 = @8[i0+12320]',
      '      v3 = @8[i0+16432]',
      '      v4 = add v0 v1',
      '      v5 = add v4 v2',
      '      v6 = add v5 v3',
      '      @3[i0] = v6',
    ])
  })

  it('keeps a softmax, and the gradient of a weight, in the chain of their batch', () => {
    const loss = T.sum(T.square(T.softmax(T.matmul(input('x', [512, 16]), weights), -1)))
    const outline = outlineOf(differentiate(loss, [weights]))
    expect(outline.filter((line) => !line.startsWith('    '))).toEqual([
      '4 pieces',
      '  chain on blocks 0 1 2 3',
      '1 piece',
      '  chain on blocks 0',
    ])
    expect(outline.slice(-4, -3)).toEqual(['    [16, 16] = matmul'])
  })

  it('gives a shorter last block steps of its own', () =>
    expect(outlineOf([T.exp(input('x', [12_001]))])).toEqual([
      '2 pieces',
      '  chain on blocks 0',
      '    loop [6004]',
      '  chain on blocks 1',
      '    loop [5997]',
    ]))

  it('waits for all blocks before a step that reads across them', () => {
    const x = T.exp(input('x', [16_000]))
    expect(outlineOf([T.tanh(T.div(x, T.sum(x)))]).filter((line) => line.includes('piece'))).toEqual([
      '4 pieces',
      '1 piece',
      '4 pieces',
    ])
  })

  it('puts off a step to the chain that reads it, past a factorisation', () => {
    const factor = T.cholesky(T.exp(input('square', [100, 100])))
    const outline = outlineOf([T.solveTriangular(factor, T.tanh(input('x', [100, 512])))])
    expect(outline.slice(-2).map((line) => line.replace(/\d+\]/, 'block]'))).toEqual([
      '    loop [100, block]',
      '    [100, block] = solve',
    ])
  })

  it('runs factorisations that do not depend on each other side by side', () =>
    expect(outlineOf(['first', 'second'].map((name) => T.cholesky(input(name, [80, 80]))))).toEqual([
      '2 pieces',
      '  chain on blocks 0',
      '    [80, 80] = cholesky',
      '  chain on blocks 0',
      '    [80, 80] = cholesky',
    ]))

  it('leaves a large routine, and any that only one thread may call, to the backend', () => {
    expect(outlineOf([T.cholesky(input('x', [500, 500]))])).toEqual(['[500, 500] = cholesky'])
    const product = T.matmul(input('x', [4096, 16]), weights)
    expect(outlineOf([product], { ...avx2, largestSharedProduct: 1000 })).toEqual(['[4096, 16] = matmul'])
  })

  it('runs steps in turn where side by side they would need much more memory', () => {
    const x = input('x', [2 ** 20])
    const plan = planOf(...range(8).map((place) => T.max(T.gather(T.exp(T.mul(x, place + 2)), T.iota(3), 0))))
    expect(schedule(plan, { ...avx2, spareBytes: 2 ** 30 }, 'float64').bytes).toBeGreaterThan(8 * 8 * x.shape[0])
    expect(schedule(plan, avx2, 'float64').bytes).toBeLessThan(1.01 * planMemory(plan, 8).bytes)
  })
})
