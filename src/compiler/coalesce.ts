import { type Shape, sizeOf, stridesOf } from '../../dsl/tensor/shape.js'
import type { Access, Affine, Loop } from './plan.js'

/** A running sum loses accuracy with its length, so the axes of a reduction are not joined past this extent. */
const longestSum = 4096

export const affinesOf = ({ body, stores }: Loop): Affine[] => {
  const affines: Affine[] = []
  body.forEach((line) => (line.kind === 'load' || line.kind === 'position') && affines.push(line.at))
  stores.forEach(({ at }) => affines.push(at))
  return affines
}

/** The same loop over a selection of its axes, in the given order, with new extents. */
export const selectAxes = (loop: Loop, axes: readonly number[], extents: readonly number[]): Loop =>
  restride(loop, extents, (strides) => axes.map((axis) => strides[axis] ?? 0))

/** The same body and stores over new extents, with the strides of every access and position changed alike. */
export const restride = (
  loop: Loop,
  extents: readonly number[],
  change: (strides: readonly number[]) => number[],
): Loop => {
  const select = ({ storage, offset, strides }: Access): Access => ({ storage, offset, strides: change(strides) })
  return {
    kind: 'loop',
    extents,
    body: loop.body.map((line) =>
      line.kind === 'load'
        ? { kind: 'load', at: select(line.at) }
        : line.kind === 'position'
          ? { kind: 'position', at: { offset: line.at.offset, strides: change(line.at.strides) } }
          : line,
    ),
    stores: loop.stores.map((store) => ({ ...store, at: select(store.at) })),
  }
}

/** Joins neighbouring axes that every access walks as one, which makes inner loops long. */
export const coalesce = (loop: Loop): Loop => {
  if (loop.extents.length < 2) return loop
  const affines = affinesOf(loop)
  const limit = loop.stores.some(({ combine }) => combine) ? longestSum : Infinity
  const axes: number[] = []
  const extents: number[] = []
  loop.extents.forEach((extent, axis) => {
    const joined = (extents.at(-1) ?? Infinity) * extent
    if (axis > 0 && joined <= limit && affines.every(({ strides }) => strides[axis - 1] === strides[axis] * extent)) {
      axes[axes.length - 1] = axis
      extents[extents.length - 1] = joined
    } else {
      axes.push(axis)
      extents.push(extent)
    }
  })
  return axes.length === loop.extents.length ? loop : selectAxes(loop, axes, extents)
}

/** The coarsest extents that split the axes of both shapes, which are equally large, if there are any. */
export const commonSplit = (first: Shape, second: Shape): number[] | undefined => {
  const ends = [...new Set([sizeOf(first), ...stridesOf(first), ...stridesOf(second)])].sort(
    (one, other) => other - one,
  )
  const extents = ends.slice(1).map((end, axis) => ends[axis] / end)
  return extents.every(Number.isInteger) ? extents : undefined
}

/** The same loop with its axes split into these extents. */
export const splitAxes = (loop: Loop, extents: Shape): Loop => {
  const old = stridesOf(loop.extents)
  const sources = stridesOf(extents).map((size) => {
    const axis = old.findIndex((step) => step <= size)
    return [axis, size / old[axis]]
  })
  return restride(loop, extents, (strides) => sources.map(([axis, times]) => strides[axis] * times))
}
