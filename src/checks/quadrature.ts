// An integral is a sum over its nodes. With too few for the lengthscale, its variance changes when they are doubled.
import { type Component, isComponent } from '../../dsl/component/component.js'
import { validate } from '../../dsl/component/tree.js'
import { failure } from '../../dsl/errors.js'
import { mapValues } from '../../dsl/lookup.js'
import type { Model } from '../../dsl/model.js'
import { nodesOf } from '../../dsl/process/maps.js'
import type { Process } from '../../dsl/process/process.js'
import { epsilonInput } from '../../dsl/tensor/factorize.js'
import * as T from '../../dsl/tensor/index.js'
import { topologicalOrder } from '../../dsl/tensor/node.js'
import { type NumberArray, toNested } from '../../dsl/tensor/number-array.js'
import { range, sizeOf } from '../../dsl/tensor/shape.js'
import { interpret } from '../backends/reference/interpret.js'
import { atItsValues } from './slopes.js'
import type { PointSet } from '../data/dataset.js'
import { columnOf, takeRows } from '../data/table.js'
import type { Warning } from '../model/warning.js'

/** A Matérn 5/2 with two nodes for each lengthscale is about this far off. */
const warnedChange = 1e-3
const refusedChange = 0.1

/** Nested integrals multiply their nodes. A tensor larger than this is not computed. */
const largestSize = 2 ** 23

/** The process with other nodes in one integral. A part that is used twice stays one part. */
const withNodes = (process: Process<number>, integral: Component, nodes: number): Process<number> => {
  const copies = new Map<Component, Component>()
  const copy = (value: unknown): unknown => {
    if (Array.isArray(value)) return value.map(copy)
    if (!isComponent(value) || value.role !== process.role) return value
    if (!copies.has(value))
      copies.set(value, { ...value, args: { ...mapValues(value.args, copy), ...(value === integral && { nodes }) } })
    return copies.get(value)
  }
  return copy(process) as Process<number>
}

/** The rows at both ends of the column of integration, and of the interval's length. */
const extremeRows = (x: NumberArray, { args }: Component): NumberArray => {
  const inRange = (column: unknown): column is number => typeof column === 'number' && column < x.shape[1]
  const own = columnOf(x, inRange(args.column) ? args.column : 0)
  const lengths = inRange(args.until) ? columnOf(x, args.until).map((end, row) => end - own[row]) : own
  const rows = [own, lengths].flatMap((values) =>
    [1, -1].map((sign) => values.reduce((best, value, row) => (sign * value > sign * values[best] ? row : best), 0)),
  )
  return takeRows(x, [...new Set(rows)])
}

/** The prior variances at some points, for each output. */
const variancesOf = (process: Process<number>, points: NumberArray): Float64Array[] | undefined => {
  const kernel = atItsValues(process).prior?.kernel
  if (!kernel) return undefined
  const roots = range(process.outputs).map((output) =>
    T.vmap((x) => kernel(x, x, [T.constant(output), T.constant(output)]))(T.constant(toNested(points))),
  )
  if (topologicalOrder(roots).some(({ shape }) => sizeOf(shape) > largestSize)) return undefined
  return interpret(roots, new Map([[epsilonInput, Float64Array.of(Number.EPSILON)]]))
}

interface Doubling {
  readonly path: string
  /** The largest change of a variance, as a share of it. */
  readonly change: number
  readonly problem: string
}

interface Checked {
  /** Default: all. */
  readonly outputs?: readonly number[]
  /** Leaves out the integrals whose nodes the user gave. */
  readonly onlyDefaultNodes?: boolean
}

/** What doubling each integral's nodes does at these points. */
const doublings = (
  model: Model<number>,
  x: NumberArray | undefined,
  { outputs, onlyDefaultNodes }: Checked = {},
): Doubling[] => {
  const process = model.args.process as Process<number>
  if (!process.needsDataUnits || !x?.shape[0]) return []
  return [...validate(process, 'process')].flatMap(([part, path]): Doubling[] => {
    const nodes = isComponent(part) && nodesOf(part)
    if (!nodes || (onlyDefaultNodes && part.args.nodes !== undefined)) return []
    const points = extremeRows(x, part)
    const fine = variancesOf(withNodes(process, part, 2 * nodes), points)
    const coarse = fine && variancesOf(process, points)
    const midpoint = coarse && variancesOf(withNodes(process, part, 1), points)
    if (!midpoint) return []
    // A variance may cancel to rounding, as that of a slope over one period does. One node shows its size before that.
    const sizeOfOutput = (output: number): number => Math.max(...fine[output], 1e-4 * Math.max(...midpoint[output]))
    const changeOf = (output: number): number =>
      Math.max(...fine[output].map((value, row) => Math.abs(value - coarse[output][row]))) / sizeOfOutput(output)
    const change = Math.max(...(outputs ?? range(process.outputs)).map((output) => changeOf(output) || 0))
    const problem = `with ${2 * nodes} nodes in place of ${nodes}, its variance changes by ${Number((100 * change).toPrecision(2))}%`
    return [{ path, change, problem }]
  })
}

const remedy = 'Give the integral more nodes, about two for each lengthscale in the longest interval'

/** For the model's own values, at the intervals of these rows. */
export const tooFewNodes = (model: Model<number>, x: NumberArray | undefined): Warning[] =>
  doublings(model, x)
    .filter(({ change }) => change > warnedChange)
    .map(({ path, problem }) => ({
      code: 'few-nodes',
      message: `The integral at ${path} has too few nodes for its kernel: ${problem}. ${remedy}.`,
    }))

/** A prediction has no warnings, so it is refused where the default nodes would make it plainly wrong. */
export const requireNodes = (model: Model<number>, { x, output }: PointSet): void => {
  const outputs = output && [...new Set(output.data)]
  const wrong = doublings(model, x, { outputs, onlyDefaultNodes: true }).find(({ change }) => change > refusedChange)
  if (!wrong) return
  const problem = `the default nodes are too few for the intervals of these points: ${wrong.problem}`
  throw failure('ModelError', { place: wrong.path, problem, remedy })
}
