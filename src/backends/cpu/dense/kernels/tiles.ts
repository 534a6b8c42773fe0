import { range } from '../../../../../dsl/tensor/shape.js'
import type { Triangle, Triangles } from '../../../../compiler/plan.js'
import { opposite } from '../../../../compiler/regions.js'
import type { FunctionWriter, Integer } from '../../function-writer.js'
import { type Kernel, walk } from './kernel.js'
import { cacheLine, offsets } from './layout.js'
import { addOuterProduct, storeTile, type Tile } from './tile.js'

interface Setting extends Tile {
  /** Between rows of the right side, whose columns are contiguous. */
  readonly rightStep: number
  readonly triangles: Triangles
  /** Each strip of the left side, whose rows are neighbours, is first copied to where it is contiguous. */
  readonly packsLeft: boolean
  /** Which matrices are too large for the nearest cache, so that a tile asks for them ahead of their use. */
  readonly isResultFar: boolean
  readonly isLeftFar: boolean
}

/** Each tile asks for so many steps of the next strip, so that a block's panels ask for all of it. */
const stepsAhead = 16

/** One address in each cache line of those steps, from the start of the strip before. */
const linesAhead = ({ rows, left: [leftRow, leftStep] }: Setting, width: number): number[] =>
  leftStep === 1
    ? range(rows).flatMap((row) =>
        range((stepsAhead * width) / cacheLine).map((line) => (rows + row) * leftRow * width + line * cacheLine),
      )
    : range(stepsAhead).map((step) => ((2 * rows - 1) * leftRow + step * leftStep) * width)

/**
 * Of `count` runs of `unit` columns from `start` on, those that `size` rows from `row` on reach within a triangle:
 * how many are skipped, and how many follow.
 */
const reach = (
  { integer: { add, subtract, multiply, divide, minimum } }: FunctionWriter,
  triangle: Triangle | undefined,
  [row, size]: readonly [Integer, number],
  [start, count, unit = 1]: readonly [Integer, Integer, number?],
): [skipped: Integer, count: Integer] => {
  if (!triangle) return [0, count]
  const edge = triangle === 'lower' ? add(row, size + unit - 1) : row
  const before = divide(minimum(subtract(edge, minimum(edge, start)), multiply(count, unit)), unit)
  return triangle === 'lower' ? [0, before] : [before, subtract(count, before)]
}

/**
 * A product in tiles that stay in registers, with vectors along the result's rows. Each strip of the left side stays in
 * the nearest cache while the panels of the right side go past it. A panel's last vector may read past its columns.
 * With triangles, three more counts say at which row, column and step of the whole product this part starts.
 */
export const multiplyTiles: Kernel<Setting> = (code, setting, counts, pointers) => {
  const { lanes, width, integer } = code
  const { rows, columns, rightStep, triangles, packsLeft } = setting
  const [strips, panels, depth, panelBytes, firstRow = 0, firstColumn = 0, firstStep = 0] = counts
  const [leftRow, leftStep, resultRow, resultColumn] = [...setting.left, ...setting.result].map(
    (stride) => stride * width,
  )
  const vectorBytes = lanes * width
  const packedVectors = range(Math.ceil(rows / lanes))
  const [rowBytes, stepBytes] = packsLeft ? [width, packedVectors.length * vectorBytes] : [leftRow, leftStep]
  const ahead = setting.isLeftFar ? linesAhead(setting, width) : []
  const past = (pointer: Integer, count: Integer, bytes: Integer): Integer =>
    count === 0 ? pointer : integer.add(pointer, integer.multiply(count, bytes))

  const packed = (left: Integer, steps: Integer): Integer => {
    const strip = integer.add(code.scratch, offsets.strip)
    walk(code, steps, [left, strip], [leftStep, stepBytes], ([source, target]) => {
      for (const vector of packedVectors)
        code.save(vector * vectorBytes, target, 1, lanes, code.load(vector * vectorBytes, source))
    })
    return strip
  }

  const writeTile = (steps: Integer, left: Integer, right: Integer, result: Integer): void => {
    for (let row = 0; setting.isResultFar && row < rows; row++)
      for (let byte = columns * width - 1; byte >= 0; byte -= cacheLine) code.prefetch(row * resultRow + byte, result)
    const sums = range(rows).map(() => range(Math.ceil(columns / lanes)).map(() => code.variable(0)))
    walk(code, steps, [left, right], [stepBytes, rightStep * width], ([inLeft, inRight]) =>
      addOuterProduct(
        code,
        sums,
        (row) => code.load(row * rowBytes, inLeft, 0),
        (vector) => code.load(vector * vectorBytes, inRight),
      ),
    )
    storeTile(code, setting, sums, result)
  }

  const writeStrip = ([row, wholeLeft, wholeRight, wholeResult]: readonly Integer[]): void => {
    const [skippedPanels, ownPanels] = reach(code, triangles.result, [row, rows], [firstColumn, panels, columns])
    const [skippedSteps, ownSteps] = reach(code, triangles.left, [row, rows], [firstStep, depth])
    const stored = past(wholeLeft, skippedSteps, leftStep)
    const strip = packsLeft ? packed(stored, ownSteps) : stored
    const start = triangles.right ? past(firstStep, skippedSteps, 1) : 0
    const moves = [panelBytes, columns * resultColumn, triangles.right ? columns : 0]
    const starts = [past(wholeRight, skippedSteps, rightStep * width), wholeResult, firstColumn].map((pointer, place) =>
      past(pointer, skippedPanels, moves[place]),
    )
    const aheadBytes = setting.isLeftFar ? stepsAhead * leftStep : 0
    walk(code, ownPanels, [...starts, stored], [...moves, aheadBytes], ([right, result, column, next]) => {
      for (const address of ahead) code.prefetch(address, next)
      const [skipped, steps] = reach(
        code,
        triangles.right && opposite[triangles.right],
        [column, columns],
        [start, ownSteps],
      )
      writeTile(steps, past(strip, skipped, stepBytes), past(right, skipped, rightStep * width), result)
    })
  }

  const rowStep = triangles.left || triangles.result ? rows : 0
  walk(code, strips, [firstRow, ...pointers], [rowStep, rows * leftRow, 0, rows * resultRow], writeStrip)
}
