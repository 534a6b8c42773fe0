import { lookup, mapValues } from '../../dsl/lookup.js'
import { range } from '../../dsl/tensor/shape.js'
import {
  annotate,
  apply,
  constant,
  emit,
  identity,
  type Node,
  nodesOf,
  predecessorsOf,
  type Value,
  view,
} from '../backends/tensorflow/graph.js'

const int32 = { type: 'int32' } as const
const whole = (numbers: number | readonly number[]): Value => constant('int32', numbers)

const enter = (value: Value, invariant: boolean): Value =>
  apply('Enter', [value], value.shape, { frame_name: 'rows', is_constant: invariant, parallel_iterations: 1 })

/**
 * An operation is in the loop if anything that it reads is. TensorFlow requires whatever else it reads to pass through
 * an `Enter`, which this adds. Work that does not depend on the rows stays outside, and is done once.
 */
const withEntries = (roots: readonly Value[]): ((root: Value) => Value) => {
  const inside = new Set<Node>()
  const rebuilt = new Map<Node, Node>()
  const latest = (value: Value): Value => ({ ...value, node: lookup(rebuilt, value.node) })
  for (const current of nodesOf(roots)) {
    const readsLoop = predecessorsOf(current).some(({ node }) => inside.has(node))
    const admit = (value: Value): Value =>
      readsLoop && !inside.has(value.node) ? enter(latest(value), true) : latest(value)
    rebuilt.set(current, { ...current, inputs: current.inputs.map(admit), after: current.after?.map(admit) })
    if (current.op === 'Enter' || (readsLoop && current.op !== 'Exit')) inside.add(current)
  }
  return latest
}

/** A value that changes from one turn of the loop to the next. */
const carry = (name: string, start: Value) => {
  const merged = annotate(apply('Merge', [enter(start, false)], [], { N: 2 }), { backEdge: name })
  return {
    merged,
    /** Its value within a turn, and after the last. */
    split: (goOn: Value): { during: Value; final: Value } => {
      const branches = apply('Switch', [merged, goOn], [])
      return { during: identity({ ...branches, port: 1 }), final: apply('Exit', [branches], []) }
    },
    advance: (next: Value): Value => annotate(apply('NextIteration', [next], []), { name }),
  }
}

/**
 * Applies a graph for `size` rows to `x`, which may have any number, chunk by chunk. The last row pads the last chunk.
 * The back edges are roots of the graph, as the outputs are.
 */
export const overRows = (
  x: Value,
  size: number,
  body: (chunk: Value) => Record<string, Value>,
): { outputs: Record<string, Value>; backEdges: Value[] } => {
  const attributes = { T: { type: x.type }, out_type: int32 }
  const shapeOfX = emit({ op: 'Shape', inputs: [x], attributes }, 'int32', [2])
  const rows = view(apply('Slice', [shapeOfX, whole([0]), whole([1])], [1], { Index: int32 }), [])

  const start = carry('next/start', whole(0))
  const remains: Value = { ...apply('Less', [start.merged, rows], []), type: 'bool' }
  const goOn = emit({ op: 'LoopCond', inputs: [remains], attributes: {} }, 'bool', [])
  const { during: first } = start.split(goOn)
  const wanted = apply('AddV2', [first, whole(range(size))], [size])
  const positions = apply('Minimum', [wanted, apply('Sub', [rows, whole(1)], [])], [size])
  const types = { Tparams: { type: x.type }, Tindices: int32, Taxis: int32 }
  const picked = emit(
    { op: 'GatherV2', inputs: [x, positions, whole(0)], attributes: types },
    x.type,
    x.shape.with(0, size),
  )
  const backEdges = [start.advance(apply('AddV2', [first, whole(size)], []))]

  const outputs = mapValues(body(picked), (chunk) => {
    const element = { element_dtype: { type: chunk.type } }
    const onList = (op: string, inputs: Value[], more = {}): Node => ({
      op,
      inputs,
      attributes: { ...element, ...more },
    })
    const chunkShape = whole(chunk.shape)
    const empty = onList('EmptyTensorList', [chunkShape, whole(-1)], { shape_type: int32 })
    const list = carry(`next/list${backEdges.length}`, emit(empty, 'variant', []))
    const { during, final } = list.split(goOn)
    backEdges.push(list.advance(emit(onList('TensorListPushBack', [during, chunk]), 'variant', [])))

    const shape = chunk.shape.with(0, -1)
    const stacked = emit(onList('TensorListStack', [final, chunkShape]), chunk.type, [-1, ...chunk.shape])
    const kept = apply('Pack', [rows, ...shape.slice(1).map(whole)], [shape.length], {
      N: shape.length,
    })
    return apply('Slice', [view(stacked, shape), whole(shape.map(() => 0)), kept], shape, { Index: int32 })
  })
  const entered = withEntries([...Object.values(outputs), ...backEdges])
  return { outputs: mapValues(outputs, entered), backEdges: backEdges.map(entered) }
}
