import { quote } from '../wording.js'
import { withGradient } from './annotation.js'
import { backpropagate } from './backpropagate.js'
import { zeros } from './creation.js'
import { mul } from './elementwise.js'
import { isTensor, type Operand, type Tensor, tensorOf } from './node.js'
import { sum } from './reduction.js'
import { type Shape, shapeError, showShape } from './shape.js'
import { withSqrtLimits } from './sqrt-limits.js'

/** Reverse-mode differentiation, from graph to graph: the gradient of one number by each of the variables. */
export const differentiate = (value: Tensor, variables: readonly Tensor[]): Tensor[] => {
  if (value.shape.length === 0) return backpropagate(withSqrtLimits(value, variables), variables, differentiate)
  throw shapeError('grad', `shape ${showShape(value.shape)} is not one number`, 'Sum it first')
}

/**
 * Turns a function from a tensor to one number into its gradient, which has the shape of the argument. The gradient is
 * an expression like any other, so `grad` nests, and works inside and around `vmap`.
 *
 * @example Tensor.grad((x) => Tensor.sum(Tensor.square(x)))(Tensor.constant([1, 2])) // [2, 4]
 */
export const grad =
  (f: (x: Tensor) => Operand) =>
  (at: Operand): Tensor => {
    if (typeof f !== 'function') {
      const got = isTensor(f) ? 'a tensor' : quote(f)
      throw shapeError('grad', `expected a function, got ${got}`, 'Write Tensor.grad((x) => …)(at)')
    }
    const point = tensorOf('grad', at)
    // The variable is a node of its own, so that any use of `at` that f closes over is a constant to this gradient.
    const variable = withGradient(point, { inputs: [point], saved: [], rule: (gradient) => [gradient] })
    return differentiate(tensorOf('grad', f(variable)), [variable])[0]
  }

/** d/dt at 0 of a tensor. A gradient is linear in the weights of its sum, so a second one transposes it. */
export const derivativeAtZero = (shape: Shape, at: (t: Tensor) => Operand): Tensor =>
  grad((weights) => grad((t) => sum(mul(weights, at(t))))(0))(zeros(shape))
