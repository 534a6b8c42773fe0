import { describe, expect, it } from 'vitest'
import * as T from '../../../dsl/tensor/index.js'
import type { Tensor } from '../../../dsl/tensor/node.js'
import { simplify } from '../../compiler/simplify.js'
import { evaluate, Kernel, run } from '../../index.js'
import { expectClose } from '../../../tests/support/expectations.support.js'
import { gp } from '../../../tests/support/problems.support.js'
import { execute, graphOf, withGradients } from '../../../tests/backends/conformance/harness.support.js'
import { cpu } from '../cpu/index.js'
import { absence } from '../../../tests/backends/tensorflow/available.support.js'
import { tensorflow } from '../../tensorflow/index.js'
import { peakBytes } from './peak-memory.js'
import { leastSlicedSize } from './sliced-reduction.js'
import { stepGraph } from './step-graph.js'

/** A kernel matrix with a lengthscale for each column, with its gradients by the points and the lengthscales. */
const pairs = (rows: number, columns: number, more: (squares: Tensor) => Tensor[] = () => []) =>
  withGradients(
    graphOf([[rows, columns], [rows + 1, columns], [columns]], (x, y, weights) => {
      const squares = T.square(T.mul(T.sub(T.expandDims(x, 1), y), weights))
      return [T.exp(T.neg(T.sum(squares, 2))), ...more(squares)]
    }),
  )

it('needs no more memory for 32 columns than a few matrices', () => {
  const outputs = { ...pairs(1000, 32).results }
  const matrices = (xla: boolean): number =>
    peakBytes([stepGraph(simplify({ precision: 'float64', outputs, updates: {} }), xla).outputs.words]) / 8e6
  expect(matrices(true)).toBeGreaterThan(32)
  expect(matrices(false)).toBeLessThan(10)
})

describe.skipIf(absence)('a reduction in slices', () => {
  it.each([3, 67])('agrees with cpu() on %i columns', async (columns) => {
    const rows = Math.ceil(Math.sqrt(leastSlicedSize / columns))
    const graph = pairs(rows, columns, (squares) => [T.max(squares, 2), T.mean(squares, 0), T.max(squares, [1, 2])])
    const [found, expected] = await Promise.all([tensorflow(), cpu()].map((on) => execute(on, 'float64', graph)))
    const gaps = expected.map((values, result) =>
      values.reduce((most, value, place) => Math.max(most, Math.abs(value - found[result][place])), 0),
    )
    expectClose(gaps, new Array(gaps.length).fill(0))
  })

  it('gives the likelihood and gradient of cpu()', async () => {
    const x = Array.from({ length: 400 }, (_, row) =>
      Array.from({ length: 8 }, (_, column) => Math.sin(row * (column + 1))),
    )
    const data = { x, y: x.map(([first, second]) => first * second) }
    const regression = gp(Kernel.sum(Kernel.matern32({ lengthscale: new Array(8).fill(2) }), Kernel.periodic()))
    const expected = await run(evaluate(regression, data))
    expectClose(await run(evaluate(regression, data, { backend: tensorflow() })), expected)
  })
})
