import { describe, expect, it } from 'vitest'
import { faultAt, faultsThrownBy, untyped } from '../faults.support.js'
import * as T from './index.js'
import type { Tensor } from './node.js'

type Name = keyof typeof T
const of = (...shape: number[]): Tensor => T.zeros(shape)
const call = (name: Name, given: readonly unknown[]): Tensor => Reflect.apply(T[name], undefined, given)
const faultsOf = (name: Name, ...given: unknown[]) => faultsThrownBy('ShapeError', () => call(name, given))

describe('the shape of a result', () => {
  it.each<[Name, unknown[], number[]]>([
    ['add', [of(2, 1, 3), of(4, 1), 1], [2, 4, 3]],
    ['mul', [of(0, 1), of(3)], [0, 3]],
    ['matmul', [of(3), of(3)], []],
    ['matmul', [of(3), of(5, 3, 2)], [5, 2]],
    ['matmul', [of(5, 2, 3), of(3)], [5, 2]],
    ['matmul', [of(6, 1, 2, 3), of(5, 3, 4)], [6, 5, 2, 4]],
    ['solveTriangular', [of(3, 3), of(5, 3, 2)], [5, 3, 2]],
    ['dot', [of(4, 1, 3), of(2, 3)], [4, 2]],
    ['sum', [of(2, 3, 4), [0, -1]], [3]],
    ['stack', [[of(2, 3), of(2, 3)], -1], [2, 3, 2]],
    ['concat', [[of(2, 3), of(2, 1)], 1], [2, 4]],
    ['gather', [of(2, 3, 4), of(5, 6), 1], [2, 5, 6, 4]],
    ['windows', [of(7, 2), { size: 3, stride: 2 }], [3, 3, 2]],
    ['moveAxis', [of(2, 3, 4), 0, -1], [3, 4, 2]],
  ])('of %s follows NumPy (%#)', (name, given, shape) => {
    expect(call(name, given).shape).toEqual(shape)
  })
})

describe('an error names the operation that was called', () => {
  const pairwise = ['add', 'sub', 'mul', 'div', 'pow', 'maximum', 'minimum', 'less', 'lessEqual', 'equal'] as const

  it.each<[Name, unknown[], string, string]>([
    ...pairwise.map((name): [Name, unknown[], string, string] => [name, [of(4, 2), of(3)], '[4, 2]', '[3]']),
    ['where', [of(2), 0, of(3)], '[2]', '[3]'],
    ['dot', [of(2), of(3)], '[2]', '[3]'],
    ['dot', [of(1), of(3)], '[1]', '[3]'],
    ['dot', [of(2, 4), of(3, 4)], '[2, 4]', '[3, 4]'],
    ['matmul', [of(2, 3), of(4, 5)], '[2, 3]', '[4, 5]'],
    ['matmul', [of(), of(2, 2)], '[]', '[2, 2]'],
    ['matmul', [of(2, 2), of()], '[2, 2]', '[]'],
    ['matmul', [of(2, 4, 5), of(3, 5, 6)], '[2, 4, 5]', '[3, 5, 6]'],
    ['solveTriangular', [of(3, 3), of(2)], '[3, 3]', '[2]'],
    ['solveTriangular', [of(2, 4, 4), of(3, 4, 5)], '[2, 4, 4]', '[3, 4, 5]'],
    ['reshape', [of(2, 3), [4]], '[2, 3]', '[4]'],
    ['broadcast', [of(2, 3), [3]], '[2, 3]', '[3]'],
    ['transpose', [of(2, 3), [0, 0]], '[2, 3]', '[0, 0]'],
    ['concat', [[of(2, 3), of(2, 4)]], '[2, 3]', '[2, 4]'],
    ['stack', [[of(2), of(3)]], '[2]', '[3]'],
    ['scatterAdd', [of(2, 3), of(4), 5], '[2, 3]', '[4]'],
  ])('and both shapes: %s (%#)', (name, given, first, second) => {
    const faults = faultsOf(name, ...given)
    expect(faults).toEqual([faultAt(`Tensor.${name}`, first)])
    expect(faults[0].problem).toContain(second)
  })

  it('and both shapes: vmap', () => {
    const faults = faultsThrownBy('ShapeError', () => T.vmap((x, y) => T.add(x, y))(of(2, 4), of(3, 4)))
    expect(faults).toEqual([faultAt('Tensor.vmap', '[2, 4] and [3, 4]')])
  })

  const byAxis = ['sum', 'mean', 'max', 'min', 'logSumExp', 'softmax', 'expandDims'] as const
  const square = ['diagonal', 'lowerTriangle', 'cholesky', 'choleskyInverse'] as const

  it.each<[Name, unknown[], string]>([
    ...byAxis.map((name): [Name, unknown[], string] => [name, [of(2, 3), 3], '[2, 3] has no axis 3']),
    ...square.map((name): [Name, unknown[], string] => [name, [of(2, 3)], '[2, 3] is not square']),
    ['factorize', [of(2, 3), { name: 'a matrix' }], '[2, 3] is not square'],
    ['moveAxis', [of(2, 3), 0, -3], '[2, 3] has no axis -3'],
    ['transpose', [of(2)], '[2] has no axis'],
    ['at', [of(2, 3), 2], '[2, 3] has no position 2'],
    ['slice', [of(2, 3), 1, 4, 1], '1 to 4 lie outside axis 1 of shape [2, 3]'],
    ['gather', [of(0, 3), 0], '[0, 3]'],
    ['windows', [of(2, 3), { size: 3 }], '[2, 3]'],
    ['stack', [[of(2)], 2], '[2] has no axis 2'],
    ['stack', [[]], 'nothing'],
    ['concat', [[]], 'nothing'],
    ['diagonalMatrix', [of()], '[] has no axis'],
    ['constant', [[[1, 2], [3]]], 'not an array of numbers'],
    ['reshape', [of(2, 3), [-1]], '[-1] is not a shape'],
    ['zeros', [[1.5]], '[1.5] is not a shape'],
    ['iota', [-1], '[-1] is not a shape'],
    ['eye', [-1], '[-1] is not a shape'],
    ['sub', [1, 2, 3], 'takes 2 operands, got 3'],
  ])('and what does not fit: %s (%#)', (name, given, problem) => {
    expect(faultsOf(name, ...given)).toEqual([faultAt(`Tensor.${name}`, problem)])
  })
})

