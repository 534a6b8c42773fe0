import { type GradientRule, node, type SqrtTag, type Tensor, tensorOf } from './node.js'

/** The same value, treated as a constant by differentiation. */
export const stopGradient = (x: Tensor): Tensor => {
  const value = tensorOf('stopGradient', x)
  return node({ kind: 'stopGradient' }, [value], value.shape)
}

export interface CustomGradient {
  /** The tensors that the value is a function of. */
  readonly inputs: readonly Tensor[]
  /** Every tensor that the rule reads. It must take them from its argument, so that `vmap` can batch it. */
  readonly saved: readonly Tensor[]
  readonly rule: GradientRule
}

export const customGradient = (value: Tensor, { inputs, saved, rule }: CustomGradient, tag?: SqrtTag): Tensor => {
  const operands = [value, ...inputs, ...saved].map((operand) => tensorOf('withGradient', operand))
  return node({ kind: 'customGradient', inputs: inputs.length, rule, tag }, operands, operands[0].shape)
}

/** The same value, differentiated by a rule in place of the way it was computed. A second derivative differentiates the rule. */
export const withGradient = (value: Tensor, gradient: CustomGradient): Tensor => customGradient(value, gradient)
