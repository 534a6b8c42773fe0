import { range, sizeOf } from '../../../dsl/tensor/shape.js'
import type { Loop, Store } from '../../compiler/plan.js'
import { threads } from './shader.js'

/** A loop whose reductions are all over the same axes. */
export interface SlicedLoop extends Loop {
  /** Each reduction is cut into this many parts, whose results lie one after another in its storage. Default 1. */
  readonly slices?: number
}

/** This many threads keep a large GPU busy. */
export const plentyOfThreads = 2 ** 17
/** A thread is given at least this many terms, since adding up the threads' totals has a cost too. */
const leastRun = 4

const powerAbove = (count: number): number => 2 ** Math.ceil(Math.log2(Math.max(1, count)))

export const reducedAxesOf = ({ at, combine }: Store): number[] =>
  combine ? range(at.strides.length).filter((axis) => at.strides[axis] === 0) : []

interface Layout {
  readonly kept: readonly number[]
  readonly reduced: readonly number[]
  /** Positions along the kept axes, and along the reduced ones. */
  readonly results: number
  readonly terms: number
  /** A workgroup has `width` results, and `lanes` threads for each. */
  readonly width: number
  readonly lanes: number
  /** Neighbouring threads take neighbouring terms, and not neighbouring results. */
  readonly alongTerms: boolean
}

/** Neighbouring threads move along the last axis, where most accesses are contiguous. */
export const layoutOf = ({ extents, stores }: Loop): Layout => {
  const reduced = stores.map(reducedAxesOf).find((axes) => axes.length > 0) ?? []
  const kept = range(extents.length).filter((axis) => !reduced.includes(axis))
  const [results, terms] = [kept, reduced].map((axes) => sizeOf(axes.map((axis) => extents[axis])))
  const alongTerms = reduced.includes(extents.length - 1)
  // A warp of 32 threads should read neighbouring numbers, even where there are results enough for all threads.
  const wanted = Math.max(alongTerms ? 32 : 1, powerAbove(plentyOfThreads / results))
  const room = alongTerms ? threads : threads / Math.min(16, powerAbove(results))
  const lanes = Math.min(room, wanted, powerAbove(terms / leastRun))
  const width = threads / lanes
  return { kept, reduced, results, terms, width, lanes, alongTerms }
}
