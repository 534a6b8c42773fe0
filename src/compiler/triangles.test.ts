import fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import * as T from '../../dsl/tensor/index.js'
import { input, type Tensor } from '../../dsl/tensor/node.js'
import { range } from '../../dsl/tensor/shape.js'
import { expectAgreement, graphOf, precisions } from '../../tests/backends/conformance/harness.support.js'
import { cpu, evaluate, explain, Kernel, Likelihood, model, Process, run, Tensor as UserTensor } from '../index.js'
import { showPlan } from './plan.js'
import { planFor } from './planning.js'
import { simplify } from './simplify.js'

const textOf = (result: Tensor): string =>
  showPlan(planFor(simplify({ precision: 'float64', outputs: { result }, updates: {} })))
const column = (x: Tensor): Tensor => T.expandDims(x, 1)

describe('a sum over pairs', () => {
  const [x, y, scale] = [input('x', [40]), input('y', [40]), input('scale', [])]

  it.each([
    ['an even function of a difference', T.cos(T.sub(column(x), x))],
    ['a product of two odd ones', T.mul(T.sin(T.sub(column(x), x)), T.sub(column(y), y))],
    ['a product in any order', T.mul(T.mul(T.mul(column(x), x), column(y)), scale, y)],
    ['a sum in any order', T.exp(T.add(T.add(T.mul(column(y), y), column(x)), scale, x))],
  ])('visits half of them for %s', (_, pairs) => expect(textOf(T.sum(pairs))).toContain('below the diagonal'))

  it.each([
    ['an odd function of a difference', T.sin(T.sub(column(x), x))],
    ['two sets of points', T.cos(T.sub(column(x), y))],
    ['a quotient', T.div(column(x), x)],
    ['a matrix that could be anything', input('matrix', [40, 40])],
  ])('visits all of them for %s', (_, pairs) => expect(textOf(T.sum(pairs))).not.toContain('below the diagonal'))
})

