import { type Matrix, partOf, type Span, spansOf } from '../../../compiler/matrix.js'
import { multiplyDots } from './kernels/dots.js'
import { type Caller, stridesOf } from './kernels/kernel.js'
import { blockDepth, nearCacheBytes } from './kernels/layout.js'
import { multiplyTiles } from './kernels/tiles.js'
import { mostPanels, pack, type Panels, panelsOf } from './packing.js'
import { hasTriangles, lengthOf, type Product, rowsFor, sidesOf, stepsFor, transposedProduct } from './product.js'
import { chooseTiling, evenRuns, type Run, stepWork, tileRows } from './tiling.js'

/** One way to make a product. */
interface Method {
  readonly work: number
  call(): void
}

const outgrows = ({ width }: Caller, { rows, columns, rowStride, columnStride }: Matrix, cacheBytes: number): boolean =>
  Math.max(rows * rowStride, columns * columnStride) * width > cacheBytes

/** Whether so many rows, at least `least` bytes apart, would fall into too few sets of the nearest cache to stay there. */
const isScattered = ({ width }: Caller, stride: number, rows: number, least: number): boolean =>
  stride * width >= least && stride * Math.min(rows, blockDepth) * width > nearCacheBytes

const storeWork = (caller: Caller, { result }: Product): number =>
  result.columnStride === 1
    ? 2
    : caller.lanes * caller.target.laneCost * (outgrows(caller, result, caller.target.ownCacheBytes) ? 16 : 2)

/** Calls the tiles of a part of a product, whose right side for some steps is in `panels`. */
const callTiles = (caller: Caller, product: Product, steps: Span, panels: Panels): void => {
  const { target, lanes, width } = caller
  const { left, result, mode, triangles } = product
  const { columns, rowStride: rightStep } = panels.first
  const depth = lengthOf(steps)
  const isLong = depth >= 32
  const isForward = left.rowStride > 0 && left.columnStride > 0
  const setting = {
    ...{ columns, left: stridesOf(left), result: stridesOf(result), mode, rightStep, triangles },
    packsLeft: left.rowStride === 1 && isScattered(caller, left.columnStride, depth, 1024) && panels.count >= 4,
    isResultFar: isLong && result.columnStride === 1 && outgrows(caller, result, nearCacheBytes),
    // The next strip of a matrix with a few vast rows could lie beyond any address.
    isLeftFar: isLong && isForward && left.rowStride < 2 ** 20 && outgrows(caller, left, nearCacheBytes),
  }
  for (const { start, size, count } of evenRuns(...product.rows, tileRows(target, Math.ceil(columns / lanes)))) {
    const corner = hasTriangles(product) ? [start, product.columns[0], steps[0]] : []
    caller.call(
      multiplyTiles,
      { rows: size, ...setting },
      [count, panels.count, depth, panels.step * width, ...corner],
      [partOf(left, [start, start], steps), panels.first, partOf(result, [start, start], product.columns)],
    )
  }
}

/** Fewer rows than this do not repay a copy of a right side whose rows are contiguous. */
const leastPackedRows = 56

/**
 * A large operand that is contiguous across the depth, and meets at most `mostReaders` rows or columns of the other, is bound
 * by memory. Its steps are then read a few at a time, so that the processor sees each as a stream.
 */
const streams = 16
const mostReaders = 32

