import { annotate, apply, constant, emit, enter, type Frame, identity, innermost, type Value } from './graph.js'

/** One turn of a loop. */
export interface Turn {
  /** The next value of each state. */
  readonly states: readonly Value[]
  readonly outputs: readonly Value[]
}

export interface WhileLoop {
  /** Unique in the graph. */
  readonly name: string
  /** An int32 counts from 0 in steps of `stride`, while it is below `end`. */
  readonly end: Value
  readonly stride: number
  /** The number of turns, or −1 if that is known only when the graph runs. */
  readonly turns: number
  readonly starts: readonly Value[]
  /** All else that a turn reads, constants apart. */
  readonly reads: readonly Value[]
}

const int32 = { type: 'int32' } as const

const onList = (op: string, inputs: readonly Value[], { type }: Value, more = {}) => ({
  op,
  inputs,
  attributes: { element_dtype: { type }, ...more },
})

/**
 * Repeats `turn`, and gives the last states, and each output stacked along a new first axis.
 * An output grows as a list, which TensorFlow extends in place, so stacking takes linear time.
 */
export const whileLoop = (
  { name, end, stride, turns, starts, reads }: WhileLoop,
  turn: (count: Value, states: readonly Value[]) => Turn,
): Turn => {
  const anchor = innermost([end, ...starts, ...reads]) ?? end
  const frame: Frame = { name, parent: anchor.node.frame }
  const backEdges: Value[] = []
  let carried = 0
  // An invariant is live even after its loop's last turn, so whatever starts or continues a loop waits for a value that is not.
  const merge = (start: Value): Value => {
    const entry = enter(frame.parent ? annotate(identity(start), { after: [anchor] }) : start, frame, false)
    return annotate(apply('Merge', [entry], start.shape, { N: 2 }), { backEdge: `${name}/next${carried++}` })
  }
  const merged = merge(constant('int32', 0))
  const remains: Value = { ...apply('Less', [merged, end], []), type: 'bool' }
  const goOn = emit({ op: 'LoopCond', inputs: [remains], attributes: {} }, 'bool', [])

  /** A value that changes from one turn to the next. `close` takes its next value, and gives its last. */
  const carry = (value: Value) => {
    const branches = apply('Switch', [value, goOn], value.shape)
    const close = (next: Value): Value => {
      const edge = apply('NextIteration', [next], value.shape)
      backEdges.push(annotate(edge, { name: value.node.backEdge, after: [counter.during] }))
      const exit = apply('Exit', [branches], value.shape)
      return { ...exit, node: { ...exit.node, frame: frame.parent, closes: backEdges } }
    }
    return { during: identity({ ...branches, port: 1 }), close }
  }
  const stack = (output: Value): Value => {
    const shape = constant('int32', output.shape)
    const empty = onList('EmptyTensorList', [shape, constant('int32', -1)], output, { shape_type: int32 })
    const { during, close } = carry(merge(emit(empty, 'variant', [])))
    const list = close(emit(onList('TensorListPushBack', [during, output], output), 'variant', []))
    return emit(onList('TensorListStack', [list, shape], output), output.type, [turns, ...output.shape])
  }

  const counter = carry(merged)
  const states = starts.map((start) => carry(merge(start)))
  const next = turn(
    counter.during,
    states.map(({ during }) => during),
  )
  counter.close(apply('AddV2', [counter.during, constant('int32', stride)], []))
  return { states: states.map(({ close }, place) => close(next.states[place])), outputs: next.outputs.map(stack) }
}
