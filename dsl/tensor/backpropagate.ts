import { zeros } from './creation.js'
import { add } from './elementwise.js'
import { pullBack } from './gradient-rules.js'
import { scalar, type Tensor, topologicalOrder } from './node.js'
import { sameShape, shapeError, showShape } from './shape.js'

/** The variables, and the nodes of a topological order that depend on them. */
export const dependents = (order: readonly Tensor[], variables: readonly Tensor[]): Set<Tensor> => {
  const found = new Set(variables)
  for (const current of order) if (current.operands.some((operand) => found.has(operand))) found.add(current)
  return found
}

/** One reverse pass, from graph to graph: the gradient of one number by each variable, with the others held constant. */
export const backpropagate = (value: Tensor, variables: readonly Tensor[]): Tensor[] => {
  const order = topologicalOrder([value])
  const [leaves, varying] = [new Set(variables), dependents(order, variables)]
  const gradients = new Map([[value, scalar(1)]])
  for (const current of order.toReversed()) {
    const gradient = gradients.get(current)
    if (gradient === undefined || !varying.has(current) || leaves.has(current)) continue
    pullBack(current, gradient).forEach((pulled, place) => {
      const operand = current.operands[place]
      if (pulled === undefined || !varying.has(operand)) return
      if (!sameShape(pulled.shape, operand.shape)) {
        const problem = `a gradient of shape ${showShape(pulled.shape)} came for shape ${showShape(operand.shape)}`
        throw shapeError('withGradient', problem, 'Return one gradient for each input, in its shape')
      }
      const earlier = gradients.get(operand)
      gradients.set(operand, earlier ? add(earlier, pulled) : pulled)
    })
  }
  return variables.map((variable) => gradients.get(variable) ?? zeros(variable.shape))
}
