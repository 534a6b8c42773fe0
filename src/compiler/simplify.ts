import { lookup, mapValues } from '../../dsl/lookup.js'
import { elementwise } from '../../dsl/tensor/elementwise.js'
import * as T from '../../dsl/tensor/index.js'
import { type Elementwise, node, scalar, type Tensor, topologicalOrder } from '../../dsl/tensor/node.js'
import { reduce } from '../../dsl/tensor/reduction.js'
import { sizeOf } from '../../dsl/tensor/shape.js'
import { arithmetic, reductions } from './arithmetic.js'
import { beforeBroadcast, fillOf } from './fill.js'
import { type Program, rootsOf, showOperation } from './program.js'
import { simplifyScans } from './simplify-scans.js'

const isMap = ({ operation }: Tensor, apply: Elementwise): boolean =>
  operation.kind === 'map' && operation.apply === apply

/** Only identities that hold for infinities and NaN too, so x·0 stays. x + 0 goes, though −0 + 0 is +0. */
const rewriteMap = (apply: Elementwise, operands: readonly Tensor[]): Tensor | undefined => {
  const fills = operands.map(fillOf)
  if (fills.every((fill) => fill !== undefined)) return scalar(arithmetic[apply](...fills))
  // Computing before broadcasting touches fewer numbers.
  if (operands.some((x) => x.operation.kind === 'broadcast'))
    return elementwise(apply, ...operands.map(beforeBroadcast))
  const [first, second, third] = operands
  const neutral = apply === 'add' || apply === 'sub' ? 0 : apply === 'mul' || apply === 'div' ? 1 : NaN
  if (fills[1] === neutral) return first
  if (fills[0] === neutral && (apply === 'add' || apply === 'mul')) return second
  if (apply === 'mul' && first === second) return T.square(first)
  if (apply === 'neg' && isMap(first, 'neg')) return first.operands[0]
  if (apply === 'where' && fills[0] !== undefined) return fills[0] !== 0 ? second : third
  if (apply === 'where' && second === third) return second
  return undefined
}

/** A simpler expression for a node whose operands are already simple, up to broadcasting. */
const rewrite = (current: Tensor): Tensor | undefined => {
  const { operation, operands, shape } = current
  const [first, second] = operands
  if (sizeOf(shape) === 0) return operation.kind === 'broadcast' && fillOf(first) === 0 ? undefined : scalar(0)
  switch (operation.kind) {
    case 'map':
      return rewriteMap(operation.apply, operands)
    case 'iota':
      return shape[0] === 1 ? scalar(0) : undefined
    case 'broadcast':
      return first.operation.kind === 'broadcast' ? first.operands[0] : undefined
    case 'reduce':
      if (sizeOf(first.shape) === 0) return scalar(reductions[operation.combine].identity)
      return sizeOf(first.shape) === sizeOf(shape) ? T.reshape(first, shape) : undefined
    case 'reshape':
      if (first.operation.kind === 'reshape') return T.reshape(first.operands[0], shape)
      return fillOf(first) === undefined ? undefined : beforeBroadcast(first)
    case 'transpose': {
      const inner = first.operation
      if (inner.kind === 'transpose')
        return T.transpose(
          first.operands[0],
          operation.order.map((axis) => inner.order[axis]),
        )
      const moved = operation.order.filter((axis) => first.shape[axis] !== 1)
      return moved.every((axis, place) => place === 0 || axis > moved[place - 1]) ? T.reshape(first, shape) : undefined
    }
    case 'concat': {
      const filled = operands.filter((operand) => sizeOf(operand.shape) > 0)
      return filled.length < operands.length ? T.concat(filled, operation.axis) : undefined
    }
    case 'scatterAdd':
      return sizeOf(first.shape) === 0 ? scalar(0) : undefined
    case 'matmul': {
      // With a vector on either side, or no depth, a product is one pass over its operands and can fuse with its neighbours.
      const depth = first.shape[first.shape.length - 1]
      if (depth > 1 && !shape.slice(-2).includes(1)) return undefined
      return reduce('sum', T.mul(T.expandDims(first, -1), T.expandDims(second, -3)), -2)
    }
    default:
      return undefined
  }
}

/**
 * Drops annotations and dead code, folds constants, applies algebraic identities, and shares common subexpressions.
 * Afterwards an empty tensor can only be a result of the program, so backends need no cases for them.
 */
export const simplify = (program: Program): Program => {
  const simplified = new Map<Tensor, Tensor>()
  const byText = new Map<string, Tensor>()
  const identities = new Map<Tensor, number>()

  const visit = (original: Tensor): Tensor => {
    const known = simplified.get(original)
    if (known) return known
    const { operation, shape } = original
    const annotates =
      operation.kind === 'stopGradient' || operation.kind === 'customGradient' || operation.kind === 'guard'
    const result = annotates ? visit(original.operands[0]) : share(node(operation, original.operands.map(visit), shape))
    simplified.set(original, result)
    return result
  }

  /**
   * For y = relu(x), x ≤ 0 exactly where y ≤ 0. A later choice on that condition, as in the gradient, tests y, which is
   * usually kept anyway, so that x need not be.
   */
  const rectified = new Map<Tensor, Tensor>()
  const onRectified = (current: Tensor): Tensor | undefined => {
    if (!isMap(current, 'where') || !isMap(current.operands[0], 'lessEqual')) return undefined
    const [condition, whenTrue, whenFalse] = current.operands
    const [x, bound] = condition.operands
    if (fillOf(bound) !== 0) return undefined
    const y = rectified.get(condition)
    if (y) return T.where(T.lessEqual(y, 0), whenTrue, whenFalse)
    if (fillOf(whenTrue) === 0 && whenFalse === x) rectified.set(condition, current)
    return undefined
  }

  const share = (current: Tensor): Tensor => {
    const operands = current.operands.map((operand) => lookup(identities, operand))
    if (isMap(current, 'add') || isMap(current, 'mul')) operands.sort((first, second) => first - second)
    const text = `${showOperation(current.operation)} ${current.shape} ${operands}`
    const known = byText.get(text)
    if (known) return known
    const simpler = rewrite(current) ?? onRectified(current)
    const result = simpler ? visit(T.broadcast(simpler, current.shape)) : current
    if (!simpler) {
      identities.set(current, identities.size)
      simplified.set(current, current)
    }
    byText.set(text, result)
    return result
  }

  // In this order every operand has been visited already, so the recursion stays shallow.
  for (const original of topologicalOrder(rootsOf(program))) visit(original)
  const simple = { ...program, outputs: mapValues(program.outputs, visit), updates: mapValues(program.updates, visit) }
  return simplifyScans(simple, simplify)
}
