import { postOrder } from '../../dsl/graph.js'
import { append, lookup } from '../../dsl/lookup.js'
import { sameShape, type Shape, sizeOf, stridesOf } from '../../dsl/tensor/shape.js'
import { commonSplit, splitAxes } from './coalesce.js'
import { LoopBody } from './loop-body.js'
import {
  type Access,
  loadsOf,
  type Loop,
  neededIn,
  overwrittenBy,
  type Plan,
  readsOf,
  showAccess,
  type Step,
  type Storage,
  withinRepeat,
  writesOf,
} from './plan.js'
import { isSquare } from './regions.js'

/** Past these a loop runs out of registers, and gains nothing from growing. */
const mostInstructions = 300
const mostStores = 16

interface Group {
  step: Step
  /** For a loop that others have joined: its body so far. */
  body?: LoopBody
  /** The groups that write what this one reads. */
  readonly needs: Set<Group>
  /** The groups that need this one. */
  readonly users: Group[]
}

const need = (user: Group, needed: Group): void => {
  if (!user.needs.has(needed)) needed.users.push(user)
  user.needs.add(needed)
}

/** Whether any other of these groups waits for `first`. The search goes forwards, since `first` is usually recent. */
const anyFollows = (first: Group, groups: ReadonlySet<Group>): boolean => {
  const seen = new Set(first.users)
  for (const group of seen) {
    if (groups.has(group)) return true
    group.users.forEach((user) => seen.add(user))
  }
  return false
}

const isSameAccess = (first: Access, second: Access): boolean =>
  first.storage === second.storage && first.offset === second.offset && sameShape(first.strides, second.strides)

/** One loop that does the work of two. The second takes what the first stores from its registers. */
const merge = (first: Loop, second: Loop, body: LoopBody, room: number): Loop | undefined => {
  if (first.stores.length + second.stores.length > room * mostStores) return undefined
  for (let place = body.instructions.length; place < first.body.length; place++) body.add(first.body[place])
  body.truncate(first.body.length)
  const places: number[] = []
  for (let place = 0; place < second.body.length; place++) {
    const line = second.body[place]
    if (line.kind === 'load' && first.stores.some(({ at }) => at.storage === line.at.storage)) {
      const samePlace = first.stores.find(({ at, combine }) => !combine && isSameAccess(at, line.at))
      if (!samePlace) return undefined
      places.push(samePlace.value)
    } else places.push(body.addFrom(line, places))
  }
  const stores = [...first.stores, ...second.stores.map((store) => ({ ...store, value: places[store.value] }))]
  if (body.instructions.length > room * mostInstructions) return undefined
  return { ...first, body: body.instructions.slice(), stores }
}

/** The accesses that move enough memory for sharing them to pay. */
const trafficOf = (loop: Loop): string[] => {
  const heavy = ({ strides }: Access): boolean =>
    strides.length === 0 || strides.filter(Boolean).length >= Math.min(2, strides.length)
  // A walk through contiguous numbers is the same walk, whatever its extents.
  const contiguous = stridesOf(loop.extents)
  const keyOf = (at: Access): string =>
    sameShape(at.strides, contiguous) ? `${at.storage.id}+${at.offset}` : showAccess(at)
  return loadsOf(loop)
    .concat(loop.stores.map(({ at }) => at))
    .filter(heavy)
    .map(keyOf)
}

/** The extents over which two loops can run as one. A reshape between them splits their axes, but never those of a square, whose triangles may count. */
const commonExtents = ({ extents: first }: Loop, { extents: second }: Loop): Shape | undefined => {
  if (sameShape(first, second)) return first
  if (sizeOf(first) !== sizeOf(second) || isSquare(first) || isSquare(second)) return undefined
  return commonSplit(first, second)
}

/** Merges each loop into an earlier one over the same positions that touches the same numbers, where no cycle results. */
const groupSteps = (steps: readonly Step[], scalarRoom: number): Group[] => {
  const groups: Group[] = []
  const writers = new Map<Storage, Group[]>()
  const touching = new Map<string, Set<Group>>()

  const join = (loop: Loop, traffic: readonly string[], needs: ReadonlySet<Group>): Group | undefined => {
    const room = loop.extents.length > 0 ? 1 : scalarRoom
    const candidates = new Set<Group>()
    traffic.forEach((access) => touching.get(access)?.forEach((group) => candidates.add(group)))
    for (const candidate of candidates) {
      const { step } = candidate
      if (step.kind !== 'loop') continue
      // A full loop is dropped, or each scalar that many loops read would make the search quadratic.
      if (step.stores.length >= room * mostStores) traffic.forEach((access) => touching.get(access)?.delete(candidate))
      const extents = step.stores.length < room * mostStores && commonExtents(step, loop)
      if (!extents || anyFollows(candidate, needs)) continue
      const split = (one: Loop): Loop => (one.extents.length === extents.length ? one : splitAxes(one, extents))
      const first = split(step)
      const body = first === step ? (candidate.body ??= new LoopBody()) : new LoopBody()
      const merged = merge(first, split(loop), body, room)
      if (!merged) continue
      candidate.step = merged
      candidate.body = body
      return candidate
    }
    return undefined
  }

  steps.forEach((step) => {
    const needs = new Set<Group>()
    readsOf(step).forEach((storage) => writers.get(storage)?.forEach((group) => needs.add(group)))
    const traffic = step.kind === 'loop' ? trafficOf(step) : []
    const joined = step.kind === 'loop' ? join(step, traffic, needs) : undefined
    const group = joined ?? { step, body: undefined, needs: new Set<Group>(), users: [] }
    if (!joined) groups.push(group)
    needs.forEach((needed) => needed === group || need(group, needed))
    writesOf(step).forEach((storage) => append(writers, storage, group))
    traffic.forEach((access) => touching.set(access, (touching.get(access) ?? new Set<Group>()).add(group)))
  })
  return groups
}

/** Orders the groups. A routine that can work in its operand's memory waits for that operand's other readers. */
const inOrder = (groups: readonly Group[]): Step[] => {
  const readers = new Map<Storage, Group[]>()
  groups.forEach((group) => readsOf(group.step).forEach((storage) => append(readers, storage, group)))
  for (const group of groups) {
    const overwritten = overwrittenBy(group.step)
    for (const reader of overwritten ? lookup(readers, overwritten) : [])
      if (reader !== group && !anyFollows(group, new Set([reader]))) need(group, reader)
  }
  return postOrder(groups, ({ needs }) => [...needs]).map(({ step }) => step)
}

/**
 * Merges loops, and drops the stores that nothing reads any more. A step on scalars may be `scalarRoom` times as long as
 * a loop, for a device on which a step costs more than registers do.
 */
export const fuse = (plan: Plan, scalarRoom: number = 1): Plan => {
  const steps = inOrder(groupSteps(plan.steps, scalarRoom))
  const read = neededIn({ ...plan, steps })
  const prune = (step: Step): Step =>
    step.kind === 'loop'
      ? { ...step, stores: step.stores.filter(({ at }) => read.has(at.storage)) }
      : withinRepeat(step, (inner) => fuse(inner, scalarRoom))
  return { ...plan, steps: steps.map(prune) }
}
