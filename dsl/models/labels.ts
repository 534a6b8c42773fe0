import type { Component } from '../component/component.js'
import { fixed } from '../component/param.js'
import { mapParams } from '../component/tree.js'
import { kernelsOnInputs, sharingPoints } from '../kernel/columns.js'
import { categorical, product, select } from '../kernel/index.js'
import { isKernel, type Kernel } from '../kernel/kernel.js'
import { mapValues } from '../lookup.js'
import type { Model } from '../model.js'
import { range } from '../tensor/shape.js'

/** The kernel on the columns of numbers, times a categorical one on the columns of labels. */
const mixedKernel = (kernel: Kernel<number>, labels: readonly number[], inputs: number): Kernel<number> => {
  const numbers = range(inputs).filter((column) => !labels.includes(column))
  const lengthscale = labels.map(() => 1)
  if (numbers.length === 0) return categorical({ lengthscale })
  const byColumn = new Set(
    kernelsOnInputs(kernel, inputs).flatMap(([{ perColumn = [], args }]) => perColumn.map((key) => args[key])),
  )
  const { result } = mapParams(kernel, (param) => {
    const { value } = param
    return byColumn.has(param) && Array.isArray(value) && value.length === inputs
      ? { ...param, value: numbers.map((column) => value[column]) }
      : param
  })
  return product(select(numbers)(result), select(labels)(categorical({ variance: fixed(1), lengthscale })))
}

/** A preset that chose its own kernel, for inputs in which these columns hold labels. Any other model stays as it is. */
export const forLabels = (model: Model<number>, labels: readonly number[], inputs: number): Model<number> => {
  if (!model.choosesKernel || labels.length === 0 || (model.inputs ?? inputs) !== inputs) return model
  const rebuilt = (part: Component): Component => {
    if (isKernel(part)) return mixedKernel(part, labels, inputs)
    const inner = sharingPoints(part)
    const replaced = (value: unknown): unknown =>
      Array.isArray(value)
        ? value.map(replaced)
        : inner.includes(value as Component)
          ? rebuilt(value as Component)
          : value
    const args = mapValues(part.args, replaced)
    return { ...part, args }
  }
  return rebuilt(model) as Model<number>
}
