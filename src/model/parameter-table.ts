import { isParam } from '../../dsl/component/component.js'
import { showValue } from '../../dsl/component/formula.js'
import { validate } from '../../dsl/component/tree.js'
import type { Param } from '../../dsl/component/param.js'
import { counted } from '../../dsl/wording.js'
import type { ModelState } from './state.js'

const constraintOf = ({ trainable, constraint, bounds, prior }: Param): string =>
  trainable
    ? [bounds ? `in ${showValue(bounds)}` : constraint, ...(prior ? [`prior ${prior}`] : [])].join(', ')
    : 'fixed'

/** The formula, and under it a line for each parameter. */
export const parameterTable = ({ model, conditioning }: ModelState): string => {
  const rows = [...validate(model, '')].flatMap(([part, name]) =>
    isParam(part) && part.value !== undefined ? [[name, showValue(part.value), constraintOf(part)]] : [],
  )
  const table = [['parameter', 'value', 'constraint'], ...rows]
  const widths = [0, 1].map((column) => Math.max(...table.map((row) => row[column].length)))
  const notes = [
    ...(conditioning ? [`Conditioned on ${counted(conditioning.data.y.data.length, 'value')}.`] : []),
    ...(model.standardize.x || model.standardize.y ? ['Parameters are in standardised units.'] : []),
  ]
  const lines = table.map((row) => row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join('  '))
  return [String(model), ...lines, ...notes].join('\n')
}
