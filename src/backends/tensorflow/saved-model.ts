// The numbers are those of the fields in TensorFlow's .proto files, under core/framework and core/protobuf.
import { lookup } from '../../../dsl/lookup.js'
import type { Shape } from '../../../dsl/tensor/shape.js'
import { type Attribute, type DataType, type Node, nodesOf, type Value } from './graph.js'
import { entries, type Fields, integer, join, nested, text } from './protobuf.js'

export const modelFile = 'saved_model.pb'
export const servingTag = 'serve'

export const typeCodes: Readonly<Record<DataType, number>> = {
  float32: 1,
  float64: 2,
  int32: 3,
  string: 7,
  int64: 9,
  bool: 10,
  resource: 20,
  variant: 21,
}

/** The version of GraphDef that TensorFlow 2.8 writes. Later versions read it. */
const producer = 987

/** TensorShapeProto */
const shapeFields = (shape: Shape): Fields[] => shape.map((extent) => nested(2, [integer(1, extent)]))

/** AttrValue */
const attributeField = (value: Attribute): Fields => {
  if (typeof value === 'string') return text(2, value)
  if (typeof value === 'number') return integer(3, value)
  if (typeof value === 'boolean') return integer(5, Number(value))
  if ('type' in value) return integer(6, typeCodes[value.type])
  if ('shape' in value) return nested(7, shapeFields(value.shape))
  if ('types' in value) return nested(1, [join(value.types.map((type) => integer(6, typeCodes[type])))])
  const { type, shape, content } = value.tensor
  const data =
    typeof content === 'string'
      ? text(8, content)
      : nested(4, [new Uint8Array(content.buffer, content.byteOffset, content.byteLength)])
  return nested(8, [integer(1, typeCodes[type]), nested(2, shapeFields(shape)), data])
}

export interface Placement {
  /** Keep every node on the CPU. Otherwise TensorFlow puts each on the GPU, if it has one and a kernel for the node. */
  readonly onHost: boolean
  readonly xla: boolean
}

/** Constants stay outside XLA, which would turn x/c into x·(1/c), and so do loops, their lists and the traffic with the host. */
const outsideXla = /^(DeepCopy|Enter|Merge|LoopCond|Switch|NextIteration|Exit)$|Var|TensorList/
const isForXla = ({ op, onHost, attributes }: Node): boolean =>
  !onHost &&
  !outsideXla.test(op) &&
  !(typeof attributes.T === 'object' && 'type' in attributes.T && attributes.T.type === 'variant')

/** Nodes longer than this hold data, and are not worth comparing. */
const comparedBytes = 1024

/** GraphDef. Nodes that are spelled alike are written once. */
const graphFields = (roots: readonly Value[], placement: Placement): Fields[] => {
  const names = new Map<Node, string>()
  const bySpelling = new Map<string | Node, string>()
  const fields: Fields[] = []
  for (const current of nodesOf(roots)) {
    const { op, inputs, after = [], backEdge, attributes, onHost } = current
    const sources = [
      ...inputs.map(({ node, port }) => `${lookup(names, node)}:${port}`),
      ...(backEdge ? [backEdge] : []),
      ...new Set(after.map(({ node }) => `^${lookup(names, node)}`)),
    ]
    const xla = placement.xla && isForXla(current) && { _XlaCompile: true, _XlaScope: 'program' }
    const body = join([
      text(2, op),
      ...sources.map((source) => text(3, source)),
      text(4, onHost || placement.onHost ? '/device:CPU:0' : ''),
      ...entries(5, { ...attributes, ...xla }, (value) => [attributeField(value)]),
    ])
    const spelling = current.name || body.length > comparedBytes ? current : body.toString('latin1')
    if (!bySpelling.has(spelling)) {
      const name = current.name ?? `${op}_${fields.length}`
      bySpelling.set(spelling, name)
      fields.push(nested(1, [text(1, name), body]))
    }
    names.set(current, lookup(bySpelling, spelling))
  }
  return [...fields, nested(4, [integer(1, producer)])]
}

/** What a server feeds and fetches. Each value is of a node with a name. */
export interface Signature {
  readonly inputs: Readonly<Record<string, Value>>
  readonly outputs: Readonly<Record<string, Value>>
}

export const tensorName = ({ node, port }: Value): string => `${node.name}:${port}`

/** SignatureDef */
const signatureFields = ({ inputs, outputs }: Signature): Fields[] => {
  const describe = (value: Value): Fields[] => [
    text(1, tensorName(value)),
    integer(2, typeCodes[value.type]),
    nested(3, shapeFields(value.shape)),
  ]
  return [...entries(1, inputs, describe), ...entries(2, outputs, describe), text(3, 'tensorflow/serving/predict')]
}

/** The bytes of a SavedModel with one MetaGraphDef, and no checkpoint. */
export const encodeSavedModel = (
  roots: readonly Value[],
  placement: Placement,
  signatures: Readonly<Record<string, Signature>> = {},
): Uint8Array =>
  join([
    integer(1, 1),
    nested(2, [
      nested(1, [text(4, servingTag)]),
      nested(2, graphFields(roots, placement)),
      ...entries(5, signatures, signatureFields),
    ]),
  ])
