import type { Triangle, Triangles } from '../../../compiler/plan.js'
import { opposite } from '../../../compiler/regions.js'
import { type Call, cut, type Job, mostPieces, pieceCount } from '../jobs.js'
import type { Multiply, Product } from './product.js'
import { columnsOf, rowsOf, type View } from './view.js'

/** What the routines stand on. */
export interface Machine {
  readonly multiply: Multiply
  /** Multiplications that are worth a piece. Infinite if `multiply` must stay on the calling thread. */
  readonly leastWork: number
}

/** Panels start at multiples of this, so that tiles stay whole. */
const unit = 16

/** Each panel copies the operand that all of them share, so a longer side makes longer panels as well as more. */
const cutSide = ({ leastWork }: Machine, length: number, work: number): [number, number][] =>
  cut(length, pieceCount(work, leastWork, Math.sqrt(length) / 4), unit)

/** Divides a triangular solve, whose right sides are independent. */
export const byColumns = (machine: Machine, right: View, plan: (columns: View) => Call[]): Job =>
  cutSide(machine, right.columns, right.rows ** 2 * right.columns).map(([start, end]) =>
    plan(columnsOf(right, start, end)),
  )

type Range = readonly [start: number, end: number]

/** The columns that some rows reach within a triangle. For the rows that some columns reach, name the other triangle. */
const reach = ([start, end]: Range, triangle: Triangle | undefined, [first, last]: Range): Range =>
  triangle === 'lower'
    ? [first, Math.min(last, end)]
    : triangle === 'upper'
      ? [Math.max(first, start), last]
      : [first, last]

/** Divides a product into panels of its result, each of which leaves out what the triangles make needless. */
export const byPanels = (machine: Machine, product: Product, triangles: Triangles = {}): Job => {
  const { left, right, result } = product
  const flipped = (triangle?: Triangle): Triangle | undefined => triangle && opposite[triangle]
  const structured = triangles.left ?? triangles.right ?? triangles.result
  const ofRows = structured
    ? triangles.left !== undefined || triangles.result === 'upper'
    : result.rows >= result.columns
  const length = ofRows ? result.rows : result.columns
  const work = result.rows * result.columns * left.columns
  const narrow = Math.max(
    1,
    Math.min(Math.floor(length / (2 * unit)), Math.max(8, Math.round(length / 256)), mostPieces),
  )

  const pieces = (structured ? cut(length, narrow, unit) : cutSide(machine, length, work)).map((panel) => {
    const rows = ofRows ? panel : reach(panel, flipped(triangles.result), [0, result.rows])
    const columns = ofRows ? reach(panel, triangles.result, [0, result.columns]) : panel
    const depth = reach(rows, triangles.left, reach(columns, flipped(triangles.right), [0, left.columns]))
    const steps = [depth[0], Math.max(...depth)] as const
    return machine.multiply({
      ...product,
      left: columnsOf(rowsOf(left, ...rows), ...steps),
      right: columnsOf(rowsOf(right, ...steps), ...columns),
      result: columnsOf(rowsOf(result, ...rows), ...columns),
      lowerOnly: triangles.result === 'lower' && !ofRows,
    })
  })
  return work < 2 * machine.leastWork ? [pieces.flat()] : pieces
}
