import type { Shape } from '../../dsl/tensor/shape.js'
import { DisjointSets } from './disjoint-sets.js'
import {
  type Access,
  type Affine,
  loadsOf,
  type Loop,
  type Routine,
  type Step,
  type Storage,
  type View,
} from './plan.js'

/**
 * The iteration space of a step: its axes, and its accesses with a stride along each. Those of a matrix routine are
 * the batch's, and then the rows, the columns and the depth, as in result[i, j] = Σₖ left[i, k]·right[k, j].
 */
export interface Space {
  readonly extents: Shape
  readonly reads: readonly Access[]
  readonly writes: readonly Access[]
  /** Both together. */
  readonly accesses: readonly Access[]
}

const inSpace = ({ storage, offset, strides }: View, role: number): Access => {
  const rank = strides.length
  const inner = strides.slice(0, -2)
  if (role === 0) inner.push(strides[rank - 2], 0, strides[rank - 1])
  else if (role === 1) inner.push(0, strides[rank - 1], strides[rank - 2])
  else inner.push(strides[rank - 2], strides[rank - 1], 0)
  return { storage, offset, strides: inner }
}

/** Of the values along the axes of a routine's space, those of its left operand (0), its right (1) or its result (2). */
const ofView = (values: readonly number[], role: number): number[] => {
  const rank = values.length
  if (role === 1) return values.slice(0, -3).concat(values[rank - 1], values[rank - 2])
  return values.toSpliced(role === 0 ? rank - 2 : rank - 1, 1)
}

const spaceWith = (extents: Shape, reads: Access[], writes: Access[]): Space => ({
  extents,
  reads,
  writes,
  accesses: reads.concat(writes),
})

/** Scans, indexing and loops below the diagonal have none. */
export const spaceOf = (step: Step): Space | undefined => {
  if (step.kind === 'loop' && !step.belowDiagonal)
    return spaceWith(
      step.extents,
      loadsOf(step),
      step.stores.map(({ at }) => at),
    )
  if (step.kind !== 'routine' || 'axis' in step.operation) return undefined
  const { operands, result } = step
  const extents = [...result.shape, operands[0].shape[result.shape.length - 1]]
  return spaceWith(extents, operands.map(inSpace), [inSpace(result, 2)])
}

/** The same step over other extents, with each access of its space changed. */
export const withAccesses = (
  step: Loop | Routine,
  extents: Shape,
  change: (at: Access, isWrite: boolean) => Access,
): Loop | Routine => {
  if (step.kind === 'loop') {
    const body = step.body.map((line) =>
      line.kind === 'load' ? { kind: line.kind, at: change(line.at, false) } : line,
    )
    return { ...step, extents, body, stores: step.stores.map((store) => ({ ...store, at: change(store.at, true) })) }
  }
  const changed = (view: View, role: number): View => {
    const at = change(inSpace(view, role), role === 2)
    return { ...at, strides: ofView(at.strides, role), shape: ofView(extents, role) }
  }
  return { ...step, operands: step.operands.map(changed), result: changed(step.result, 2) }
}

/** The numbers that an access touches. */
export const footprintOf = ({ strides }: Affine, extents: Shape): number =>
  extents.reduce((size, extent, axis) => (strides[axis] === 0 ? size : size * extent), 1)

/**
 * If a storage is an array [outer, extent, inner] whose middle index is the position along this axis, then
 * extent·inner. Two accesses with equal spans touch the same numbers in equal fractions of their axes.
 */
export const spanOf = ({ storage, offset, strides }: Access, extents: Shape, axis: number): number | undefined => {
  const span = strides[axis] * extents[axis]
  if (span === 0 || storage.size % span !== 0) return undefined
  let reach = offset % span
  for (let other = 0; other < strides.length; other++)
    if (other !== axis && strides[other] % span !== 0) reach += strides[other] * (extents[other] - 1)
  return reach < strides[axis] ? span : undefined
}

/**
 * Numbers the dimensions of a plan, such as the rows of its batch: the axes of different steps that walk the same
 * dimension of some intermediate storage get the same number. Axes that do not `count` get none.
 */
export const dimensionsOf = (
  spaces: readonly (Space | undefined)[],
  counts: (place: number, axis: number) => boolean,
): (number | undefined)[][] => {
  const sets = new DisjointSets()
  const written = new Map<Storage, Map<number, number>>()
  let count = 0
  const labels = spaces.map((space, place) => {
    if (!space) return []
    const { extents, writes, accesses } = space
    writes.forEach(({ storage }) => written.has(storage) || written.set(storage, new Map()))
    return extents.map((extent, axis) => {
      if (extent < 2 || !counts(place, axis)) return undefined
      const label = count++
      accesses.forEach((at) => {
        const bySpan = written.get(at.storage)
        const span = bySpan && spanOf(at, extents, axis)
        if (!bySpan || !span) return
        sets.join(label, bySpan.get(span) ?? label)
        bySpan.set(span, label)
      })
      return label
    })
  })
  return labels.map((axes) => axes.map((label) => (label === undefined ? undefined : sets.find(label))))
}
