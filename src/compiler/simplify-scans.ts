import { lookup, mapValues } from '../../dsl/lookup.js'
import { broadcast } from '../../dsl/tensor/movement.js'
import { node, type ScanOperation, type Tensor, topologicalOrder } from '../../dsl/tensor/node.js'
import { isSmallStep, withBatchInStep } from '../../dsl/tensor/scan-batching.js'
import {
  type Binding,
  bindingsOf,
  parameterName,
  partsOf,
  resultsOf,
  type ScanParts,
  scanOf,
} from '../../dsl/tensor/scan-node.js'
import { batchGraph } from '../../dsl/tensor/vmap.js'
import { fillOf } from './fill.js'
import { inputsOf, type Program, rootsOf } from './program.js'
import { substitute } from './substitute.js'

type Simplify = (program: Program) => Program

/** A scan with only what some of its results need. `places` are where its results were in the whole scan. */
interface Pruned {
  readonly parts: ScanParts
  readonly places: readonly number[]
}

const prune = (
  scan: ScanOperation,
  operands: readonly Tensor[],
  used: ReadonlySet<number>,
  simplify: Simplify,
): Pruned => {
  // Numbers are moved into the step, where they fold.
  const given = new Map(scan.parameters.map((parameter, place) => [parameter, operands[place]]))
  const invariants = new Set(scan.parameters.slice(scan.states + scan.sequences))
  const results = substitute(Object.fromEntries(scan.results.entries()), (x) => {
    const fill = invariants.has(x) ? fillOf(given.get(x)) : undefined
    return fill === undefined ? undefined : broadcast(fill, x.shape)
  })
  const stepFor = (places: readonly number[]): { places: readonly number[]; step: Program } => {
    const outputs = Object.fromEntries(places.map((place) => [place, results[place]]))
    const step = simplify({ precision: 'float64', outputs, updates: {} })
    const read = inputsOf(step)
    const needed = scan.results.flatMap((_, place) =>
      places.includes(place) || (place < scan.states && read.has(parameterName(place))) ? place : [],
    )
    return needed.length > places.length ? stepFor(needed) : { places, step }
  }
  const { places, step } = stepFor([...used].sort((first, second) => first - second))

  const inputs = topologicalOrder(rootsOf(step)).flatMap((x) =>
    x.operation.kind === 'input' ? [[x.operation.name, x] as const] : [],
  )
  const read = new Map(inputs)
  const parameters = scan.parameters.map((parameter, place) => read.get(parameterName(place)) ?? parameter)
  const whole = partsOf(
    { ...scan, parameters, results: scan.results.map((x, place) => step.outputs[place] ?? x) },
    operands,
  )
  const isRead = ({ parameter }: Binding): boolean => !given.has(parameter)
  const parts = {
    ...whole,
    states: whole.states.filter((_, place) => places.includes(place)),
    sequences: whole.sequences.filter(isRead),
    invariants: whole.invariants.filter(isRead),
    outputs: whole.outputs.filter((_, place) => places.includes(scan.states + place)),
  }
  return { parts, places }
}

/** The same program, with each scan replaced by the results that `replace` gives for it, by their places. */
const replaceScans = (
  program: Program,
  order: readonly Tensor[],
  replace: (scan: Tensor, operation: ScanOperation, rebuilt: (x: Tensor) => Tensor) => (place: number) => Tensor,
): Program => {
  const nodes = new Map<Tensor, Tensor>()
  const scans = new Map<Tensor, (place: number) => Tensor>()
  const rebuilt = (x: Tensor): Tensor => lookup(nodes, x)
  for (const current of order) {
    const { operation, operands, shape } = current
    if (operation.kind === 'scan') scans.set(current, replace(current, operation, rebuilt))
    else if (operation.kind === 'result') nodes.set(current, lookup(scans, operands[0])(operation.place))
    else nodes.set(current, node(operation, operands.map(rebuilt), shape))
  }
  return { ...program, outputs: mapValues(program.outputs, rebuilt), updates: mapValues(program.updates, rebuilt) }
}

/** The same program, in which the chosen scans have their batch inside their step. It needs simplifying again. */
export const moveBatchesIntoSteps = (program: Program, isChosen: (scan: ScanOperation) => boolean): Program =>
  replaceScans(program, topologicalOrder(rootsOf(program)), (scan, operation, rebuilt) => {
    const operands = scan.operands.map(rebuilt)
    const results =
      operation.batch.length > 0 && isChosen(operation)
        ? withBatchInStep(operation, operands, batchGraph)
        : resultsOf(node(operation, operands, []), operation)
    return (place) => results[place]
  })

const isLarge = ({ results }: ScanOperation): boolean => !isSmallStep(results)

/**
 * Simplifies the step of each scan, and drops the states, outputs and operands that no result needs.
 * Afterwards only a scan with a small step has batch axes.
 */
export const simplifyScans = (program: Program, simplify: Simplify): Program => {
  const order = topologicalOrder(rootsOf(program))
  if (!order.some(({ operation }) => operation.kind === 'scan')) return program
  const live = new Set(rootsOf(program))
  const used = new Map<Tensor, Set<number>>()
  const pruned = new Map<Tensor, Pruned>()
  for (const current of order.toReversed()) {
    if (!live.has(current)) continue
    const { operation, operands } = current
    if (operation.kind === 'result')
      used.set(operands[0], (used.get(operands[0]) ?? new Set<number>()).add(operation.place))
    const kept = operation.kind === 'scan' ? prune(operation, operands, lookup(used, current), simplify) : undefined
    if (kept) pruned.set(current, kept)
    for (const operand of kept ? bindingsOf(kept.parts).map(({ value }) => value) : operands) live.add(operand)
  }

  const liveOrder = order.filter((x) => live.has(x))
  const simplified = replaceScans(program, liveOrder, (scan, _, rebuilt) => {
    const { parts, places } = lookup(pruned, scan)
    const rebind = <Bound extends Binding>(bound: Bound): Bound => ({ ...bound, value: rebuilt(bound.value) })
    const [sequences, invariants] = [parts.sequences.map(rebind), parts.invariants.map(rebind)]
    const results = scanOf({ ...parts, states: parts.states.map(rebind), sequences, invariants })
    return (place) => results[places.indexOf(place)]
  })
  const hasLargeBatched = topologicalOrder(rootsOf(simplified)).some(
    ({ operation }) => operation.kind === 'scan' && operation.batch.length > 0 && isLarge(operation),
  )
  return hasLargeBatched ? simplify(moveBatchesIntoSteps(simplified, isLarge)) : simplified
}