describe('a plain array in place of a tensor', () => {
  const list = [1, 2]
  const advice = {
    problem: 'expected a tensor or a number, got [1, 2]',
    remedy: expect.stringContaining('Tensor.constant'),
  }
  const takingNoTensor = ['constant', 'zeros', 'iota', 'eye', 'vmap', 'grad', 'scan']
  const rest: Partial<Record<Name, unknown[]>> = {
    factorize: [{ name: 'a matrix' }],
    windows: [{ size: 1 }],
    withGradient: [{ inputs: [], saved: [], rule: () => [] }],
    scatterAdd: [of(2), 2],
    dot: [of(2)],
    matmul: [of(2)],
  }

  it.each(Object.keys(T).filter((name) => !takingNoTensor.includes(name)) as Name[])('is refused by %s', (name) => {
    const first = name === 'concat' || name === 'stack' ? [list] : list
    expect(faultsOf(name, first, ...(rest[name] ?? [0]))).toMatchObject([{ ...advice, place: `Tensor.${name}` }])
  })

  it.each<[Name, unknown[]]>([
    ['add', [of(2), list]],
    ['pow', [of(2), list]],
    ['dot', [of(2), list]],
    ['matmul', [of(2), list]],
    ['gather', [of(2), list]],
    ['scatterAdd', [of(2), list, 3]],
    ['solveTriangular', [of(2, 2), list]],
  ])('is refused by %s as its second operand', (name, given) => {
    expect(faultsOf(name, ...given)).toMatchObject([{ ...advice, place: `Tensor.${name}` }])
  })

  it('is refused by vmap', () => {
    expect(faultsThrownBy('ShapeError', () => T.vmap(T.exp)(untyped(list)))).toMatchObject([
      { ...advice, place: 'Tensor.vmap' },
    ])
  })
})

it('a tensor refuses to be a JavaScript number', () => {
  expect(faultsThrownBy('ShapeError', () => Math.exp(untyped(of())))).toEqual([
    faultAt('Tensor.valueOf', 'JavaScript number', 'Tensor.exp'),
  ])
})
