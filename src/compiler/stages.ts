import { range } from '../../dsl/tensor/shape.js'
import { clearing, windowOn } from './blocks.js'
import type { Chain } from './chains.js'
import { workOf } from './costs.js'
import { alignment } from './memory-plan.js'
import { withPartialSums } from './partial-sums.js'
import { pieceCount } from './pieces.js'
import type { Access, Loop, Routine, Step, Storage } from './plan.js'
import type { TypedTarget } from './target.js'
import { vectorize } from './vector-axis.js'
import { afterRelocation, type Part, partsOf, type Setting } from './workspaces.js'

export type { Part }

/** Pieces that may run side by side, each a list of parts for one thread; or a step that the backend divides itself. */
export type Stage = Step | readonly (readonly Part[])[]

/** Some stages, and what the memory plan must keep apart while they run. */
export interface Staged {
  readonly stages: readonly Stage[]
  readonly steps: readonly Step[]
  readonly workspaces: readonly Storage[]
}

/** Each block writes its partial sums on cache lines of its own. */
export const splitAlong = <Whole extends Loop | Routine>(
  step: Whole,
  axis: number,
  parts: number,
  { allocate, target }: Pick<Setting, 'allocate' | 'target'>,
): { step: Whole; totals: Loop[] } => {
  if (step.kind === 'routine' && axis < step.result.shape.length) return { step, totals: [] }
  const only = ({ strides }: Access): boolean => strides[axis] === 0
  return withPartialSums(step, parts, allocate, { only, unit: alignment / target.numberBytes })
}

/** Row i below the diagonal has i entries, so equal shares end at rows in the ratio of square roots. */
const triangleStages = (whole: Loop, setting: Setting): Staged => {
  const { target, allocate } = setting
  const [rows] = whole.extents
  const sums = whole.stores.reduce((total, { at }) => total + (at.strides[0] === 0 ? at.storage.size : 0), 0)
  const work = workOf(whole, target)
  // Combining partial sums must stay a small part of the work.
  const room = Math.min(target.ownCacheBytes, work) / Math.max(1, sums * target.numberBytes)
  const count = pieceCount(work, target.leastPieceWork, Math.min(8, target.mostPieces, room))
  const { step: split, totals } = count > 1 ? splitAlong(whole, 0, count, setting) : { step: whole, totals: [] }
  const cleared = split.stores.filter(({ at, combine }) => combine && at.strides[0] !== 0)
  const stores = split.stores.map((store) => {
    const { at } = store
    if (at.strides[0] !== 0) return store.combine ? { ...store, continues: true } : store
    const share = at.storage.size / count
    return { ...store, at: { ...at, storage: windowOn(at.storage, share, share, setting) } }
  })
  const steps = [{ ...split, stores }]
  const edge = (block: number): number => Math.round(rows * Math.sqrt(block / count))
  const inTurn = (loops: readonly Loop[]): Step[] => loops.flatMap((loop) => vectorize(loop, target, allocate))
  const [before, after] = [inTurn(cleared.map((store) => clearing(split, store))), inTurn(totals)]
  const pieces = range(count).map((block): Part[] => [
    { steps, block, rows: [edge(block), edge(block + 1) - edge(block)] },
  ])
  return { stages: [...before, pieces, ...after], steps: [split, ...before, ...after], workspaces: [] }
}

export const stagesAlone = (whole: Step, setting: Setting): Staged[] =>
  vectorize(afterRelocation(whole, setting), setting.target, setting.allocate).map((step) =>
    step.kind === 'loop' && step.belowDiagonal
      ? triangleStages(step, setting)
      : { stages: [step], steps: [step], workspaces: [] },
  )

/** The largest parts come first, so that threads finish together, and small ones share a piece. */
const packed = (parts: readonly (readonly [Part, work: number])[], target: TypedTarget): Part[][] => {
  const total = parts.reduce((sum, [, work]) => sum + work, 0)
  const least =
    total < 2 * target.leastPieceWork
      ? Infinity
      : Math.max(target.leastPieceWork / 2, total / (1.01 * target.mostPieces))
  const pieces: Part[][] = []
  let filled = Infinity
  for (const [part, work] of parts.toSorted((first, second) => second[1] - first[1])) {
    if (filled >= least && pieces.length < target.mostPieces) {
      pieces.push([])
      filled = 0
    }
    pieces[pieces.length - 1].push(part)
    filled += work
  }
  return pieces
}

/** The stage that runs some independent chains side by side. */
export const stageTogether = (chains: readonly Chain[], setting: Setting): Staged => {
  const [steps, workspaces]: [Step[], Storage[]] = [[], []]
  const parts = chains.flatMap((chain): (readonly [Part, number])[] => {
    const work = chain.reduce((total, task) => total + task.work, 0)
    const blocks = chain[0].cut?.blocks
    const own = chain.flatMap(({ step }) =>
      blocks ? step : vectorize(afterRelocation(step, setting), setting.target, setting.allocate),
    )
    for (const step of own) steps.push(step)
    if (!blocks) return [[{ steps: own, block: 0 }, work]]
    const cut = partsOf(chain, blocks, setting)
    workspaces.push(cut.workspace)
    return cut.parts.map((part) => [part, work / blocks.count])
  })
  return { stages: [packed(parts, setting.target)], steps, workspaces }
}
