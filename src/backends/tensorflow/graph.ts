import { sameShape, type Shape } from '../../../dsl/tensor/shape.js'
import type { Precision } from '../../precision.js'

export type NumberType = Precision | 'int32' | 'int64'
export type DataType = NumberType | 'bool' | 'string' | 'resource' | 'variant'

export type Attribute =
  | boolean
  | number
  | string
  | { readonly type: DataType }
  | { readonly types: readonly DataType[] }
  | { readonly shape: Shape }
  | { readonly tensor: { readonly type: DataType; readonly shape: Shape; readonly content: ArrayBufferView | string } }

export type Attributes = Readonly<Record<string, Attribute>>

/** The scope of a while loop. Its name is unique in the graph. */
export interface Frame {
  readonly name: string
  readonly parent?: Frame
}

/** One TensorFlow operation. Like a tensor expression, a graph is just what its roots reach. */
export interface Node {
  readonly op: string
  readonly inputs: readonly Value[]
  readonly attributes: Attributes
  /** What must finish before it starts. */
  readonly after?: readonly Value[]
  /** For a node that is fed, fetched or reached by a loop's back edge. */
  readonly name?: string
  /** The name of one more input, which comes later in the graph. */
  readonly backEdge?: string
  /** The back edges of the loop that it leaves, which nothing else would reach. */
  readonly closes?: readonly Value[]
  /** The loop in which its outputs are. */
  readonly frame?: Frame
  readonly onHost?: boolean
}

/** An output of a node. An extent of −1 is known only when the graph runs. */
export interface Value {
  readonly node: Node
  readonly port: number
  readonly type: DataType
  readonly shape: Shape
  /** The shape that the node gives it. It is reshaped only where an operation reads it under another. */
  readonly stored: Shape
}

const depthOf = (frame: Frame | undefined): number => (frame ? 1 + depthOf(frame.parent) : 0)

/** The value that is within the most loops. */
export const innermost = (values: readonly Value[]): Value | undefined =>
  values.reduce((best, value) => (depthOf(value.node.frame) > depthOf(best.node.frame) ? value : best), values[0])

/** Passes a value of the enclosing frame into a loop: to each of its turns if it is `invariant`, and else to the first. */
export const enter = (value: Value, frame: Frame, invariant: boolean): Value => {
  const attributes = { frame_name: frame.name, is_constant: invariant, parallel_iterations: 1 }
  const entry = apply('Enter', [value], value.shape, attributes)
  return { ...entry, node: { ...entry.node, frame } }
}

const within = (frame: Frame | undefined, value: Value): Value =>
  !frame || value.node.frame === frame ? value : enter(within(frame.parent, value), frame, true)

/**
 * An operation is in a loop if anything that it reads is, so work that is the same at each turn stays outside, and is
 * done once. TensorFlow requires whatever else it reads to pass through an `Enter`.
 */
const inFrame = (node: Node): Node => {
  const { inputs, after } = node
  const frame = innermost([...inputs, ...(after ?? [])])?.node.frame
  const admit = (value: Value): Value => within(frame, value)
  return frame ? { ...node, frame, inputs: inputs.map(admit), after: after?.map(admit) } : node
}

export const emit = (node: Node, type: DataType, shape: Shape): Value => ({
  node: inFrame({ ...node, inputs: node.inputs.map(reshaped) }),
  port: 0,
  type,
  shape,
  stored: shape,
})

/** An operation whose result, and attribute T, have the type of its first input. */
export const apply = (op: string, inputs: readonly Value[], shape: Shape, attributes: Attributes = {}): Value =>
  emit({ op, inputs, attributes: { T: { type: inputs[0].type }, ...attributes } }, inputs[0].type, shape)

/** The same operation, with a name, a place or an order. */
export const annotate = (value: Value, notes: Pick<Node, 'after' | 'name' | 'backEdge' | 'onHost'>): Value => ({
  ...value,
  node: notes.after ? inFrame({ ...value.node, ...notes }) : { ...value.node, ...notes },
})

export const view = (value: Value, shape: Shape): Value => ({ ...value, shape })

const contentOf = (type: NumberType, numbers: readonly number[] | Float64Array): ArrayBufferView => {
  if (type === 'int64') return BigInt64Array.from(Array.from(numbers, BigInt))
  return new { float64: Float64Array, float32: Float32Array, int32: Int32Array }[type](numbers)
}

export const literal = (type: DataType, shape: Shape, content: ArrayBufferView | string): Value =>
  emit(
    { op: 'Const', inputs: [], attributes: { dtype: { type }, value: { tensor: { type, shape, content } } } },
    type,
    shape,
  )

export const constant = (type: NumberType, numbers: number | readonly number[] | Float64Array): Value =>
  typeof numbers === 'number'
    ? literal(type, [], contentOf(type, [numbers]))
    : literal(type, [numbers.length], contentOf(type, numbers))

/** Kernels read extents on the host, which is where a GPU keeps int32. int64 would have to be fetched from the device. */
export const extentType = (shape: Shape): NumberType => (shape.every((extent) => extent < 2 ** 31) ? 'int32' : 'int64')

const reshaped = (value: Value): Value => {
  const { shape, stored } = value
  if (sameShape(shape, stored)) return value
  const type = extentType(shape)
  return apply('Reshape', [view(value, stored), constant(type, shape)], shape, { Tshape: { type } })
}

export const identity = (value: Value): Value => apply('Identity', [value], value.shape)

export const cast = (value: Value, type: DataType): Value => {
  if (value.type === type) return value
  const attributes = { SrcT: { type: value.type }, DstT: { type } }
  return view(emit({ op: 'Cast', inputs: [view(value, value.stored)], attributes }, type, value.stored), value.shape)
}

export const placeholder = (name: string, type: DataType, shape: Shape): Value =>
  emit({ op: 'Placeholder', name, inputs: [], attributes: { dtype: { type }, shape: { shape } } }, type, shape)

export const predecessorsOf = ({ inputs, after = [], closes = [] }: Node): Value[] => [...inputs, ...after, ...closes]

/** Every node that the roots reach, inputs first. Iterative, because graphs can be deeper than the stack. */
export const nodesOf = (roots: readonly Value[]): Node[] => {
  const done = new Set<Node>()
  const pending = roots.map(({ node }) => node).reverse()
  for (let current = pending.at(-1); current; current = pending.at(-1)) {
    const missing = predecessorsOf(current).filter(({ node }) => !done.has(node))
    if (missing.length > 0) pending.push(...missing.map(({ node }) => node).reverse())
    else {
      done.add(current)
      pending.pop()
    }
  }
  return [...done]
}
