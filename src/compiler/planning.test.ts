import { describe, expect, it } from 'vitest'
import * as T from '../../dsl/tensor/index.js'
import { input, type Tensor } from '../../dsl/tensor/node.js'
import { type Plan, type Routine, showPlan } from './plan.js'
import { planFor } from './planning.js'
import { simplify } from './simplify.js'
import { avx2 } from './target.js'

const planOf = (result: Tensor): Plan =>
  planFor(simplify({ precision: 'float64', outputs: { result }, updates: {} }), avx2)
const stepsOf = (result: Tensor): string[] =>
  showPlan(planOf(result))
    .split('\n')
    .filter((line) => !/^(input|output)/.test(line))

describe('a layout', () => {
  const layer = (width: number): Tensor => T.tanh(T.matmul(input('x', [20, 100, 8]), input('weights', [20, 8, width])))

  it('puts the long axis innermost, and transposes the product that writes it', () =>
    expect(stepsOf(T.sum(layer(5), [0, 2]))).toEqual([
      '@2 [20, 5, 100] = matmul @1[40i0+i1+5i2] @0[800i0+i1+8i2]',
      'loop [20, 100, 5]',
      '  v0 = @2[500i0+i1+100i2]',
      '  v1 = tanh v0',
      '  @3[i1] sum= v1',
    ]))

  it('stays as it is where rows fill their vectors, and for a result', () => {
    expect(stepsOf(T.sum(layer(64), [0, 2]))[0]).toContain('[20, 100, 64] = matmul')
    expect(stepsOf(layer(5)).at(-1)).toBe('  @3[500i0+5i1+i2] = v1')
  })
})

it('lets a product write its heads side by side, with no copy', () => {
  const heads = T.matmul(input('attention', [4, 7, 9]), input('values', [4, 9, 16]))
  const { steps } = planOf(T.moveAxis(heads, 0, 1))
  expect(steps.map((step) => (step as Routine).result.strides)).toEqual([[16, 64, 1]])
})

it('fuses loops across a reshape', () =>
  expect(stepsOf(T.add(T.reshape(T.exp(input('x', [12])), [3, 4]), input('row', [4])))).toEqual([
    'loop [3, 4]',
    '  v0 = @0[4i0+i1]',
    '  v1 = exp v0',
    '  v2 = @1[i1]',
    '  v3 = add v1 v2',
    '  @3[4i0+i1] = v3',
  ]))

it('makes one sum of a sum of sums', () =>
  expect(stepsOf(T.sum(T.sum(input('x', [30, 50]), 0)))).toEqual([
    'loop [30, 50]',
    '  v0 = @0[50i0+i1]',
    '  @2[0] sum= v0',
  ]))

it('computes constant indices once, and leaves a large loop of them to the backend', () => {
  const odd = (count: number): Plan => planOf(T.gather(input('x', [2 * count]), T.add(T.mul(2, T.iota(count)), 1), 0))
  expect([...odd(4).constants.values()]).toEqual([Float64Array.of(1, 3, 5, 7)])
  expect([odd(4), odd(10 ** 6)].map(({ steps }) => steps.map(({ kind }) => kind))).toEqual([
    ['routine'],
    ['loop', 'routine'],
  ])
})
