// A dispatch costs some microseconds however little it does. So where each row of a loop needs only the same row of the
// loops before it, as in a layer norm, one workgroup takes a few rows through them all, with a barrier after each.
import { range, sizeOf } from '../../../dsl/tensor/shape.js'
import { greatestCommonDivisor } from '../../compiler/pieces.js'
import { type Access, loadsOf, type Storage, writesOf } from '../../compiler/plan.js'
import { layoutOf, plentyOfThreads, type SlicedLoop } from './layout.js'
import { threads } from './shader.js'

/** A workgroup goes over its share of a loop in at most this many passes. */
const mostPasses = 4
/** Drivers take more than linear time to compile a long shader. */
const mostInstructions = 200

/** Loops in order, each of whose results make `rows` equal rows. A loop on its own has 0, which any number divides. */
export interface Chain {
  readonly loops: readonly SlicedLoop[]
  readonly rows: number
}

/** The most equal rows of a loop's results such that an access stays within the same row of its storage. */
const rowsOf = (loop: SlicedLoop, { storage, offset, strides }: Access): number => {
  const { extents } = loop
  const leading = new Set<number>()
  let [rows, most] = [1, 1]
  for (const axis of layoutOf(loop).kept) {
    rows *= extents[axis]
    if (strides[axis] * rows !== storage.size) break
    leading.add(axis)
    const others = range(extents.length).filter((other) => !leading.has(other))
    if (others.reduce((reach, other) => reach + strides[other] * (extents[other] - 1), offset) < strides[axis])
      most = rows
  }
  return most
}

/** The most threads that any loop of a chain has work for. */
const widestOf = ({ loops }: Chain): number =>
  Math.max(...loops.map(layoutOf).map(({ results, lanes }) => results * lanes))

/** The rows of one workgroup. More of them leave fewer threads idle in the narrow loops, but make fewer workgroups. */
export const rowsInGroup = (chain: Chain): number => {
  const passes = Math.min(mostPasses, Math.max(1, Math.floor(widestOf(chain) / plentyOfThreads)))
  return Math.max(1, Math.floor((passes * threads * chain.rows) / widestOf(chain)))
}

const fits = (chain: Chain): boolean =>
  chain.loops.every(({ slices = 1, extents }) => slices === 1 && sizeOf(extents) > 0) &&
  widestOf(chain) <= mostPasses * threads * chain.rows &&
  chain.loops.reduce((total, { body }) => total + body.length, 0) <= mostInstructions

/** The chains of one stage, as its loops are added. */
export class Chains {
  readonly all = new Set<Chain>()
  private readonly writers = new Map<Storage, Set<Chain>>()

  /** Adds a loop after those that it reads from, unless a workgroup would then need what another writes. */
  add(loop: SlicedLoop): boolean {
    const loads = loadsOf(loop).filter(({ storage }) => this.writers.has(storage))
    const read = new Set(loads.map(({ storage }) => storage))
    const before = [...new Set([...read].flatMap((storage) => [...(this.writers.get(storage) ?? [])]))]
    const earlier = before.flatMap(({ loops }) => loops)
    const rows = [
      ...before.map((chain) => chain.rows),
      ...loads.map((at) => rowsOf(loop, at)),
      ...earlier.flatMap((writer) =>
        writer.stores.flatMap(({ at }) => (read.has(at.storage) ? rowsOf(writer, at) : [])),
      ),
    ].reduce(greatestCommonDivisor, 0)
    const chain = { loops: [...earlier, loop], rows }
    if (before.length > 0 && !fits(chain)) return false
    for (const storage of chain.loops.flatMap(writesOf)) {
      const others = [...(this.writers.get(storage) ?? [])].filter((other) => !before.includes(other))
      this.writers.set(storage, new Set([...others, chain]))
    }
    before.forEach((other) => this.all.delete(other))
    this.all.add(chain)
    return true
  }
}
