import { range, sizeOf } from '../../../dsl/tensor/shape.js'
import { reductions } from '../../compiler/arithmetic.js'
import { costOf } from '../../compiler/materialize.js'
import { type Access, loadsOf, type Loop, type Storage, type Store } from '../../compiler/plan.js'
import { addressing, positionsAlong } from './accesses.js'
import { printBody } from './body.js'
import { applied } from './math.js'
import { literal } from './numbers.js'
import { type Cost, type Job, Shader, threads } from './shader.js'

/** A loop whose reductions are all over the same axes. */
export interface SlicedLoop extends Loop {
  /** Each reduction is cut into this many parts, whose results lie one after another in its storage. Default 1. */
  readonly slices?: number
}

/** This many threads keep a large GPU busy. */
export const plentyOfThreads = 2 ** 17
/** A thread is given at least this many terms, since adding up the threads' totals has a cost too. */
const leastRun = 4
/** The totals of this many threads are added by one. */
const fanIn = 16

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
  // A warp of 32 threads should read neighbouring numbers, even where there are results enough for all threads.
  const wanted = Math.max(alongTerms ? 32 : 1, powerAbove(plentyOfThreads / results))
  const room = alongTerms ? threads : threads / Math.min(16, powerAbove(results))
  const lanes = Math.min(room, wanted, powerAbove(terms / leastRun))
  const width = threads / lanes
  return { kept, reduced, results, terms, width, lanes, alongTerms }
}

const costOfLoop = (loop: Loop): Cost => {
  const touched = ({ strides }: Access): number => sizeOf(loop.extents.filter((_, axis) => strides[axis] !== 0))
  const each = loop.body.reduce((total, line) => total + (line.kind === 'apply' ? costOf(line.apply) : 0), 0)
  return {
    flops: sizeOf(loop.extents) * (each + loop.stores.filter(({ combine }) => combine).length),
    numbers: [...loadsOf(loop), ...loop.stores.map(({ at }) => at)].reduce((total, at) => total + touched(at), 0),
  }
}

/** Prints a loop. Each thread adds up some terms of one result, and its lanes then add up their totals. */
export const printLoop = (loop: SlicedLoop, addressOf: (storage: Storage) => number): Job => {
  const { extents, body, stores, slices = 1 } = loop
  const { kept, reduced, results, terms, width, lanes, alongTerms } = layoutOf(loop)
  const shader = new Shader()
  const { placeOf, lineOf } = addressing(shader, addressOf)
  const positionsFrom = (flat: string, axes: readonly number[]): string => positionsAlong(flat, axes, extents)

  const totals = stores.flatMap(({ at, value, combine }, place) =>
    combine ? [{ at, value, name: `total${place}`, ...reductions[combine] }] : [],
  )
  const forTotals = (write: (total: (typeof totals)[number], place: number) => string): string =>
    totals.map(write).join('\n')
  const sums = totals.map(({ name, apply, value }) => ({ name: `${name}Next`, apply, operands: [name, `v${value}`] }))
  const stored = stores.flatMap(({ value, combine }) => (combine ? [] : `v${value}`))
  const work = [
    printBody([...body.map(lineOf), ...sums], [...stored, ...sums.map(({ name }) => name)], sizeOf(extents)),
    ...stores.flatMap(({ at, value, combine }) => (combine ? [] : `${placeOf(at)} = v${value};`)),
    forTotals(({ name }) => `${name} = ${name}Next;`),
  ].join('\n')
  const launch = { kind: 'loops', cost: costOfLoop(loop) } as const
  if (totals.length === 0) return shader.forEach(results, launch, `${positionsFrom('item', kept)}\n${work}`)

  const [groups, length] = [Math.ceil(results / width), Math.ceil(terms / slices)]
  const [laneStep, resultStep] = alongTerms ? [1, lanes] : [width, 1]
  // With the fusion's 16 stores, the totals of all threads just fill the default 16 KiB of workgroup storage.
  const partial = (place: number, lane: string = '0'): string =>
    `partials[${place * threads} + thread + ${lane} * ${laneStep}]`
  /** The first `left` lanes take in the totals of the first `from`. */
  const gather = (from: number, left: number): string => `
    if (lane < ${from}) { ${forTotals(({ name }, place) => `${partial(place)} = ${name};`)} }
    workgroupBarrier();
    if (lane < ${left}) {
      for (var other = ${left}u; other < ${from}; other += ${left}) {
        ${forTotals(({ name, apply }, place) => `${name} = ${applied(apply, [name, partial(place, 'other')])};`)}
      }
    }`
  const gathers = lanes > fanIn ? gather(lanes, lanes / fanIn) + gather(lanes / fanIn, 1) : gather(lanes, 1)
  return shader.launch(
    { ...launch, groups: groups * slices, partials: lanes > 1 ? totals.length * threads : 0 },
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
    ${lanes > 1 ? gathers : ''}
    if (lane > 0 || result >= ${results}u) { return; }
    ${forTotals(({ at, name }) => `${placeOf(at, ` + slice * ${at.storage.size / slices}u`)} = ${name};`)}`,
  )
}
