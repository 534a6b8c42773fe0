import { sizeOf } from '../../../dsl/tensor/shape.js'
import { reductions } from '../../compiler/arithmetic.js'
import { costOf } from '../../compiler/materialize.js'
import { type Access, loadsOf, type Loop } from '../../compiler/plan.js'
import { type Addressing, addressing, type AddressOf, positionsAlong } from './accesses.js'
import { printBody } from './body.js'
import { type Chain, rowsInGroup } from './chains.js'
import { totalCost } from './dispatch.js'
import { layoutOf, type SlicedLoop } from './layout.js'
import { applied } from './math.js'
import { literal } from './numbers.js'
import { type Cost, type Job, type Launch, Shader, threads } from './shader.js'

/** The totals of this many threads are added by one. */
const fanIn = 16

const costOfLoop = (loop: Loop): Cost => {
  const touched = ({ strides }: Access): number => sizeOf(loop.extents.filter((_, axis) => strides[axis] !== 0))
  const each = loop.body.reduce((total, line) => total + (line.kind === 'apply' ? costOf(line.apply) : 0), 0)
  return {
    flops: sizeOf(loop.extents) * (each + loop.stores.filter(({ combine }) => combine).length),
    numbers: [...loadsOf(loop), ...loop.stores.map(({ at }) => at)].reduce((total, at) => total + touched(at), 0),
  }
}

/** The results that a workgroup computes at once, as WGSL: from `first` on, and below `end`. */
interface Share {
  readonly first: string
  readonly end: string
  readonly slice: string
}

/** Each thread adds up some terms of one result, and its lanes then add up their totals. */
const printShare = (loop: SlicedLoop, { placeOf, lineOf }: Addressing, { first, end, slice }: Share): string => {
  const { extents, body, stores, slices = 1 } = loop
  const { kept, reduced, terms, width, lanes, alongTerms } = layoutOf(loop)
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
  if (totals.length === 0)
    return `let result = ${first} + thread;\nif (result < ${end}) {\n${positionsFrom('result', kept)}\n${work}\n}`

  const length = Math.ceil(terms / slices)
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
  return `let result = ${first} + thread / ${resultStep}u % ${width}u;
    let lane = thread / ${laneStep}u % ${lanes}u;
    ${positionsFrom('result', kept)}
    ${forTotals(({ name, identity }) => `var ${name} = ${literal(identity)};`)}
    let end = select(0u, min(${terms}u, (${slice} + 1) * ${length}u), result < ${end});
    for (var term = ${slice} * ${length}u + lane; term < end; term += ${lanes}u) {
      ${positionsFrom('term', reduced)}
      ${work}
    }
    ${lanes > 1 ? gathers : ''}
    if (lane == 0 && result < ${end}) {
      ${forTotals(({ at, name }) => `${placeOf(at, ` + ${slice} * ${at.storage.size / slices}u`)} = ${name};`)}
    }`
}

const launchOf = (loops: readonly SlicedLoop[], groups: number): Launch => ({
  kind: 'loops',
  groups,
  cost: totalCost(loops.map((loop) => ({ cost: costOfLoop(loop) }))),
  partials: Math.max(
    ...loops.map((loop) =>
      layoutOf(loop).lanes > 1 ? threads * loop.stores.filter(({ combine }) => combine).length : 0,
    ),
  ),
})

export const printLoop = (loop: SlicedLoop, addressOf: AddressOf): Job => {
  const { results, width, terms } = layoutOf(loop)
  const [shader, groups, { slices = 1 }] = [new Shader(), Math.ceil(results / width), loop]
  // A loop with no reduction has the same code for any length of its first axis.
  const end = terms === 1 ? shader.given(results) : `${results}u`
  const share =
    slices > 1
      ? { first: `group % ${groups}u * ${width}u`, end, slice: `(group / ${groups}u)` }
      : { first: `group * ${width}u`, end, slice: '0u' }
  return shader.launch(launchOf([loop], groups * slices), printShare(loop, addressing(shader, addressOf), share))
}

/** Each workgroup takes its own rows through the loops, and waits for its stores between them. */
export const printChain = (chain: Chain, addressOf: AddressOf): Job => {
  const { loops, rows } = chain
  if (loops.length === 1) return printLoop(loops[0], addressOf)
  const [shader, rowsInEach] = [new Shader(), rowsInGroup(chain)]
  const accesses = addressing(shader, addressOf)
  const parts = loops.map((loop) => {
    const { results, width, lanes } = layoutOf(loop)
    const own = (results / rows) * rowsInEach
    const share = { first: `group * ${own}u + start`, end: `min(${results}u, (group + 1) * ${own}u)`, slice: '0u' }
    return `for (var start = 0u; start < ${Math.min(own, results)}u; start += ${width}u) {
      ${printShare(loop, accesses, share)}
      ${lanes > 1 ? 'workgroupBarrier();' : ''}
    }`
  })
  return shader.launch(launchOf(loops, Math.ceil(rows / rowsInEach)), parts.join('\nstorageBarrier();\n'))
}
