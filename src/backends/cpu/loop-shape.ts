import { range, sizeOf } from '../../../dsl/tensor/shape.js'
import { innerCost, variesAlong } from '../../compiler/costs.js'
import type { Loop, Store } from '../../compiler/plan.js'
import { findAddends } from './elementwise.js'

/** How a loop is laid out as nested loops over vectors. */
export interface LoopShape {
  /** For each instruction, the last axis along which its value changes, or −1. */
  readonly levels: readonly number[]
  /** For each instruction, whether it is a product that nothing reads but one addition. */
  readonly isAddend: readonly boolean[]
  /** How many vectors of the inner axis are computed side by side. */
  readonly group: number
  /** For each reduction that keeps its totals in variables, the first of the axes along which it does. */
  readonly totalledFrom: ReadonlyMap<Store, number>
  /** The reductions whose totals are final, and so are stored with no regard to what the storage held. */
  readonly complete: ReadonlySet<Store>
}

/** Totals along several axes take at most this many vectors in all, so that rounding errors stay small. */
const mostTerms = 1024

/** Code for a small loop would take longer to print than it saves. */
const groupSize = (loop: Loop, lanes: number): number => {
  const { extents, stores } = loop
  const inner = extents.length - 1
  const cost = innerCost(loop)
  const vectors = Math.ceil(extents[inner] / lanes)
  const work = cost * sizeOf(extents)
  if (work < 20_000) return 1
  const sumsRows = stores.some(({ at, combine }) => combine && at.strides[inner] !== 0 && at.strides[inner - 1] === 0)
  if (vectors <= (sumsRows ? 8 : 4) && vectors * cost <= 300) return vectors
  return cost <= 100 && work >= 30_000 * lanes ? 4 : cost <= 200 ? 2 : 1
}

/** `isWhole`: the loop visits all of its positions, and not a chunk or a triangle. */
export const shapeLoop = (loop: Loop, lanes: number, isWhole: boolean): LoopShape => {
  const { extents, body, stores } = loop
  const inner = extents.length - 1
  const variation = extents.map((_, axis) => variesAlong(loop, axis))
  const levels = body.map((_, place) => variation.findLastIndex((varies) => varies[place]))
  const group = groupSize(loop, lanes)
  /** The whole inner axis is one group, so that each of its vectors can have a total. */
  const isShort = extents[inner] <= group * lanes && !(loop.belowDiagonal && inner === 1)

  const totalledFrom = new Map<Store, number>()
  const complete = new Set<Store>()
  stores.forEach((store) => {
    const { storage, strides } = store.at
    let from = strides[inner] === 0 ? inner : inner - 1
    if (!store.combine || strides[from] !== 0 || (from < inner && !isShort)) return
    while (strides[from - 1] === 0 && sizeOf(extents.slice(from - 1)) <= mostTerms * lanes) from--
    totalledFrom.set(store, from)
    const isOnce = range(from).every((axis) => strides[axis] !== 0)
    const covers = sizeOf(extents.filter((_, axis) => strides[axis] !== 0)) === storage.size
    const isAlone = stores.every((other) => other === store || other.at.storage !== storage)
    if (isWhole && isOnce && covers && isAlone && !store.continues) complete.add(store)
  })
  return { levels, isAddend: findAddends(body, levels, stores), group, totalledFrom, complete }
}
