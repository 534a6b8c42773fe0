import { range } from '../../../../../dsl/tensor/shape.js'
import type { Integer, Vector } from '../../function-writer.js'
import { type Kernel, type Strides, walk } from './kernel.js'
import { cacheLine, offsets } from './layout.js'
import { addOuterProduct } from './tile.js'

/** Keeps 1 / Lᵢᵢ for `substitute`. The setting is the stride along the diagonal. */
export const invertDiagonal: Kernel<number> = (code, stride, [rows], [factor]) =>
  walk(code, rows, [factor, code.scratch], [stride * code.width, code.width], ([entry, target]) =>
    code.save(offsets.reciprocals, target, 1, 1, code.divide(1, code.load(0, entry, 0))),
  )

interface Setting {
  /** Of the first strip, which may be none, and of each of the others. */
  readonly firstRows: number
  readonly rows: number
  readonly columns: number
  readonly factor: Strides
  /** Between rows of the right side, whose columns are contiguous. */
  readonly rightRow: number
  /** The right side is too large for the core's own cache, so a tile asks for its rows of the next panel. */
  readonly isRightFar: boolean
}

/**
 * xᵢ = (bᵢ − Σₖ Lᵢₖ xₖ) / Lᵢᵢ over k < i, a panel of columns at a time. A tile takes the rows above it as a product does,
 * from a contiguous copy in the nearest cache, and then its own while it is still in registers. Strides may be negative.
 */
export const substitute: Kernel<Setting> = (code, setting, [strips, panels, panelBytes], [factor, right]) => {
  const { lanes, width, integer } = code
  const {
    firstRows,
    rows,
    columns,
    factor: [factorRow, factorColumn],
    rightRow,
  } = setting
  const vectors = range(Math.ceil(columns / lanes))
  const [vectorBytes, solvedBytes] = [lanes * width, vectors.length * lanes * width]

  const writeTile = (height: number, depth: Integer, [ofFactor, ofRight, reciprocals]: readonly Integer[]): void => {
    // Addresses cannot be negative, so each pointer is moved to the lowest entry that it reaches.
    const lowest = (stride: number): number => Math.min(0, (height - 1) * stride) * width
    const inFactor = code.counter(integer.add(ofFactor, lowest(factorRow)))
    const [inRight, solved] = [integer.add(ofRight, lowest(rightRow)), code.counter(code.scratch)]
    const entry = (row: number): Vector => code.load(row * factorRow * width - lowest(factorRow), inFactor, 0)
    const rightAt = (row: number, vector: number): number =>
      row * rightRow * width - lowest(rightRow) + vector * vectorBytes
    const sums = range(height).map((row) =>
      vectors.map((vector) => code.variable(code.load(rightAt(row, vector), inRight))),
    )
    for (let row = 0; setting.isRightFar && row < height; row++)
      for (let byte = columns * width - 1; byte >= 0; byte -= cacheLine)
        code.prefetch(rightAt(row, 0) + columns * width + byte, inRight)
    code.repeat(depth, () => {
      const earlier = (vector: number): Vector => code.load(offsets.strip + vector * vectorBytes, solved)
      addOuterProduct(code, sums, entry, earlier, 'negatedMultiplyAdd')
      code.advance(inFactor, factorColumn * width)
      code.advance(solved, solvedBytes)
    })
    sums.forEach((own, row) => {
      const reciprocal = code.load(offsets.reciprocals + row * width, reciprocals, 0)
      const values = own.map((sum) => code.multiply(sum, reciprocal))
      if (row + 1 < height) {
        addOuterProduct(
          code,
          sums.slice(row + 1),
          (later) => entry(row + 1 + later),
          (vector) => values[vector],
          'negatedMultiplyAdd',
        )
        code.advance(inFactor, factorColumn * width)
      }
      values.forEach((value, vector) => {
        code.save(offsets.strip + row * solvedBytes + vector * vectorBytes, solved, 1, lanes, value)
        code.save(rightAt(row, vector), inRight, 1, Math.min(lanes, columns - vector * lanes), value)
      })
    })
  }

  const stepsOf = (height: number): number[] => [factorRow, rightRow, 1].map((stride) => height * stride * width)
  walk(code, panels, [right], [panelBytes], ([panel]) => {
    const starts = [factor, panel, code.scratch]
    if (firstRows > 0) writeTile(firstRows, 0, starts)
    if (rows === 0) return
    const later = stepsOf(firstRows).map((bytes, place) => integer.add(starts[place], bytes))
    walk(code, strips, [firstRows, ...later], [rows, ...stepsOf(rows)], ([depth, ...pointers]) =>
      writeTile(rows, depth, pointers),
    )
  })
}
