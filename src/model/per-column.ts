import { type Component, isComponent, isParam } from '../../dsl/component/component.js'
import type { Param } from '../../dsl/component/param.js'
import { partsOf } from '../../dsl/component/tree.js'
import { isBuiltIn } from '../../dsl/spec/catalogue.js'
import { isKernel } from '../../dsl/kernel/kernel.js'
import { range } from '../../dsl/tensor/shape.js'

/** The inner parts that read the same points as a built-in part does. A user's own part may pass on any points. */
const sharingPoints = (part: Component): Component[] => {
  if (!isBuiltIn(part) || part.args.by) return []
  const inner = partsOf(part).flatMap(([, one]) => (isComponent(one) ? [one] : []))
  return part.args.layers ? inner.slice(0, 1) : inner.filter(({ role }) => role === 'kernel' || role === 'process')
}

/** Each kernel parameter that has a number for each column that its kernel reads, with those columns of x. */
export const columnsOfParams = (process: Component, inputs: number): Map<Param, readonly number[]> => {
  const found = new Map<Param, readonly number[]>()
  const clashing = new Set<Param>()
  const visit = (part: Component, columns: readonly number[]): void => {
    for (const key of (isKernel(part) && part.perColumn) || []) {
      const param = part.args[key]
      if (!isParam(param) || !Array.isArray(param.value) || param.value.length !== columns.length) continue
      if (String(found.get(param) ?? columns) !== String(columns)) clashing.add(param)
      found.set(param, columns)
    }
    const chosen = (part.args.columns as number[] | undefined)?.map((column) => columns[column])
    for (const inner of sharingPoints(part)) visit(inner, chosen ?? columns)
  }
  visit(process, range(inputs))
  return new Map([...found].filter(([param]) => !clashing.has(param)))
}
