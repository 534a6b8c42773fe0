import fc from 'fast-check'
import * as T from '../../../dsl/tensor/index.js'
import type { Tensor } from '../../../dsl/tensor/node.js'
import { range, sizeOf } from '../../../dsl/tensor/shape.js'
import { positiveDefinite } from './cases.support.js'
import { type Graph, graphOf } from './harness.support.js'

/** From two earlier tensors and a number to choose with, a new one. A move that does not fit its shapes throws. */
type Move = (x: Tensor, y: Tensor, choice: number) => Tensor

const axisOf = (x: Tensor, choice: number): number => choice % x.shape.length
const factorOf = (x: Tensor): Tensor =>
  T.cholesky(positiveDefinite(T.div(T.matmul(x, T.transpose(x)), x.shape.at(-1) ?? 1)))

/** Every move keeps its result within a few units of 0 with a slope near 1, so that one tolerance serves all programs. */
const moves: readonly Move[] = [
  (x) => T.tanh(x),
  (x) => T.sin(x),
  (x) => T.exp(T.neg(T.square(x))),
  (x) => T.log1p(T.square(x)),
  (x, y) => T.mul(0.5, T.add(x, y)),
  (x, y) => T.mul(0.5, T.sub(x, y)),
  (x, y) => T.mul(x, y),
  (x, y) => T.div(x, T.add(1, T.square(y))),
  (x, y) => T.mul(T.expandDims(x, -1), y),
  (x, y, choice) => T.mul(0.5, T.sub(T.expandDims(x, choice % (x.shape.length + 1)), y)),
  (x, y, choice) => T.where(T.less(T.iota(x.shape.at(-1) ?? 1), choice % 4), x, y),
  (x, _, choice) => T.mean(x, axisOf(x, choice)),
  (x) => T.mean(x),
  (x, _, choice) => T.softmax(x, axisOf(x, choice)),
  (x, _, choice) => T.moveAxis(x, axisOf(x, choice), 0),
  (x) => T.reshape(x, x.shape.toReversed()),
  (x) => T.reshape(x, [sizeOf(x.shape)]),
  (x, _, choice) => T.broadcast(x, [1 + (choice % 3), ...x.shape]),
  (x, _, choice) => T.slice(x, 1, x.shape[axisOf(x, choice)], axisOf(x, choice)),
  (x) => T.diagonal(x),
  (x, y, choice) => T.concat([x, y], axisOf(x, choice)),
  (x, _, choice) => T.gather(x, T.constant([1, 0, 1]), axisOf(x, choice)),
  (x, y) => T.div(T.matmul(x, y), x.shape.at(-1) ?? 1),
  (x, y) => T.div(T.matmul(T.transpose(x), y), x.shape.at(-2) ?? 1),
  (x) => T.lowerTriangle(x),
  (x) => factorOf(x),
  (x) => T.choleskyInverse(factorOf(x)),
  (x, y, choice) => T.solveTriangular(factorOf(x), y, { transposed: choice % 2 === 0 }),
  (x, y) => T.vmap((row) => T.tanh(T.mul(row, T.mean(y))))(x),
]

const step = fc.record({ move: fc.nat(moves.length - 1), first: fc.nat(3), second: fc.nat(9), choice: fc.nat(11) })

/** A description of a program, which fast-check can print and shrink. */
const recipesOf = (rows: number[], columns: number[], largest: number, maxLength: number) =>
  fc.record({
    rows: fc.constantFrom(...rows),
    columns: fc.constantFrom(...columns),
    largest: fc.constant(largest),
    seed: fc.nat(1000),
    steps: fc.array(step, { minLength: 4, maxLength, size: 'max' }),
  })

const small = [1, 2, 3, 4, 5, 9, 17]
export const recipes = recipesOf(small, small, 1500, 30)

/** Large enough for a backend to unroll loops, to cut them into tasks, and to skip triangles. */
export const largeRecipes = recipesOf([33, 67, 96], [3, 10, 25, 67], 120_000, 10)

/** With sides that make equal and unequal blocks, and some large enough for triangles. */
export const blockRecipes = recipesOf([6, 12, 19, 24, 33], [2, 3, 8], 2500, 14)

type Recipe = typeof recipes extends fc.Arbitrary<infer Value> ? Value : never

export const graphFrom = ({ rows, columns, largest, seed, steps }: Recipe): Graph =>
  graphOf(
    [[columns], [columns, rows], [rows, rows], [rows, columns]],
    (...inputs) => {
      const pool = [...inputs]
      const recent = (back: number): Tensor => pool[pool.length - 1 - (back % pool.length)]
      for (const { move, first, second, choice } of steps) {
        // The first partner that fits is taken, so that few moves are lost.
        for (const offset of range(pool.length)) {
          try {
            const result = moves[move](recent(first), recent(second + offset), choice)
            if (sizeOf(result.shape) === 0 || sizeOf(result.shape) > largest || result.shape.length > 5) continue
            pool.push(result)
            break
          } catch (thrown) {
            if ((thrown as Error).name !== 'ShapeError') throw thrown
          }
        }
      }
      return pool.slice(-3)
    },
    seed,
  )
