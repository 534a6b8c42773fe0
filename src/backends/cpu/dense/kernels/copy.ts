import { range } from '../../../../../dsl/tensor/shape.js'
import type { Integer } from '../../function-writer.js'
import { type Kernel, type Strides, walk } from './kernel.js'
import { transpose } from './transpose.js'

interface Setting {
  /** Of one block. */
  readonly rows: number
  readonly columns: number
  readonly source: Strides
  readonly target: Strides
  /** The target has room for whole vectors. */
  readonly isPadded: boolean
  readonly negates?: boolean
}

/**
 * Copies a grid of blocks, with vectors along the target's rows. A source with contiguous columns is transposed in
 * registers. A contiguous source is read in whole vectors. The counts are the turns and the steps of two loops, in bytes.
 */
export const copyBlocks: Kernel<Setting> = (code, setting, [outer, inner, ...steps], pointers) => {
  const { lanes, width } = code
  const {
    rows,
    columns,
    source: [sourceRow, sourceColumn],
    target: [targetRow, targetColumn],
    isPadded,
  } = setting
  const transposes = sourceRow === 1 && sourceColumn !== 1 && rows > 1

  const copyBlock = ([source, target]: readonly Integer[]): void => {
    for (let top = 0; top < rows; top += lanes)
      for (let first = 0; first < columns; first += lanes) {
        const [height, count] = [Math.min(lanes, rows - top), Math.min(lanes, columns - first)]
        const at = (row: number, column: number): number =>
          ((top + row) * sourceRow + (first + column) * sourceColumn) * width
        const loaded = transposes
          ? range(count).map((column) => code.load(at(0, column), source))
          : range(height).map((row) => code.load(at(row, 0), source, sourceColumn, sourceColumn === 1 ? lanes : count))
        const vectors = transposes
          ? transpose(
              code,
              range(lanes).map((lane) => loaded[lane % count]),
            )
          : loaded
        for (const row of range(height)) {
          const value = setting.negates ? code.negate(vectors[row]) : vectors[row]
          code.save(
            ((top + row) * targetRow + first * targetColumn) * width,
            target,
            targetColumn,
            isPadded ? lanes : count,
            value,
          )
        }
      }
  }

  walk(code, outer, pointers, steps.slice(0, 2), (starts) => walk(code, inner, starts, steps.slice(2), copyBlock))
}
