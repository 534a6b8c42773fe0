import { range } from '../../dsl/tensor/shape.js'
import { reductions } from './arithmetic.js'
import type { Chain } from './chains.js'
import { selectAxes } from './coalesce.js'
import type { Blocks } from './cuts.js'
import { LoopBody } from './loop-body.js'
import { type Access, type Allocate, type Loop, type Step, type Storage, type Store } from './plan.js'
import { spaceOf, withAccesses } from './spaces.js'

/** Where a storage of a block's steps lies within another, in numbers: at offset + block·perBlock. */
export interface Window {
  readonly within: Storage
  readonly offset: number
  readonly perBlock: number
}

/** What the steps of blocks add to a plan. */
export interface Additions {
  readonly allocate: Allocate
  readonly windows: Map<Storage, Window>
  readonly constants: Map<Storage, Float64Array>
}

export const windowOn = (within: Storage, size: number, perBlock: number, additions: Additions): Storage => {
  const storage = additions.allocate(size)
  additions.windows.set(storage, { within, offset: 0, perBlock })
  return storage
}

/** The loop that sets what a reduction stores to its identity. */
export const clearing = ({ extents }: Loop, { at, combine = 'sum' }: Store): Loop => {
  const kept = range(extents.length).filter((axis) => at.strides[axis] !== 0)
  const body = [{ kind: 'number', value: reductions[combine].identity } as const]
  const sides = kept.map((axis) => extents[axis])
  return selectAxes({ kind: 'loop', extents, body, stores: [{ at, value: 0 }] }, kept, sides)
}

/** A position along the cut axis is the block's start, which comes from a table, and the position within the block. */
const withBlockStarts = (loop: Loop, axis: number, each: number, count: number, additions: Additions): Loop => {
  if (!loop.body.some((line) => line.kind === 'position' && line.at.strides[axis] !== 0)) return loop
  const body = new LoopBody()
  const places: number[] = []
  for (const line of loop.body) {
    const place = body.addFrom(line, places)
    if (line.kind !== 'position' || line.at.strides[axis] === 0) {
      places.push(place)
      continue
    }
    const table = additions.allocate(count)
    additions.constants.set(
      table,
      Float64Array.from(range(count), (block) => block * each * line.at.strides[axis]),
    )
    const at = { storage: windowOn(table, 1, 1, additions), offset: 0, strides: loop.extents.map(() => 0) }
    places.push(body.add({ kind: 'apply', apply: 'add', operands: [place, body.add({ kind: 'load', at })] }))
  }
  const stores = loop.stores.map((store) => ({ ...store, value: places[store.value] }))
  return { ...loop, body: body.instructions, stores }
}

/**
 * The steps of a chain for one block of `length` units. Storages that are `local` to the chain shrink to that block,
 * and the others are seen through windows. A reduction along the cut must already store partial sums,
 * whose windows are `sums`.
 */
export const blockSteps = (
  chain: Chain,
  { units, count, length: usual }: Blocks,
  length: number,
  local: ReadonlySet<Storage>,
  additions: Additions,
): { steps: Step[]; sums: Storage[] } => {
  const sums: Storage[] = []
  const shrunk = new Map<Storage, Storage>()
  const windows = new Map<string, Storage>()
  const windowFor = (within: Storage, size: number, perBlock: number): Storage => {
    const key = `${within.id} ${perBlock}`
    const storage = windows.get(key) ?? windowOn(within, size, perBlock, additions)
    windows.set(key, storage)
    return storage
  }

  const steps = chain.flatMap(({ step: whole, cut }): Step[] => {
    const space = spaceOf(whole)
    if (!cut || !space || (whole.kind !== 'loop' && whole.kind !== 'routine')) return [whole]
    const { axis, spans } = cut
    const perUnit = space.extents[axis] / units
    const sharesWindow = new Set<Access>()

    const change = (at: Access, isWrite: boolean): Access => {
      const { storage, offset, strides } = at
      const span = spans.get(storage)
      if (span && local.has(storage)) {
        const shrink = (distance: number): number =>
          ((distance - (distance % span)) / units) * length + (distance % span)
        const own = shrunk.get(storage) ?? additions.allocate(shrink(storage.size))
        shrunk.set(storage, own)
        return { storage: own, offset: shrink(offset), strides: strides.map(shrink) }
      }
      if (strides[axis] === 0 && !isWrite) return at
      if (strides[axis] === 0) {
        sums.push(windowFor(storage, storage.size / count, storage.size / count))
        return { ...at, storage: sums[sums.length - 1] }
      }
      const seen = { ...at, storage: windowFor(storage, storage.size, strides[axis] * perUnit * usual) }
      sharesWindow.add(seen)
      return seen
    }

    const step = withAccesses(whole, space.extents.with(axis, perUnit * length), change)
    if (step.kind === 'routine') return [step]
    // A reduction starts by clearing the whole of its storage, which here is partly another block's.
    const cleared = step.stores.filter(({ at, combine }) => combine && sharesWindow.has(at))
    const stores = step.stores.map((store) => (cleared.includes(store) ? { ...store, continues: true } : store))
    return [
      ...cleared.map((store) => clearing(step, store)),
      withBlockStarts({ ...step, stores }, axis, perUnit * usual, count, additions),
    ]
  })
  return { steps, sums }
}
