import { range, sizeOf, stridesOf } from '../../dsl/tensor/shape.js'
import { coalesce, selectAxes } from './coalesce.js'
import { variesAlong } from './costs.js'
import { costOf } from './materialize.js'
import type { Access, Affine, Allocate, Instruction, Loop, Step, Store } from './plan.js'
import { withinRepeat } from './plan.js'
import { footprintOf } from './spaces.js'
import type { TypedTarget } from './target.js'

/** The axes along which an access moves. */
const axesOf = ({ strides }: Affine): number[] => range(strides.length).filter((axis) => strides[axis] !== 0)

/** A smaller loop gains too little from a copy. */
const leastPacked = 2048

/** A loop reads these numbers so often that it pays to copy them into a better order first. */
const isReused = ({ extents }: Loop, at: Affine): boolean =>
  sizeOf(extents) >= Math.max(leastPacked, 8 * footprintOf(at, extents))

/** Estimated work for one element, in additions, if this axis is innermost. */
const costWithInner = (loop: Loop, axis: number, { lanes, laneCost, loopCost }: TypedTarget): number => {
  // A strided access moves lane by lane, and misses the cache if its lanes lie on different lines of a large array.
  const traffic = ({ strides, storage }: Access): number =>
    strides[axis] <= 1 ? 1 : lanes * (strides[axis] > 2 * lanes && storage.size > 32_768 ? 4 : laneCost)
  const varies = variesAlong(loop, axis)
  let inside = 1
  let outside = loopCost
  loop.body.forEach((line, place) => {
    const cost =
      line.kind === 'apply'
        ? costOf(line.apply)
        : line.kind === 'load' && line.at.strides[axis] > 1 && !isReused(loop, line.at)
          ? traffic(line.at)
          : 1
    if (varies[place]) inside += cost
    else if (line.kind !== 'number') outside += cost
  })
  for (const { at, combine } of loop.stores) {
    inside += traffic(at) * (combine && at.strides[axis] !== 0 ? 3 : 1)
    if (at.strides[axis] === 0) outside += 4 + lanes
  }
  return (Math.ceil(loop.extents[axis] / lanes) * inside + outside) / loop.extents[axis]
}

/** Estimated work of a loop along its best axis, in vector additions. */
export const vectorWorkOf = (given: Loop, target: TypedTarget): number => {
  const loop = coalesce(given)
  const costs = loop.extents.map((_, axis) => costWithInner(loop, axis, target))
  return costs.length > 0 ? sizeOf(loop.extents) * Math.min(...costs) : loop.body.length
}

/** The same loop with at least one axis, and with the axis that vectorises best innermost. */
const withVectorAxisLast = (given: Loop, target: TypedTarget): Loop => {
  if (given.belowDiagonal) return given
  const loop = coalesce(given)
  if (loop.extents.length === 0) return selectAxes(loop, [0], [1])
  if (loop.extents.length === 1) return loop
  const costs = loop.extents.map((_, axis) => costWithInner(loop, axis, target))
  const best = costs.lastIndexOf(Math.min(...costs))
  if (best === costs.length - 1) return loop
  const order = [...range(costs.length).toSpliced(best, 1), best]
  return selectAxes(
    loop,
    order,
    order.map((axis) => loop.extents[axis]),
  )
}

/** Copies what a loop would load lane by lane, again and again, such as a column of points, into contiguous storage. */
const withPackedLoads = (loop: Loop, allocate: Allocate): Loop[] => {
  if (sizeOf(loop.extents) < leastPacked) return [loop]
  const copies = new Map<string, { extents: number[]; body: Instruction[]; stores: Store[] }>()
  const body = loop.body.map((line): Instruction => {
    if (line.kind !== 'load' || line.at.strides[loop.extents.length - 1] <= 1 || !isReused(loop, line.at)) return line
    const axes = axesOf(line.at)
    const copy = copies.get(axes.join()) ?? { extents: axes.map((axis) => loop.extents[axis]), body: [], stores: [] }
    copies.set(axes.join(), copy)
    const packed = { storage: allocate(sizeOf(copy.extents)), offset: 0, strides: stridesOf(copy.extents) }
    const value =
      copy.body.push({ ...line, at: { ...line.at, strides: axes.map((axis) => line.at.strides[axis]) } }) - 1
    copy.stores.push({ at: packed, value })
    return {
      ...line,
      at: { ...packed, strides: loop.extents.map((_, axis) => packed.strides[axes.indexOf(axis)] ?? 0) },
    }
  })
  return [...[...copies.values()].map((copy): Loop => ({ kind: 'loop', ...copy })), { ...loop, body }]
}

/** Arranges every loop of a step for vectors along its last axis. The step itself comes last, after any copies. */
export const vectorize = (step: Step, target: TypedTarget, allocate: Allocate): Step[] =>
  step.kind === 'loop'
    ? withPackedLoads(withVectorAxisLast(step, target), allocate)
    : [
        withinRepeat(step, (plan) => ({
          ...plan,
          steps: plan.steps.flatMap((inner) => vectorize(inner, target, allocate)),
        })),
      ]
