import { type Component, isParam } from '../../dsl/component/component.js'
import type { Param } from '../../dsl/component/param.js'
import { kernelsOnInputs } from '../../dsl/kernel/columns.js'
import { isBuiltIn } from '../../dsl/spec/catalogue.js'

/** Each kernel parameter that has a number for each column that its kernel reads, with those columns of x. */
export const columnsOfParams = (process: Component, inputs: number): Map<Param, readonly number[]> => {
  const found = new Map<Param, readonly number[]>()
  const clashing = new Set<Param>()
  // A user's own part may pass on any points.
  for (const [{ perColumn = [], args }, columns] of kernelsOnInputs(process, inputs, isBuiltIn)) {
    for (const param of perColumn.map((key) => args[key])) {
      if (!isParam(param) || !Array.isArray(param.value) || param.value.length !== columns.length) continue
      if (String(found.get(param) ?? columns) !== String(columns)) clashing.add(param)
      found.set(param, columns)
    }
  }
  return new Map([...found].filter(([param]) => !clashing.has(param)))
}
