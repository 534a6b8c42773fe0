import { lookup } from '../../../dsl/lookup.js'
import { sizeOf } from '../../../dsl/tensor/shape.js'
import { fuse } from '../../compiler/fuse.js'
import { lower } from '../../compiler/lower.js'
import { planMemory } from '../../compiler/memory-plan.js'
import { copyLoop, type Plan, type Step, type Storage, type View } from '../../compiler/plan.js'
import type { Program } from '../../compiler/program.js'
import { simplify } from '../../compiler/simplify.js'
import { arrange, type SlicedRoutine } from './arrange.js'
import { printGather, printScatter, scatterWorkspace } from './indexing.js'
import { printLoop } from './loops.js'
import type { Matrices } from './matrices.js'
import { printProduct } from './product.js'
import type { Dispatch } from './shader.js'
import { factorise, invert, solve } from './triangular.js'

export const numberBytes = 4

/** A program laid out in one buffer: its storages, and after them a workspace that its routines take turns to use. */
export interface Placed {
  readonly plan: Plan
  /** In numbers, as `workspace` is. */
  addressOf(storage: Storage): number
  readonly workspace: number
  readonly bytes: number
}

const workspaceOf = (step: Step): number => {
  if (step.kind === 'loop') return 0
  if (step.operation.kind === 'scatterAdd') return scatterWorkspace(step, step.operation.axis)
  return step.operation.kind === 'cholesky' ? sizeOf(step.result.shape.slice(0, -2)) : 0
}

export const place = (program: Program): Placed => {
  const plan = arrange(fuse(lower(simplify(program))))
  const { addresses, bytes } = planMemory(plan, numberBytes)
  const needed = plan.steps.reduce((most, step) => Math.max(most, workspaceOf(step)), 1)
  return {
    plan,
    addressOf: (storage) => lookup(addresses, storage) / numberBytes,
    workspace: bytes / numberBytes,
    bytes: bytes + needed * numberBytes,
  }
}

/** The dispatches of one run, in order. */
export const print = ({ plan, addressOf, workspace }: Placed): Dispatch[] => {
  const copy = (source: Storage, target: Storage): Dispatch[] =>
    addressOf(source) === addressOf(target) || target.size === 0 ? [] : [printLoop(copyLoop(source, target), addressOf)]

  const matricesOf = ({ storage, offset, shape, strides }: View): Matrices => {
    const [[rows, columns], [rowStride, columnStride]] = [shape.slice(-2), strides.slice(-2)]
    const batch = { batch: shape.slice(0, -2), batchStrides: strides.slice(0, -2) }
    return { address: addressOf(storage) + offset, rows, columns, rowStride, columnStride, ...batch }
  }

  const printRoutine = (routine: SlicedRoutine): Dispatch[] => {
    const { operation, operands, slices } = routine
    if (operation.kind === 'gather') return [printGather(routine, operation.axis, addressOf)]
    if ('axis' in operation) return printScatter(routine, operation.axis, addressOf, workspace)
    const [[first, second], result] = [operands.map(matricesOf), matricesOf(routine.result)]
    if (operation.kind === 'matmul') return [printProduct({ left: first, right: second, result, slices })]
    // The other routines work in place, on a copy if their operand is still needed.
    const start = copy(operands[operands.length - 1].storage, routine.result.storage)
    if (operation.kind === 'solve') return [...start, ...solve(first, result, operation.transposed)]
    return [...start, ...(operation.kind === 'cholesky' ? factorise(result, workspace) : invert(first, result))]
  }

  return [
    ...plan.steps.flatMap((step) => (step.kind === 'loop' ? printLoop(step, addressOf) : printRoutine(step))),
    ...[...plan.updates].flatMap(([state, storage]) => copy(storage, lookup(plan.inputs, state))),
  ]
}
