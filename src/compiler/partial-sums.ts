import type { Reduction } from '../../dsl/tensor/node.js'
import { range } from '../../dsl/tensor/shape.js'
import { reductions } from './arithmetic.js'
import { LoopBody } from './loop-body.js'
import { type Access, type Allocate, type Loop, type Routine, type Storage, type Store, wholeOf } from './plan.js'

/** Up to this many parts are combined in registers. */
const mostUnrolled = 8

interface Split {
  readonly partial: Storage
  readonly total: Storage
  readonly combine: Reduction
}

/** The loop that combines the parts of some equally large reductions, from the first part to the last. */
const totalling = (splits: readonly Split[], parts: number): Loop => {
  const [{ size }, stride] = [splits[0].total, splits[0].partial.size / parts]
  const body = new LoopBody()
  const load = (storage: Storage, offset: number, strides: number[]): number =>
    body.add({ kind: 'load', at: { storage, offset, strides } })
  const stores = splits.map(({ partial, total, combine }): Store => {
    if (parts > mostUnrolled)
      return { at: { storage: total, offset: 0, strides: [0, 1] }, value: load(partial, 0, [stride, 1]), combine }
    const { apply } = reductions[combine]
    const terms = range(parts).map((part) => load(partial, part * stride, [1]))
    return {
      at: wholeOf(total),
      value: terms.reduce((sum, term) => body.add({ kind: 'apply', apply, operands: [sum, term] })),
    }
  })
  return { kind: 'loop', extents: parts > mostUnrolled ? [parts, size] : [size], body: body.instructions, stores }
}

export interface SplitOptions {
  /** Which of a loop's reductions are split. Default: all. */
  readonly only?: (at: Access) => boolean
  /** Each part starts at a multiple of this many numbers. Default 1. */
  readonly unit?: number
}

/**
 * Splits the reductions of a loop, or the depth of a product, for workers that cannot wait for each other. The step then
 * writes to storages of `parts` equal shares, one for each worker, and `totals` combine the shares in a fixed order.
 */
export const withPartialSums = <Whole extends Loop | Routine>(
  whole: Whole,
  parts: number,
  allocate: Allocate,
  { only = () => true, unit = 1 }: SplitOptions = {},
): { step: Whole; totals: Loop[] } => {
  const bySize = new Map<number, Split[]>()
  const split = <At extends Access>(at: At, combine: Reduction): At => {
    const total = at.storage
    const partial = allocate(parts * unit * Math.ceil(total.size / unit))
    bySize.set(total.size, [...(bySize.get(total.size) ?? []), { partial, total, combine }])
    return { ...at, storage: partial }
  }
  const step: Whole =
    whole.kind === 'routine'
      ? { ...whole, result: split(whole.result, 'sum') }
      : {
          ...whole,
          stores: whole.stores.map((store) =>
            store.combine && only(store.at) ? { ...store, at: split(store.at, store.combine) } : store,
          ),
        }
  return { step, totals: [...bySize.values()].map((splits) => totalling(splits, parts)) }
}
