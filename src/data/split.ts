import { numberWhere, optional, readSettings, wholeNumber, within } from '../../dsl/component/setting.js'
import { failure, refuse } from '../../dsl/errors.js'
import { isList } from '../../dsl/tensor/number-array.js'
import { counted, quote } from '../../dsl/wording.js'
import { type Data, dataFields, readFields } from './dataset.js'
import { ruleSettings, type Sides, type SplitRule, splitterFor } from './holding-out.js'
import { dataError } from './table.js'

/** Some of a column's rows. A tuple loses its length, and a typed array stays what it is. */
type SomeOf<Column> = Column extends readonly (infer Row)[] ? Row[] : Column

type Part<Whole extends Data> = {
  readonly [Field in keyof Whole as Extract<Field, keyof Data | 'groups' | 'coding'>]: SomeOf<Whole[Field]>
}

/** Two data sets that share no row. Each keeps the order of its rows. */
export interface Split<Whole extends Data> {
  readonly train: Part<Whole>
  readonly test: Part<Whole>
}

export interface SplitOptions extends SplitRule {
  /** The rows to hold out: a share below 1, rounded to the nearest row, or a count. Default 0.2. */
  readonly test?: number
  /** A whole number. Default 0. */
  readonly seed?: number
}

export interface FoldOptions extends SplitRule {
  /** From 2 to the number of rows. Default 5. */
  readonly count?: number
  /** A whole number. Default 0. */
  readonly seed?: number
}

export const foldCount = optional(wholeNumber(2), 5)

const seedSetting = optional(numberWhere('a whole number', Number.isSafeInteger), 0)

const splitSettings = {
  test: optional(
    numberWhere(
      'a share between 0 and 1, or a count of rows',
      (size) => size > 0 && (size < 1 || Number.isInteger(size)),
    ),
    0.2,
  ),
  seed: seedSetting,
  ...ruleSettings,
}

type Column = readonly [name: string, rows: ArrayLike<unknown>]

const columnsIn = (data: Data): { columns: Column[]; rows: number } => {
  const fields = readFields(data)
  const columns = [
    ...dataFields,
    ...(isList(fields.groups) && fields.groups.length === (fields.x as Data['x'])?.length ? ['groups'] : []),
  ].flatMap((name): Column[] => {
    const column = fields[name]
    if (isList(column)) return [[name, column]]
    if (column === undefined && name !== 'x' && name !== 'y') return []
    throw dataError(name, `expected a list of rows, got ${quote(column)}`, 'Give one row for each point')
  })
  const rows = data.x.length
  for (const [name, { length }] of columns) {
    if (length !== rows)
      throw dataError(name, `it has ${counted(length, 'row')}, and x has ${rows}`, 'Give one row for each point')
  }
  return { columns, rows }
}

const divided = <Whole extends Data>(whole: Whole, columns: readonly Column[], isHeldOut: Sides): Split<Whole> => {
  // Typed arrays have `filter` too, and it keeps their type.
  const part = (heldOut: boolean): Part<Whole> =>
    Object.fromEntries([
      ...columns.map(([name, rows]) => [name, (rows as unknown[]).filter((_, row) => isHeldOut(row) === heldOut)]),
      ...('coding' in whole ? [['coding', whole.coding]] : []),
    ]) as Part<Whole>
  return { train: part(false), test: part(true) }
}

/**
 * Holds out rows: at random, or by class, group or time. Every field of `Data` goes with its rows, and both parts keep
 * `coding`. Other fields are left behind.
 *
 * @example const { train, test } = Data.split(data, { test: 0.1, seed: 1 })
 */
export const split = <Whole extends Data>(data: Whole, options?: SplitOptions): Split<Whole> => {
  const { values, faults } = readSettings(splitSettings, options)
  refuse('OptionError', within('Data.split', faults))
  const { columns, rows } = columnsIn(data)
  const heldOut = values.test < 1 ? Math.round(values.test * rows) : values.test
  if (heldOut < 1 || heldOut >= rows) {
    throw failure('OptionError', {
      place: 'Data.split.test',
      problem: `${values.test} would hold out ${heldOut} of ${counted(rows, 'row')}`,
      remedy: 'Leave at least one row on each side',
    })
  }
  return divided(data, columns, splitterFor('Data.split', data.y, values).once(heldOut))
}

/** The split that puts each row where `sides` says. */
export const splitBy = <Whole extends Data>(data: Whole, sides: Sides): Split<Whole> =>
  divided(data, columnsIn(data).columns, sides)

/** Folds that are built when asked for, so that only one need be in memory. `caller` has the option `countName`. */
export const foldsOnDemand = <Whole extends Data>(
  caller: string,
  countName: string,
  data: Whole,
  count: number,
  rule: SplitRule & { readonly seed: number },
): (() => Split<Whole>)[] => {
  const place = `${caller}.${countName}`
  const { columns, rows } = columnsIn(data)
  if (count > rows) {
    const problem = `${counted(rows, 'row')} cannot fill ${count} folds`
    throw failure('OptionError', { place, problem, remedy: 'Ask for at most one fold for each row' })
  }
  return splitterFor(caller, data.y, rule)
    .folds(count, place)
    .map((sides) => () => divided(data, columns, sides))
}

/**
 * Splits in which every row is held out exactly once. The test sets differ in size by at most one row, unless `groups` prevent
 * that. With `time`, each fold trains on the rows before its test set, and the earliest rows are never held out.
 *
 * @example for (const { train, test } of Data.folds(data, { count: 10 })) console.log(train.y.length, test.y.length)
 */
export const folds = <Whole extends Data>(data: Whole, options?: FoldOptions): Split<Whole>[] => {
  const { values, faults } = readSettings({ count: foldCount, seed: seedSetting, ...ruleSettings }, options)
  refuse('OptionError', within('Data.folds', faults))
  return foldsOnDemand('Data.folds', 'count', data, values.count, values).map((build) => build())
}
