import { range, sizeOf } from '../../../dsl/tensor/shape.js'
import { costOf } from '../../compiler/materialize.js'
import { changesIn, loadsOf, type Scan } from '../../compiler/plan.js'
import { addressing, type AddressOf, positionsAlong } from './accesses.js'
import { memoryAt } from './address.js'
import { printBody } from './body.js'
import { fromCount, toCount } from './numbers.js'
import { type Job, type Round, type Schedule, Shader } from './shader.js'

/** The operations of one thread in one dispatch, which take a GPU some tens of milliseconds. */
const mostSerial = 2 ** 21
/** A thread that waits for memory could have done about this many operations. */
const memoryWait = 100
/** Mesa's lavapipe silently ends all the loops of a shader once they have made 65,535 turns together. */
const mostTurns = 2 ** 15
/** The sine of a large number has a loop of its own, in both the plain and the careful form of a body. */
const turnsPerSine = 14

const flopsOf = ({ body }: Scan): number =>
  body.reduce((total, line) => total + (line.kind === 'apply' ? costOf(line.apply) : 0), 0)

/** The steps that one dispatch takes. */
const chunkOf = (scan: Scan): number => {
  const sines = scan.body.filter((line) => line.kind === 'apply' && ['sin', 'cos'].includes(line.apply)).length
  const most = Math.min(mostSerial / (memoryWait + flopsOf(scan)), mostTurns / (1 + turnsPerSine * sines))
  return Math.min(scan.length, Math.max(1, Math.floor(most)))
}

/** Between the dispatches of a long scan, each member keeps the number of steps that it has taken. */
export const scanWorkspace = (scan: Scan): number => (chunkOf(scan) < scan.length ? sizeOf(scan.batch) : 0)

/** Prints a scan with a small step. Each thread takes one member of the batch, and keeps its states in registers. */
export const printScan = (scan: Scan, addressOf: AddressOf, workspace: number): Schedule<Round> => {
  const { length, reverse, batch, body, states, stores } = scan
  const [members, chunk, changes] = [sizeOf(batch), chunkOf(scan), changesIn(scan)]
  const moved = [...loadsOf(scan), ...stores.map(({ at }) => at)].filter(({ strides }) => strides[0] !== 0)
  const cost = {
    flops: members * chunk * flopsOf(scan),
    numbers: members * (chunk * moved.length + 2 * states.length),
    serial: chunk * (memoryWait + flopsOf(scan)),
  }
  const batchAxes = range(batch.length).map((axis) => axis + 1)
  const results = [...stores.map(({ value }) => `v${value}`), ...states.map(({ next }) => `v${next}`)]

  const jobFor = (isFirst: boolean): Job => {
    const shader = new Shader()
    const { placeOf, lineOf } = addressing(shader, addressOf)
    const lines = body.map(lineOf)
    states.forEach(({ current }, state) => (lines[current] = { name: `v${current}`, given: `state${state}` }))
    const [invariant, changing] = [false, true].map((wanted) => lines.filter((_, place) => changes[place] === wanted))
    const taken = `${memoryAt(workspace)}[${shader.given(workspace)} + item]`
    return shader.forEach(
      members,
      { kind: 'scan', cost },
      `${positionsAlong('item', batchAxes, [length, ...batch])}
      let steps = ${shader.given(length)};
      var start = 0u;
      if (!${shader.flag(isFirst)}) { start = ${toCount(taken)}; }
      let end = min(steps, start + ${shader.given(chunk)});
      ${printBody(invariant, [], 1)}
      ${states.map(({ at }, state) => `var state${state} = ${placeOf(at)};`).join('\n')}
      for (var turn = start; turn < end; turn++) {
        let i0 = ${reverse ? 'steps - 1 - turn' : 'turn'};
        ${printBody(changing, results, members * length)}
        ${stores.map(({ at, value }) => `${placeOf(at)} = v${value};`).join('\n')}
        ${states.map(({ next }, state) => `state${state} = v${next};`).join('\n')}
      }
      ${states.map(({ at }, state) => `${placeOf(at)} = state${state};`).join('\n')}
      if (end < steps) { ${taken} = ${fromCount('end')}; }`,
    )
  }
  const times = Math.ceil(length / chunk) - 1
  return [[jobFor(true)], ...(times > 0 ? [{ times, schedule: [[jobFor(false)]] }] : [])]
}
