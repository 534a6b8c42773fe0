import { type ScanOperation, type Tensor, topologicalOrder } from '../../../dsl/tensor/node.js'
import { parameterName } from '../../../dsl/tensor/scan-node.js'
import { sizeOf } from '../../../dsl/tensor/shape.js'
import { moveBatchesIntoSteps } from '../../compiler/simplify-scans.js'
import { simplify } from '../../compiler/simplify.js'
import type { Precision } from '../../precision.js'
import { apply, constant, type Value, view } from './graph.js'
import { concat, rowsAt, slice } from './movement.js'
import { whileLoop } from './while-loop.js'

/** The same tensors, from scans whose steps work on all their members at once. Scans within those steps keep their batch. */
export const withoutBatches = (roots: readonly Tensor[], precision: Precision): readonly Tensor[] => {
  if (!topologicalOrder(roots).some(({ operation }) => operation.kind === 'scan' && operation.batch.length > 0))
    return roots
  const program = { precision, outputs: Object.fromEntries(roots.entries()), updates: {} }
  const { outputs } = simplify(moveBatchesIntoSteps(program, () => true))
  return roots.map((_, place) => outputs[place])
}

/** A scan with no batch axes as a while loop: its final states, and then its stacked outputs. */
export const scanLoop = (
  name: string,
  { length, reverse, results, states, sequences }: ScanOperation,
  operands: readonly Value[],
  step: (parameters: ReadonlyMap<string, Value>) => readonly Value[],
): Value[] => {
  const shapes = results.slice(states).map(({ shape }) => shape)
  const width = shapes.reduce((total, shape) => total + sizeOf(shape), 0)
  const [starts, reads] = [operands.slice(0, states), operands.slice(states)]
  const loop = { name, end: constant('int32', length), stride: 1, turns: length, starts, reads }
  const last = whileLoop(loop, (count, current) => {
    const row = reverse ? apply('Sub', [constant('int32', length - 1), count], []) : count
    const parameters = [...current, ...reads.map((value, place) => (place < sequences ? rowsAt(value, row) : value))]
    const next = step(new Map(parameters.map((value, place) => [parameterName(place), value])))
    // Each entry of a list takes some hundred bytes, so the outputs of a step are joined into one.
    const flat = next.slice(states).map((output) => view(output, [sizeOf(output.shape)]))
    return { states: next.slice(0, states), outputs: width > 0 ? [concat(flat, 0)] : [] }
  })
  // An empty result is never read from its scan.
  if (width === 0) return [...last.states]

  const [stacked] = last.outputs
  const inOrder = reverse ? apply('ReverseV2', [stacked, constant('int32', [0])], stacked.shape) : stacked
  let end = 0
  const outputs = shapes.map((own) => {
    const size = sizeOf(own)
    return view(slice(inOrder, 1, (end += size) - size, size), [length, ...own])
  })
  return [...last.states, ...outputs]
}
