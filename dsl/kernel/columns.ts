import { type Component, isComponent } from '../component/component.js'
import { partsOf } from '../component/tree.js'
import { range } from '../tensor/shape.js'
import { isKernel, type Kernel } from './kernel.js'

/** The inner kernels and processes that get a part's own points: none behind a network, and of a stack its first layer. */
export const sharingPoints = (part: Component): Component[] => {
  if (part.args.by) return []
  const inner = partsOf(part).flatMap(([, one]) => (isComponent(one) ? [one] : []))
  return part.args.layers ? inner.slice(0, 1) : inner.filter(({ role }) => ['kernel', 'process'].includes(role))
}

/** Each kernel that reads columns of x, with those columns. The search enters only the parts that `passesOn` accepts. */
export const kernelsOnInputs = (
  root: Component,
  inputs: number,
  passesOn: (part: Component) => boolean = () => true,
): [Kernel<number>, readonly number[]][] => {
  const found: [Kernel<number>, readonly number[]][] = []
  const seen = new Map<Component, Set<string>>()
  const visit = (part: Component, columns: readonly number[]): void => {
    const earlier = seen.get(part) ?? new Set()
    if (earlier.has(String(columns))) return
    seen.set(part, earlier.add(String(columns)))
    if (isKernel(part)) found.push([part, columns])
    const selected = part.args.columns
    const passed = Array.isArray(selected) ? selected.flatMap((column) => columns[column] ?? []) : columns
    if (passesOn(part)) for (const inner of sharingPoints(part)) visit(inner, passed)
  }
  visit(root, range(inputs))
  return found
}

/** The columns of x that some kernel reads as labels. */
export const labelColumnsOf = (root: Component, inputs: number): number[] => [
  ...new Set(kernelsOnInputs(root, inputs).flatMap(([kernel, columns]) => (kernel.categorical ? columns : []))),
]
