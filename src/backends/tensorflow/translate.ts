import { lookup } from '../../../dsl/lookup.js'
import { type Operation, type Tensor, topologicalOrder } from '../../../dsl/tensor/node.js'
import { range, sameShape, sizeOf } from '../../../dsl/tensor/shape.js'
import type { Precision } from '../../precision.js'
import { elementwise } from './elementwise.js'
import { apply, cast, constant, emit, type Value, view } from './graph.js'
import { cholesky, choleskyInverse, diagonal, matmul, type Side, solve } from './matrices.js'
import { broadcast, concat, gather, reduce, scatterAdd, slice, transpose } from './movement.js'
import { scanLoop, withoutBatches } from './scan.js'
import { slicedReduction } from './sliced-reduction.js'

export interface Translation {
  readonly precision: Precision
  readonly inputs: ReadonlyMap<string, Value>
  /** XLA fuses a reduction with its formula, so it needs no slices. */
  readonly xla: boolean
}

/**
 * Hides a constant from TensorFlow's graph optimiser, which the binding cannot turn off. It would rewrite x·0 as 0,
 * losing a NaN, and x/c as x·(1/c), so that floor(49/49) is 0.
 */
const opaque = (value: Value): Value => view(apply('DeepCopy', [view(value, value.stored)], value.stored), value.shape)

const iota = (count: number, precision: Precision): Value => {
  const inputs = [0, count, 1].map((number) => constant('int32', number))
  return cast(emit({ op: 'Range', inputs, attributes: {} }, 'int32', [count]), precision)
}

const swapsLastAxes = ({ operation, shape: { length: rank } }: Tensor): boolean =>
  operation.kind === 'transpose' && sameShape(operation.order, [...range(rank - 2), rank - 1, rank - 2])

const translateNode = (
  operation: Exclude<Operation, { readonly kind: 'scan' | 'result' }>,
  { operands, shape }: Tensor,
  valueOf: (tensor: Tensor) => Value,
  { precision, inputs, xla }: Translation,
): Value => {
  const numbersOf = (tensor: Tensor): Value => cast(valueOf(tensor), precision)
  const sideOf = (tensor: Tensor): Side => {
    const transposed = swapsLastAxes(tensor)
    return { value: numbersOf(transposed ? tensor.operands[0] : tensor), transposed }
  }
  const [first, second] = operands.map(numbersOf)
  switch (operation.kind) {
    case 'input':
      return view(lookup(inputs, operation.name), shape)
    case 'scalar':
      return opaque(constant(precision, operation.value))
    case 'constant':
      return opaque(view(constant(precision, operation.data), shape))
    case 'iota':
      return opaque(iota(shape[0], precision))
    case 'map':
      return elementwise(operation.apply, operands.map(valueOf), precision)
    case 'reduce': {
      const sliced = xla ? undefined : slicedReduction(operation, operands[0], valueOf, precision)
      return sliced ?? reduce(operation.combine, first, operation.axes)
    }
    case 'reshape':
    case 'stopGradient':
    case 'customGradient':
    case 'guard':
      return view(valueOf(operands[0]), shape)
    case 'broadcast':
      return broadcast(first, shape)
    case 'transpose':
      return transpose(first, operation.order)
    case 'slice':
      return slice(first, operation.axis, operation.start, shape[operation.axis])
    case 'diagonal':
      return diagonal(first)
    case 'concat':
      return concat(operands.map(numbersOf), operation.axis)
    case 'gather':
      return gather(first, second, operation.axis)
    case 'scatterAdd':
      return scatterAdd(first, second, operation.axis, shape)
    case 'matmul':
      return matmul(sideOf(operands[0]), sideOf(operands[1]), shape)
    case 'cholesky':
      return cholesky(first, precision)
    case 'solve':
      return solve(first, second, operation.transposed, precision)
    case 'choleskyInverse':
      return choleskyInverse(first, precision)
  }
}

/**
 * Translates simplified tensors into TensorFlow operations, and gives the value of any of them.
 * The names of their loops begin with `scope`.
 */
export const translate = (
  given: readonly Tensor[],
  translation: Translation,
  scope: string = '',
): ((root: Tensor) => Value) => {
  const { precision } = translation
  const roots = withoutBatches(given, precision)
  const values = new Map<Tensor, Value>()
  const scans = new Map<Tensor, readonly Value[]>()
  const valueOf = (tensor: Tensor): Value => lookup(values, tensor)
  const numbersOf = (tensor: Tensor): Value => cast(valueOf(tensor), precision)
  for (const current of topologicalOrder(roots)) {
    const { operation, operands, shape } = current
    if (operation.kind === 'scan') {
      const [name, { results }] = [`${scope}scan${scans.size}`, operation]
      const step = (inputs: Translation['inputs']): Value[] =>
        results.map(translate(results, { ...translation, inputs }, `${name}/`))
      scans.set(current, scanLoop(name, operation, operands.map(numbersOf), step))
    } else if (sizeOf(shape) === 0) values.set(current, view(constant(precision, []), shape))
    else if (operation.kind === 'result') values.set(current, lookup(scans, operands[0])[operation.place])
    else values.set(current, translateNode(operation, current, valueOf, translation))
  }
  const results = new Map(given.map((root, place) => [root, numbersOf(roots[place])]))
  return (root) => lookup(results, root)
}
