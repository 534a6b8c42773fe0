import { describe, expect, it } from 'vitest'
import { table, type TableDefinition } from '../../dsl/tables.js'
import * as T from '../../dsl/tensor/index.js'
import { input, type Tensor } from '../../dsl/tensor/node.js'
import { cpu } from '../backends/cpu/index.js'
import { compute, type Environment, Session } from './session.js'

const environment: Environment = { backend: cpu(), precision: 'float64', seed: 0 }
const argsort: TableDefinition['compute'] = ({ data }) => [...data.keys()].sort((a, b) => data[a] - data[b])
const orderOf = (x: Tensor, sort = argsort): Tensor =>
  table({ name: 'the order', shape: x.shape, from: [x], compute: sort })

const valueOf = async (result: Tensor, x: number[], precision = environment.precision): Promise<number[]> => {
  const request = { outputs: { result }, feeds: new Map([['x', Float64Array.from(x)]]) }
  return [...(await compute({ ...environment, precision }, request)).values.result.data]
}

describe('a table', () => {
  const x = input('x', [3])

  it('may be made from an expression, or from another table', async () => {
    expect(await valueOf(orderOf(T.neg(x)), [5, 9, 7])).toEqual([1, 2, 0])
    expect(await valueOf(orderOf(orderOf(x)), [9, 5, 7])).toEqual([2, 0, 1])
  })

  it('reads the data in float64, whatever the precision', async () => {
    expect(await valueOf(orderOf(x), [1e9 + 2, 1e9, 1e9 + 1], 'float32')).toEqual([1, 2, 0])
  })

  it('is computed for each member under vmap', async () => {
    expect(await valueOf(T.vmap(orderOf)(input('x', [2, 3])), [3, 1, 2, 1, 3, 2])).toEqual([1, 2, 0, 0, 2, 1])
  })

  it('is a constant to differentiation', async () => {
    const weighted = (at: Tensor): Tensor => T.dot(T.gather(at, orderOf(at)), T.constant([1, 10, 100]))
    expect(await valueOf(T.grad(weighted)(x), [9, 5, 7])).toEqual([100, 1, 10])
  })

  it('is computed again only when what it is made from changes', async () => {
    let calls = 0
    const result = T.add(
      orderOf(x, (array) => (calls++, argsort(array))),
      input('shift', []),
    )
    const numbers = Float64Array.of(9, 5, 7)
    await Session.with(environment, { outputs: { result }, feeds: new Map([['x', numbers]]) }, async (session) => {
      for (const shift of [0, 10]) {
        session.write('shift', Float64Array.of(shift))
        session.write('x', numbers.slice())
        expect([...(await session.run()).result]).toEqual([1 + shift, 2 + shift, shift])
      }
      expect(calls).toBe(1)
      session.write('x', numbers.fill(0, 0, 1))
      expect([...(await session.run()).result]).toEqual([10, 11, 12])
    })
  })

  it('refuses a wrong count of numbers, and state as its source', async () => {
    const short = orderOf(x, () => [0])
    await expect(valueOf(short, [1, 2, 3])).rejects.toThrow(/the order.*gave 1 numbers.*flat list of 3/s)
    const request = { outputs: {}, updates: { x: orderOf(x) }, feeds: new Map() }
    expect(() => Session.opener(environment, request)).toThrow(/depends on x, which each step changes/)
  })
})
