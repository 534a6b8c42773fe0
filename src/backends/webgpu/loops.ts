import { range, sizeOf, stridesOf } from '../../../dsl/tensor/shape.js'
import { reductions } from '../../compiler/arithmetic.js'
import type { Access, Affine, Instruction, Loop, Storage, Store } from '../../compiler/plan.js'
import { applied, literal } from './math.js'
import { type Dispatch, Shader } from './shader.js'

/** A loop whose reductions are all over the same axes. */
export interface SlicedLoop extends Loop {
  /** Each reduction is cut into this many parts, whose results lie one after another in its storage. Default 1. */
  readonly slices?: number
}

/** With the fusion's 16 stores, the totals of so many threads just fill the default 16 KiB of workgroup storage. */
const mostThreads = 256
const mostLanes = 64
/** This many results keep a large GPU busy, with no need to share each among threads. */
const plentyOfResults = 2 ** 15

const powerAbove = (count: number): number => 2 ** Math.ceil(Math.log2(Math.max(1, count)))

export const reducedAxesOf = ({ at, combine }: Store): number[] =>
  combine ? range(at.strides.length).filter((axis) => at.strides[axis] === 0) : []

interface Layout {
  readonly kept: readonly number[]
  readonly reduced: readonly number[]
  /** Positions along the kept axes, and along the reduced ones. */
  readonly results: number
  readonly terms: number
  /** A workgroup has `width` results, and `lanes` threads for each. */
  readonly width: number
  readonly lanes: number
  /** Neighbouring threads take neighbouring terms, and not neighbouring results. */
  readonly alongTerms: boolean
}

/** Neighbouring threads move along the last axis, where most accesses are contiguous. */
export const layoutOf = ({ extents, stores }: Loop): Layout => {
  const reduced = stores.map(reducedAxesOf).find((axes) => axes.length > 0) ?? []
  const kept = range(extents.length).filter((axis) => !reduced.includes(axis))
  const [results, terms] = [kept, reduced].map((axes) => sizeOf(axes.map((axis) => extents[axis])))
  const alongTerms = reduced.includes(extents.length - 1)
  const room = alongTerms ? mostLanes : results >= plentyOfResults ? 1 : mostThreads / Math.min(16, powerAbove(results))
  const lanes = Math.min(mostLanes, room, powerAbove(terms / 8))
  const width = Math.min(mostThreads / lanes, powerAbove(results))
  return { kept, reduced, results, terms, width, lanes, alongTerms }
}

/** Prints a loop. Each thread adds up some terms of one result, and the first of its lanes adds up their totals. */
export const printLoop = (loop: SlicedLoop, addressOf: (storage: Storage) => number): Dispatch => {
  const { extents, body, stores, slices = 1 } = loop
  const { kept, reduced, results, terms, width, lanes, alongTerms } = layoutOf(loop)
  const shader = new Shader()
  const starts = new Map<Storage, string>()

  const indexOf = ({ offset, strides }: Affine): string =>
    [`${offset}u`, ...strides.flatMap((stride, axis) => (stride === 0 ? [] : `i${axis} * ${stride}u`))].join(' + ')
  const placeOf = (at: Access, further: string = ''): string => {
    if (!starts.has(at.storage)) starts.set(at.storage, shader.given(addressOf(at.storage)))
    return `memory[${starts.get(at.storage)} + ${indexOf(at)}${further}]`
  }
  const positionsFrom = (flat: string, axes: readonly number[]): string =>
    stridesOf(axes.map((axis) => extents[axis]))
      .map((step, place) => `let i${axes[place]} = ${flat} / ${step}u${place ? ` % ${extents[axes[place]]}u` : ''};`)
      .join('\n')
  const valueOf = (line: Instruction): string => {
    switch (line.kind) {
      case 'number':
        return literal(line.value)
      case 'position':
        return `f32(${indexOf(line.at)})`
      case 'load':
        return placeOf(line.at)
      case 'apply':
        return applied(
          line.apply,
          line.operands.map((operand) => `v${operand}`),
        )
    }
  }

  const totals = stores.flatMap(({ at, value, combine }, place) =>
    combine ? [{ at, value, name: `total${place}`, ...reductions[combine] }] : [],
  )
  const forTotals = (write: (total: (typeof totals)[number]) => string): string => totals.map(write).join('\n')
  const work = [
    ...body.map((line, place) => `let v${place} = ${valueOf(line)};`),
    ...stores.flatMap(({ at, value, combine }) => (combine ? [] : `${placeOf(at)} = v${value};`)),
    forTotals(({ name, apply, value }) => `${name} = ${applied(apply, [name, `v${value}`])};`),
  ].join('\n')
  if (totals.length === 0) return shader.forEach(results, `${positionsFrom('item', kept)}\n${work}`)

  const [groups, length] = [Math.ceil(results / width), Math.ceil(terms / slices)]
  const [laneStep, resultStep] = alongTerms ? [1, lanes] : [width, 1]
  const gather = `
    ${forTotals(({ name }) => `${name}s[thread] = ${name};`)}
    workgroupBarrier();
    if (lane > 0) { return; }
    for (var other = 1u; other < ${lanes}; other++) {
      ${forTotals(({ name, apply }) => `${name} = ${applied(apply, [name, `${name}s[thread + other * ${laneStep}]`])};`)}
    }`
  const shared = Object.fromEntries(lanes > 1 ? totals.map(({ name }) => [`${name}s`, width * lanes]) : [])
  return shader.launch(
    { groups: groups * slices, threads: width * lanes, shared },
    `let slice = group / ${groups}u;
    let result = group % ${groups}u * ${width}u + thread / ${resultStep}u % ${width}u;
    let lane = thread / ${laneStep}u % ${lanes}u;
    ${positionsFrom('result', kept)}
    ${forTotals(({ name, identity }) => `var ${name} = ${literal(identity)};`)}
    let end = select(0u, min(${terms}u, (slice + 1) * ${length}u), result < ${results}u);
    for (var term = slice * ${length}u + lane; term < end; term += ${lanes}u) {
      ${positionsFrom('term', reduced)}
      ${work}
    }
    ${lanes > 1 ? gather : ''}
    if (result >= ${results}u) { return; }
    ${forTotals(({ at, name }) => `${placeOf(at, ` + slice * ${at.storage.size / slices}u`)} = ${name};`)}`,
  )
}
