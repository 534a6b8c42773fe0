import { describe, it } from 'vitest'
import * as T from '../../../dsl/tensor/index.js'
import { range } from '../../../dsl/tensor/shape.js'
import { vmapAll } from '../../../dsl/tensor/vmap.js'
import { interpret } from '../../../src/backends/reference/interpret.js'
import { cases } from './cases.support.js'
import { expectClose, graphOf, withGradients } from './harness.support.js'

const count = 2
const place = (x) => T.mul(2, T.add(x, 1))
const indexed = {
  'gather at computed positions': { shapes: [[3, 4, 2], [5]], build: (x, at) => T.gather(x, place(at), 1) },
  'scatterAdd at computed positions': { shapes: [[3, 5, 2], [5]], build: (x, at) => T.scatterAdd(x, place(at), 4, 1) },
}
const small = Object.entries({ ...cases, ...indexed }).filter(([name]) => !name.includes('large') && name !== 'digamma')

describe('vmap equals a loop, in value and gradient, whichever inputs are batched', () => {
  it.each(small)('%s', (_, { shapes, build }) => {
    for (let choice = 1; choice < 2 ** shapes.length; choice++) {
      const batched = range(shapes.length).filter((input) => choice & (1 << input))
      const apply = (inputs, members) =>
        [build(...inputs.map((x, input) => members[batched.indexOf(input)] ?? x))].flat()
      const mapped = (...inputs) =>
        vmapAll(
          (members) => apply(inputs, members),
          batched.map((input) => inputs[input]),
        )
      const looped = (...inputs) => {
        const rounds = range(count).map((member) =>
          apply(
            inputs,
            batched.map((input) => T.at(inputs[input], member)),
          ),
        )
        return rounds[0].map((_, result) => T.stack(rounds.map((round) => round[result])))
      }
      const [actual, expected] = [mapped, looped].map((form) => {
        const graph = withGradients(
          graphOf(
            shapes.map((shape, input) => (batched.includes(input) ? [count, ...shape] : shape)),
            form,
          ),
        )
        return interpret(graph.results, graph.feeds)
      })
      // The two forms differ only in the order of some sums, of at most a few thousand terms near 1.
      expected.forEach((values, result) =>
        expectClose(actual[result], values, 1e-11, `inputs ${batched}, result ${result},`),
      )
    }
  })
})
