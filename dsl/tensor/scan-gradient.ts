import { zeros } from './creation.js'
import { add, mul } from './elementwise.js'
import { placeholder, type ScanOperation, type Tensor } from './node.js'
import { sumOfAll } from './reduction.js'
import { type Binding, bindingsOf, partsOf, reachedFrom, resultsOf, scanOf, withHistory } from './scan-node.js'

export type Differentiate = (value: Tensor, variables: readonly Tensor[]) => Tensor[]

/**
 * The gradient of a scan is a scan the other way. Each of its steps computes the forward step again from the stored state,
 * and pulls back through it. Its states are the gradients of the states, and the running sums of those of the invariants.
 */
export const pullBackScan = (
  scan: Tensor,
  operation: ScanOperation,
  ofResults: ReadonlyMap<number, Tensor>,
  varying: ReadonlySet<Tensor>,
  differentiate: Differentiate,
): (Tensor | undefined)[] => {
  const parts = partsOf(operation, scan.operands)
  const { states, sequences, invariants, outputs } = parts
  const bindings = bindingsOf(parts)
  const sources = bindings.filter(({ value }) => varying.has(value)).map(({ parameter }) => parameter)
  const reached = reachedFrom(parts, sources)
  const isReached = ({ parameter }: Binding): boolean => reached.has(parameter)

  const seedOf = (result: Tensor, value: Tensor): Binding & { result: Tensor } => ({
    result,
    value,
    parameter: placeholder(result.shape),
  })
  const stateSeeds = states.flatMap((state, place) =>
    isReached(state) ? seedOf(state.next, ofResults.get(place) ?? zeros(state.value.shape)) : [],
  )
  const outputSeeds = outputs.flatMap((output, place) => {
    const gradient = ofResults.get(states.length + place)
    return gradient && reached.has(output) ? seedOf(output, gradient) : []
  })
  const weighted = sumOfAll([...stateSeeds, ...outputSeeds].map(({ result, parameter }) => mul(parameter, result)))
  // In the order of the backward scan's results.
  const variables = [...states, ...invariants, ...sequences].filter(isReached).map(({ parameter }) => parameter)
  const gradients = differentiate(weighted, variables)

  const totals = invariants.filter(isReached).map(({ parameter, value }, place) => {
    const total = placeholder(parameter.shape)
    return { parameter: total, value: zeros(value.shape), next: add(total, gradients[stateSeeds.length + place]) }
  })
  const stacked = resultsOf(scan, operation).slice(states.length)
  const history = states.map(({ parameter }) => ({ parameter, value: stacked[outputs.indexOf(parameter)] }))
  const backward = scanOf(
    withHistory({
      ...parts,
      reverse: !parts.reverse,
      states: [...stateSeeds.map((seed, place) => ({ ...seed, next: gradients[place] })), ...totals],
      sequences: [...history, ...sequences, ...outputSeeds],
      outputs: gradients.slice(stateSeeds.length + totals.length),
    }),
  )
  return bindings.map(({ parameter }) => backward[variables.indexOf(parameter)])
}
