import { lookup } from '../../dsl/lookup.js'
import { range } from '../../dsl/tensor/shape.js'
import { type Additions, blockSteps, type Window } from './blocks.js'
import type { Chain } from './chains.js'
import type { Blocks } from './cuts.js'
import { planMemory } from './memory-plan.js'
import { loadsOf, readsOf, type Step, type Storage } from './plan.js'
import { withAccesses } from './spaces.js'
import type { TypedTarget } from './target.js'
import { vectorize } from './vector-axis.js'

/** Loops and routines, run in turn on one block. The blocks of a chain share their list of steps, and so their code. */
export interface Part {
  readonly steps: readonly Step[]
  readonly block: number
  /** For a loop below the diagonal, the first of the rows that it visits, and their number. */
  readonly rows?: readonly [start: number, length: number]
}

export interface Setting extends Additions {
  readonly target: TypedTarget
  /** The storages that only one cut chain touches. */
  readonly local: ReadonlySet<Storage>
  /** The storages of partial sums that lie in a workspace instead, where each block has its share. */
  readonly relocated: Map<Storage, Window & { readonly share: number }>
}

/**
 * The parts of a cut chain. Each block has a share of the workspace, in which its temporaries reuse each other's memory.
 * If the blocks are equal, so do their partial sums, and the workspace lasts until those have been added up.
 */
export const partsOf = (chain: Chain, blocks: Blocks, setting: Setting): { parts: Part[]; workspace: Storage } => {
  const { target, allocate, local, windows } = setting
  const outer = new Set(chain.flatMap(({ step }) => readsOf(step)))
  const lengths = new Set([blocks.length, blocks.units - (blocks.count - 1) * blocks.length])
  const versions = [...lengths].map((length) => {
    const block = blockSteps(chain, blocks, length, local, setting)
    const steps = block.steps.flatMap((step) => vectorize(step, target, allocate))
    const sums = new Set(lengths.size === 1 ? block.sums : [])
    const omitted = {
      has: (storage: Storage): boolean => (windows.has(storage) || outer.has(storage)) && !sums.has(storage),
    }
    const none = new Map<never, never>()
    const outputs = new Map([...sums].map((storage) => [`${storage.id}`, storage]))
    const plan = { steps, inputs: none, constants: none, outputs, updates: none }
    return { steps, sums, ...planMemory(plan, target.numberBytes, { omitted }) }
  })
  const perBlock = Math.max(...versions.map(({ bytes }) => bytes)) / target.numberBytes
  const workspace = allocate(blocks.count * perBlock)
  for (const { addresses, sums } of versions) {
    addresses.forEach((address, storage) => {
      const window = { within: workspace, offset: address / target.numberBytes, perBlock }
      if (sums.has(storage)) setting.relocated.set(lookup(windows, storage).within, { ...window, share: storage.size })
      windows.set(storage, window)
    })
  }
  const stepsOf = (block: number): Step[] => versions[block === blocks.count - 1 ? versions.length - 1 : 0].steps
  return { parts: range(blocks.count).map((block) => ({ steps: stepsOf(block), block })), workspace }
}

/** The same step, which reads any relocated partial sums where they now lie. */
export const afterRelocation = (step: Step, { relocated }: Setting): Step => {
  if (step.kind !== 'loop' || !loadsOf(step).some(({ storage }) => relocated.has(storage))) return step
  return withAccesses(step, step.extents, (at) => {
    const window = relocated.get(at.storage)
    if (!window) return at
    const moved = (distance: number): number =>
      Math.floor(distance / window.share) * window.perBlock + (distance % window.share)
    return { storage: window.within, offset: window.offset + moved(at.offset), strides: at.strides.map(moved) }
  })
}
