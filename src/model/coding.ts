import { isOptions } from '../../dsl/component/setting.js'
import { isStochosError } from '../../dsl/errors.js'
import { type Likelihood, takesTrials } from '../../dsl/likelihood/likelihood.js'
import { forLabels } from '../../dsl/models/labels.js'
import type { LabelLists } from '../../dsl/network/one-hot.js'
import { isList } from '../../dsl/tensor/number-array.js'
import { quote } from '../../dsl/wording.js'
import { folded, listed } from '../data/cells.js'
import { categoriesIn, type ColumnOptions, readColumnOptions } from '../data/columns.js'
import { labelOf } from '../data/labels.js'
import { fromRecords } from '../data/records.js'
import { dataError } from '../data/table.js'
import { stateOf } from './fitted.js'
import type { ModelState } from './state.js'

/** A copy of a coding, or nothing if the value is none: a user's own data may hold anything under that name. */
export const readCoding = (value: unknown): ColumnOptions | undefined => {
  try {
    readColumnOptions('coding', {}, value)
    return JSON.parse(JSON.stringify(value))
  } catch (error) {
    if (isStochosError(error)) return undefined
    throw error
  }
}

export const inputNames = (coding: ColumnOptions | undefined): string[] => [coding?.x ?? []].flat()

/** The coding of data that were read by name, unless x has since been given other columns. */
export const codingOf = (data: unknown): ColumnOptions | undefined => {
  if (!isOptions(data) || data.coding === undefined || !isList(data.x)) return undefined
  const [coding, first] = [readCoding(data.coding), data.x[0]]
  return inputNames(coding).length === (isList(first) ? first.length : 1) ? coding : undefined
}

/**
 * The labels that the rows of these data have in each column, if they were read by name. They are in the order in which
 * they first occur, which does not depend on their numbers. Cells that are no labels are left to the checks of the data.
 */
export const labelsIn = (data: unknown): LabelLists => {
  const coding = codingOf(data)
  if (!coding) return []
  const [categories, { x }] = [categoriesIn(coding), data as { x: ArrayLike<unknown> }]
  return inputNames(coding).map((name, column) => {
    if (!categories.has(name)) return []
    const cells = Array.from(x, (row) => Math.round(Number(isList(row) ? row[column] : row)))
    return [...new Set(cells)].filter(Number.isFinite)
  })
}

/** The state with the coding of these data, if they have one. A preset that has met no rows adapts to their columns of labels. */
export const withCodingOf = (state: ModelState, data: unknown): ModelState => {
  const coding = codingOf(data)
  if (!coding) return state
  const model = state.scaling ? state.model : forLabels(state.model, labelsIn(data))
  return { ...state, ...(model !== state.model && stateOf('model', model)), coding }
}

/** The state with the labels that further rows have brought. Their coding must agree with its own. */
export const withMoreLabels = (state: ModelState, data: unknown): ModelState => {
  const [own, given] = [state.coding, codingOf(data)]
  if (!own) return withCodingOf(state, data)
  if (!own.categories || !given) return state
  const more = categoriesIn(given)
  const categories = [...categoriesIn(own)].map(([name, labels]) => [
    name,
    [...labels, ...(more.get(name) ?? []).slice(labels.length)],
  ])
  return { ...state, coding: { ...own, categories: Object.fromEntries(categories) } }
}

const disagreement = (own: ColumnOptions, given: ColumnOptions): string | undefined => {
  const [ownNames, names] = [own, given].map((coding) => inputNames(coding).map(folded))
  if (names.some((name, place) => ownNames.includes(name) && ownNames[place] !== name))
    return `x has the columns ${listed(inputNames(given))}, and the model has ${listed(inputNames(own))}`
  const [ownClasses = [], classes = []] = [own.classes, given.classes]
  if (classes.some((name, place) => ownClasses.includes(name) && ownClasses[place] !== name))
    return `y numbers the classes ${listed(classes)}, and the model numbers ${listed(ownClasses)}`
  const ownCategories = categoriesIn(own)
  for (const [name, labels] of categoriesIn(given)) {
    const known = ownCategories.get(name) ?? []
    if (labels.some((label, place) => (known[place] ?? label) !== label))
      return `${quote(name)} numbers the labels ${listed(labels)}, and the model numbers ${listed(known)}`
  }
  const unitOf = (name: string): string | undefined => own.dates?.[name]
  const [name, unit] = Object.entries(given.dates ?? {}).find(([name, unit]) => (unitOf(name) ?? unit) !== unit) ?? []
  return name && `${quote(name)} is in ${unit}, and the model has it in ${unitOf(name)}`
}

/** Refuses data whose numbers stand for other things than the model's did. */
export const requireSameCoding = ({ coding: own }: ModelState, data: unknown): void => {
  const given = own && codingOf(data)
  const problem = given && disagreement(own, given)
  if (problem) throw dataError('coding', problem, "Read these data with the fitted model's coding as the options")
}

/** Refuses data that number ordered classes otherwise than the likelihood names them. */
export const requireOrder = ({ ordered }: Likelihood, data: unknown): void => {
  const classes = Array.isArray(ordered) ? codingOf(data)?.classes : undefined
  if (!Array.isArray(ordered) || !classes?.some((name, place) => labelOf(name) !== labelOf(ordered[place]))) return
  const problem = `it numbers the classes ${listed(classes)}, and the likelihood orders them ${listed(ordered)}`
  throw dataError('y', problem, `Read the data with classes: ${JSON.stringify(ordered)}`)
}

export const areRecords = (points: unknown): points is readonly object[] =>
  Array.isArray(points) &&
  typeof points[0] === 'object' &&
  points[0] !== null &&
  !isList(points[0]) &&
  !(points[0] instanceof Date)

/** Records as the points that they stand for. Their offset and trials are read too, if the model's data had them and none are given. */
export const pointsIn = (
  { coding, model }: ModelState,
  records: readonly object[],
  offset: unknown,
  trials?: unknown,
): { x: unknown; offset: unknown; trials: unknown } => {
  if (!coding) {
    const remedy = 'Give rows of numbers, or fit it to data from readCsv or Data.fromRecords'
    throw dataError('x', 'these are records, and the model does not know the names of its columns', remedy)
  }
  const dates = Object.fromEntries(
    Object.entries(coding.dates ?? {}).filter(([name]) => inputNames(coding).includes(name)),
  )
  const options = {
    ...coding,
    y: undefined,
    dates,
    offset: offset === undefined ? coding.offset : undefined,
    trials: trials === undefined && takesTrials(model) ? coding.trials : undefined,
  }
  return { offset, trials, ...fromRecords(records, options) }
}
