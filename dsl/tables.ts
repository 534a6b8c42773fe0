import { isTensor, node, type Tensor } from './tensor/node.js'
import type { NumberArray } from './tensor/number-array.js'
import { checkShape, type Shape, shapeError } from './tensor/shape.js'
import { quote } from './wording.js'

export interface TableDefinition {
  /** What it holds, for errors: 'the order of the times'. Tables of one name and shape, from the same tensors, must be equal. */
  readonly name: string
  readonly shape: Shape
  /** What it is computed from. The host evaluates these too, so they should be data and cheap functions of data. */
  readonly from: readonly Tensor[]
  /**
   * Its numbers, flat, from those of `from`. An array that has not changed since the last call has the same `data`, which must
   * not be written to. Long work can be a generator that returns them: the event loop may have a turn at each `yield`.
   */
  readonly compute: (...arrays: NumberArray[]) => ArrayLike<number> | Generator<void, ArrayLike<number>, void>
}

/** A table is an input whose numbers the runtime supplies. Its operands say what they depend on. */
interface TableOperation {
  readonly kind: 'input'
  readonly name: string
  readonly table: TableDefinition
}

export const haveSameNumbers = (first: Float64Array, second: Float64Array): boolean =>
  first === second || (first.length === second.length && first.every((value, place) => value === second[place]))

export const tableOf = (x: Tensor): TableDefinition | undefined => (x.operation as Partial<TableOperation>).table

/**
 * Numbers that plain JavaScript computes from some tensors, for what a graph cannot do: a sort, or a search for neighbours.
 * It runs again only when they change: once for a data set, and once for each chunk of a query. A table is a constant to
 * differentiation.
 *
 * @example
 * const sorted = (x: Tensor) => {
 *   const compute = ({ data }: { data: Float64Array }) => [...data.keys()].sort((a, b) => data[a] - data[b])
 *   return Tensor.gather(x, Process.table({ name: 'the order of x', shape: x.shape, from: [x], compute }))
 * }
 */
export const table = (definition: TableDefinition): Tensor => {
  const { name, shape, from, compute } = definition ?? {}
  if (!Array.isArray(from) || !from.every(isTensor) || typeof compute !== 'function') {
    const problem = `expected a list of tensors and a function, got ${quote(from)} and ${quote(compute)}`
    throw shapeError('table', problem, 'Give { name, shape, from: [x], compute: (x) => numbers }')
  }
  const operation: TableOperation = { kind: 'input', name: `table of ${name}`, table: definition }
  return node(operation, from, checkShape('table', shape))
}
