import { zeros } from './creation.js'
import { add } from './elementwise.js'
import { pullBack } from './gradient-rules.js'
import { dependents, scalar, type Tensor, topologicalOrder } from './node.js'
import { type Differentiate, pullBackScan } from './scan-gradient.js'
import { sameShape, shapeError, showShape } from './shape.js'

/** One reverse pass, from graph to graph: the gradient of one number by each variable, with the others held constant. */
export const backpropagate = (
  value: Tensor,
  variables: readonly Tensor[],
  differentiateStep?: Differentiate,
): Tensor[] => {
  const order = topologicalOrder([value])
  const [leaves, varying] = [new Set(variables), dependents(order, variables)]
  const gradients = new Map([[value, scalar(1)]])
  /** For each scan, the gradients of its results, by their places. */
  const ofResults = new Map<Tensor, Map<number, Tensor>>()

  const gradientsOfOperands = (current: Tensor): readonly (Tensor | undefined)[] => {
    const { operation, operands } = current
    const [gradient, byPlace] = [gradients.get(current), ofResults.get(current)]
    if (operation.kind === 'scan' && byPlace)
      return pullBackScan(current, operation, byPlace, varying, differentiateStep ?? backpropagate)
    if (gradient === undefined) return []
    if (operation.kind !== 'result') return pullBack(current, gradient)
    const known = ofResults.get(operands[0]) ?? new Map<number, Tensor>()
    const earlier = known.get(operation.place)
    ofResults.set(operands[0], known.set(operation.place, earlier ? add(earlier, gradient) : gradient))
    return []
  }

  for (const current of order.toReversed()) {
    if (!varying.has(current) || leaves.has(current)) continue
    gradientsOfOperands(current).forEach((pulled, place) => {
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
