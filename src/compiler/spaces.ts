import { type Shape, sizeOf } from '../../dsl/tensor/shape.js'
import { DisjointSets } from './disjoint-sets.js'
import { type Access, loadsOf, type Loop, type Routine, type Step, type Storage, type View } from './plan.js'

/**
 * The iteration space of a step: its axes, and its accesses with a stride along each. Those of a matrix routine are
 * the batch's, and then the rows, the columns and the depth, as in result[i, j] = Σₖ left[i, k]·right[k, j].
 */
export interface Space {
  readonly extents: Shape
  readonly reads: readonly Access[]
  readonly writes: readonly Access[]
}

const inSpace = ({ storage, offset, strides }: View, role: number): Access => {
  const [first, second] = strides.slice(-2)
  const last = [
    [first, 0, second],
    [0, second, first],
    [first, second, 0],
  ]
  return { storage, offset, strides: [...strides.slice(0, -2), ...last[role]] }
}

/** Of the values along the axes of a routine's space, those of its left operand (0), its right (1) or its result (2). */
const ofView = (values: readonly number[], role: number): number[] => {
  const [row, column, depth] = values.slice(-3)
  const last = [
    [row, depth],
    [depth, column],
    [row, column],
  ]
  return [...values.slice(0, -3), ...last[role]]
}

/** Scans, indexing and loops below the diagonal have none. */
export const spaceOf = (step: Step): Space | undefined => {
  if (step.kind === 'loop' && !step.belowDiagonal)
    return { extents: step.extents, reads: loadsOf(step), writes: step.stores.map(({ at }) => at) }
  if (step.kind !== 'routine' || 'axis' in step.operation) return undefined
  const { operands, result } = step
  const extents = [...result.shape, operands[0].shape[result.shape.length - 1]]
  return { extents, reads: operands.map(inSpace), writes: [inSpace(result, 2)] }
}

/** The same step over other extents, with each access of its space changed. */
export const withAccesses = (
  step: Loop | Routine,
  extents: Shape,
  change: (at: Access, isWrite: boolean) => Access,
): Loop | Routine => {
  if (step.kind === 'loop') {
    const body = step.body.map((line) => (line.kind === 'load' ? { ...line, at: change(line.at, false) } : line))
    return { ...step, extents, body, stores: step.stores.map((store) => ({ ...store, at: change(store.at, true) })) }
  }
  const changed = (view: View, role: number): View => {
    const at = change(inSpace(view, role), role === 2)
    return { ...at, strides: ofView(at.strides, role), shape: ofView(extents, role) }
  }
  return { ...step, operands: step.operands.map(changed), result: changed(step.result, 2) }
}

/** The numbers that an access touches. */
export const footprintOf = ({ strides }: Access, extents: Shape): number =>
  sizeOf(extents.filter((_, axis) => strides[axis] !== 0))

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
    const { extents, reads, writes } = space
    for (const { storage } of writes) if (!written.has(storage)) written.set(storage, new Map())
    return extents.map((extent, axis) => {
      if (extent < 2 || !counts(place, axis)) return undefined
      const label = count++
      for (const at of [...reads, ...writes]) {
        const bySpan = written.get(at.storage)
        const span = bySpan && spanOf(at, extents, axis)
        if (!bySpan || !span) continue
        sets.join(label, bySpan.get(span) ?? label)
        bySpan.set(span, label)
      }
      return label
    })
  })
  return labels.map((axes) => axes.map((label) => (label === undefined ? undefined : sets.find(label))))
}
