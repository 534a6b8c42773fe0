import { range } from '../../../dsl/tensor/shape.js'
import { needsOf } from '../../compiler/cuts.js'
import { readsOf, type Step, writesOf } from '../../compiler/plan.js'

/** A step that writes this many numbers fills a GPU alone, and running it early would only raise the peak of memory. */
const largeSize = 2 ** 22

const kindOf = (step: Step): string =>
  step.kind !== 'routine' ? step.kind : step.operation.kind === 'gather' ? 'loop' : step.operation.kind

/**
 * Groups steps into stages, whose steps are of one kind and do not depend on each other. This is list scheduling: the
 * ready step with the longest chain after it decides the kind, and all ready steps of that kind go with it.
 */
export const stagesOf = (steps: readonly Step[]): Step[][] => {
  const needs = needsOf(steps).map((needed, place) => {
    const read = new Set(readsOf(steps[place]))
    return [...new Set(needed.flatMap(({ needed: writer, storage }) => (read.has(storage) ? writer : [])))]
  })
  const readers = steps.map((): number[] => [])
  const chains = steps.map(() => 0)
  for (const place of range(steps.length).reverse()) {
    for (const needed of needs[place]) {
      readers[needed].push(place)
      chains[needed] = Math.max(chains[needed], chains[place] + 1)
    }
  }
  const isLarge = steps.map((step) => writesOf(step).some(({ size }) => size >= largeSize))
  const waitingFor = needs.map(({ length }) => length)
  const stages: Step[][] = []
  let ready = range(steps.length).filter((place) => waitingFor[place] === 0)
  while (ready.length > 0) {
    // The earliest step that is left is always ready, so a large step waits for all that came before it.
    const earliest = ready.reduce((least, place) => Math.min(least, place))
    const allowed = ready.filter((place) => place === earliest || !isLarge[place])
    const kind = kindOf(steps[allowed.reduce((best, place) => (chains[place] > chains[best] ? place : best))])
    const chosen = new Set(allowed.filter((place) => kindOf(steps[place]) === kind))
    stages.push([...chosen].map((place) => steps[place]))
    ready = ready.filter((place) => !chosen.has(place))
    for (const reader of [...chosen].flatMap((place) => readers[place]))
      if (--waitingFor[reader] === 0) ready.push(reader)
  }
  return stages
}
