// For f(r) with r = safeSqrt(s), the gradient by s is g/2r, where g = f′(r). At r = 0 it is taken as 0, which does no harm
// to a first derivative of a distance, since ∂s/∂x is 0 there. A second derivative needs the limit, g′/2 by l'Hôpital's rule.
import { postOrder } from '../graph.js'
import { lookup } from '../lookup.js'
import { backpropagate } from './backpropagate.js'
import { epsilonInput } from './factorize.js'
import { dependents, input, node, type SqrtTag, type Tensor, topologicalOrder } from './node.js'
import * as T from './operations.js'
import { sumOfAll } from './reduction.js'

const tagged =
  (tag: SqrtTag) =>
  ({ operation }: Tensor): boolean =>
    operation.kind === 'customGradient' && operation.tag === tag

export const hasSafeSqrt = (value: Tensor): boolean => topologicalOrder([value]).some(tagged('root'))

/** The rate of each value as all the variables grow at rate 1. A reverse pass is linear, so a second one transposes it. */
const directionalDerivatives = (values: readonly Tensor[], variables: readonly Tensor[]): Tensor[] => {
  const weights = values.map(({ shape }) => T.zeros(shape))
  const gradients = backpropagate(sumOfAll(values.map((value, place) => T.mul(weights[place], value))), variables)
  return backpropagate(sumOfAll(gradients), weights)
}

/** g/2√s, or the limit g′/2 at s = 0, and near it where g has cancelled so far that the two agree within its rounding error. */
const slopeWithLimit = ([g, s, rate]: readonly Tensor[]): Tensor => {
  const root = T.safeSqrt(s)
  const rounding = T.mul(16, input(epsilonInput, []), T.abs(rate))
  const cancelled = T.mul(T.less(root, 0.01), T.lessEqual(T.abs(T.sub(g, T.mul(root, rate))), rounding))
  const near = T.maximum(T.equal(root, 0), cancelled)
  return T.where(T.less(s, 0), 0, T.mul(0.5, T.where(near, rate, T.div(g, T.where(near, 1, root)))))
}

/** The same number, with the limit in each gradient of a `safeSqrt` that depends on the variables. Most graphs have none. */
export const withSqrtLimits = (value: Tensor, variables: readonly Tensor[]): Tensor => {
  const order = topologicalOrder([value])
  if (!order.some(tagged('slope'))) return value
  const [leaves, varying] = [new Set(variables), dependents(order, variables)]
  const slopes = order.filter((current) => tagged('slope')(current) && varying.has(current))
  const incoming = slopes.map(({ operands }) => operands[1])
  const rates = directionalDerivatives(incoming, order.filter(tagged('root')))
  const limitOperands = new Map(slopes.map((slope, place) => [slope, [...slope.operands.slice(1), rates[place]]]))
  const operandsOf = (current: Tensor): readonly Tensor[] =>
    leaves.has(current) ? [] : (limitOperands.get(current) ?? current.operands)

  const rebuilt = new Map<Tensor, Tensor>()
  for (const current of postOrder([value], operandsOf)) {
    const operands = operandsOf(current).map((operand) => lookup(rebuilt, operand))
    const unchanged = operands.every((operand, place) => operand === current.operands[place])
    if (limitOperands.has(current)) rebuilt.set(current, slopeWithLimit(operands))
    else rebuilt.set(current, unchanged ? current : node(current.operation, operands, current.shape))
  }
  return lookup(rebuilt, value)
}
