import { isOptions, satisfying, wholeNumber } from '../../dsl/component/setting.js'
import { columnOf } from '../data/columns.js'
import type { Data } from '../data/dataset.js'
import { optionError } from './options.js'

/** The user's words for the inputs, the targets and the classes, by number. A list is empty where there are none. */
export interface Names {
  readonly x: readonly string[]
  readonly y: readonly string[]
  readonly classes: readonly string[]
}

/** Data that were read by column name carry those names in `coding`. Other data may hold anything there. */
export const namesOf = (data: Data): Names => {
  const coding = 'coding' in data && isOptions(data.coding) ? data.coding : {}
  const listed = (field: keyof Names): string[] => {
    const names = [coding[field]].flat()
    return names.every((name) => typeof name === 'string') ? names : []
  }
  return { x: listed('x'), y: listed('y'), classes: listed('classes') }
}

export const columnChoice = satisfying<string | number>(
  "a column's name, or its number from 0",
  (value) => typeof value === 'string' || wholeNumber(0).is(value),
)

export const columnNumber = (place: string, column: string | number, names: readonly string[]): number => {
  if (typeof column === 'number') return column
  if (names.length > 0) return columnOf(place, names, column)
  throw optionError(place, 'the model does not know the names of its columns', 'Give its number, from 0')
}
