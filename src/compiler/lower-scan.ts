import { postOrder } from '../../dsl/graph.js'
import { lookup } from '../../dsl/lookup.js'
import type { ScanOperation, Tensor } from '../../dsl/tensor/node.js'
import { parameterName } from '../../dsl/tensor/scan-node.js'
import { range, type Shape, sizeOf } from '../../dsl/tensor/shape.js'
import { isView } from './materialize.js'
import type { Access, Instruction, Plan, Repeat, Scan, Storage, View } from './plan.js'
import { FoldingBody, positionsOf, scalarize } from './scalarize.js'

/** A scan node's place in a plan. The storage of each state holds its start before the scan, and its last value after. */
export interface PlacedScan {
  readonly operation: ScanOperation
  readonly operands: readonly Tensor[]
  /** One for each operand. That of a state is its storage. */
  readonly views: readonly View[]
  readonly outputs: readonly View[]
}

/** A tensor that is built from larger ones than this is not searched for constants. */
const mostSearched = 1024

/** Each number of a tensor that is known now, such as the zeros and ones of a transition matrix. */
const constantsIn = (x: Tensor): (number | undefined)[] => {
  const body = new FoldingBody()
  const isSearched = (current: Tensor): boolean =>
    (isView(current) || ['scalar', 'constant', 'iota', 'map', 'concat'].includes(current.operation.kind)) &&
    current.operands.every(({ shape }) => sizeOf(shape) <= mostSearched)
  const unknown = postOrder([x], (current) => (isSearched(current) ? current.operands : [])).filter(
    (leaf) => !isSearched(leaf),
  )
  const leaves = unknown.map((leaf, id): [Tensor, number[]] => {
    const storage = { id, size: sizeOf(leaf.shape) }
    return [leaf, range(storage.size).map((offset) => body.add({ kind: 'load', at: { storage, offset, strides: [] } }))]
  })
  return scalarize(body, [x], new Map(leaves))[0].map((place) => body.constantAt(place))
}

/** An access for each number of one member's tensor at one step, with strides along the steps and then along the batch. */
const accessesOf = ({ storage, offset, strides }: View, shape: Shape, batch: Shape, hasSteps: boolean): Access[] => {
  const outer = [hasSteps ? strides[batch.length] : 0, ...strides.slice(0, batch.length)]
  const inner = strides.slice(strides.length - shape.length)
  return positionsOf(shape).map((at) => ({
    storage,
    offset: at.reduce((total, along, axis) => total + along.offset * inner[axis], offset),
    strides: outer,
  }))
}

/** A scan with a small step, as straight-line code. */
export const scalarScan = ({ operation, operands, views, outputs }: PlacedScan): Scan => {
  const { length, reverse, batch, parameters, results, states, sequences } = operation
  const body = new FoldingBody()
  const accesses = parameters.map(({ shape }, place) =>
    accessesOf(views[place], shape, batch, place >= states && place < states + sequences),
  )
  const loads = accesses.map((own, place) => {
    // Under `vmap`, an invariant that the members share is a broadcast of itself.
    const [operand, { shape }] = [operands[place], parameters[place]]
    const shared = operand.operation.kind === 'broadcast' && batch.length > 0 ? operand.operands[0] : operand
    const isShared = shared.shape.length === shape.length && sizeOf(shared.shape) === own.length
    const known = place >= states + sequences && isShared ? constantsIn(shared) : []
    return own.map((at, element) => {
      const value = known[element]
      return value === undefined ? body.add({ kind: 'load', at }) : body.number(value)
    })
  })
  const values = scalarize(body, results, new Map(parameters.map((parameter, place) => [parameter, loads[place]])))

  const live = postOrder(
    [...loads.slice(0, states).flat(), ...values.flat()].map((place) => body.instructions[place]),
    (line) => (line.kind === 'apply' ? line.operands.map((operand) => body.instructions[operand]) : []),
  )
  const places = new Map(live.map((line, place) => [line, place]))
  const moved = (place: number): number => lookup(places, body.instructions[place])
  return {
    kind: 'scan',
    length,
    reverse,
    batch,
    body: live.map((line): Instruction =>
      line.kind === 'apply' ? { ...line, operands: line.operands.map(moved) } : line,
    ),
    states: range(states).flatMap((place) =>
      accesses[place].map((at, element) => ({
        at,
        current: moved(loads[place][element]),
        next: moved(values[place][element]),
      })),
    ),
    stores: outputs.flatMap((view, place) =>
      accessesOf(view, results[states + place].shape, batch, true).map((at, element) => ({
        at,
        value: moved(values[states + place][element]),
      })),
    ),
  }
}

/** A scan with a large step, which `lowerStep` plans as a program of its own on the given inputs. */
export const repeatedScan = (
  { operation, views, outputs }: PlacedScan,
  allocate: (shape: Shape) => Storage,
  lowerStep: (inputs: ReadonlyMap<string, Storage>) => Plan,
): Repeat => {
  const { length, reverse, parameters, states, sequences } = operation
  const reads = range(sequences).map((place) => ({
    whole: views[states + place].storage,
    row: allocate(parameters[states + place].shape),
  }))
  const inputs = new Map(
    views.map(({ storage }, place) => [parameterName(place), reads[place - states]?.row ?? storage]),
  )
  const step = lowerStep(inputs)
  const writes = outputs.map(({ storage }, place) => ({ whole: storage, row: lookup(step.outputs, String(place)) }))
  return { kind: 'repeat', length, reverse, counter: allocate([1]), reads, step, writes }
}
