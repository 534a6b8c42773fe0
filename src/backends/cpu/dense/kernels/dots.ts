import { range } from '../../../../../dsl/tensor/shape.js'
import type { Integer, Vector } from '../../function-writer.js'
import { type Kernel, walk } from './kernel.js'
import { addOuterProduct, storeTile, type Tile } from './tile.js'
import { sumEach } from './transpose.js'

interface Setting extends Tile {
  /** Between columns of the right side. */
  readonly rightColumn: number
  /** The terms that follow the whole vectors. */
  readonly rest: number
}

/** A product with vectors along the depth, which is contiguous in both operands. Nothing needs packing. */
export const multiplyDots: Kernel<Setting> = (code, setting, [strips, panels, vectors], pointers) => {
  const { lanes, width } = code
  const {
    rows,
    columns,
    left: [leftRow],
    result: [resultRow, resultColumn],
    rightColumn,
    rest,
  } = setting

  const writeTile = ([left, right, result]: readonly Integer[]): void => {
    const sums = range(rows).map(() => range(columns).map(() => code.variable(0)))
    const addTerms = ([inLeft, inRight]: readonly Integer[], keep = (vector: Vector): Vector => vector): void =>
      addOuterProduct(
        code,
        sums,
        (row) => keep(code.load(row * leftRow * width, inLeft)),
        (column) => keep(code.load(column * rightColumn * width, inRight)),
      )
    const counters = [code.counter(left), code.counter(right)]
    code.repeat(vectors, () => {
      addTerms(counters)
      for (const counter of counters) code.advance(counter, lanes * width)
    })
    if (rest > 0) addTerms(counters, (vector) => code.and(vector, code.firstLanes(rest)))
    const totals = sums.map((row) =>
      range(Math.ceil(columns / lanes)).map((vector) => sumEach(code, row.slice(vector * lanes, (vector + 1) * lanes))),
    )
    storeTile(code, setting, totals, result)
  }

  walk(code, strips, pointers, [rows * leftRow * width, 0, rows * resultRow * width], (starts) =>
    walk(code, panels, starts, [0, columns * rightColumn * width, columns * resultColumn * width], writeTile),
  )
}
