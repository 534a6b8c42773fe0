import { range } from '../../../../../dsl/tensor/shape.js'
import type { Integer } from '../../function-writer.js'
import { type Kernel, walk } from './kernel.js'
import { leafStride, offsets } from './layout.js'
import { addOuterProduct } from './tile.js'

/**
 * Factorises a leaf with contiguous columns, each some `chunks` of `vectors` vectors. With s = Aⱼ − Σₖ Lⱼₖ Lₖ over the
 * columns k < j: Lⱼ = s / √sⱼ. Lanes above the diagonal reach no others. A bad pivot stays visible on the diagonal.
 */
export const factorColumns: Kernel<{ chunks: number; vectors: number }> = (
  code,
  { chunks, vectors },
  [size],
  [matrix],
) => {
  const { lanes, width, integer } = code
  const addresses = range(vectors).map((vector) => vector * lanes * width)
  const chunkBytes = vectors * lanes * width
  const columnBytes = leafStride * width
  const steps = [1, columnBytes, width, columnBytes + width]
  walk(code, size, [0, matrix, matrix, matrix], steps, ([before, column, row, pivot]) => {
    const above = chunks === 1 ? 0 : integer.divide(before, vectors * lanes)
    const starts = [column, matrix].map((pointer) => integer.add(pointer, integer.multiply(above, chunkBytes)))
    const eachChunk = (body: (pointers: readonly Integer[]) => void): void =>
      walk(code, integer.subtract(chunks, above), starts, [chunkBytes, chunkBytes], body)
    eachChunk(([own, first]) => {
      const sums = addresses.map((address) => code.variable(code.load(address, own)))
      walk(code, before, [row, first], [columnBytes, columnBytes], ([entry, earlier]) =>
        addOuterProduct(
          code,
          [sums],
          () => code.load(0, entry, 0),
          (vector) => code.load(addresses[vector], earlier),
          'negatedMultiplyAdd',
        ),
      )
      sums.forEach((sum, vector) => code.save(addresses[vector], own, 1, lanes, sum))
    })
    const root = code.sqrt(code.load(0, pivot, 0))
    const scale = code.divide(1, root)
    eachChunk(([own]) => {
      for (const address of addresses) code.save(address, own, 1, lanes, code.multiply(code.load(address, own), scale))
    })
    code.save(0, pivot, 1, 1, root)
  })
}

/**
 * Zeroes the upper triangle unless `lowerOnly`; or everything, when a pivot is not positive and finite.
 * NaN fails both comparisons. A non-finite entry anywhere in a row of a factor reaches that row's pivot.
 */
export const finishFactor: Kernel<{ stride: number; lowerOnly: boolean }> = (
  code,
  { stride, lowerOnly },
  [size],
  [matrix],
) => {
  const { lanes, width, integer } = code
  const clear = (pointer: Integer, count: Integer): void => {
    const entry = code.counter(pointer)
    for (const [times, step] of [
      [integer.divide(count, lanes), lanes],
      [integer.remainder(count, lanes), 1],
    ] as const)
      code.repeat(times, () => {
        code.save(0, entry, 1, step, code.constant(0))
        code.advance(entry, step * width)
      })
  }
  const failed = code.variable(0)
  walk(code, size, [matrix, size], [(stride + 1) * width, -1], ([diagonal, remaining]) => {
    const pivot = code.load(0, diagonal, 0)
    code.set(failed, code.select(code.and(code.less(0, pivot), code.less(pivot, Infinity)), failed, 1))
    if (!lowerOnly) clear(integer.add(diagonal, width), integer.subtract(remaining, 1))
  })
  code.save(offsets.strip, code.scratch, 1, 1, failed)
  code.when(code.loadPosition(offsets.strip, code.scratch, 2), () =>
    walk(code, size, [matrix], [stride * width], ([row]) => clear(row, size)),
  )
}

/** Sets a square to the identity. The setting is its stride, which is some whole vectors. */
export const setIdentity: Kernel<number> = (code, stride, [size], [matrix]) =>
  walk(code, size, [matrix, matrix], [stride * code.width, (stride + 1) * code.width], ([row, diagonal]) => {
    code.fill(0, stride, 0, row)
    code.save(0, diagonal, 1, 1, code.constant(1))
  })

/** Source rows read side by side: few enough that their cache lines survive until they are used up. */
const bandRows = 16

/** Copies the lower triangle onto the upper one. The setting is the stride. */
export const mirror: Kernel<number> = (code, stride, [size], [matrix]) => {
  const { width, integer } = code
  const rowBytes = stride * width
  const copyColumn = (count: Integer, pointers: readonly Integer[]): void =>
    walk(code, count, pointers, [rowBytes, width], ([source, target]) =>
      code.save(0, target, 1, 1, code.load(0, source, 0)),
    )
  const bands = integer.divide(integer.add(size, bandRows - 1), bandRows)
  const bandSteps = [1, rowBytes, width, rowBytes + width].map((step) => bandRows * step)
  walk(code, bands, [0, matrix, matrix, matrix], bandSteps, ([top, source, target, corner]) => {
    const rows = integer.minimum(integer.subtract(size, top), bandRows)
    walk(code, top, [source, target], [width, rowBytes], (pointers) => copyColumn(rows, pointers))
    walk(code, rows, [rows, corner], [-1, rowBytes + width], ([count, diagonal]) =>
      copyColumn(count, [diagonal, diagonal]),
    )
  })
}
