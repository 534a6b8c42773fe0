import { range } from '../../../dsl/tensor/shape.js'
import { needsOf } from '../../compiler/cuts.js'
import { readsOf, type Step, writesOf } from '../../compiler/plan.js'
import { Chains } from './chains.js'

/** A step that writes this many numbers fills a GPU alone, and running it early would only raise the peak of memory. */
const largeSize = 2 ** 22

const kindOf = (step: Step): string =>
  step.kind !== 'routine' ? step.kind : step.operation.kind === 'gather' ? 'loop' : step.operation.kind

/**
 * Groups steps into stages, whose steps are of one kind and depend on each other only within a chain of loops. This is
 * list scheduling: the ready step with the longest path after it decides the kind, and all ready steps of that kind go too.
 */
export const stagesOf = (steps: readonly Step[]): Step[][] => {
  const needs = needsOf(steps).map((needed, place) => {
    const read = new Set(readsOf(steps[place]))
    return [...new Set(needed.flatMap(({ needed: writer, storage }) => (read.has(storage) ? writer : [])))]
  })
  const readers = steps.map((): number[] => [])
  const heights = steps.map(() => 0)
  for (const place of range(steps.length).reverse()) {
    for (const needed of needs[place]) {
      readers[needed].push(place)
      heights[needed] = Math.max(heights[needed], heights[place] + 1)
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
    const kind = kindOf(steps[allowed.reduce((best, place) => (heights[place] > heights[best] ? place : best))])
    const chosen = new Set<number>()
    const chains = new Chains()
    // A loop that becomes ready joins the candidates, and so may follow in the same stage.
    const candidates = allowed.filter((place) => kindOf(steps[place]) === kind)
    for (const place of candidates) {
      const step = steps[place]
      if (step.kind === 'loop' && !chains.add(step)) continue
      chosen.add(place)
      for (const reader of readers[place]) {
        if (--waitingFor[reader] > 0) continue
        ready.push(reader)
        const followsLoops = needs[reader].every((needed) => !chosen.has(needed) || steps[needed].kind === 'loop')
        if (steps[reader].kind === 'loop' && followsLoops && !isLarge[reader]) candidates.push(reader)
      }
    }
    stages.push([...chosen].map((place) => steps[place]))
    ready = ready.filter((place) => !chosen.has(place))
  }
  return stages
}
