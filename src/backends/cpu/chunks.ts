import { range, sizeOf } from '../../../dsl/tensor/shape.js'
import type { Loop, Storage, Store } from '../../compiler/plan.js'
import { bytesPerNumber, type Precision } from '../../precision.js'
import { cut, pieceCount } from './jobs.js'
import { innerCost } from './vector-axis.js'

/** The room for the partial sums of one loop. */
export const partialBytes = 2 ** 18

/** Vector additions that are worth a piece: about ten microseconds. */
const leastWork = 30_000
const mostChunks = 8
const cacheLineBytes = 64

/** A loop cut along its first axis into pieces. */
export interface Division {
  /** A reduction over the first axis stores into a partial storage, of which each chunk has a copy of its own. */
  readonly loop: Loop
  /** The first position and the length of each chunk, and how many bytes further on its partial storages lie. */
  readonly chunks: readonly (readonly [start: number, length: number, shift: number])[]
  /** Where each partial storage of the first chunk lies in their room, in bytes. */
  readonly partials: ReadonlyMap<Storage, number>
  /** The loops that then combine the partial storages. */
  readonly totals: readonly Loop[]
}

/** Row i below the diagonal has i entries, so equal shares end at rows in the ratio of square roots. */
const cutTriangle = (rows: number, count: number): [number, number][] => {
  const edge = (place: number): number => Math.round(rows * Math.sqrt(place / count))
  return range(count).map((place) => [edge(place), edge(place + 1)])
}

/** Divides a loop that is long enough for several threads. One below the diagonal always runs as chunks. */
export const divideLoop = (loop: Loop, precision: Precision): Division | undefined => {
  const width = bytesPerNumber[precision]
  const { extents, belowDiagonal } = loop
  const overlaps = ({ at }: Store): boolean => at.strides[0] === 0
  const bytesOf = ({ at }: Store): number => cacheLineBytes * Math.ceil((at.storage.size * width) / cacheLineBytes)
  const shiftBytes = loop.stores.filter(overlaps).reduce((total, store) => total + bytesOf(store), 0)
  const work = (innerCost(loop) * sizeOf(extents) * width) / 16
  // Combining partial sums must stay a small part of the work.
  const room = Math.min(partialBytes, work) / Math.max(1, shiftBytes)
  const count = pieceCount(work, leastWork, Math.min(mostChunks, extents[0], room))
  if (count === 1)
    return belowDiagonal ? { loop, chunks: [[0, extents[0], 0]], partials: new Map(), totals: [] } : undefined

  const partials = new Map<Storage, number>()
  const totals: Loop[] = []
  const ranges = belowDiagonal ? cutTriangle(extents[0], count) : cut(extents[0], count, extents.length === 1 ? 32 : 1)
  let offset = 0
  const stores = loop.stores.map((store) => {
    if (!overlaps(store)) return store
    const [total, partial] = [store.at.storage, { ...store.at.storage }]
    partials.set(partial, offset)
    offset += bytesOf(store)
    totals.push({
      kind: 'loop',
      extents: [ranges.length, total.size],
      body: [{ kind: 'load', at: { storage: partial, offset: 0, strides: [shiftBytes / width, 1] } }],
      stores: [{ ...store, at: { storage: total, offset: 0, strides: [0, 1] }, value: 0 }],
    })
    return { ...store, at: { ...store.at, storage: partial }, continues: false }
  })
  const chunks = ranges.map(([start, end], place) => [start, end - start, place * shiftBytes] as const)
  return { loop: { ...loop, stores }, chunks, partials, totals }
}
