import { describe, expect, it } from 'vitest'
import * as T from '../../dsl/tensor/index.js'
import { input } from '../../dsl/tensor/node.js'
import { differentiate } from '../../dsl/tensor/differentiate.js'
import { showProgram } from './program.js'
import { simplify } from './simplify.js'

const x = input('x', [3])
const linesOf = (result) =>
  showProgram(simplify({ precision: 'float64', outputs: { result }, updates: {} }))
    .split('\n')
    .slice(1, -1)

describe('simplify', () => {
  it('prints a program and its gradient as short text', () => {
    const value = T.sum(T.exp(T.mul(x, 2)))
    const program = simplify({ precision: 'float32', outputs: { value }, updates: { x: differentiate(value, [x])[0] } })
    expect(showProgram(program).split('\n')).toEqual([
      'float32',
      '%0 [3] = input "x"',
      '%1 [3] = mul %0 2',
      '%2 [3] = exp %1',
      '%3 [] = sum over [0] %2',
      '%4 [3] = mul %2 2',
      'output "value" = %3',
      'update "x" = %4',
    ])
  })

  it("tests a rectifier's output in its gradient, which spares keeping its input", () =>
    expect(linesOf(differentiate(T.sum(T.exp(T.relu(x))), [x])[0])).toEqual([
      '%0 [3] = input "x"',
      '%1 [3] = lessEqual %0 0',
      '%2 [3] = where %1 0 %0',
      '%3 [3] = lessEqual %2 0',
      '%4 [3] = exp %2',
      '%5 [3] = where %3 0 %4',
    ]))

  it('shares equal subexpressions, whatever the order of a sum', () => {
    expect(linesOf(T.mul(T.add(x, 1), T.add(1, input('x', [3]))))).toEqual([
      '%0 [3] = input "x"',
      '%1 [3] = add %0 1',
      '%2 [3] = square %1',
    ])
  })

  it('folds constants and identities, and drops annotations', () => {
    const roundabout = T.neg(T.neg(T.stopGradient(T.add(T.mul(x, T.exp(0)), T.zeros([3])))))
    expect(linesOf(T.reshape(T.transpose(T.reshape(roundabout, [3, 1])), [3]))).toEqual(['%0 [3] = input "x"'])
  })

  it('keeps a product with 0, which is NaN for an infinite number', () => {
    expect(linesOf(T.mul(x, 0))).toContain('%1 [3] = mul %0 0')
  })

  it('computes before it broadcasts', () => {
    expect(linesOf(T.exp(T.broadcast(x, [100, 3]))).slice(1)).toEqual(['%1 [3] = exp %0', '%2 [100, 3] = broadcast %1'])
  })
})
