import * as T from '../../../dsl/tensor/index.js'
import type { Tensor } from '../../../dsl/tensor/node.js'
import { vmapAll } from '../../../dsl/tensor/vmap.js'
import type { Case } from './cases.support.js'

type Scan = typeof T.scan

const gram = (x: Tensor): Tensor => T.add(T.div(T.matmul(x, T.transpose(x)), x.shape[0]), T.eye(x.shape[0]))

/** A recurrent network. Its step is small at width 3, and large at width 17. */
const network = (scan: Scan, start: Tensor, rows: Tensor, weights: Tensor, reverse = false): Tensor[] =>
  scan(
    (state, row) => {
      const next = T.tanh(T.add(T.div(T.matmul(weights, state), state.shape[0]), row))
      return [next, T.mul(next, state)]
    },
    start,
    rows,
    { reverse },
  )

/** Every matrix primitive in one step. */
const matrices = (scan: Scan, start: Tensor, rows: Tensor): Tensor[] =>
  scan(
    (state, row) => {
      const factor = T.cholesky(gram(T.add(state, row)))
      const solved = T.solveTriangular(factor, T.solveTriangular(factor, row), { transposed: true })
      return [T.mul(0.5, T.add(solved, T.choleskyInverse(factor))), T.diagonal(factor)]
    },
    start,
    rows,
  )

const networkShapes = (width: number, ...batch: number[]) => [
  [...batch, width],
  [...batch, 5, width],
  [width, width],
]

/** The cases for a given `scan`, so that the same ones can be built from an unrolled loop. */
export const scanCases = (scan: Scan): Record<string, Case> => ({
  'scan of numbers': {
    shapes: [[], [9], []],
    build: (start, rows, decay) =>
      [false, true].flatMap((reverse) =>
        scan((total, x) => [T.add(T.mul(decay, total), x), T.sin(total)], start, rows, { reverse }),
      ),
  },
  'scan of states that swap, stay or are never read': {
    shapes: [[2], [20], [4, 2]],
    build: (narrow, wide, rows) =>
      [narrow, T.broadcast(wide, [15, 20])].flatMap((start) =>
        scan(
          ([first, second, kept], row) => [
            [second, first, kept, T.sum(row)],
            [first, row, kept, 3],
          ],
          [start, T.neg(start), start, 0],
          rows,
        ).flat(),
      ),
  },
  'scan over views, of one step and of none': {
    shapes: [[2, 6], [2]],
    build: (rows, start) =>
      [
        T.transpose(rows),
        T.broadcast(start, [3, 2]),
        T.reshape(rows, [6, 2]),
        T.expandDims(start, 0),
        T.zeros([0, 2]),
      ].flatMap((given) => scan((state, row) => [T.mul(T.cos(state), row), state], start, given)),
  },
  'scan with a small step': {
    shapes: networkShapes(3),
    build: (start, rows, weights) => network(scan, start, rows, weights, true),
  },
  'scan with a wide step': {
    shapes: networkShapes(17),
    build: (start, rows, weights) => [false, true].flatMap((reverse) => network(scan, start, rows, weights, reverse)),
  },
  'scan of small matrices': {
    shapes: [
      [3, 3],
      [4, 3, 3],
    ],
    build: (start, rows) => matrices(scan, start, rows),
  },
  'scan of large matrices': {
    shapes: [
      [34, 34],
      [3, 34, 34],
    ],
    build: (start, rows) => matrices(scan, start, rows),
  },
  'scan with a sparse transition, and positions that change': {
    shapes: [[3], [6], []],
    build: (start, rows, rate) => {
      const transition = T.reshape(
        T.stack([0, 1, 0, 0, 0, 1, 0.5, 0].map((value) => T.constant(value)).concat(rate)),
        [3, 3],
      )
      return scan(
        (state, [x, step]) => {
          const chosen = T.stack([T.div(step, 2), T.sub(3, step)])
          const moved = T.add(T.matmul(transition, state), T.scatterAdd(T.stack([x, T.max(state)]), chosen, 3))
          return [T.mul(0.5, moved), T.concat([T.gather(state, chosen), T.slice(moved, 1, 3)])]
        },
        start,
        [rows, T.iota(6)],
      )
    },
  },
  'scan within a scan': {
    shapes: [[3], [2, 5, 3], [3, 3]],
    build: (start, rows, weights) =>
      scan((state, block) => network(scan, state, block, weights) as [Tensor, Tensor], start, rows),
  },
  'scan of a large batch of small steps': {
    shapes: networkShapes(2, 3, 3),
    build: (starts, rows, weights) =>
      vmapAll((some) => vmapAll(([start, own]) => network(scan, start, own, weights), some), [starts, rows]),
  },
  'scan of a large batch, whose gradient has a wide step': {
    shapes: [[3, 10, 10], [2]],
    build: (starts, rows) => {
      // The product counts towards the size of the step, and then folds away.
      const step = (state: Tensor, row: Tensor) => [T.mul(row, T.matmul(T.eye(10), state)), row] as const
      return vmapAll(([start]) => scan(step, start, rows), [starts])
    },
  },
  'scan of a large batch of wide steps': {
    shapes: networkShapes(17, 3),
    build: (starts, rows, weights) => vmapAll(([own]) => network(scan, T.at(starts, 0), own, weights), [rows]),
  },
  'scan, differentiated twice': {
    shapes: networkShapes(2),
    build: (start, rows, weights) => T.grad((x) => T.sum(network(scan, start, rows, x)[1]))(weights),
  },
})