describe('at a tie, where a difference is +0 both ways', () => {
  const angle = (zero: Tensor): Tensor => T.atan(T.div(1, zero))

  it.each<[string, (dx: Tensor, dy: Tensor) => Tensor]>([
    ['a quotient of differences', (dx, dy) => T.atan(T.div(dy, dx))],
    ['a product of differences as the divisor', (dx, dy) => angle(T.mul(dx, dy))],
    ['odd functions of both as the divisor', (dx, dy) => angle(T.mul(T.sin(dx), T.tanh(dy)))],
    [
      'a divisor that is stored',
      (dx, dy) => angle(T.max(T.mul(T.expandDims(T.mul(dx, dy), -1), T.add(1, T.iota(20))), -1)),
    ],
    ['a stored sum as the divisor', (dx, dy) => angle(T.mul(dy, T.sum(T.mul(T.expandDims(dx, -1), T.iota(20)), -1)))],
    ['a difference and its negated mirror image', (dx) => T.mul(angle(dx), angle(T.transpose(T.neg(T.neg(dx)))))],
    [
      'a divisor to which +0 is added off the diagonal',
      (dx) => angle(T.add(T.neg(T.abs(dx)), T.where(T.eye(32), 1, 0))),
    ],
  ])('%s is as in reference()', (_, pairs) =>
    expectAgreement(
      cpu(),
      'float64',
      graphOf([[32], [32]], (x, y) => {
        const tied = T.floor(x)
        return T.mean(T.where(T.eye(32), 0, pairs(T.sub(column(tied), tied), T.sub(column(y), y))))
      }),
    ),
  )

  it.each(['rbf', 'matern12', 'matern32', 'matern52', 'rationalQuadratic', 'periodic', 'linear'])(
    'the %s kernel still visits half of its pairs',
    async (name) => {
      const data = { x: range(40).map((row) => [row % 7, row % 3]), y: range(40) }
      const { plan } = await run(explain(model(Process.gp(Kernel[name]()), Likelihood.gaussian()), data))
      expect(new Set(plan.match(/loop \[40, 40.*/g)?.map((loop) => loop.includes('below')))).toEqual(new Set([true]))
    },
  )
})

it('tells a product which triangles are zero, and which is unread', () => {
  const [first, second] = [input('first', [40, 40]), input('second', [40, 40])]
  expect(textOf(T.lowerTriangle(T.matmul(T.transpose(T.cholesky(first)), second)))).toContain(
    '(upper left) (lower result)',
  )
  expect(textOf(T.matmul(first, second))).not.toMatch(/upper|lower/)
})

it("halves every loop over pairs in the likelihood and gradient of a user's kernel", async () => {
  const cauchy = Kernel.define({
    name: 'cauchy',
    params: { width: 1 },
    value: (x, y, { width }) =>
      UserTensor.div(
        1,
        UserTensor.add(1, UserTensor.sum(UserTensor.square(UserTensor.div(UserTensor.sub(x, y), width)))),
      ),
  })
  const gp = model(Process.gp(Kernel.sum(cauchy(), Kernel.linear(), Kernel.periodic())), Likelihood.gaussian())
  const { plan } = await run(explain(gp, { x: range(50).map((row) => [row, Math.sin(row)]), y: range(50) }))
  const loops = plan.match(/loop \[50, 50.*/g)
  expect(loops?.length).toBeGreaterThan(1)
  expect(loops?.filter((loop) => !loop.includes('below the diagonal'))).toEqual([])
})

const differences = (points: Tensor): Tensor => T.sin(T.sub(T.expandDims(points, 1), points))

it.each(precisions)(
  'recomputes a huge kernel matrix for its gradient, in place of its inverse, in %s',
  async (precision) => {
    const x = range(1030).map((row) => [Math.sin(row), Math.cos(3 * row), row / 500])
    const data = { x, y: x.map(([first, second]) => first * second) }
    const at = (variance: number) =>
      model(Process.gp(Kernel.matern52({ variance, lengthscale: [1, 2, 3] })), Likelihood.gaussian())
    const [above, below] = await Promise.all([1.0001, 0.9999].map((variance) => run(evaluate(at(variance), data))))
    const { gradient } = await run(evaluate(at(1), data, { precision }))
    // The difference errs by about 1e-8, and float32 by its epsilon times the condition number, which is under 1,000.
    const slope = (above.value - below.value) / 0.0002
    const found = Object.entries(gradient).find(([name]) => name.endsWith('kernel.variance'))?.[1] as number
    expect(Math.abs(found / slope - 1)).toBeLessThan(precision === 'float64' ? 1e-6 : 1e-3)
  },
)

/** Square matrices that are symmetric, antisymmetric, triangular, diagonal or nothing of the kind, all within a few units. */
const starts: readonly ((x: Tensor, y: Tensor, matrix: Tensor) => Tensor)[] = [
  (x) => T.mul(0.5, T.sub(column(x), x)),
  (_, y) => T.mul(0.5, T.sub(y, column(y))),
  (x) => T.mul(column(x), x),
  (x, y) => T.mul(column(x), y),
  (x, y) => T.maximum(column(T.mul(x, y)), T.mul(y, x)),
  (x, y) => T.mean(T.square(differences(T.stack([x, y], 1))), -1),
  (x, y) => T.mean(T.sin(T.mul(T.expandDims(T.sub(column(x), x), -1), T.slice(y, 0, 20, 0))), -1),
  (x) => T.diagonalMatrix(x),
  (_x, _y, matrix) => matrix,
]
const dominant = (x: Tensor): Tensor =>
  T.add(T.div(T.tanh(T.add(x, T.transpose(x))), 2 * x.shape[0]), T.eye(x.shape[0]))
const moves: readonly ((first: Tensor, second: Tensor) => Tensor)[] = [
  ...[T.neg, T.sin, T.cos, T.abs, T.tanh, T.lowerTriangle].map((apply) => (x: Tensor) => apply(x)),
  (x) => T.transpose(x),
  (x, y) => T.mean(T.cos(T.stack([x, y], 2)), -1),
  (x, y) => T.div(T.mean(T.matmul(x, T.stack([x, y])), 0), x.shape[0]),
  (x, y) => T.mul(x, y),
  (x, y) => T.mul(0.5, T.add(x, y)),
  (x, y) => T.mul(0.5, T.sub(x, y)),
  (x, y) => T.div(x, T.add(2, T.sin(y))),
  (x, y) => T.where(T.eye(x.shape[0]), x, y),
  (x, y) => T.where(T.less(column(T.iota(x.shape[0])), T.iota(x.shape[0])), x, y),
  (x, y) => T.div(T.matmul(x, y), x.shape[0]),
  (x) => T.cholesky(dominant(x)),
  (x) => T.choleskyInverse(T.cholesky(dominant(x))),
  (x, y) => T.solveTriangular(T.cholesky(dominant(x)), y),
]
const ends: readonly ((x: Tensor, weights: Tensor) => Tensor)[] = [
  (x) => T.mean(x),
  (x) => T.mean(x, 0),
  (x) => T.max(x),
  (x) => T.diagonal(x),
  (x) => T.lowerTriangle(x),
  (x) => T.lowerTriangle(T.transpose(x)),
  (x, weights) => T.mean(T.cos(T.mul(T.expandDims(x, -1), weights)), [0, 1]),
  (x) => x,
]

it.each(precisions)(
  'leaves the results of random programs on square matrices as they are, in %s',
  async (precision) => {
    const recipes = fc.record({
      size: fc.constantFrom(32, 35, 67, 130),
      first: fc.array(fc.nat(starts.length - 1), { minLength: 1, maxLength: 3 }),
      steps: fc.array(fc.tuple(fc.nat(moves.length - 1), fc.nat(5)), { maxLength: 5 }),
      last: fc.array(fc.nat(ends.length - 1), { minLength: 1, maxLength: 2 }),
    })
    let shortened = 0
    const property = fc.asyncProperty(recipes, ({ size, first, steps, last }) => {
      const graph = graphOf([[size], [size], [size, size], [3]], (x, y, matrix, weights) => {
        const pool = first.map((start) => starts[start](x, y, matrix))
        for (const [move, partner] of steps) pool.push(moves[move](pool[pool.length - 1], pool[partner % pool.length]))
        return last.map((end, back) => ends[end](pool.at(-1 - (back % pool.length)) as Tensor, weights))
      })
      if (/below|lower|upper/.test(textOf(graph.results[0]))) shortened++
      return expectAgreement(cpu({ blas: size % 2 === 0 }), precision, graph)
    })
    const numRuns = Number(process.env.PROGRAM_COUNT ?? 80)
    await fc.assert(property, { seed: Number(process.env.PROGRAM_SEED ?? 1), numRuns })
    expect(shortened).toBeGreaterThan(numRuns / 4)
  },
  600_000,
)
