import { labelColumnsOf } from '../../dsl/kernel/columns.js'
import { quote } from '../../dsl/wording.js'
import { categoriesIn } from '../data/columns.js'
import { inputNames } from '../model/coding.js'
import type { ModelState } from '../model/state.js'
import type { Warning } from '../model/warning.js'

/** Columns of labels whose numbers the model takes as ordered. Two labels have no order to get wrong. */
export const labelsAsNumbers = ({ model, coding }: ModelState): Warning[] => {
  if (!coding?.categories) return []
  const [names, categories] = [inputNames(coding), categoriesIn(coding)]
  const asLabels = labelColumnsOf(model, names.length)
  return names.flatMap((name, column) => {
    if ((categories.get(name)?.length ?? 0) <= 2 || asLabels.includes(column)) return []
    const message = `The column ${quote(name)} holds labels, and no categorical kernel reads it, so their numbers count as ordered. Use Kernel.select([${column}])(Kernel.categorical()) on it, or a preset that chooses its own kernel; or leave the column out.`
    return [{ code: 'labels-as-numbers', message }]
  })
}
