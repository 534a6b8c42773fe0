import { optional, satisfying } from '../../dsl/component/setting.js'
import { failure } from '../../dsl/errors.js'
import { isList } from '../../dsl/tensor/number-array.js'
import { range } from '../../dsl/tensor/shape.js'
import { counted } from '../../dsl/wording.js'
import { epochs } from '../draws.js'

type Label = number | string | boolean

/** How the rows to hold out are chosen. Give at most one; by default they are chosen at random. */
export interface SplitRule {
  /** Keeps each class's share the same in every part. `true` takes the classes from `y`; or give a label for each row. */
  readonly stratify?: boolean | ArrayLike<Label>
  /** A label for each row, such as its patient. Rows with one label stay together. */
  readonly groups?: ArrayLike<Label>
  /** A time for each row. Every row that is held out is later than every training row. */
  readonly time?: ArrayLike<number | Date>
}

const isListOf = (value: unknown, test: (entry: unknown) => boolean): boolean =>
  isList(value) && Array.from(value).every(test)

const areLabels = (value: unknown): boolean =>
  isListOf(value, (entry) => typeof entry === 'string' || typeof entry === 'boolean' || Number.isFinite(entry))

export const ruleSettings = {
  stratify: optional(
    satisfying<boolean | ArrayLike<Label>>(
      'true, or a label for each row',
      (value) => typeof value === 'boolean' || areLabels(value),
    ),
  ),
  groups: optional(satisfying<ArrayLike<Label>>('a label for each row', areLabels)),
  time: optional(
    satisfying<ArrayLike<number | Date>>('a number or a Date for each row', (value) =>
      isListOf(value, (entry) => Number.isFinite(entry instanceof Date ? entry.getTime() : entry)),
    ),
  ),
}

/** For one row: true if it is held out, false if it is for training, and undefined if it is in neither part. */
export type Sides = (row: number) => boolean | undefined

export interface Splitter {
  /** Holds out this many rows, or as near to it as groups and equal times allow. */
  once(size: number): Sides
  /** `place` is the option that set the count. */
  folds(count: number, place: string): Sides[]
}

const optionError = (place: string, problem: string, remedy: string): Error =>
  failure('OptionError', { place, problem, remedy })

/** Each item's place in a shuffle. The seed also names the stream, since a key holds only its low 32 bits. */
const shuffledPlaces = (items: number, seed: number): number[] =>
  Array.from(epochs(items, items, seed, `split ${seed}`)(0))

const shuffled = <Item>(items: readonly Item[], seed: number): Item[] =>
  shuffledPlaces(items.length, seed).map((place) => items[place])

/** The rows that share each label, in the order in which the labels first occur among `rows`. */
const rowsByLabel = (rows: readonly number[], labelOf: (row: number) => unknown): number[][] => {
  const sets = new Map<unknown, number[]>()
  for (const row of rows) {
    const set = sets.get(labelOf(row))
    if (set) set.push(row)
    else sets.set(labelOf(row), [row])
  }
  return [...sets.values()]
}

const holdingOut = (rows: readonly number[]): Sides => {
  const held = new Set(rows)
  return (row) => held.has(row)
}

const atRandom = (rows: number, seed: number): Splitter => {
  const places = shuffledPlaces(rows, seed)
  return {
    once: (size) => (row) => places[row] < size,
    folds: (count) => range(count).map((fold) => (row) => places[row] % count === fold),
  }
}

/** With the rows in order of class, any evenly spaced choice gives each class its share to within one row. */
const stratified = (place: string, labels: ArrayLike<unknown>, seed: number): Splitter => {
  const rows = labels.length
  const classes = rowsByLabel(shuffled(range(rows), seed), (row) => JSON.stringify(labels[row]))
  if (classes.length > Math.max(2, rows / 2)) {
    const problem = `${counted(rows, 'row')} have ${classes.length} different labels`
    throw optionError(place, problem, 'Give a class for each row; cut measurements into a few ranges first')
  }
  const ordered = classes.flat()
  return {
    once: (size) =>
      holdingOut(ordered.filter((_, at) => Math.round(((at + 1) * size) / rows) > Math.round((at * size) / rows))),
    folds: (count) => range(count).map((fold) => holdingOut(ordered.filter((_, at) => at % count === fold))),
  }
}

