import { lookup } from '../../dsl/lookup.js'
import { range } from '../../dsl/tensor/shape.js'
import { type Additions, blockSteps, clearing, windowOn } from './blocks.js'
import type { Chain } from './chains.js'
import { workOf } from './costs.js'
import type { Blocks } from './cuts.js'
import { alignment, planMemory } from './memory-plan.js'
import { withPartialSums } from './partial-sums.js'
import { pieceCount } from './pieces.js'
import { type Access, type Loop, readsOf, type Routine, type Step, type Storage } from './plan.js'
import type { TypedTarget } from './target.js'
import { vectorize } from './vector-axis.js'

/** Loops and routines, run in turn on one block. The blocks of a chain share their list of steps, and so their code. */
export interface Part {
  readonly steps: readonly Step[]
  readonly block: number
  /** For a loop below the diagonal, the first of the rows that it visits, and their number. */
  readonly rows?: readonly [start: number, length: number]
}

/** Pieces that may run side by side, each a list of parts for one thread; or a step that the backend divides itself. */
export type Stage = Step | readonly (readonly Part[])[]

/** Some stages, and what the memory plan must keep apart while they run. */
export interface Staged {
  readonly stages: readonly Stage[]
  readonly steps: readonly Step[]
  readonly workspaces: readonly Storage[]
}

export interface Setting extends Additions {
  readonly target: TypedTarget
  /** The storages that only one cut chain touches. */
  readonly local: ReadonlySet<Storage>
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
  vectorize(whole, setting.target, setting.allocate).map((step) =>
    step.kind === 'loop' && step.belowDiagonal
      ? triangleStages(step, setting)
      : { stages: [step], steps: [step], workspaces: [] },
  )

/** The parts of a cut chain. Each block has a share of the workspace, in which its temporaries reuse each other's memory. */
const partsOf = (chain: Chain, blocks: Blocks, setting: Setting): { parts: Part[]; workspace: Storage } => {
  const { target, allocate, local, windows } = setting
  const outer = new Set(chain.flatMap(({ step }) => readsOf(step)))
  const omitted = { has: (storage: Storage): boolean => windows.has(storage) || outer.has(storage) }
  const lengths = new Set([blocks.length, blocks.units - (blocks.count - 1) * blocks.length])
  const versions = [...lengths].map((length) => {
    const steps = blockSteps(chain, blocks, length, local, setting).flatMap((step) => vectorize(step, target, allocate))
    const none = new Map<never, never>()
    const plan = { steps, inputs: none, constants: none, outputs: none, updates: none }
    return { steps, ...planMemory(plan, target.numberBytes, { omitted }) }
  })
  const perBlock = Math.max(...versions.map(({ bytes }) => bytes)) / target.numberBytes
  const workspace = allocate(blocks.count * perBlock)
  for (const { addresses } of versions) {
    for (const storage of addresses.keys())
      windows.set(storage, { within: workspace, offset: lookup(addresses, storage) / target.numberBytes, perBlock })
  }
  const stepsOf = (block: number): Step[] => versions[block === blocks.count - 1 ? versions.length - 1 : 0].steps
  return { parts: range(blocks.count).map((block) => ({ steps: stepsOf(block), block })), workspace }
}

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
    const own = chain.flatMap(({ step }) => (blocks ? step : vectorize(step, setting.target, setting.allocate)))
    for (const step of own) steps.push(step)
    if (!blocks) return [[{ steps: own, block: 0 }, work]]
    const cut = partsOf(chain, blocks, setting)
    workspaces.push(cut.workspace)
    return cut.parts.map((part) => [part, work / blocks.count])
  })
  return { stages: [packed(parts, setting.target)], steps, workspaces }
}
