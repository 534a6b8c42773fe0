import assert from 'node:assert/strict'
import * as T from '../../../dsl/tensor/index.js'
import { input } from '../../../dsl/tensor/node.js'
import { range } from '../../../dsl/tensor/shape.js'
import type { Backend } from '../../../src/backends/backend.js'
import { type Case, positiveDefinite } from '../conformance/cases.support.js'
import { execute, graphOf } from '../conformance/harness.support.js'
import { type Check, checksOf } from '../conformance/suite.support.js'
import { scans } from '../scans.support.js'

const alone = (shapes: Case['shapes'], build: Case['build']): Case => ({ shapes, build, differentiable: false })

/** Diagonally dominant, with numbers above the diagonal that must not be read. */
const dominant = (x: T.Tensor): T.Tensor => {
  const [size] = x.shape.slice(-1)
  return T.add(T.div(x, size), T.mul(2, T.eye(size)))
}

/** Shapes that take the routes which only this backend has. */
const cases: Readonly<Record<string, Case>> = {
  'reductions in slices': alone([[3, 9001]], (x) => [
    T.mean(x),
    T.max(x),
    T.mean(x, 1),
    T.max(x, 1),
    T.mean(T.reshape(x, [9001, 3]), 0),
  ]),
  'a reduction with a thread for each result': alone([[70, 33_000]], (x) => T.mean(x, 0)),
  'sixteen reductions in one loop': alone([[9, 600]], (x) =>
    range(16).map((power) => T.mean(T.cos(T.mul(x, power)), 1)),
  ),
  'reductions over several axes beside a store': alone([[130, 140]], (x) => {
    const y = T.tanh(x)
    return [y, T.mean(y, 0), T.mean(y, 1), T.max(y)]
  }),
  'chains of loops along rows, of which the last workgroup has fewer': alone(
    [
      [7, 43, 20],
      [301, 130],
    ],
    (...both) =>
      both.map((x) => {
        const overRows = (values: T.Tensor): T.Tensor =>
          T.reshape(T.mean(values, x.shape.length - 1), x.shape.with(-1, 1))
        const centred = T.sub(x, overRows(x))
        return T.div(centred, T.sqrt(overRows(T.square(centred))))
      }),
  ),
  'loops that read the rows of other workgroups': alone([[300, 300]], (x) => {
    const means = T.tanh(T.mean(x, 1))
    const shifted = T.concat([T.slice(means, 1, 300), T.slice(means, 0, 1)])
    return [T.mul(x, means), T.mul(x, T.reshape(shifted, [300, 1])), T.mean(T.mul(x, T.mean(means)), 1)]
  }),
  'products that write their result transposed, whole and in slices': alone(
    [
      [3, 2, 15, 300],
      [3, 2, 300, 14],
    ],
    (x, y) => [T.matmul(x, y), T.matmul(y, T.slice(x, 0, 14, 2))].map((z) => T.transpose(z, [0, 2, 1, 3])),
  ),
  'products in slices': alone(
    [
      [2, 1100, 15],
      [2, 1100, 20],
    ],
    (x, y) => T.div(T.matmul(T.transpose(x), y), 1100),
  ),
  'thin products, as loops along each of their axes': alone(
    [
      [2, 3000, 5],
      [2, 3000, 20],
      [20, 1],
    ],
    (x, y, z) => [
      T.div(T.matmul(T.transpose(x), y), 3000),
      T.matmul(y, z),
      T.matmul(z, T.transpose(T.slice(z, 0, 3))),
      T.matmul(T.transpose(z), T.transpose(y)),
    ],
  ),
  'products that skip the zeros of a factor, and the half of a result that is not read': alone([[150, 150]], (x) => {
    const factor = T.cholesky(dominant(x))
    const sides = [factor, T.transpose(factor)]
    return [
      ...sides.flatMap((left) => [
        T.matmul(left, x),
        T.matmul(x, left),
        ...sides.map((right) => T.matmul(left, right)),
      ]),
      T.cholesky(T.matmul(factor, dominant(T.mul(x, T.eye(150))))),
    ]
  }),
  'products and inverses on large tiles': alone([[64, 135, 135]], (x) => [
    T.matmul(T.slice(x, 0, 11, 2), T.transpose(T.slice(x, 11, 22, 2))),
    T.choleskyInverse(dominant(x)),
  ]),
  'products on several tiles': alone(
    [
      [130, 35],
      [35, 97],
    ],
    (x, y) => [T.matmul(x, y), T.matmul(T.transpose(y), T.transpose(x))],
  ),
  'batches of factors of one block, and of one row more': alone(
    [
      [2, 64, 64],
      [2, 65, 65],
    ],
    (...both) => both.flatMap((x) => [T.cholesky(positiveDefinite(x)), T.choleskyInverse(dominant(x))]),
  ),
  'factors of several blocks': alone([[200, 200], [200, 70], [200]], (x, y, z) => [
    T.cholesky(dominant(x)),
    T.choleskyInverse(dominant(x)),
    ...[y, z].flatMap((right) =>
      [false, true].map((transposed) => T.solveTriangular(dominant(x), right, { transposed })),
    ),
  ]),
  'factors that fail in their first block or their last, beside one that does not': alone([[3, 130, 130]], (x) => {
    const spoilt = T.equal(T.iota(130), T.constant([[3], [-1], [129]]))
    return T.cholesky(T.sub(dominant(x), T.diagonalMatrix(T.mul(spoilt, 5))))
  }),
  'scatters along short chains, long ones and none': alone([[2, 900, 3], [900]], (x, y) => [
    T.scatterAdd(x, T.mul(T.add(y, 1), 200), 500, 1),
    T.div(T.scatterAdd(x, T.mul(y, 100), 100, 1), 20),
  ]),
  'constants at the ends of the range': alone([[3]], (x) => [
    T.less(x, Infinity),
    T.maximum(x, -Infinity),
    T.less(x, 3.4028234663852886e38),
    T.less(T.abs(x), 1e-45),
    T.where(T.less(x, 0), NaN, x),
    T.less(T.mul(T.abs(x), 1e39), 1),
  ]),
}

export const routes = (backend: Backend): Check[] => [
  ...checksOf(backend, 'float32', cases),
  ...scans(backend, 200_000, 100),
  [
    'more workgroups than one dimension may have',
    async () => {
      const size = 65_535 * 128 + 200
      const [values] = await execute(
        backend,
        'float32',
        graphOf([], () => T.iota(size)),
      )
      assert.deepEqual([values.length, values.findIndex((value, place) => value !== place)], [size, -1])
    },
  ],
  [
    'more arrays in one loop than a shader may have bindings',
    async () => {
      const graph = graphOf(
        range(100).map(() => [5]),
        (...all) => all.reduce((total, x) => T.maximum(total, x)),
      )
      const expected = range(5).map((place) => Math.max(...[...graph.feeds.values()].map((data) => data[place])))
      assert.deepEqual([...(await execute(backend, 'float32', graph))[0]], expected)
    },
  ],
  [
    'runs that are sent together each see their own input',
    async () => {
      const total = T.add(input('total', []), input('term', []))
      const executable = await backend.compile({ precision: 'float32', outputs: { total }, updates: { total } })
      for (const term of [1, 2, 4]) {
        executable.write('term', Float64Array.of(term))
        executable.queue?.send()
      }
      assert.deepEqual(
        (await executable.queue?.receive())?.map((outputs) => outputs.total[0]),
        [1, 3, 7],
      )
      executable.dispose()
    },
  ],
]