/** Vectors along the result's rows. The right side goes in blocks that fit the cache, packed where that pays. */
const byTiles = (caller: Caller, product: Product): Method => {
  const { target, lanes, width } = caller
  const { left, right, triangles, columns } = product
  const sides = sidesOf(product)
  const [rows, depth, length] = sides
  const tiling = chooseTiling(
    target,
    lanes,
    sides,
    storeWork(caller, product) * Math.ceil(depth / blockDepth),
    rows <= 2 ? 8 : 4,
  )
  const packs = right.columnStride !== 1 || (rows >= leastPackedRows && isScattered(caller, right.rowStride, depth, 0))
  const packWork =
    right.columnStride === 1 ? 2 : right.rowStride === 1 ? 2 + Math.log2(lanes) : 2 * lanes * target.laneCost
  const streamsPast = (matrix: Matrix, along: number, readers: number): boolean =>
    readers <= mostReaders && along * width >= 2048 && outgrows(caller, matrix, target.ownCacheBytes)
  const isStreamed =
    (!packs && streamsPast(right, length, rows)) || (left.rowStride === 1 && streamsPast(left, rows, length))
  const share = hasTriangles(product) ? 0.6 : 1

  const multiplyPanels = ({ start, size, count }: Run, steps: Span): void => {
    const blocks = isStreamed && !packs ? 1 : Math.ceil(count / mostPanels(caller, lengthOf(steps), size))
    for (const [first, last] of spansOf(count, Math.ceil(count / blocks))) {
      const across: Span = [columns[0] + start + first * size, columns[0] + start + last * size]
      const mode = product.mode === 'set' && steps[0] > needed[0] ? 'add' : product.mode
      const rows = rowsFor(triangles, product.rows, across, mode === 'set' ? undefined : steps)
      if (lengthOf(rows) === 0) continue
      const panels = panelsOf(partOf(right, steps, across), size)
      callTiles(caller, { ...product, mode, rows, columns: across }, steps, packs ? pack(caller, panels) : panels)
    }
  }
  const needed = stepsFor(triangles, product.rows, columns, [0, depth])
  return {
    work: share * tiling.work + (packs ? depth * Math.ceil(length / lanes) * packWork + 8 * target.loopCost : 0),
    call: () => {
      const count = Math.ceil(lengthOf(needed) / (isStreamed ? streams : blockDepth))
      // An empty sum still takes one block, which writes the zeros.
      const blocks = count === 0 ? [[0, 0]] : spansOf(lengthOf(needed), Math.ceil(lengthOf(needed) / count))
      for (const [start, end] of blocks)
        for (const run of tiling.panels) multiplyPanels(run, [needed[0] + start, needed[0] + end])
    },
  }
}

/** Vectors along the depth, for a right side that stays in the nearest cache or is read once. */
const byDots = (caller: Caller, product: Product): Method | undefined => {
  const { target, lanes, width } = caller
  const { left, right, result, mode } = product
  if (left.columnStride !== 1 || right.rowStride !== 1) return undefined
  const [rows, depth, columns] = sidesOf(product)
  const breadth = rows === 1 ? 8 : 4
  const strips = evenRuns(...product.rows, tileRows(target, breadth))
  const isReadOnce = strips.length === 1 && strips[0].count === 1
  if (!isReadOnce && depth * columns * width > nearCacheBytes) return undefined
  const tiles = strips.flatMap((strip) => evenRuns(...product.columns, breadth).map((panel) => [strip, panel]))
  const tileWork = (height: number, size: number): number =>
    Math.ceil(depth / lanes) * stepWork(height, size) +
    height * (2 * (size + Math.log2(lanes)) + storeWork(caller, product)) +
    3 * target.loopCost
  return {
    work: tiles.reduce(
      (total, [strip, panel]) => total + strip.count * panel.count * tileWork(strip.size, panel.size),
      0,
    ),
    call: () => {
      const strides = { left: stridesOf(left), rightColumn: right.columnStride, result: stridesOf(result) }
      for (const [strip, panel] of tiles) {
        const [down, across] = [strip, panel].map(({ start }): Span => [start, start])
        caller.call(
          multiplyDots,
          { rows: strip.size, columns: panel.size, ...strides, mode, rest: depth % lanes },
          [strip.count, panel.count, Math.floor(depth / lanes)],
          [partOf(left, down, [0, 0]), partOf(right, [0, 0], across), partOf(result, down, across)],
        )
      }
    },
  }
}

/** A product by kernels, for any strides, with vectors along whichever of its three sides takes the least work. */
export const multiply = (caller: Caller, product: Product): void => {
  const [rows, depth, columns] = sidesOf(product)
  if (rows === 0 || columns === 0 || (depth === 0 && product.mode !== 'set')) return
  const transposed = transposedProduct(product)
  let best = byTiles(caller, product)
  for (const method of [byDots(caller, product), byTiles(caller, transposed), byDots(caller, transposed)])
    if (method && method.work < best.work) best = method
  best.call()
}
