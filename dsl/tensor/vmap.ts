import { lookup, mapValues } from '../lookup.js'
import { iota } from './creation.js'
import { add, elementwise, mul } from './elementwise.js'
import { gatherAt, scatterAddAt } from './indexing.js'
import { matmul, solveTriangular } from './linear-algebra.js'
import { broadcast, concat, moveAxis, reshape, transpose } from './movement.js'
import {
  type GradientRule,
  isTensor,
  node,
  type Operand,
  placeholder,
  shapeOf,
  type Tensor,
  tensorOf,
  topologicalOrder,
} from './node.js'
import { reduce } from './reduction.js'
import { type BatchGraph, batchScan } from './scan-batching.js'
import { range, type Shape, shapeError, showShape } from './shape.js'

/** Puts unit axes after the batch axis, so that what follows it has the given rank. */
const padRank = (batched: Tensor, rank: number): Tensor => {
  const [count, ...rest] = batched.shape
  return reshape(batched, [count, ...range(rank - rest.length).map(() => 1), ...rest])
}

/** Positions into one member of a batch, as positions into all members laid end to end. */
const positionsAcross = (positions: Tensor, extent: number): Tensor =>
  add(positions, padRank(mul(iota(positions.shape[0]), extent), positions.shape.length - 1))

const mergeWithNext = (shape: Shape, axis: number): Shape => shape.toSpliced(axis, 2, shape[axis] * shape[axis + 1])

/** One node over a new leading axis. `batched` has the batched form of each operand that has one. */
const batchNode = (original: Tensor, batched: readonly (Tensor | undefined)[], count: number): Tensor => {
  const { operation, operands } = original
  const shape = [count, ...original.shape]
  const mixed = operands.map((operand, place) => batched[place] ?? operand)
  const all = operands.map((operand, place) => batched[place] ?? broadcast(operand, [count, ...operand.shape]))
  const [first, second] = mixed
  switch (operation.kind) {
    case 'map':
      return elementwise(
        operation.apply,
        ...mixed.map((x, place) => (batched[place] ? padRank(x, original.shape.length) : x)),
      )
    case 'reduce':
      return reduce(
        operation.combine,
        first,
        operation.axes.map((axis) => axis + 1),
      )
    case 'reshape':
      return reshape(first, shape)
    case 'broadcast':
      return broadcast(padRank(first, original.shape.length), shape)
    case 'transpose':
      return transpose(first, [0, ...operation.order.map((axis) => axis + 1)])
    case 'slice':
      return node({ ...operation, axis: operation.axis + 1 }, all, shape)
    case 'concat':
      return concat(all, operation.axis + 1)
    case 'gather': {
      const { axis } = operation
      if (!batched[1]) return gatherAt(first, second, axis + 1)
      if (!batched[0]) return moveAxis(gatherAt(first, second, axis), axis, 0)
      const beside = moveAxis(first, 0, axis)
      const positions = positionsAcross(second, operands[0].shape[axis])
      return moveAxis(gatherAt(reshape(beside, mergeWithNext(beside.shape, axis)), positions, axis), axis, 0)
    }
    case 'scatterAdd': {
      const { axis } = operation
      const extent = original.shape[axis]
      if (!batched[1]) return scatterAddAt(first, second, extent, axis + 1)
      const joined = scatterAddAt(moveAxis(all[0], 0, axis), positionsAcross(second, extent), count * extent, axis)
      return moveAxis(reshape(joined, original.shape.toSpliced(axis, 0, count)), axis, 0)
    }
    case 'matmul':
      return matmul(first, second)
    case 'solve':
      return solveTriangular(first, second, operation)
    case 'customGradient': {
      const rule: GradientRule = (gradient, saved) =>
        vmapAll(([one, ...rest]) => operation.rule(one, rest), [gradient, ...saved])
      return node({ ...operation, rule }, all, shape)
    }
    default:
      return node(operation, all, shape)
  }
}

/** Only what depends on a member is rewritten, so work that the members share is done once. */
export const batchGraph: BatchGraph = (results, batches, count) => {
  const rewritten = new Map(batches)
  const scans = new Map<Tensor, readonly Tensor[]>()
  for (const current of topologicalOrder(results)) {
    const { operation, operands } = current
    const batched = operands.map((operand) => rewritten.get(operand))
    if (operation.kind === 'result' && scans.has(operands[0]))
      rewritten.set(current, lookup(scans, operands[0])[operation.place])
    else if (!batched.some(Boolean)) continue
    else if (operation.kind === 'scan') scans.set(current, batchScan(operation, operands, batched, count, batchGraph))
    else rewritten.set(current, batchNode(current, batched, count))
  }
  return results.map((result) => rewritten.get(result))
}

/** `vmap` for a function with several results. */
export const vmapAll = (
  apply: (members: readonly Tensor[]) => readonly Operand[],
  batches: readonly Tensor[],
): Tensor[] => {
  const shapes = batches.map((batch) => shapeOf('vmap', batch))
  const count = shapes[0]?.[0]
  if (count === undefined || shapes.some(([rows]) => rows !== count)) {
    const problem = `shapes ${shapes.map(showShape).join(' and ')} have no common first axis`
    throw shapeError('vmap', problem, 'Give tensors with equally many rows')
  }
  const members = batches.map(({ shape }) => placeholder(shape.slice(1)))
  const results = apply(members).map((result) => tensorOf('vmap', result))
  const batched = batchGraph(results, new Map(members.map((member, place) => [member, batches[place]])), count)
  return results.map((result, place) => batched[place] ?? broadcast(result, [count, ...result.shape]))
}

/**
 * Turns a function of single items into a function of batches, along the first axis of every argument.
 *
 * @example vmap((row) => Tensor.sum(Tensor.square(row)))(matrix)
 */
export const vmap =
  (apply: (...members: Tensor[]) => Operand) =>
  (...batches: readonly Tensor[]): Tensor =>
    vmapAll((members) => [apply(...members)], batches)[0]

/** Rebuilds nested lists and records with each tensor replaced. */
export const mapTensors = <Tree>(tree: Tree, replace: (tensor: Tensor) => Tensor): Tree => {
  if (isTensor(tree)) return replace(tree) as Tree
  if (Array.isArray(tree)) return tree.map((item) => mapTensors(item, replace)) as Tree
  if (typeof tree !== 'object' || tree === null) return tree
  return mapValues(tree as Record<string, unknown>, (item) => mapTensors(item, replace)) as Tree
}

export const tensorsOf = (tree: unknown): Tensor[] => {
  const found: Tensor[] = []
  mapTensors(tree, (tensor) => found[found.push(tensor) - 1])
  return found
}

const withTensors = <Tree>(tree: Tree, tensors: readonly Tensor[]): Tree => {
  let next = 0
  return mapTensors(tree, () => tensors[next++])
}

/** `vmap` along the first axis of every tensor in nested lists and records, such as a Gaussian. */
export const vmapTree = <Member, Result>(apply: (member: Member) => Result, batch: Member): Result => {
  let result: Result | undefined
  const batched = vmapAll((members) => tensorsOf((result = apply(withTensors(batch, members)))), tensorsOf(batch))
  return withTensors(result as Result, batched)
}
