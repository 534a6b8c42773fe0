import { range, sizeOf } from '../../../dsl/tensor/shape.js'
import { coalesce, selectAxes } from '../../compiler/coalesce.js'
import { withPartialSums } from '../../compiler/partial-sums.js'
import {
  type Allocate,
  allocatorFor,
  type Loop,
  type Plan,
  type Routine,
  type Step,
  type Store,
  type View,
  withinRepeat,
} from '../../compiler/plan.js'
import { withoutDeadCode } from '../../compiler/regions.js'
import { layoutOf, plentyOfThreads, reducedAxesOf, type SlicedLoop } from './layout.js'
import { tilesIn } from './product.js'

export interface SlicedRoutine extends Routine {
  /** A product's depth is cut into this many parts, whose results lie one after another in its storage. Default 1. */
  readonly slices?: number
}

/** A thread's running sum stays this short, for its accuracy and so that a long reduction has many threads. */
const longestRun = 64
/** Where there are too few threads to hide the wait for each term, it stays this short. */
const longestExposedRun = 16
/** The most numbers that the parts of one reduction may take. */
const mostPartials = 2 ** 20
/** This many workgroups keep a large GPU busy. */
const plentyOfGroups = 512
const leastSliceDepth = 128
/** A product with no more rows or columns than this would leave most of each tile empty. */
const thinSide = 12

/** Workgroups cannot wait for each other, so a long reduction is one loop that makes slices, and another that adds them. */
const sliceLoop = (given: Loop, allocate: Allocate): SlicedLoop[] => {
  const loop = coalesce(given)
  const { results, terms, lanes } = layoutOf(loop)
  const run = Math.min(longestRun, Math.max(longestExposedRun, (results * terms) / plentyOfThreads))
  const slices = Math.min(Math.ceil(terms / (lanes * run)), Math.floor(mostPartials / results))
  if (slices <= 1) return [loop]
  const { step, totals } = withPartialSums(loop, slices, allocate)
  return [{ ...step, slices }, ...totals.flatMap((total) => sliceLoop(total, allocate))]
}

/** A shader reduces over one set of axes, so a loop with several runs once for each. Its plain stores go with the first. */
const byReducedAxes = (loop: Loop): Loop[] => {
  const keyOf = (store: Store): string => reducedAxesOf(store).join()
  const keys = [...new Set(loop.stores.map(keyOf))].filter(Boolean)
  if (keys.length <= 1) return [loop]
  return keys.map((key) =>
    withoutDeadCode({ ...loop, stores: loop.stores.filter((store) => (keyOf(store) || keys[0]) === key) }),
  )
}

/** The gradient of a weight is a small product of great depth, which would leave most of a GPU idle. */
const sliceProduct = (routine: Routine, allocate: Allocate): (SlicedRoutine | Step)[] => {
  const { operands, result } = routine
  const depth = operands[0].shape[result.shape.length - 1]
  const slices = Math.floor(Math.min(depth / leastSliceDepth, plentyOfGroups / tilesIn(result.shape)))
  if (slices <= 1) return [routine]
  const { step, totals } = withPartialSums(routine, slices, allocate)
  return [
    { ...step, triangles: { ...routine.triangles, result: undefined }, slices },
    ...totals.flatMap((total) => sliceLoop(total, allocate)),
  ]
}

/** A product as a sum over the depth. Its last axis, along which threads are neighbours, is contiguous in its largest matrix. */
const productLoop = ({ operands: [left, right], result }: Routine): Loop => {
  const rank = result.shape.length
  const extents = [...result.shape, left.shape[rank - 1]]
  const without = (view: View, axis: number): View => ({ ...view, strides: view.strides.toSpliced(axis, 0, 0) })
  const [inLeft, inResult] = [without(left, rank - 1), without(result, rank)]
  const [depthStride, columnStride] = right.strides.slice(-2)
  const inRight = { ...right, strides: [...right.strides.slice(0, -2), 0, columnStride, depthStride] }
  const spanOf = ({ strides }: View): number => sizeOf(extents.filter((_, axis) => strides[axis] !== 0))
  const largest = [inLeft, inRight].reduce((most, view) => (spanOf(view) > 2 * spanOf(most) ? view : most), inResult)
  const isLast = (axis: number): number => Number(largest.strides[axis] === 1)
  const axes = range(rank + 1)
    .filter((axis) => extents[axis] > 1)
    .sort((first, second) => isLast(first) - isLast(second) || Number(second === rank) - Number(first === rank))
  const loop: Loop = {
    kind: 'loop',
    extents,
    body: [
      { kind: 'load', at: inLeft },
      { kind: 'load', at: inRight },
      { kind: 'apply', apply: 'mul', operands: [0, 1] },
    ],
    stores: [{ at: inResult, value: 2, combine: extents[rank] > 1 ? 'sum' : undefined }],
  }
  return selectAxes(
    loop,
    axes,
    axes.map((axis) => extents[axis]),
  )
}

const isThin = ({ operands: [left], result: { shape } }: Routine): boolean =>
  left.shape[shape.length - 1] > 0 && Math.min(...shape.slice(-2)) <= thinSide

/** Cuts the steps of a plan into those that one shader can run. It comes before the memory plan, which places the new storages. */
export const arrange = (plan: Plan): Plan => {
  const allocate = allocatorFor(plan)
  const stepsFor = (step: Step): Step[] => {
    if (step.kind === 'loop') return byReducedAxes(step).flatMap((loop) => sliceLoop(loop, allocate))
    if (step.kind !== 'routine') return [withinRepeat(step, arranged)]
    if (step.operation.kind !== 'matmul') return [step]
    return isThin(step) ? sliceLoop(productLoop(step), allocate) : sliceProduct(step, allocate)
  }
  const arranged = (some: Plan): Plan => ({ ...some, steps: some.steps.flatMap(stepsFor) })
  return arranged(plan)
}
