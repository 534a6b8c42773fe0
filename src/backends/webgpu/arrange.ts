import { sizeOf } from '../../../dsl/tensor/shape.js'
import { coalesce } from '../../compiler/coalesce.js'
import {
  allocatorFor,
  type Loop,
  type Plan,
  type Routine,
  type Step,
  type Storage,
  type Store,
} from '../../compiler/plan.js'
import { withoutDeadCode } from '../../compiler/regions.js'
import { layoutOf, reducedAxesOf, type SlicedLoop } from './loops.js'
import { tilesIn } from './product.js'

type Allocate = (size: number) => Storage

export interface SlicedRoutine extends Routine {
  /** A product's depth is cut into this many parts, whose results lie one after another in its storage. Default 1. */
  readonly slices?: number
}

/** A thread's running sum stays this short, for its accuracy and so that a long reduction has many threads. */
const longestRun = 64
/** The most numbers that the parts of one reduction may take. */
const mostPartials = 2 ** 20
/** This many workgroups keep a large GPU busy. */
const plentyOfGroups = 512
const leastSliceDepth = 256

/** The loop that combines the slices of some reductions, which are equally large. */
const totalling = (parts: readonly (readonly [partial: Storage, total: Storage, Store['combine']])[]): Loop => {
  const [[{ size: all }, { size }]] = parts
  return {
    kind: 'loop',
    extents: [all / size, size],
    body: parts.map(([storage]) => ({ kind: 'load', at: { storage, offset: 0, strides: [size, 1] } })),
    stores: parts.map(([, storage, combine], value) => ({
      at: { storage, offset: 0, strides: [0, 1] },
      value,
      combine,
    })),
  }
}

/** Workgroups cannot wait for each other, so a long reduction is one loop that makes slices, and another that adds them. */
const sliceLoop = (given: Loop, allocate: Allocate): SlicedLoop[] => {
  const loop = coalesce(given)
  const { results, terms, lanes } = layoutOf(loop)
  const slices = Math.min(Math.ceil(terms / (lanes * longestRun)), Math.floor(mostPartials / results))
  if (slices <= 1) return [loop]
  const stores = loop.stores.map((store) =>
    store.combine ? { ...store, at: { ...store.at, storage: allocate(slices * results) } } : store,
  )
  const parts = stores.flatMap(({ at, combine }, place) =>
    combine ? [[at.storage, loop.stores[place].at.storage, combine] as const] : [],
  )
  return [{ ...loop, stores, slices }, ...sliceLoop(totalling(parts), allocate)]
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
  const storage = allocate(slices * result.storage.size)
  return [
    { ...routine, result: { ...result, storage }, slices },
    ...sliceLoop(totalling([[storage, result.storage, 'sum']]), allocate),
  ]
}

/** An inverse is solved for in an identity, which becomes its last operand. */
const withIdentity = (routine: Routine, allocate: Allocate): Step[] => {
  const { result, operands } = routine
  const [size] = result.shape.slice(-1)
  const storage = allocate(result.storage.size)
  const identity: Loop = {
    kind: 'loop',
    extents: [sizeOf(result.shape.slice(0, -2)), size, size],
    body: [
      { kind: 'position', at: { offset: 0, strides: [0, 1, 0] } },
      { kind: 'position', at: { offset: 0, strides: [0, 0, 1] } },
      { kind: 'apply', apply: 'equal', operands: [0, 1] },
    ],
    stores: [{ at: { storage, offset: 0, strides: [size * size, size, 1] }, value: 2 }],
  }
  return [identity, { ...routine, operands: [...operands, { ...result, storage }] }]
}

/** Cuts the steps of a plan into those that one shader can run. It comes before the memory plan, which places the new storages. */
export const arrange = (plan: Plan): Plan => {
  const allocate = allocatorFor(plan)
  const stepsFor = (step: Step): Step[] => {
    if (step.kind === 'loop') return byReducedAxes(step).flatMap((loop) => sliceLoop(loop, allocate))
    if (step.operation.kind === 'matmul') return sliceProduct(step, allocate)
    return step.operation.kind === 'choleskyInverse' ? withIdentity(step, allocate) : [step]
  }
  return { ...plan, steps: plan.steps.flatMap(stepsFor) }
}
