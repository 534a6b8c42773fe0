import assert from 'node:assert/strict'
import fc from 'fast-check'
import * as T from '../../../dsl/tensor/index.js'
import { input } from '../../../dsl/tensor/node.js'
import { randomSource } from '../../../dsl/tensor/random.js'
import { uniformAt } from '../../../dsl/threefry.js'
import type { Precision } from '../../../src/precision.js'
import type { Backend } from '../../../src/backends/backend.js'
import { type Case, cases } from './cases.support.js'
import { execute, expectAgreement, expectClose, graphOf, withGradients } from './harness.support.js'
import { graphFrom, largeRecipes, recipes } from './random-programs.support.js'

/** A named test that needs no test runner, so that it can be bundled for a machine with a GPU. */
export type Check = readonly [name: string, run: () => Promise<void>]

export const randomPrograms = {
  seed: Number(process.env.PROGRAM_SEED ?? 1),
  numRuns: Number(process.env.PROGRAM_COUNT ?? 60),
}

export const checksOf = (backend: Backend, precision: Precision, some: Readonly<Record<string, Case>>): Check[] =>
  Object.entries(some).map(([name, { shapes, build, differentiable }]) => [
    name,
    () => {
      const graph = graphOf(shapes, build)
      return expectAgreement(backend, precision, differentiable === false ? graph : withGradients(graph))
    },
  ])

export const conformance = (backend: Backend, precision: Precision): Check[] => {
  const checks: Check[] = []
  const check = (...named: Check): void => void checks.push(named)
  const run = async (shapes: Case['shapes'], build: Case['build']): Promise<number[][]> =>
    (await execute(backend, precision, graphOf(shapes, build))).map((values) => [...values])
  const agreeing = (programs: typeof recipes, numRuns: number) => () =>
    fc.assert(
      fc.asyncProperty(programs, (recipe) => expectAgreement(backend, precision, withGradients(graphFrom(recipe)))),
      { ...randomPrograms, numRuns },
    )

  // In float64 the reference would only be compared with itself, but its float32 rounding and its state are tested here.
  const isReference = backend.name === 'reference()'
  if (!isReference || precision !== 'float64') {
    checks.push(...checksOf(backend, precision, cases))
    check('random programs and their gradients', agreeing(recipes, randomPrograms.numRuns))
  }
  if (!isReference && precision === (backend.precision ?? 'float64'))
    check('large random programs and their gradients', agreeing(largeRecipes, Math.ceil(randomPrograms.numRuns / 5)))

  check('gives values worked out by hand', async () => {
    const matrix = T.constant([
      [4, 2],
      [2, 10],
    ])
    const factor = T.cholesky(matrix)
    const table = T.constant([
      [1, 2, 3],
      [4, 5, 6],
    ])
    const results = await run([], () => [
      factor,
      T.solveTriangular(factor, T.constant([2, 7])),
      T.solveTriangular(factor, T.constant([4, 6]), { transposed: true }),
      T.choleskyInverse(
        T.constant([
          [2, 0],
          [2, 4],
        ]),
      ),
      T.matmul(matrix, table),
      T.transpose(table),
      T.max(table, 1),
      T.gather(table, T.constant([2, 0]), 1),
      T.scatterAdd(T.constant([1, 2, 4]), T.constant([2, 0, 2]), 3),
      T.windows(T.iota(5), { size: 3, stride: 2 }),
      T.concat([table, T.slice(matrix, 1, 2, 1)], 1),
    ])
    const expected = [
      [2, 0, 1, 3],
      [1, 2],
      [1, 2],
      [0.3125, -0.0625, -0.0625, 0.0625],
      [12, 18, 24, 42, 54, 66],
      [1, 4, 2, 5, 3, 6],
      [3, 6],
      [3, 1, 6, 4],
      [2, 0, 5],
      [0, 1, 2, 2, 3, 4],
      [1, 2, 3, 2, 4, 5, 6, 10],
    ]
    expected.forEach((values, place) => expectClose(Float64Array.from(results[place]), Float64Array.from(values), 5e-7))
  })

  check('gives a zero factor for each matrix of a batch that is not positive definite, and for no other', async () => {
    const batch = T.constant([
      [
        [1, 2],
        [2, 1],
      ],
      [
        [4, 0],
        [0, 9],
      ],
      [
        [NaN, 0],
        [0, 1],
      ],
      [
        [1, 1],
        [1, 1],
      ],
      [
        [1, 0],
        [0, Infinity],
      ],
    ])
    assert.deepEqual(await run([], () => T.cholesky(batch)), [[0, 0, 0, 0, 2, 0, 0, 3, ...new Array(12).fill(0)]])
  })

  check('keeps NaN, so that a verb can see it', async () => {
    const values = T.constant([1, NaN, 3, 4, 5])
    const results = await run([], () => [
      T.sum(values),
      T.max(values),
      T.sum(T.maximum(values, 2)),
      T.sum(T.minimum(2, values)),
      T.sum(T.relu(values)),
      T.sum(T.exp(values)),
    ])
    assert.deepEqual(results.flat(), new Array(6).fill(NaN))
  })

  check('draws exactly the numbers of the generator', async () => {
    const random = randomSource()
    const feeds = new Map([
      ['seed', Float64Array.of(12345)],
      ['round', Float64Array.of(6)],
    ])
    const draws = await execute(backend, precision, {
      inputs: [],
      feeds,
      results: [random.uniform([3, 7]), random.uniform([21])],
    })
    draws.forEach((values, stream) =>
      assert.deepEqual(
        [...values],
        [...values].map((_, index) => uniformAt(12345, 6, stream, index)),
      ),
    )
  })

  check('computes every update from the old state, and keeps state between runs', async () => {
    const [older, newer] = [input('older', [3]), input('newer', [3])]
    const executable = await backend.compile({
      precision,
      outputs: { older },
      updates: { older: newer, newer: T.add(older, newer) },
    })
    executable.write('older', Float64Array.of(0, 0, 2))
    executable.write('newer', Float64Array.of(1, 0, 1))
    executable.write('unused', Float64Array.of(1))
    const runs = []
    for (let step = 0; step < 6; step++) runs.push((await executable.run()).older)
    assert.deepEqual(
      runs.map(([fibonacci]) => fibonacci),
      [0, 1, 1, 2, 3, 5],
    )
    assert.deepEqual([...(await executable.read('newer'))], [13, 0, 29])
    executable.write('older', Float64Array.of(7, 8, 9))
    assert.deepEqual([...(await executable.run()).older], [7, 8, 9])
    executable.dispose()
  })

  check('never overwrites an input', async () => {
    const matrix = input('matrix', [2, 2])
    const executable = await backend.compile({ precision, outputs: { factor: T.cholesky(matrix) }, updates: {} })
    executable.write('matrix', Float64Array.of(16, 0, 0, 1))
    await executable.run()
    assert.deepEqual([...(await executable.run()).factor], [4, 0, 0, 1])
    executable.dispose()
  })
  return checks
}
