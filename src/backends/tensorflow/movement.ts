// TensorFlow's kernels stop at 5 to 8 axes. These operations see any tensor as three: [before, the axis, after].
import type { Reduction } from '../../../dsl/tensor/node.js'
import { range, type Shape, sizeOf } from '../../../dsl/tensor/shape.js'
import { apply, cast, constant, emit, extentType, type Value, view } from './graph.js'

const around = (shape: Shape, axis: number, count: number = 1): Shape => [
  sizeOf(shape.slice(0, axis)),
  sizeOf(shape.slice(axis, axis + count)),
  sizeOf(shape.slice(axis + count)),
]

export const withRank = (shape: Shape, rank: number): Shape => [...range(rank - shape.length).map(() => 1), ...shape]

/** Runs of neighbouring axes that are of one kind. Axes of extent 1 belong to none, and split none. */
export const runsOf = <Kind>(shape: Shape, kindOf: (axis: number) => Kind): { kind: Kind; extent: number }[] => {
  const runs: { kind: Kind; extent: number }[] = []
  for (const [axis, extent] of shape.entries()) {
    const last = runs.at(-1)
    if (extent === 1) continue
    if (last?.kind === kindOf(axis)) last.extent *= extent
    else runs.push({ kind: kindOf(axis), extent })
  }
  return runs
}

export const broadcast = (value: Value, shape: Shape): Value => {
  const given = withRank(value.shape, shape.length)
  const runs = runsOf(shape, (axis) => given[axis] === 1)
  const result = runs.reduceRight((inner, { kind: stretches, extent }, run) => {
    if (!stretches) return inner
    const after = sizeOf(runs.slice(run + 1).map(({ extent }) => extent))
    const before = sizeOf(inner.shape) / after
    const target = [before, extent, after]
    const type = extentType(target)
    return apply('BroadcastTo', [view(inner, [before, 1, after]), constant(type, target)], target, { Tidx: { type } })
  }, value)
  return view(result, shape)
}

export const reduce = (combine: Reduction, value: Value, axes: readonly number[]): Value => {
  const runs = runsOf(value.shape, (axis) => axes.includes(axis))
  const result = runs.reduceRight((inner, { kind: dropped, extent }, run) => {
    if (!dropped) return inner
    const before = sizeOf(runs.slice(0, run).map(({ extent }) => extent))
    const after = sizeOf(inner.shape) / (before * extent)
    const inputs = [view(inner, [before, extent, after]), constant('int32', 1)]
    return apply(combine === 'sum' ? 'Sum' : 'Max', inputs, [before, after])
  }, value)
  const shape = value.shape.filter((_, axis) => !axes.includes(axis))
  return view(result, shape)
}

/** The one operation whose kernels take any number of axes. */
export const transpose = (value: Value, order: readonly number[]): Value => {
  const shape = order.map((axis) => value.shape[axis])
  const moved = order.filter((axis) => value.shape[axis] > 1)
  if (moved.every((axis, place) => place === 0 || axis > moved[place - 1])) return view(value, shape)
  return apply('Transpose', [value, constant('int32', order)], shape)
}

export const slice = (value: Value, axis: number, start: number, extent: number): Value => {
  const whole = around(value.shape, axis)
  const part = whole.with(1, extent)
  const type = extentType(whole)
  const inputs = [view(value, whole), constant(type, [0, start, 0]), constant(type, part)]
  return view(apply('Slice', inputs, part, { Index: { type } }), value.shape.with(axis, extent))
}

export const concat = (parts: readonly Value[], axis: number): Value => {
  if (parts.length === 1) return parts[0]
  const extent = parts.reduce((total, { shape }) => total + shape[axis], 0)
  const shape = parts[0].shape.with(axis, extent)
  const inputs = [...parts.map((part) => view(part, around(part.shape, axis))), constant('int32', 1)]
  return view(apply('ConcatV2', inputs, around(shape, axis), { N: parts.length }), shape)
}

/** int64, because a GPU keeps int32 in the host's memory. */
const indicesOf = (positions: Value): Value => view(cast(positions, 'int64'), [sizeOf(positions.shape)])

export const gather = (value: Value, positions: Value, axis: number): Value => {
  const { type } = value
  const whole = around(value.shape, axis)
  const inputs = [view(value, whole), indicesOf(positions), constant('int32', 1)]
  const attributes = { Tparams: { type }, Tindices: { type: 'int64' }, Taxis: { type: 'int32' } } as const
  const picked = emit({ op: 'GatherV2', inputs, attributes }, type, whole.with(1, sizeOf(positions.shape)))
  return view(picked, value.shape.toSpliced(axis, 1, ...positions.shape))
}

/** The rows at some int32 positions, such as a loop's counter. */
export const rowsAt = (value: Value, positions: Value): Value => {
  const { type, shape } = value
  const inputs = [value, positions, constant('int32', 0)]
  const attributes = { Tparams: { type }, Tindices: { type: 'int32' }, Taxis: { type: 'int32' } } as const
  return emit({ op: 'GatherV2', inputs, attributes }, type, [...positions.shape, ...shape.slice(1)])
}

/** A segment sum works along the first axis, so the indexed axis goes there and back. */
export const scatterAdd = (updates: Value, positions: Value, axis: number, shape: Shape): Value => {
  const [before, count, after] = around(updates.shape, axis, positions.shape.length)
  const byPosition = transpose(view(updates, [before, count, after]), [1, 0, 2])
  const inputs = [byPosition, indicesOf(positions), constant('int32', shape[axis])]
  const sums = apply('UnsortedSegmentSum', inputs, [shape[axis], before, after], { Tindices: { type: 'int64' } })
  return view(transpose(sums, [1, 0, 2]), shape)
}