const grouped = (place: string, labels: ArrayLike<unknown>, seed: number): Splitter => {
  const groups = shuffled(
    rowsByLabel(range(labels.length), (row) => labels[row]),
    seed,
  )
  if (groups.length < 2) throw optionError(place, 'all the rows are in one group', 'Give at least two groups')
  return {
    once: (size) => {
      const held = new Set<number[]>()
      let missing = size
      // First the groups that fit, and then one that overshoots by less than is missing.
      for (const slack of [1, 2]) {
        for (const group of groups) {
          if (group.length > slack * missing || held.has(group) || held.size === groups.length - 1) continue
          held.add(group)
          missing -= group.length
        }
      }
      const smallest = groups.reduce((least, group) => (group.length < least.length ? group : least))
      return holdingOut(held.size > 0 ? [...held].flat() : smallest)
    },
    // The largest groups go first, each to the fold that has the fewest rows.
    folds: (count, countPlace) => {
      if (count > groups.length) {
        const problem = `${counted(groups.length, 'group')} cannot fill ${count} folds`
        throw optionError(countPlace, problem, 'Ask for at most one fold for each group')
      }
      const held = range(count).map((): number[] => [])
      for (const group of groups.toSorted((first, second) => second.length - first.length)) {
        const smallest = held.reduce((least, fold) => (fold.length < least.length ? fold : least))
        for (const row of group) smallest.push(row)
      }
      return held.map(holdingOut)
    },
  }
}

const inTimeOrder = (place: string, given: ArrayLike<number | Date>): Splitter => {
  const times = Float64Array.from(given, Number)
  const sorted = times.toSorted()
  /** Where the rows can be cut: each place in `sorted` at which a later time starts. */
  const cuts = range(sorted.length).filter((at) => at > 0 && sorted[at] > sorted[at - 1])
  if (cuts.length === 0) throw optionError(place, 'all the rows have one time', 'Give at least two different times')
  const nearest = (among: readonly number[], wanted: number): number =>
    among.reduce((best, cut) => (Math.abs(cut - wanted) < Math.abs(best - wanted) ? cut : best))
  const between =
    (start: number, end: number = Infinity): Sides =>
    (row) =>
      times[row] < end ? times[row] >= start : undefined
  return {
    once: (size) => between(sorted[nearest(cuts, times.length - size)]),
    // The rows are cut into count + 1 blocks, and each but the first is predicted from all those before it.
    folds: (count, countPlace) => {
      if (count > cuts.length) {
        const problem = `${cuts.length + 1} different times cannot fill ${count} folds and the rows before them`
        throw optionError(countPlace, problem, `Ask for at most ${cuts.length}`)
      }
      let next = 0
      const starts = range(count).map((fold) => {
        const open = cuts.slice(next, cuts.length - (count - 1 - fold))
        const cut = nearest(open, ((fold + 1) * times.length) / (count + 1))
        next += open.indexOf(cut) + 1
        return sorted[cut]
      })
      return starts.map((start, fold) => between(start, starts[fold + 1]))
    },
  }
}

/** `caller` is the function whose options hold the rule. */
export const splitterFor = (caller: string, y: ArrayLike<unknown>, rule: SplitRule & { seed: number }): Splitter => {
  const [name, other] = (['stratify', 'groups', 'time'] as const).filter((key) => rule[key])
  if (!name) return atRandom(y.length, rule.seed)
  const place = `${caller}.${name}`
  if (other) throw optionError(place, `it cannot be combined with ${other}`, 'Give one of stratify, groups and time')
  const given = rule[name]
  const list = typeof given === 'object' ? given : y
  if (list.length !== y.length)
    throw optionError(place, `it has ${counted(list.length, 'row')}, and x has ${y.length}`, 'Give one for each row')
  if (rule.time) return inTimeOrder(place, rule.time)
  return (name === 'groups' ? grouped : stratified)(place, list, rule.seed)
}
