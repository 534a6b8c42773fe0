import { sizeOf } from '../../dsl/tensor/shape.js'
import { costOf } from './materialize.js'
import type { Loop, Routine } from './plan.js'
import type { TypedTarget } from './target.js'

/** For each instruction, whether its value changes along an axis. */
export const variesAlong = ({ body }: Loop, axis: number): boolean[] => {
  const varies: boolean[] = []
  body.forEach((line) =>
    varies.push(
      line.kind === 'apply'
        ? line.operands.some((operand) => varies[operand])
        : line.kind !== 'number' && line.at.strides[axis] !== 0,
    ),
  )
  return varies
}

/** Estimated work for one vector of the last axis, in additions. */
export const innerCost = (loop: Loop): number => {
  const varies = variesAlong(loop, loop.extents.length - 1)
  const costs = loop.body.map((line, place) => (!varies[place] ? 0 : line.kind === 'apply' ? costOf(line.apply) : 1))
  return costs.reduce((total, cost) => total + cost, loop.stores.length)
}

/** The work of starting a step, however small. */
export const stepOverhead = 30

/** Multiplications in one product of a batch. For another routine, in a product of its first operand and its result. */
export const multiplicationsOf = ({ operands: [left], result }: Routine): number =>
  sizeOf(left.shape.slice(-2)) * result.shape[result.shape.length - 1]

/** The time of each routine as a share of such a product's. */
const shares = { matmul: 1, solve: 0.6, cholesky: 0.5, choleskyInverse: 0.6 }

/** Estimated work of a step, in vector additions. */
export const workOf = (step: Loop | Routine, { lanes, fusesMultiplyAdd }: TypedTarget): number => {
  if (step.kind === 'loop') {
    const each = step.extents.length === 0 ? step.body.length * lanes : innerCost(step)
    return stepOverhead + (each * sizeOf(step.extents)) / lanes
  }
  const { operation, operands, result, triangles: parts } = step
  if ('axis' in operation) return stepOverhead + 6 * (operation.kind === 'gather' ? result : operands[0]).storage.size
  const halved = operation.kind === 'matmul' && (parts?.left ?? parts?.right ?? parts?.result) ? 0.6 : 1
  const multiplications = sizeOf(result.shape.slice(0, -2)) * multiplicationsOf(step)
  return stepOverhead + (shares[operation.kind] * halved * multiplications) / (fusesMultiplyAdd ? lanes : lanes / 2)
}

/** Estimated work of a product, with the empty lanes at the end of each row, and with packing a right operand whose rows are not contiguous. */
export const productWorkOf = (
  { operands: [, right], result }: Routine,
  { lanes, fusesMultiplyAdd }: TypedTarget,
): number => {
  const [[rows, columns], depth] = [result.shape.slice(-2), right.shape[right.shape.length - 2]]
  const packing = right.strides.at(-1) === 1 ? 0 : depth * columns
  const arithmetic = rows * depth * Math.ceil(columns / lanes) * (fusesMultiplyAdd ? 1 : 2)
  return sizeOf(result.shape.slice(0, -2)) * (arithmetic + packing)
}
