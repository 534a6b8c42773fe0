import { lookup } from '../../../dsl/lookup.js'
import { range } from '../../../dsl/tensor/shape.js'
import { copyLoop, type Plan, type Step, type Storage, type View } from '../../compiler/plan.js'
import { memoryAt } from './address.js'
import type { SlicedRoutine } from './arrange.js'
import { Chains } from './chains.js'
import { type Commands, commandsOf } from './dispatch.js'
import { printGather, printScatter } from './indexing.js'
import { printChain, printLoop } from './loops.js'
import type { Matrices } from './matrices.js'
import { type Placed, workspaceOf } from './place.js'
import { printProduct } from './product.js'
import { printRepeat } from './repeat.js'
import { printScan } from './scan.js'
import { type Job, type Round, type Schedule, Shader } from './shader.js'
import { stagesOf } from './stages.js'
import { cholesky, choleskyInverse, solve } from './triangular.js'

const printCount = (counter: number): Job => {
  const shader = new Shader()
  const launch = { kind: 'counter', cost: { flops: 1, numbers: 2 }, element: 'u32' } as const
  return shader.forEach(1, launch, `${memoryAt(counter)}[${shader.given(counter)}]++;`)
}

/** The rounds of independent steps, side by side. */
const together = (all: readonly (readonly Round[])[]): Round[] =>
  range(all.reduce((most, { length }) => Math.max(most, length), 0)).map((turn) =>
    all.flatMap((rounds) => rounds[turn] ?? []),
  )

/** The commands of one run, in submissions of at most `mostWork` estimated operations. */
export const print = ({ plan, stages, addressOf, counter }: Placed, mostWork?: number): Commands => {
  const copy = (source: Storage, target: Storage): Round[] =>
    addressOf(source) === addressOf(target) || target.size === 0
      ? []
      : [[printLoop(copyLoop(source, target), addressOf)]]

  const matricesOf = ({ storage, offset, shape, strides }: View): Matrices => {
    const [[rows, columns], [rowStride, columnStride]] = [shape.slice(-2), strides.slice(-2)]
    const batch = { batch: shape.slice(0, -2), batchStrides: strides.slice(0, -2) }
    return { address: addressOf(storage) + offset, rows, columns, rowStride, columnStride, ...batch }
  }

  const printRoutine = (routine: SlicedRoutine, workspace: number): Round[] => {
    const { operation, operands, slices, triangles } = routine
    if (operation.kind === 'gather') return [[printGather(routine, operation.axis, addressOf)]]
    if ('axis' in operation) return printScatter(routine, operation.axis, addressOf, workspace)
    const [[first, second], result] = [operands.map(matricesOf), matricesOf(routine.result)]
    if (operation.kind === 'matmul') {
      const { left: leftTriangle, right: rightTriangle, result: tiles } = triangles ?? {}
      return [[printProduct({ left: first, right: second, result, leftTriangle, rightTriangle, tiles, slices })]]
    }
    // The other routines work in place, on a copy if their operand is still needed.
    const start = copy(operands[operands.length - 1].storage, routine.result.storage)
    if (operation.kind === 'solve') return [...start, ...solve(first, result, operation.transposed)]
    return [...start, ...(operation.kind === 'cholesky' ? cholesky(result, workspace) : choleskyInverse(result))]
  }

  const updatesOf = ({ updates, inputs }: Plan): Round =>
    [...updates].flatMap(([state, storage]) => copy(storage, lookup(inputs, state)).flat())

  /** The scans of a stage run one after another, and its other steps side by side. */
  const printStage = (stage: readonly Step[]): Schedule<Round> => {
    let end = counter + 1
    const scans: Schedule<Round>[] = []
    const others: Round[][] = []
    const chains = new Chains()
    for (const step of stage) {
      if (step.kind === 'loop') chains.add(step)
      else if (step.kind === 'routine') others.push(printRoutine(step, (end += workspaceOf(step)) - workspaceOf(step)))
      else if (step.kind === 'scan') scans.push(printScan(step, addressOf, counter + 1))
      else scans.push(printRepeat(step, addressOf, stagesOf(step.step.steps).flatMap(printStage), updatesOf(step.step)))
    }
    for (const chain of chains.all) others.push([[printChain(chain, addressOf)]])
    return [...together(others), ...scans.flat()]
  }

  return commandsOf([...stages.flatMap(printStage), updatesOf(plan)], printCount(counter), mostWork)
}
