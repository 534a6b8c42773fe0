import { describe, expect, it } from 'vitest'
import { elementwise } from '../../../dsl/tensor/elementwise.js'
import * as T from '../../../dsl/tensor/index.js'
import { input, type Tensor } from '../../../dsl/tensor/node.js'
import { uniformAt } from '../../../dsl/threefry.js'
import type { Case } from '../../../tests/backends/conformance/cases.support.js'
import {
  execute,
  expectAgreement,
  graphOf,
  precisions,
  withGradients,
} from '../../../tests/backends/conformance/harness.support.js'
import { absence, variants } from '../../../tests/backends/tensorflow/available.support.js'

const alternating = [
  [2, 1, 3, 1, 2, 1, 2, 1],
  [1, 2, 1, 3, 1, 2, 1, 2],
]
const positions = T.constant([[[1, 0, 1]], [[2, 2, 0]]])

/** More axes than TensorFlow's kernels take, in patterns that merging neighbours cannot shorten. */
const manyAxes: Readonly<Record<string, Case>> = {
  arithmetic: { shapes: alternating, build: (x, y) => T.mul(x, y) },
  where: {
    shapes: [...alternating, [2, 2, 1, 1, 2, 2, 1, 1]],
    build: (x, y, z) => [T.where(T.less(x, 0), y, z), T.where(T.less(y, z), x, 2)],
  },
  random: {
    shapes: alternating,
    build: (x, y) => elementwise('random', 1, 2, ...[x, y].map((part) => T.floor(T.mul(T.abs(part), 8)))),
  },
  broadcast: { shapes: [alternating[0]], build: (x) => T.broadcast(x, [2, 2, 2, 3, 3, 2, 2, 2, 2]) },
  reduce: { shapes: [[2, 2, 3, 2, 2, 2, 2, 2, 2]], build: (x) => [T.sum(x, [1, 3, 5, 7]), T.max(x, [0, 2, 4, 6, 8])] },
  transpose: {
    shapes: [[2, 3, 2, 2, 2, 3, 2, 2, 2, 2]],
    build: (x) => T.transpose(x, [9, 7, 5, 3, 1, 8, 6, 4, 2, 0]),
  },
  'slice and concat': {
    shapes: [[2, 2, 2, 3, 2, 2, 2, 2, 2]],
    build: (x) => T.concat([T.slice(x, 1, 3, 3), x], 3),
  },
  gather: { shapes: [[2, 2, 2, 3, 2, 2, 2]], build: (x) => T.gather(x, positions, 3) },
  scatterAdd: { shapes: [[2, 3, 2, 2, 1, 3, 2, 2, 2]], build: (x) => T.scatterAdd(x, positions, 4, 3) },
  matrices: {
    shapes: [[2, 2, 2, 2, 2, 3, 3]],
    build: (x) => {
      const factor = T.cholesky(T.add(T.matmul(x, T.transpose(x)), T.mul(3, T.eye(3))))
      return [T.solveTriangular(factor, x), T.choleskyInverse(factor), T.diagonal(x)]
    },
  },
}

const cases = (await variants()).flatMap((backend) =>
  precisions.map((precision) => ({ backend, precision, name: backend.name })),
)

describe.skipIf(absence).each(cases)('$name in $precision', ({ backend, precision }) => {
  const at = async (values: readonly number[], build: (x: Tensor) => Tensor[]): Promise<number[][]> => {
    const feeds = new Map([['x', Float64Array.from(values)]])
    const results = await execute(backend, precision, {
      inputs: [],
      feeds,
      results: build(input('x', [values.length])),
    })
    return results.map((result) => [...result])
  }

  it.each(Object.entries(manyAxes))('takes many axes in %s', async (_, { shapes, build }) => {
    await expectAgreement(backend, precision, withGradients(graphOf(shapes, build)))
  })

  it('does arithmetic with constants as it is written', async () => {
    expect(await at([41, 49, NaN], (x) => [T.mul(x, 0), T.floor(T.div(x, 41)), T.floor(T.div(x, 49))])).toEqual([
      [0, 0, NaN],
      [1, 1, NaN],
      [0, 1, NaN],
    ])
    expect(await at([1], (x) => [T.sub(T.add(x, 2 ** 60), 2 ** 60)])).toEqual([[0]])
  })

  it('keeps infinities and NaN, in whole vectors too', async () => {
    const build = (x: Tensor) => [T.exp(x), T.sqrt(x), T.log(x), T.tanh(x), T.maximum(x, 0), T.minimum(0, x)]
    const functions = [Math.exp, Math.sqrt, Math.log, Math.tanh, (x) => Math.max(x, 0), (x) => Math.min(0, x)]
    const values = new Array(9).fill([Infinity, -Infinity, NaN, 0]).flat()
    const expected = functions.map((apply) =>
      values.map((value) => (Number.isFinite(apply(value)) ? expect.closeTo(apply(value), 6) : apply(value))),
    )
    expect(await at(values, build)).toEqual(expected)
    expect(await at(values, (x) => [T.max(x)])).toEqual([[NaN]])
  })

  it('factorises the lower triangle alone, and gives zeros where that fails', async () => {
    const matrices = [4, NaN, 2, 10, 1, 0, 2, 1, 1, 0, NaN, 1]
    expect(await at(matrices, (x) => [T.cholesky(T.reshape(x, [3, 2, 2]))])).toEqual([
      [2, 0, 1, 3, ...new Array(8).fill(0)].map((value) => (value ? expect.closeTo(value, 6) : 0)),
    ])
  })

  it('solves with each regular factor of a batch, whatever the others are', async () => {
    const factors = [0, 0, 0, 0, 2, NaN, 2, -4, NaN, 0, 0, 1]
    const [solutions] = await at(factors, (x) => [T.solveTriangular(T.reshape(x, [3, 2, 2]), T.constant([2, 6]))])
    expect(solutions).toEqual([NaN, NaN, 1, -1, NaN, NaN])
  })

  it('draws the numbers of the generator at the ends of its range', async () => {
    const ends = [0, 1, 2 ** 23, 2 ** 24 - 1]
    const [draws] = await at(ends, (x) => [
      elementwise('random', T.reshape(x, [4, 1, 1, 1]), T.reshape(x, [4, 1, 1]), T.reshape(x, [4, 1]), x),
    ])
    const digit = (place: number, power: number): number => ends[Math.floor(place / 4 ** power) % 4]
    expect(draws).toEqual(
      draws.map((_, place) => uniformAt(digit(place, 3), digit(place, 2), digit(place, 1), digit(place, 0))),
    )
  })
})
