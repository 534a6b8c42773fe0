import { lookup } from '../../../dsl/lookup.js'
import { sizeOf } from '../../../dsl/tensor/shape.js'
import { fuse } from '../../compiler/fuse.js'
import { unfusedPlanFor } from '../../compiler/planning.js'
import { transposeInProducts } from '../../compiler/redirect.js'
import { planMemory, withinSegment } from '../../compiler/memory-plan.js'
import type { Plan, Step, Storage } from '../../compiler/plan.js'
import type { Program } from '../../compiler/program.js'
import { simplify } from '../../compiler/simplify.js'
import { useTriangles } from '../../compiler/triangles.js'
import { addressIn, numberBytes } from './address.js'
import { arrange } from './arrange.js'
import { scatterWorkspace } from './indexing.js'
import { scanWorkspace } from './scan.js'
import { stagesOf } from './stages.js'

/** Adam's updates of some dozens of scalar parameters would otherwise be a chain of dispatches, of one thread each. */
const scalarRoom = 4

/** A program laid out in buffers: its storages, and then a counter and a workspace that its stages take turns to use. */
export interface Placed {
  readonly plan: Plan
  readonly stages: readonly (readonly Step[])[]
  addressOf(storage: Storage): number
  /** The address of the number of submissions that have run to their end, as a u32. */
  readonly counter: number
  /** The bytes of each buffer. One is above the limit only if a single storage is. */
  readonly buffers: readonly number[]
}

export const workspaceOf = (step: Step): number => {
  if (step.kind === 'loop') return 0
  if (step.kind === 'scan') return scanWorkspace(step)
  if (step.kind === 'repeat') return workspaceFor(stagesOf(step.step.steps))
  if (step.operation.kind === 'scatterAdd') return scatterWorkspace(step, step.operation.axis)
  return step.operation.kind === 'cholesky' ? sizeOf(step.result.shape.slice(0, -2)) : 0
}

const workspaceFor = (stages: Placed['stages']): number =>
  stages
    .map((stage) => stage.reduce((total, step) => total + workspaceOf(step), 0))
    .reduce((most, needed) => Math.max(most, needed), 0)

export const place = (program: Program, bufferBytes: number): Placed => {
  const fused = fuse(transposeInProducts(unfusedPlanFor(simplify(program))), scalarRoom)
  // Half of a loop would save little beside the n³ of the routines, and would take two more dispatches.
  const plan = arrange(useTriangles(fused, 'routines'))
  const stages = stagesOf(plan.steps)
  const { addresses, bytes } = planMemory(plan, numberBytes, { stages, segmentBytes: bufferBytes })
  const workspace = workspaceFor(stages)

  const buffers: number[] = []
  const claim = (start: number, size: number): number => {
    const [buffer, offset] = [Math.floor(start / bufferBytes), start % bufferBytes]
    buffers[buffer] = Math.max(buffers[buffer] ?? 0, offset + Math.max(1, size) * numberBytes)
    return addressIn(buffer, offset / numberBytes)
  }
  const claimed = new Map([...addresses].map(([storage, start]) => [storage, claim(start, storage.size)]))
  const counter = claim(withinSegment(bytes, (1 + workspace) * numberBytes, bufferBytes), 1 + workspace)
  return {
    plan,
    stages,
    addressOf: (storage) => lookup(claimed, storage),
    counter,
    buffers: Array.from(buffers, (size) => size ?? 0),
  }
}
