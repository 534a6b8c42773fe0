import { append, lookup } from '../../dsl/lookup.js'
import { range } from '../../dsl/tensor/shape.js'
import { multiplicationsOf, stepOverhead, workOf } from './costs.js'
import { DisjointSets } from './disjoint-sets.js'
import { greatestCommonDivisor } from './pieces.js'
import { type Access, readsOf, type Step, type Storage, writesOf } from './plan.js'
import { dimensionsOf, footprintOf, type Space, spaceOf, spanOf } from './spaces.js'
import type { TypedTarget } from './target.js'

/** A dimension of `units` equal parts, in `count` blocks of `length` parts. The last block may be shorter. */
export interface Blocks {
  readonly units: number
  readonly length: number
  readonly count: number
}

/** How a step is cut. Steps that can pass a block from one to the next share the same `blocks` object. */
export interface Cut {
  readonly axis: number
  readonly blocks: Blocks
  /** The span of each storage of which a block touches only its own share. */
  readonly spans: ReadonlyMap<Storage, number | undefined>
}

/** A step, with what is known of it before it is given a stage. */
export interface Task {
  readonly step: Step
  readonly work: number
  /** It has a stage to itself, and keeps its place in the order of the steps. */
  readonly isAlone: boolean
  readonly cut?: Cut
}

/** More than two blocks are worth this much more work than two: they serve more threads, and stay in cache. */
const bearableWaste = 1.04
/** From this many pieces' work on, over ten milliseconds, more threads gain so much that twice that waste is bearable. */
const longPieces = 2400
/** Up to this many blocks, each may be as small as the least piece. More must each be that many times larger. */
const fewBlocks = 8
/** A step of this many pieces' work that cannot be cut is left to its own routine. */
const mostUncutPieces = 32

/** A step reads a storage that the step at an earlier place writes. Two writers of one storage keep apart, or are alone. */
interface Need {
  readonly needed: number
  readonly storage: Storage
}

export const needsOf = (steps: readonly Step[]): Need[][] => {
  const writers = new Map<Storage, Need[]>()
  return steps.map((step, place) => {
    const needs: Need[] = []
    readsOf(step).forEach((storage) => writers.get(storage)?.forEach((need) => needs.push(need)))
    writesOf(step).forEach((storage) => append(writers, storage, { needed: place, storage }))
    return needs
  })
}

/** Whether each block of one step touches only what the same block of the other does, in this storage. */
export const areAligned = (first: Pick<Cut, 'spans'>, second: Pick<Cut, 'spans'>, storage: Storage): boolean =>
  first.spans.get(storage) !== undefined && first.spans.get(storage) === second.spans.get(storage)

const mustBeAlone = (step: Step, before: Step | undefined, { largestSharedProduct }: TypedTarget): boolean => {
  if (step.kind === 'loop') return Boolean(step.belowDiagonal ?? (before?.kind === 'loop' && before.belowDiagonal))
  if (step.kind !== 'routine') return true
  if (largestSharedProduct === undefined || 'axis' in step.operation) return false
  return step.operation.kind !== 'matmul' || multiplicationsOf(step) > largestSharedProduct
}

/** A triangle has no equal blocks along its own axes, and what every block writes or a product's every block reads must fit a cache. */
const canCut = (step: Step, { extents, accesses, writes }: Space, axis: number, target: TypedTarget): boolean => {
  const overflows = (at: Access): boolean =>
    at.strides[axis] === 0 && footprintOf(at, extents) * target.numberBytes > target.ownCacheBytes
  if ((step.kind === 'loop' ? writes : accesses).some(overflows)) return false
  if (step.kind !== 'routine' || axis < extents.length - 3) return true
  const { left, right, result } = step.triangles ?? {}
  const side = axis - extents.length + 3
  if (step.operation.kind === 'solve') return side === 1
  return step.operation.kind === 'matmul' && ![left ?? result, right ?? result, left ?? right][side]
}

const spansOf = ({ extents, accesses }: Space, axis: number): Cut['spans'] => {
  const spans = new Map<Storage, number | undefined>()
  accesses.forEach((at) => {
    const span = spanOf(at, extents, axis)
    spans.set(at.storage, spans.has(at.storage) && spans.get(at.storage) !== span ? undefined : span)
  })
  return spans
}

interface Member extends Omit<Cut, 'blocks'> {
  readonly step: Step
  readonly space: Space
  readonly work: number
}

