import { lookup } from '../../dsl/lookup.js'
import { sameShape, sizeOf } from '../../dsl/tensor/shape.js'
import { loadsOf, overwrittenBy, type Plan, readsOf, type Step, type Storage, writesOf } from './plan.js'

/** Every storage's place in one block of memory, in bytes. */
export interface MemoryPlan {
  readonly addresses: ReadonlyMap<Storage, number>
  readonly bytes: number
}

/** Every storage starts on a cache line, and has the whole of its last one. */
export const alignment = 64

/** The storages whose memory a step may use for one of its results, provided that nothing reads them later. */
const donorsFor = (step: Step, result: Storage): Storage[] => {
  if (step.kind !== 'loop') return [overwrittenBy(step) ?? []].flat()
  const store = step.stores.find(({ at }) => at.storage === result)
  if (!store || store.combine || sizeOf(step.extents) !== result.size) return []
  const loads = loadsOf(step)
  const readElsewhere = loads.filter(({ offset, strides }) => offset !== 0 || !sameShape(strides, store.at.strides))
  return readsOf(step).filter(
    (storage) => storage.size === result.size && !readElsewhere.some((load) => load.storage === storage),
  )
}

export interface MemoryOptions {
  /** The steps of a stage may run at once, so none is given memory that another reads. Default: one step in each. */
  readonly stages?: readonly (readonly Step[])[]
  /** No storage lies across a multiple of this, so that the block can be cut there. None may be larger. */
  readonly segmentBytes?: number
  /** Storages that are placed elsewhere. */
  readonly omitted?: Pick<ReadonlySet<Storage>, 'has'>
  /** For each stage, further storages that it needs while it runs. */
  readonly workspaces?: readonly (readonly Storage[])[]
}

/** The first address from `address` on at which so many bytes lie within one segment. */
export const withinSegment = (address: number, bytes: number, segmentBytes: number): number =>
  (address % segmentBytes) + bytes > segmentBytes ? Math.ceil(address / segmentBytes) * segmentBytes : address

/** Gives each storage the first gap that fits, and frees it after its last reader. Inputs and results stay. */
export const planMemory = (
  plan: Plan,
  bytesPerNumber: number,
  { stages = plan.steps.map((step) => [step]), segmentBytes = Infinity, omitted, workspaces }: MemoryOptions = {},
): MemoryPlan => {
  const lastUse = new Map<Storage, number>()
  stages.forEach((stage, place) =>
    [...stage.flatMap(readsOf), ...stage.flatMap(writesOf)].forEach((storage) => lastUse.set(storage, place)),
  )
  const lastRead = new Map(lastUse)
  const given = [...plan.inputs.values(), ...plan.constants.keys()]
  const results = [...plan.outputs.values(), ...plan.updates.values()]
  for (const storage of [...given, ...results]) lastUse.set(storage, Infinity)

  const addresses = new Map<Storage, number>()
  const bytesOf = ({ size }: Storage): number => Math.ceil((size * bytesPerNumber) / alignment) * alignment
  let live: Storage[] = []
  let bytes = 0

  const allocate = (storage: Storage): void => {
    let address = 0
    let place = 0
    for (; place < live.length && lookup(addresses, live[place]) - address < bytesOf(storage); place++) {
      address = withinSegment(lookup(addresses, live[place]) + bytesOf(live[place]), bytesOf(storage), segmentBytes)
    }
    addresses.set(storage, address)
    live.splice(place, 0, storage)
    bytes = Math.max(bytes, address + bytesOf(storage))
  }

  /** A loop below the diagonal leaves the diagonal as it is, for the loop along it that follows. */
  const endsAt = (storage: Storage, now: number): boolean => {
    const [step, next] = stages.slice(now, now + 2).map(([first]) => first)
    if (lastUse.get(storage) === now) return true
    if (step.kind !== 'loop' || !step.belowDiagonal || lastUse.get(storage) !== now + 1 || next.kind !== 'loop')
      return false
    return loadsOf(next).every(
      (at) => at.storage !== storage || (at.offset === 0 && sameShape(at.strides, [step.extents[0] + 1])),
    )
  }

  /** New state is written straight over the old, if that has been read for the last time. */
  const states = new Map([...plan.updates].map(([name, storage]) => [storage, lookup(plan.inputs, name)]))
  const replacedBy = (donors: readonly Storage[], result: Storage, now: number): Storage | undefined => {
    const state = states.get(result)
    const last = (state && lastRead.get(state)) ?? -1
    return last < now || (last === now && donors.some((donor) => donor === state)) ? state : undefined
  }

  given.forEach(allocate)
  stages.forEach((stage, now) => {
    const readers = new Map<Storage, number>()
    for (const storage of stage.flatMap((step) => [...new Set(readsOf(step))]))
      readers.set(storage, (readers.get(storage) ?? 0) + 1)
    for (const [step, result] of stage.flatMap((step) => writesOf(step).map((result) => [step, result] as const))) {
      if (addresses.has(result) || omitted?.has(result)) continue
      const donors = donorsFor(step, result).filter((storage) => readers.get(storage) === 1)
      const state = replacedBy(donors, result, now)
      const donor = donors.find((storage) => endsAt(storage, now) && live.includes(storage))
      if (state) addresses.set(result, lookup(addresses, state))
      else if (donor) {
        addresses.set(result, lookup(addresses, donor))
        live[live.indexOf(donor)] = result
      } else allocate(result)
    }
    workspaces?.[now].forEach(allocate)
    live = live.filter((storage) => (lastUse.get(storage) ?? now) > now)
  })
  results.filter((storage) => !addresses.has(storage)).forEach(allocate)
  return { addresses, bytes }
}
