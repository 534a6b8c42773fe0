import { postOrder } from '../../dsl/graph.js'
import { sameShape } from '../../dsl/tensor/shape.js'
import { LoopBody } from './loop-body.js'
import {
  type Access,
  loadsOf,
  type Loop,
  overwrittenBy,
  type Plan,
  readsOf,
  showAccess,
  type Step,
  type Storage,
  withinRepeat,
  writesOf,
} from './plan.js'

/** Past these a loop runs out of registers, and gains nothing from growing. */
const mostInstructions = 300
const mostStores = 16

interface Group {
  step: Step
  /** For a loop that others have joined: its body so far. */
  body?: LoopBody
  /** The groups that write what this one reads. */
  readonly needs: Set<Group>
}

const dependsOn = (start: Iterable<Group>, found: (group: Group) => boolean): boolean => {
  const seen = new Set(start)
  for (const group of seen) {
    if (found(group)) return true
    for (const needed of group.needs) seen.add(needed)
  }
  return false
}

/** One loop that does the work of two. The second takes what the first stores from its registers. */
const merge = (first: Loop, second: Loop, body: LoopBody, room: number): Loop | undefined => {
  for (const line of first.body.slice(body.instructions.length)) body.add(line)
  body.truncate(first.body.length)
  const places: number[] = []
  for (const line of second.body) {
    const stores = line.kind === 'load' ? first.stores.filter(({ at }) => at.storage === line.at.storage) : []
    if (line.kind === 'load' && stores.length > 0) {
      const samePlace = stores.find(({ at, combine }) => !combine && showAccess(at) === showAccess(line.at))
      if (!samePlace) return undefined
      places.push(samePlace.value)
    } else {
      places.push(
        body.add(line.kind === 'apply' ? { ...line, operands: line.operands.map((place) => places[place]) } : line),
      )
    }
  }
  const stores = [...first.stores, ...second.stores.map((store) => ({ ...store, value: places[store.value] }))]
  if (body.instructions.length > room * mostInstructions || stores.length > room * mostStores) return undefined
  return { ...first, body: [...body.instructions], stores }
}

/** The accesses that move enough memory for sharing them to pay. */
const trafficOf = (loop: Loop): string[] => {
  const heavy = ({ strides }: Access): boolean => strides.filter(Boolean).length >= Math.min(2, strides.length)
  return [...loadsOf(loop), ...loop.stores.map(({ at }) => at)].filter(heavy).map(showAccess)
}

/** Merges each loop into an earlier one over the same extents that touches the same numbers, where no cycle results. */
const groupSteps = (steps: readonly Step[], scalarRoom: number): Group[] => {
  const groups: Group[] = []
  const writers = new Map<Storage, Group[]>()
  const touching = new Map<string, Set<Group>>()

  const join = (loop: Loop, needs: ReadonlySet<Group>): Group | undefined => {
    for (const candidate of new Set(trafficOf(loop).flatMap((access) => [...(touching.get(access) ?? [])]))) {
      if (candidate.step.kind !== 'loop' || !sameShape(candidate.step.extents, loop.extents)) continue
      const others = [...needs].filter((group) => group !== candidate)
      const merged = merge(
        candidate.step,
        loop,
        (candidate.body ??= new LoopBody()),
        loop.extents.length > 0 ? 1 : scalarRoom,
      )
      if (!merged || dependsOn(others, (group) => group === candidate)) continue
      candidate.step = merged
      others.forEach((group) => candidate.needs.add(group))
      return candidate
    }
    return undefined
  }

  for (const step of steps) {
    const needs = new Set(readsOf(step).flatMap((storage) => writers.get(storage) ?? []))
    const joined = step.kind === 'loop' ? join(step, needs) : undefined
    const group = joined ?? { step, needs }
    if (!joined) groups.push(group)
    for (const storage of writesOf(step)) writers.set(storage, [...(writers.get(storage) ?? []), group])
    for (const access of step.kind === 'loop' ? trafficOf(step) : []) {
      touching.set(access, (touching.get(access) ?? new Set<Group>()).add(group))
    }
  }
  return groups
}

/** Orders the groups. A routine that can work in its operand's memory waits for that operand's other readers. */
const schedule = (groups: readonly Group[]): Step[] => {
  const reads = groups.map(({ step }) => readsOf(step))
  for (const group of groups) {
    const overwritten = overwrittenBy(group.step)
    for (const reader of overwritten ? groups.filter((_, place) => reads[place].includes(overwritten)) : []) {
      if (!dependsOn([reader], (needed) => needed === group)) group.needs.add(reader)
    }
  }
  return postOrder(groups, ({ needs }) => [...needs]).map(({ step }) => step)
}

/**
 * Merges loops, and drops the stores that nothing reads any more. A step on scalars may be `scalarRoom` times as long as
 * a loop, for a device on which a step costs more than registers do.
 */
export const fuse = (plan: Plan, scalarRoom: number = 1): Plan => {
  const steps = schedule(groupSteps(plan.steps, scalarRoom))
  const read = new Set([...steps.flatMap(readsOf), ...plan.outputs.values(), ...plan.updates.values()])
  const prune = (step: Step): Step =>
    step.kind === 'loop'
      ? { ...step, stores: step.stores.filter(({ at }) => read.has(at.storage)) }
      : withinRepeat(step, (inner) => fuse(inner, scalarRoom))
  return { ...plan, steps: steps.map(prune) }
}
