import { range } from '../../../../../dsl/tensor/shape.js'
import type { FunctionWriter, Integer, Vector } from '../../function-writer.js'
import { type Kernel, type Strides, walk } from './kernel.js'
import { offsets } from './layout.js'

/** What becomes of a product: it replaces the result, or is added to it or taken from it. */
export type Mode = 'set' | 'add' | 'subtract'

export interface Tile {
  readonly rows: number
  readonly columns: number
  readonly left: Strides
  readonly result: Strides
  readonly mode: Mode
}

const cacheLine = 64
const stepsAhead = 16

/** Stores a tile, given as rows of vectors. A contiguous row is read in whole vectors, but nothing is written past it. */
export const storeTile = (
  code: FunctionWriter,
  tile: Tile,
  sums: readonly (readonly Vector[])[],
  pointer: Integer,
): void => {
  const { lanes, width } = code
  const [rowStride, stride] = tile.result
  const parts = sums.flatMap((vectors, row) =>
    vectors.map((sum, vector) => ({
      sum,
      address: (row * rowStride + vector * lanes * stride) * width,
      count: Math.min(lanes, tile.columns - vector * lanes),
    })),
  )
  // All loads come first: one that overlaps a store just made would wait for it.
  const values = parts.map(({ sum, address, count }) =>
    tile.mode === 'set' ? sum : code[tile.mode](code.load(address, pointer, stride, stride === 1 ? lanes : count), sum),
  )
  parts.forEach(({ address, count }, place) => code.save(address, pointer, stride, count, values[place]))
}

/** sums[i][j] ← sums[i][j] ± lefts(i) · rights(j). Only the shorter side's operands are all held at once. */
export const addOuterProduct = (
  code: FunctionWriter,
  sums: readonly (readonly Vector[])[],
  lefts: (row: number) => Vector,
  rights: (vector: number) => Vector,
  operation: 'multiplyAdd' | 'negatedMultiplyAdd' = 'multiplyAdd',
): void => {
  const add = (sum: Vector, left: Vector, right: Vector): void => code.set(sum, code[operation](left, right, sum))
  if (sums.length >= sums[0].length) {
    const held = sums[0].map((_, vector) => rights(vector))
    sums.forEach((vectors, row) => {
      const left = lefts(row)
      vectors.forEach((sum, vector) => add(sum, left, held[vector]))
    })
  } else {
    const held = sums.map((_, row) => lefts(row))
    sums[0].forEach((_, vector) => {
      const right = rights(vector)
      sums.forEach((vectors, row) => add(vectors[vector], held[row], right))
    })
  }
}

interface Setting extends Tile {
  /** Between rows of the right side, whose columns are contiguous. */
  readonly rightStep: number
  /** Each strip of the left side, whose rows are neighbours, is first copied to where it is contiguous. */
  readonly packsLeft: boolean
  /** Which matrices are too large for the nearest cache, so that a tile asks for them ahead of their use. */
  readonly isResultFar: boolean
  readonly isLeftFar: boolean
}

/**
 * A product in tiles that stay in registers, with vectors along the result's rows. Each strip of the left side stays in
 * the nearest cache while the panels of the right side go past it. A panel's last vector may read past its columns.
 */
export const multiplyTiles: Kernel<Setting> = (code, setting, [strips, panels, depth, panelBytes], pointers) => {
  const { lanes, width } = code
  const {
    rows,
    columns,
    left: [leftRow, leftStep],
    result: [resultRow, resultColumn],
    rightStep,
    packsLeft,
  } = setting
  const vectorBytes = lanes * width
  const packedVectors = range(Math.ceil(rows / lanes))
  const [rowBytes, stepBytes] = packsLeft
    ? [width, packedVectors.length * vectorBytes]
    : [leftRow * width, leftStep * width]

  const packed = (left: Integer): Integer => {
    const strip = code.integer.add(code.scratch, offsets.strip)
    walk(code, depth, [left, strip], [leftStep * width, stepBytes], ([source, target]) => {
      for (const vector of packedVectors)
        code.save(vector * vectorBytes, target, 1, lanes, code.load(vector * vectorBytes, source))
    })
    return strip
  }

  // Each tile asks for some steps of the next strip, so that a block's panels ask for all of it.
  const lines =
    leftStep === 1
      ? range((rows * width) / 4).map((line) => (line % rows) * leftRow * width + Math.floor(line / rows) * cacheLine)
      : range(stepsAhead).map((step) => (step * leftStep + (rows - 1) * leftRow) * width)
  const ahead = setting.isLeftFar ? lines.map((address) => address + rows * leftRow * width) : []

  const writeTile = ([left, right, result, nextStrip]: readonly Integer[]): void => {
    for (const address of ahead) code.prefetch(address, nextStrip)
    for (let row = 0; setting.isResultFar && row < rows; row++)
      for (let byte = columns * width - 1; byte >= 0; byte -= cacheLine)
        code.prefetch(row * resultRow * width + byte, result)
    const sums = range(rows).map(() => range(Math.ceil(columns / lanes)).map(() => code.variable(0)))
    walk(code, depth, [left, right], [stepBytes, rightStep * width], ([inLeft, inRight]) =>
      addOuterProduct(
        code,
        sums,
        (row) => code.load(row * rowBytes, inLeft, 0),
        (vector) => code.load(vector * vectorBytes, inRight),
      ),
    )
    storeTile(code, setting, sums, result)
  }

  walk(code, strips, pointers, [rows * leftRow * width, 0, rows * resultRow * width], ([left, right, result]) =>
    walk(
      code,
      panels,
      [packsLeft ? packed(left) : left, right, result, left],
      [0, panelBytes, columns * resultColumn * width, setting.isLeftFar ? stepsAhead * leftStep * width : 0],
      writeTile,
    ),
  )
}
