import { append } from '../../dsl/lookup.js'
import { areAligned, needsOf, type Task } from './cuts.js'
import { DisjointSets } from './disjoint-sets.js'
import type { Storage } from './plan.js'
import type { Target } from './target.js'

/** Steps that one thread runs in turn. If they are cut, it does so for each block. */
export type Chain = readonly Task[]

type Needs = ReturnType<typeof needsOf>

/** Whether one step may follow another on the same thread, with no barrier between them. */
const mayFollow = ({ cut: first }: Task, { cut: second }: Task, storage: Storage): boolean =>
  first && second ? first.blocks === second.blocks && areAligned(first, second, storage) : first === second

/**
 * The earliest stage of each step. It joins the chains there whose results it reads, unless that would put much
 * independent work in a row.
 */
const earliestStages = (tasks: readonly Task[], allNeeds: Needs, { leastPieceWork }: Target): number[] => {
  const sets = new DisjointSets()
  const stageOf: number[] = []
  /** The work of each chain, at the place of its first step; and of the longest path within its chain up to each step. */
  const [totals, paths, longest]: number[][] = [[], [], []]
  let [earliest, latest] = [0, -1]

  allNeeds.forEach((needs, place) => {
    const task = tasks[place]
    // Cut steps wait for one stage, in which the small steps that prepare their parameters run.
    let stage = task.isAlone ? latest + 1 : earliest + (task.cut ? 1 : 0)
    needs.forEach(
      ({ needed, storage }) =>
        (stage = Math.max(stage, stageOf[needed] + (mayFollow(tasks[needed], task, storage) ? 0 : 1))),
    )
    const before = needs.map(({ needed }) => needed).filter((needed) => stageOf[needed] === stage)
    let chains = [...new Set(before.map((needed) => sets.find(needed)))]
    let total = chains.reduce((sum, chain) => sum + totals[chain], task.work)
    let path = task.work + before.reduce((most, needed) => Math.max(most, paths[needed]), 0)
    let critical = chains.reduce((most, chain) => Math.max(most, longest[chain]), path)
    if (!task.cut && total - critical > leastPieceWork) {
      stage++
      chains = []
      total = path = critical = task.work
    }
    for (const chain of chains) sets.join(chain, place)
    totals[place] = longest[place] = 0
    totals[sets.find(place)] = total
    longest[sets.find(place)] = critical
    paths[place] = path
    stageOf[place] = stage
    latest = Math.max(latest, stage)
    if (task.isAlone) earliest = stage + 1
  })
  return stageOf
}

/** Delays each cut step to the chain that first reads its result, which then stays with one thread and lives less long. */
const delayToReaders = (tasks: readonly Task[], allNeeds: Needs, stageOf: number[]): void => {
  /** For each step, the last stage that its readers allow, and the first in which one could follow it in a chain. */
  const [allowed, followed] = [0, 1].map(() => tasks.map(() => Infinity))
  for (let place = tasks.length - 1; place >= 0; place--) {
    if (tasks[place].cut && followed[place] === allowed[place] && allowed[place] < Infinity)
      stageOf[place] = allowed[place]
    allNeeds[place].forEach(({ needed, storage }) => {
      const follows = mayFollow(tasks[needed], tasks[place], storage)
      allowed[needed] = Math.min(allowed[needed], stageOf[place] - (follows ? 0 : 1))
      if (follows) followed[needed] = Math.min(followed[needed], stageOf[place])
    })
  }
}

/** Groups steps into stages of independent chains. */
export const chainsOf = (tasks: readonly Task[], target: Target): Chain[][] => {
  const allNeeds = needsOf(tasks.map(({ step }) => step))
  const stageOf = earliestStages(tasks, allNeeds, target)
  delayToReaders(tasks, allNeeds, stageOf)
  const sets = new DisjointSets()
  allNeeds.forEach((needs, place) =>
    needs.forEach(({ needed }) => stageOf[needed] === stageOf[place] && sets.join(needed, place)),
  )
  const stages: Map<number, Task[]>[] = []
  tasks.forEach((task, place) => append((stages[stageOf[place]] ??= new Map()), sets.find(place), task))
  return stages.flatMap((chains) => [[...chains.values()]])
}
