import { broadcast, moveAxis, reshape } from './movement.js'
import { node, placeholder, type ScanOperation, type Tensor, topologicalOrder } from './node.js'
import { type Binding, bindingsOf, partsOf, reachedFrom, resultsOf, scanOf, stepResultsOf } from './scan-node.js'
import { sizeOf } from './shape.js'

/** The batched form of each result that depends on a member, from the batch of each member. */
export type BatchGraph = (
  results: readonly Tensor[],
  batches: ReadonlyMap<Tensor, Tensor>,
  count: number,
) => (Tensor | undefined)[]

/** Past either of these, loops over a step's tensors are faster than one instruction for each number. */
const mostNumbers = 256
const mostInstructions = 4000

const cheap = /^(neg|abs|square|sqrt|floor|add|sub|mul|div|maximum|minimum|less|lessEqual|equal|where)$/

const instructionsFor = ({ operation, operands: [first], shape }: Tensor): number => {
  const size = sizeOf(shape)
  if (size > mostNumbers) return Infinity
  switch (operation.kind) {
    case 'map':
      return cheap.test(operation.apply) ? size : 20 * size
    case 'reduce':
      return sizeOf(first.shape)
    case 'gather':
      return size * first.shape[operation.axis]
    case 'scatterAdd':
      return sizeOf(first.shape) * shape[operation.axis]
    case 'matmul':
    case 'cholesky':
    case 'choleskyInverse':
    case 'solve':
      return 2 * size * first.shape[first.shape.length - 1]
    case 'scan':
      return Infinity
    default:
      return 0
  }
}

/** Whether a step with these results is written out number by number. */
export const isSmallStep = (results: readonly Tensor[]): boolean =>
  topologicalOrder(results).reduce((total, x) => total + instructionsFor(x), 0) <= mostInstructions

/** One scan whose step works on the whole batch. States that no member reaches are computed once. */
const batchStep = (
  operation: ScanOperation,
  operands: readonly Tensor[],
  isBatched: readonly boolean[],
  count: number,
  batchGraph: BatchGraph,
): Tensor[] => {
  const parts = partsOf(operation, operands)
  const given = operation.parameters.filter((_, place) => isBatched[place])
  const reached = reachedFrom(parts, given)
  const members = bindingsOf(parts).filter(({ parameter }) => reached.has(parameter))
  const batches = new Map(members.map(({ parameter }) => [parameter, placeholder([count, ...parameter.shape])]))
  const originals = stepResultsOf(parts)
  const results = batchGraph(originals, batches, count)
  const bind = ({ parameter, value }: Binding): Binding => ({ parameter: batches.get(parameter) ?? parameter, value })
  const states = parts.states.map((state, place) => {
    const { parameter, value } = bind(state)
    const stretch = (x: Tensor): Tensor => broadcast(x, parameter.shape)
    return { parameter, value: stretch(value), next: stretch(results[place] ?? state.next) }
  })
  const sequences = parts.sequences.map(({ parameter, value }) =>
    bind({ parameter, value: batches.has(parameter) ? moveAxis(value, 0, 1) : value }),
  )
  const outputs = parts.outputs.map((output, place) => results[states.length + place] ?? output)
  return scanOf({ ...parts, states, sequences, invariants: parts.invariants.map(bind), outputs }).map(
    (result, place) =>
      place < states.length
        ? broadcast(result, [count, ...originals[place].shape])
        : results[place]
          ? moveAxis(result, 1, 0)
          : broadcast(result, [count, ...result.shape]),
  )
}

/**
 * The results of a scan over a new leading axis. A small step stays as it is, and each member runs it on its own, in a lane
 * of a vector or a thread of a GPU. A large one is batched, so that members share its matrix products.
 */
export const batchScan = (
  operation: ScanOperation,
  operands: readonly Tensor[],
  batched: readonly (Tensor | undefined)[],
  count: number,
  batchGraph: BatchGraph,
): Tensor[] => {
  if (operation.batch.length === 0 && !isSmallStep(operation.results)) {
    const mixed = operands.map((operand, place) => batched[place] ?? operand)
    return batchStep(operation, mixed, batched.map(Boolean), count, batchGraph)
  }
  const wider = { ...operation, batch: [count, ...operation.batch] }
  const all = operands.map((operand, place) => batched[place] ?? broadcast(operand, [count, ...operand.shape]))
  return resultsOf(node(wider, all, []), wider)
}

/** The same results, from a scan with no batch axes, whose step works on all the members at once. */
export const withBatchInStep = (
  operation: ScanOperation,
  operands: readonly Tensor[],
  batchGraph: BatchGraph,
): Tensor[] => {
  const { batch } = operation
  const flat = operands.map((operand) => reshape(operand, [sizeOf(batch), ...operand.shape.slice(batch.length)]))
  const results = batchStep({ ...operation, batch: [] }, flat, flat.map(Boolean), sizeOf(batch), batchGraph)
  return results.map((result) => reshape(result, [...batch, ...result.shape.slice(1)]))
}
