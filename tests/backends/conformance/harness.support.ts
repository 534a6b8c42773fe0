import assert from 'node:assert/strict'
import * as T from '../../../dsl/tensor/index.js'
import { input, type Tensor } from '../../../dsl/tensor/node.js'
import { type Shape, sizeOf } from '../../../dsl/tensor/shape.js'
import { differentiate } from '../../../dsl/tensor/differentiate.js'
import { drawsFor } from '../../../src/draws.js'
import { machineEpsilon, type Precision } from '../../../src/precision.js'
import type { Backend } from '../../../src/backends/backend.js'
import { interpret } from '../../../src/backends/reference/interpret.js'

export const precisions: readonly Precision[] = ['float64', 'float32']

/** Some tensors, and the inputs that they are built from. */
export interface Graph {
  readonly inputs: readonly Tensor[]
  readonly feeds: ReadonlyMap<string, Float64Array>
  readonly results: readonly Tensor[]
}

/** Inputs are uniform in ±1 and exact in float32, so both precisions compute the same function. */
export const graphOf = (
  shapes: readonly Shape[],
  build: (...inputs: Tensor[]) => Tensor | Tensor[],
  seed = 0,
): Graph => {
  const draws = drawsFor(seed, 'inputs')
  const inputs = shapes.map((shape, place) => input(`input ${place}`, shape))
  const feeds = new Map(
    shapes.map((shape, place) => [
      `input ${place}`,
      new Float64Array(sizeOf(shape)).map(() => 2 * draws.uniform() - 1),
    ]),
  )
  return { inputs, feeds, results: [build(...inputs)].flat() }
}

/** One number that depends on every element of every result, each with another weight. */
const summaryOf = ({ results }: Graph): Tensor =>
  results.reduce(
    (total, result, place) =>
      T.add(total, T.sum(T.mul(result, T.reshape(T.cos(T.add(T.iota(sizeOf(result.shape)), place)), result.shape)))),
    T.constant(0),
  )

export const withGradients = (graph: Graph): Graph => ({
  ...graph,
  results: [...graph.results, ...differentiate(summaryOf(graph), graph.inputs)],
})

export const execute = async (
  backend: Backend,
  precision: Precision,
  { results, feeds }: Graph,
): Promise<Float64Array[]> => {
  const executable = await backend.compile({
    precision,
    outputs: Object.fromEntries(results.map((result, place) => [`result ${place}`, result])),
    updates: {},
  })
  try {
    for (const [name, data] of feeds) executable.write(name, data)
    const outputs = await executable.run()
    return results.map((_, place) => outputs[`result ${place}`])
  } finally {
    executable.dispose()
  }
}

const magnitudeOf = (arrays: readonly Float64Array[]): number =>
  Math.max(
    1,
    ...arrays.map((array) =>
      array.reduce((most, value) => (Number.isFinite(value) ? Math.max(most, Math.abs(value)) : most), 0),
    ),
  )

export const expectClose = (actual: Float64Array, expected: Float64Array, tolerance: number, label = ''): void => {
  assert.equal(actual.length, expected.length, label)
  const place = expected.findIndex(
    (value, index) => !(Object.is(value, actual[index]) || Math.abs(value - actual[index]) <= tolerance),
  )
  if (place >= 0) assert.fail(`${label} element ${place}: ${actual[place]}, expected ${expected[place]} ± ${tolerance}`)
}

/**
 * Holds a backend to the float64 reference. These graphs are well conditioned and at most some dozens of operations deep,
 * each good to 4 units in the last place, so 256 units of the largest number bound the error. A wrong index or rule is off by about 1.
 */
export const expectAgreement = async (backend: Backend, precision: Precision, graph: Graph): Promise<void> => {
  const expected = interpret(graph.results, graph.feeds)
  const tolerance = 256 * machineEpsilon[precision] * magnitudeOf(expected)
  const actual = await execute(backend, precision, graph)
  expected.forEach((values, place) => expectClose(actual[place], values, tolerance, `result ${place},`))
}

/** Along random directions, central differences with step 1e-6 are good to about 1e-10 of the summed terms. */
export const expectFiniteDifferences = (graph: Graph): void => {
  const summary = summaryOf(graph)
  const gradients = interpret(differentiate(summary, graph.inputs), graph.feeds)
  const draws = drawsFor(1, 'directions')
  const step = 1e-6
  ;[...graph.feeds].forEach(([name, data], place) => {
    const direction = data.map(() => draws.normal())
    const at = (length: number): number =>
      interpret(
        [summary],
        new Map(graph.feeds).set(
          name,
          data.map((value, index) => value + length * direction[index]),
        ),
      )[0][0]
    const slope = gradients[place].reduce((total, value, index) => total + value * direction[index], 0)
    const difference = (at(step) - at(-step)) / (2 * step)
    const tolerance = 1e-7 * Math.max(1, Math.abs(slope), Math.abs(at(0)))
    assert(Math.abs(slope - difference) < tolerance, `${name}: the slope is ${slope}, and the difference ${difference}`)
  })
}
