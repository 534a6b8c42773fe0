import { postOrder } from '../graph.js'
import { lookup } from '../lookup.js'
import { broadcast } from './movement.js'
import { dependents, input, node, type ScanOperation, type Tensor, topologicalOrder } from './node.js'

/** A parameter of a scan's step, and the tensor outside the scan that gives its values. */
export interface Binding {
  readonly parameter: Tensor
  readonly value: Tensor
}

/** A scan as lists that a rule can add to or filter. Every `value` has the batch's axes first. */
export interface ScanParts extends Pick<ScanOperation, 'length' | 'reverse' | 'batch'> {
  /** `value` is the start, and `next` the state after a step. */
  readonly states: readonly (Binding & { readonly next: Tensor })[]
  /** Each step takes one row of `value`. */
  readonly sequences: readonly Binding[]
  /** Each step takes the whole of `value`. */
  readonly invariants: readonly Binding[]
  readonly outputs: readonly Tensor[]
}

export const parameterName = (place: number): string => `parameter ${place}`

export const bindingsOf = ({ states, sequences, invariants }: ScanParts): Binding[] => [
  ...states,
  ...sequences,
  ...invariants,
]

/** The next states, and then the outputs. */
export const stepResultsOf = ({ states, outputs }: ScanParts): Tensor[] => [
  ...states.map(({ next }) => next),
  ...outputs,
]

export const partsOf = (operation: ScanOperation, operands: readonly Tensor[]): ScanParts => {
  const { length, reverse, batch, parameters, results, states, sequences } = operation
  const bindings = parameters.map((parameter, place) => ({ parameter, value: operands[place] }))
  return {
    length,
    reverse,
    batch,
    states: bindings.slice(0, states).map((binding, place) => ({ ...binding, next: results[place] })),
    sequences: bindings.slice(states, states + sequences),
    invariants: bindings.slice(states + sequences),
    outputs: results.slice(states),
  }
}

/** The final states of a scan node, and then its stacked outputs. */
export const resultsOf = (scan: Tensor, { length, batch, results, states }: ScanOperation): Tensor[] =>
  results.map(({ shape }, place) =>
    node({ kind: 'result', place }, [scan], [...batch, ...(place < states ? [] : [length]), ...shape]),
  )

/** The same scan, with each state before each step among its outputs. A gradient reads those, and else they are dropped. */
export const withHistory = (parts: ScanParts): ScanParts => {
  const missing = parts.states.map(({ parameter }) => parameter).filter((state) => !parts.outputs.includes(state))
  return { ...parts, outputs: [...parts.outputs, ...missing] }
}

const holdsNumbers = ({ operation }: Tensor): boolean => operation.kind === 'input' || operation.kind === 'constant'

/**
 * Makes the node, and gives its results. The step is closed: each tensor that it reads from outside becomes an invariant,
 * so passes over the outer graph see all that the scan depends on.
 */
export const scanOf = (parts: ScanParts, isOutside: (x: Tensor) => boolean = holdsNumbers): Tensor[] => {
  const { length, reverse, batch } = parts
  const bindings = bindingsOf(parts)
  const bound = new Set(bindings.map(({ parameter }) => parameter))
  const isLeaf = (x: Tensor): boolean => bound.has(x) || isOutside(x)
  const order = postOrder(stepResultsOf(parts), (x) => (isLeaf(x) ? [] : x.operands))
  for (const x of order)
    if (isLeaf(x) && !bound.has(x)) bindings.push({ parameter: x, value: broadcast(x, [...batch, ...x.shape]) })

  const parameters = bindings.map(({ parameter }, place) => input(parameterName(place), parameter.shape))
  const rebuilt = new Map(bindings.map(({ parameter }, place) => [parameter, parameters[place]]))
  for (const current of order.filter((x) => !isLeaf(x))) {
    const operands = current.operands.map((operand) => lookup(rebuilt, operand))
    rebuilt.set(current, node(current.operation, operands, current.shape))
  }
  const results = stepResultsOf(parts).map((result) => lookup(rebuilt, result))
  const [states, sequences] = [parts.states.length, parts.sequences.length]
  const operation = { kind: 'scan', length, reverse, batch, parameters, results, states, sequences } as const
  const operands = bindings.map(({ value }) => value)
  return resultsOf(node(operation, operands, []), operation)
}

/** The nodes of a step that depend on some of its parameters, at once or through the states of earlier steps. */
export const reachedFrom = (parts: ScanParts, parameters: readonly Tensor[]): Set<Tensor> => {
  const reached = dependents(topologicalOrder(stepResultsOf(parts)), parameters)
  const more = parts.states.filter(({ parameter, next }) => reached.has(next) && !reached.has(parameter))
  return more.length === 0 ? reached : reachedFrom(parts, [...parameters, ...more.map(({ parameter }) => parameter)])
}