/** The most blocks that cost little more than two do, or none if the steps are better left whole. */
const blocksFor = (members: readonly Member[], target: TypedTarget): Blocks | undefined => {
  const { lanes, leastPieceWork, mostPieces, numberBytes, spareBytes } = target
  if (members.reduce((total, member) => total + member.work, 0) < 2 * leastPieceWork) return undefined
  let [work, units, repeated, partials, written] = [0, 0, 0, 0, 0]
  /** The steps whose vectors lie along the cut, and so end in a partly empty one in each block. */
  const alongVectors: (readonly [extent: number, work: number])[] = []
  for (const { step, space, axis, work: own } of members) {
    const { extents, reads, writes, accesses } = space
    const sharedOf = (accesses: Space['reads']): number =>
      accesses.reduce((total, at) => total + (at.strides[axis] === 0 ? footprintOf(at, extents) : 0), 0)
    work += own
    units = greatestCommonDivisor(units, extents[axis])
    partials += sharedOf(writes)
    written += writes.reduce((total, at) => total + footprintOf(at, extents), 0)
    repeated += stepOverhead + (4 * sharedOf(writes) + (step.kind === 'routine' ? 2 * sharedOf(reads) : 0)) / lanes
    if (accesses.some(({ strides }) => strides[axis] === 1) && extents.length > 1)
      alongVectors.push([extents[axis], own])
  }
  /** The time on two threads, which take the blocks in turn. */
  const costOf = ({ length, count }: Blocks): number => {
    const vectorsIn = (extent: number): number => (extent * length) / units / lanes
    const inVectors = alongVectors.reduce(
      (total, [extent, own]) => total + own * (Math.ceil(vectorsIn(extent)) / vectorsIn(extent) - 1),
      work,
    )
    const busiest = Math.floor(count / 2) * length + (count % 2) * (units - (count - 1) * length)
    return 2 * ((inVectors * busiest) / units + Math.ceil(count / 2) * repeated)
  }
  const candidates = range(Math.log2(mostPieces))
    .map((power) => 2 ** (power + 1))
    .filter((count) => count <= units && work / count >= leastPieceWork * (count > fewBlocks ? count : 1))
    .map((count): Blocks => {
      // Unequal blocks need a second copy of the code anyway, and so may as well be whole vectors.
      const unit = units % count !== 0 && units >= 8 * count * lanes ? lanes : 1
      const length = unit * Math.ceil(units / count / unit)
      return { units, length, count: Math.ceil(units / length) }
    })
    // Partial sums can take the place of dead temporaries, which a part of all that is written will be.
    .filter(({ count }) => (count * partials - written / 8) * numberBytes <= spareBytes)
  const least = candidates.length > 0 ? costOf(candidates[0]) : Infinity
  const bearable = least * bearableWaste ** (work > longPieces * leastPieceWork ? 2 : 1)
  return least < 1.5 * work ? candidates.findLast((blocks) => costOf(blocks) <= bearable) : undefined
}

/**
 * Chooses an axis to cut each step along. The dimension that most work runs along is preferred by all of its steps, so
 * that one block of it can go through many of them in turn.
 */
export const chooseCuts = (steps: readonly Step[], target: TypedTarget): Task[] => {
  const alone = steps.map((step, place) => mustBeAlone(step, steps[place - 1], target))
  const spaces = steps.map((step, place) =>
    alone[place] || (step.kind === 'loop' && step.extents.length === 0) ? undefined : spaceOf(step),
  )
  const works = steps.map((step) => (step.kind === 'loop' || step.kind === 'routine' ? workOf(step, target) : 0))
  const dimensions = dimensionsOf(spaces, (place, axis) => {
    const space = spaces[place]
    return space !== undefined && canCut(steps[place], space, axis, target)
  })

  /** A short axis makes few blocks, and the numbers that do not lie along it are handled again for each block. */
  const meritOf = ({ extents, accesses }: Space, axis: number): number => {
    let all = 0
    let divided = 0
    accesses.forEach((at) => {
      all += footprintOf(at, extents)
      // Of two axes that are otherwise as good, the outer keeps a block in one run of memory.
      if (at.strides[axis] !== 0) divided += footprintOf(at, extents) * (at.strides[axis] === 1 ? 0.9 : 1)
    })
    return (Math.min(1, extents[axis] / (2 * fewBlocks)) * divided) / all
  }
  const weights = new Map<number | undefined, number>()
  spaces.forEach((space, place) =>
    dimensions[place].forEach((dimension, axis, all) => {
      if (space && dimension !== undefined && all.indexOf(dimension) === axis)
        weights.set(dimension, (weights.get(dimension) ?? 0) + works[place] * meritOf(space, axis))
    }),
  )
  const members = spaces.map((space, place): Member | undefined => {
    const scores = dimensions[place].map((dimension) => weights.get(dimension) ?? 0)
    const best = Math.max(0, ...scores)
    if (!space || best < target.leastPieceWork / 4) return undefined
    const axis = scores.indexOf(best)
    return { step: steps[place], space, work: works[place], axis, spans: spansOf(space, axis) }
  })

  const sets = new DisjointSets()
  needsOf(steps).forEach((needs, place) => {
    const second = members[place]
    if (second)
      needs.forEach(
        ({ needed, storage }) =>
          members[needed] && areAligned(members[needed], second, storage) && sets.join(needed, place),
      )
  })
  const groups = new Map<number, Member[]>()
  members.forEach((member, place) => member && append(groups, sets.find(place), member))
  const chosen = new Map([...groups].map(([first, group]) => [first, { blocks: blocksFor(group, target) }]))

  return steps.map((step, place) => {
    const member = members[place]
    const work = works[place]
    const blocks = member && lookup(chosen, sets.find(place)).blocks
    if (member && blocks) return { step, work, isAlone: false, cut: { axis: member.axis, spans: member.spans, blocks } }
    return { step, work, isAlone: alone[place] || work > mostUncutPieces * target.leastPieceWork }
  })
}
