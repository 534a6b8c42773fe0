// The search for neighbours, on the host. Each output has trees of its own, so that a scarce one is not crowded out.
import { mapPausing, type Pausable } from '../../pausable.js'
import { range } from '../../tensor/shape.js'
import { coarseToFine, type Place } from './ordering.js'
import { Tree } from './tree.js'

/** A prediction's further neighbours come from 1/4, 1/16, … of the values: from at most this many such levels. */
const mostLevels = 4

/** The values of one output, in order, with a k-d tree over each beginning of that order that a search has needed. */
class Sequence {
  private readonly trees = new Map<number, Tree>()

  constructor(
    readonly values: Int32Array,
    private readonly places: readonly Place[],
  ) {}

  /** Up to `count` values among the first `size`, nearest first, other than those that are `taken`. */
  *nearest(place: Place, count: number, size: number, taken: ReadonlySet<number> = new Set()): Pausable<number[]> {
    if (size === 0 || count === 0) return []
    // Trees hold n, n/2, n/4, … values, so at least half of those in the least one that suffices lie within `size`.
    const held = this.sizeAt(Math.floor(Math.log2(this.values.length / size)))
    const tree = this.trees.get(held) ?? (yield* this.treeOf(held))
    for (let asked = Math.ceil((held > size ? (1.2 * count * held) / size : count) + taken.size / 3); ; asked *= 2) {
      const found = tree
        .queryValues(place, Infinity, asked)
        .filter((position) => position < size && !taken.has(this.values[position]))
      if (found.length >= count || asked >= held) return found.slice(0, count).map((position) => this.values[position])
    }
  }

  /**
   * Up to `count` values around a place, nearest first. Half are its nearest. The rest are its nearest among ever fewer
   * and more widely spread values: beside a gap the nearest all lie on one side, and say little of the longer scales.
   */
  *around(place: Place, count: number): Pausable<number[]> {
    const { length } = this.values
    const chosen = new Set(yield* this.nearest(place, Math.ceil(count / 2), length))
    const levels = Math.max(1, Math.min(mostLevels, Math.floor(Math.log2(length / count) / 2)))
    for (const level of range(levels)) {
      const share = Math.ceil((count - chosen.size) / (levels - level))
      const size = length < 4 * count ? length : this.sizeAt(2 * level + 2)
      for (const value of yield* this.nearest(place, share, size, chosen)) chosen.add(value)
    }
    return [...chosen]
  }

  private sizeAt(halvings: number): number {
    return Math.ceil(this.values.length / 2 ** halvings)
  }

  private *treeOf(size: number): Pausable<Tree> {
    const entry = (position: number): [Place, number] => [this.places[this.values[position]], position]
    const tree = yield* Tree.of(range(size).map(entry))
    this.trees.set(size, tree)
    return tree
  }
}

/** Lists of neighbours among some values, by their numbers. A list that is short of its `count` is filled with −1. */
export class Neighbours {
  private readonly sequences: readonly Sequence[]
  /** For each value and each output, how many of that output's values come before it. */
  private readonly before: Int32Array
  private readonly found: (Int32Array | undefined)[]

  /** `outputs` has the output of each value, from 0 to `count` − 1, or −1 for padding. */
  static *among(places: readonly Place[], outputs: ArrayLike<number>, count: number): Pausable<Neighbours> {
    const real = range(places.length).filter((value) => outputs[value] >= 0)
    const order = (yield* coarseToFine(real.map((value) => places[value]))).map((position) => real[position])
    yield
    return new Neighbours(places, outputs, count, order)
  }

  private constructor(
    private readonly places: readonly Place[],
    outputs: ArrayLike<number>,
    count: number,
    order: Int32Array,
  ) {
    this.sequences = range(count).map(
      (output) =>
        new Sequence(
          order.filter((value) => outputs[value] === output),
          places,
        ),
    )
    this.before = new Int32Array(places.length * count)
    this.found = new Array(places.length)
    const seen = new Int32Array(count)
    for (const value of order) {
      this.before.set(seen, value * count)
      seen[outputs[value]]++
    }
  }

  /** For training: of each output, the `each` values nearest to this one that come before it, in a list of `size`. */
  *earlier(value: number, each: number, size: number): Pausable<Int32Array> {
    const { sequences, places, before } = this
    const search = (output: number): Pausable<number[]> =>
      sequences[output].nearest(places[value], each, before[value * sequences.length + output])
    return (this.found[value] ??= interleaved(yield* mapPausing(range(sequences.length), search), size))
  }

  /** For prediction: of each output, `each` values around a place, in a list of `size`. */
  *around(place: Place, each: number, size: number): Pausable<Int32Array> {
    return interleaved(yield* mapPausing(this.sequences, (sequence) => sequence.around(place, each)), size)
  }
}

/** The first of each list, then the second of each, and so on, without repeats: `size` numbers, filled with −1. */
export const interleaved = (lists: readonly ArrayLike<number>[], size: number): Int32Array => {
  const chosen = new Set<number>()
  const longest = lists.reduce((most, { length }) => Math.max(most, length), 0)
  for (let place = 0; place < longest; place++)
    for (const list of lists) if (chosen.size < size && list[place] >= 0) chosen.add(list[place])
  const result = new Int32Array(size).fill(-1)
  result.set([...chosen])
  return result
}
