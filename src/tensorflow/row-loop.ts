import { range } from '../../dsl/tensor/shape.js'
import { apply, constant, emit, type Value, view } from '../backends/tensorflow/graph.js'
import { rowsAt } from '../backends/tensorflow/movement.js'
import { whileLoop } from '../backends/tensorflow/while-loop.js'

const int32 = { type: 'int32' } as const
const whole = (numbers: number | readonly number[]): Value => constant('int32', numbers)

/** Applies a graph for `size` rows to `x`, which may have any number, chunk by chunk. The last row pads the last chunk. */
export const overRows = (x: Value, size: number, body: (chunk: Value) => readonly Value[]): Value[] => {
  const attributes = { T: { type: x.type }, out_type: int32 }
  const shapeOfX = emit({ op: 'Shape', inputs: [x], attributes }, 'int32', [2])
  const rows = view(apply('Slice', [shapeOfX, whole([0]), whole([1])], [1], { Index: int32 }), [])

  const loop = { name: 'rows', end: rows, stride: size, turns: -1, starts: [], reads: [x] }
  const { outputs } = whileLoop(loop, (first) => {
    const wanted = apply('AddV2', [first, whole(range(size))], [size])
    const positions = apply('Minimum', [wanted, apply('Sub', [rows, whole(1)], [])], [size])
    return { states: [], outputs: body(rowsAt(x, positions)) }
  })
  return outputs.map((stacked) => {
    const shape = [-1, ...stacked.shape.slice(2)]
    const kept = apply('Pack', [rows, ...shape.slice(1).map(whole)], [shape.length], { N: shape.length })
    return apply('Slice', [view(stacked, shape), whole(shape.map(() => 0)), kept], shape, { Index: int32 })
  })
}
