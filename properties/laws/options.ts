import fc from 'fast-check'
import { Setting, type VerbOptions } from 'stochos'
import { folded, isRange, points } from '../generators/points.js'
import { type Case, caseOf, type Declared } from '../search/case.js'
import { type LawName, lawNames } from '../law-names.js'
import { drawsFrom, mapTable, range, type Table } from '../search/numbers.js'

export type Range = readonly [lower: number, upper: number]

/** What every check takes. `backend` is the one that is searched, and that is held to `reference()`. */
export interface CheckOptions extends VerbOptions {
  /** The cases for the cheapest law; a costly one takes a share of them. Each check has its own default. */
  readonly cases?: number
  /** Laws to leave out, such as 'gradients' for a subject that stops a gradient on purpose. */
  readonly except?: readonly LawName[]
}

export interface PointCheckOptions extends CheckOptions {
  /** The numbers of columns to try. Default: a few small ones, of those that the subject takes. */
  readonly columns?: readonly number[]
  /** Where each coordinate must lie, such as [0, Infinity] for times. Default: anywhere. */
  readonly range?: Range
}

const columnList = Setting.satisfying<readonly number[]>(
  'a list of one or more whole numbers from 1',
  (value) => Setting.listOf(Setting.wholeNumber(1)).is(value) && value.length > 0,
)

const ends = Setting.satisfying<Range>('[lower, upper], with lower below upper', isRange)

const everywhere: Range = [-Infinity, Infinity]

export const checkSettings = {
  cases: Setting.optional(Setting.wholeNumber(1)),
  except: Setting.optional(Setting.listOf(Setting.oneOf(...lawNames)), []),
}

export const pointSettings = {
  ...checkSettings,
  columns: Setting.optional(columnList),
  range: Setting.optional(ends, everywhere),
}

export const request = Setting.optional(Setting.boolean, false)

/** The part of a range in which nothing sensible overflows: all of a finite one, else 8 across. */
export const ordinary = ([lower, upper]: Range): Range => {
  if (lower === -Infinity) return upper === Infinity ? [-4, 4] : [upper - 8, upper]
  return [lower, upper === Infinity ? lower + 8 : upper]
}

export const liesIn = ([lower, upper]: Range, { inputs }: Case): boolean =>
  [inputs.x, inputs.contextX].every((table = []) => table.every((row) => row.every((at) => at >= lower && at <= upper)))

export interface Source {
  readonly widths: ReadonlyMap<number, Declared>
  readonly seed: number
  readonly range: Range
}

/** Cases that take each width in turn. `inputsOf` makes the tables from a set of up to `most` points. */
export const casesOf = (
  { widths, seed, range: limits }: Source,
  count: number,
  most: number,
  inputsOf: (x: Table, index: number) => Case['inputs'],
): Case[] => {
  const drawn = [...widths].map(([columns, declared]) => {
    const sampling = { seed: seed * 1031 + columns, numRuns: Math.ceil(count / widths.size), unbiased: true }
    return { declared, sets: fc.sample(points({ columns, most, range: limits }), sampling) }
  })
  return range(count).map((index) => {
    const { declared, sets } = drawn[index % drawn.length]
    return caseOf(inputsOf(sets[Math.floor(index / drawn.length)], index), declared, seed, index)
  })
}

/** Numbers within ±2, to two decimals. */
export const scatter = (rows: number, columns: number, seed: number): number[][] => {
  const draws = drawsFrom(seed)
  return range(rows).map(() => range(columns).map(() => Math.round(200 * draws.signed()) / 100 + 0))
}

/** Exactly so many points, for a check that compiles one shape: those given, and then scattered ones. */
export const filled = (x: Table, rows: number, limits: Range, seed: number): Table => [
  ...x,
  ...mapTable(scatter(rows - x.length, x[0].length, seed), (value) => folded(value, limits)),
]

/** The first of some cases, and at least one. */
export const shareOf = (cases: readonly Case[], share: number): Case[] =>
  cases.slice(0, Math.ceil(cases.length * share))
