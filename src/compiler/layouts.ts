import { append, lookup } from '../../dsl/lookup.js'
import { productWorkOf } from './costs.js'
import { type Access, endsOf, type Loop, type Plan, type Routine, type Step, type Storage, touchedBy } from './plan.js'
import { isSquare } from './regions.js'
import { dimensionsOf, spaceOf, spanOf, withAccesses } from './spaces.js'
import type { TypedTarget } from './target.js'
import { withContiguousRows } from './transposed-product.js'
import { vectorWorkOf } from './vector-axis.js'

/** An array [outer, extent, inner] that is stored as [outer, inner, extent] instead. */
interface Move {
  readonly extent: number
  readonly inner: number
}

/** Rows of this many vectors lose little to their last one, and to the start of their loop. */
const longRowVectors = 8
/** A new layout must save this share of the work of the steps that it changes, since that is only an estimate. */
const leastSaving = 0.05

const moved = (at: Access, { extent, inner }: Move): Access => {
  const distanceOf = (old: number): number =>
    old - (old % (extent * inner)) + (old % inner) * extent + Math.floor((old % (extent * inner)) / inner)
  return { ...at, offset: distanceOf(at.offset), strides: at.strides.map(distanceOf) }
}

/** For each dimension, the storages in which it lies outside a shorter one, and which every step could walk either way. */
const movesOf = (plan: Plan, { lanes }: TypedTarget): Map<number, Map<Storage, Move>> => {
  // A square keeps its layout, in which triangles are found.
  const spaces = plan.steps.map((step) =>
    (step.kind === 'loop' ? isSquare(step.extents) : step.kind === 'routine' && step.operation.kind !== 'matmul')
      ? undefined
      : spaceOf(step),
  )
  const dimensions = dimensionsOf(spaces, () => true)
  const options = new Map<Storage, (Move & { readonly dimension: number })[]>()
  endsOf(plan).forEach((storage) => options.set(storage, []))
  plan.steps.forEach((step, place) => {
    const space = spaces[place]
    if (!space) return touchedBy(step).forEach((storage) => options.set(storage, []))
    const { extents, accesses } = space
    for (const at of accesses) {
      const earlier = options.get(at.storage)
      if (earlier?.length === 0) continue
      const own = dimensions[place].flatMap((dimension, axis) => {
        const [extent, inner] = [extents[axis], at.strides[axis]]
        const isShort = inner > 1 && inner < extent && inner < longRowVectors * lanes
        const isBatch = step.kind === 'routine' && axis < extents.length - 3
        return dimension !== undefined && isShort && !isBatch && spanOf(at, extents, axis)
          ? { dimension, extent, inner }
          : []
      })
      options.set(
        at.storage,
        earlier?.filter((move) => own.some(({ extent, inner }) => extent === move.extent && inner === move.inner)) ??
          own,
      )
    }
  })
  const moves = new Map<number, Map<Storage, Move>>()
  for (const [storage, some] of options)
    for (const move of some)
      moves.set(move.dimension, (moves.get(move.dimension) ?? new Map<Storage, Move>()).set(storage, move))
  return moves
}

/**
 * Stores intermediate arrays with their long axis innermost, where vectors then run along it. All the arrays of a dimension
 * move together or not at all, so that the steps between them stay contiguous. It comes before any triangles are known.
 */
export const chooseLayouts = (plan: Plan, target: TypedTarget): Plan => {
  const steps = [...plan.steps]
  const users = new Map<Storage, number[]>()
  steps.forEach((step, place) => touchedBy(step).forEach((storage) => append(users, storage, place)))
  const workOf = (step: Step | undefined): number =>
    step?.kind === 'loop'
      ? vectorWorkOf(step, target)
      : step?.kind === 'routine'
        ? productWorkOf(step, target)
        : Infinity
  const numbersIn = (moves: ReadonlyMap<Storage, Move>): number =>
    [...moves.keys()].reduce((total, { size }) => total + size, 0)

  const settled = new Set<Storage>()
  const largestFirst = [...movesOf(plan, target).values()].sort((first, second) => numbersIn(second) - numbersIn(first))
  for (const all of largestFirst) {
    const moves = new Map([...all].filter(([storage]) => !settled.has(storage)))
    if (numbersIn(moves) < target.leastPieceWork / 8) continue
    const places = [...new Set([...moves.keys()].flatMap((storage) => lookup(users, storage)))]
    const changed = places.map((place): Loop | Routine | undefined => {
      const [step, space] = [steps[place], spaceOf(steps[place])]
      if (!space || (step.kind !== 'loop' && step.kind !== 'routine')) return undefined
      const next = withAccesses(step, space.extents, (at) =>
        moves.has(at.storage) ? moved(at, lookup(moves, at.storage)) : at,
      )
      return next.kind === 'loop' ? next : withContiguousRows(next)
    })
    const [before, after] = [places.map((place) => steps[place]), changed].map((some) =>
      some.reduce((total, step) => total + workOf(step), 0),
    )
    if (after > (1 - leastSaving) * before) continue
    places.forEach((place, index) => (steps[place] = changed[index] ?? steps[place]))
    for (const storage of moves.keys()) settled.add(storage)
  }
  return { ...plan, steps }
}
