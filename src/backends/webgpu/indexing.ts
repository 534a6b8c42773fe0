import { sizeOf } from '../../../dsl/tensor/shape.js'
import type { Routine } from '../../compiler/plan.js'
import type { AddressOf } from './accesses.js'
import { memoryAt } from './address.js'
import { type Job, type Round, Shader } from './shader.js'

/** Up to this many positions, reading them all costs less than two more dispatches. */
const fewPositions = 128

/** Both routines move rows between a table [outer, extent, row] and a list [outer, count, row]. */
const sidesOf = ({ operation, operands: [source, positions], result }: Routine, axis: number) => {
  const { shape } = operation.kind === 'scatterAdd' ? result : source
  return { extent: shape[axis], count: positions.storage.size, row: sizeOf(shape.slice(axis + 1)) }
}

const buffersOf = ({ operands, result }: Routine, addressOf: AddressOf): string[] =>
  [...operands, result].map(({ storage }) => memoryAt(addressOf(storage)))

/** Names the sides, and the addresses of `source`, `positions` and `result`. */
const declarations = (shader: Shader, routine: Routine, axis: number, addressOf: AddressOf): string => {
  const [source, positions, result] = [...routine.operands, routine.result].map(({ storage }) => addressOf(storage))
  return Object.entries({ ...sidesOf(routine, axis), source, positions, result })
    .map(([name, value]) => `let ${name} = ${shader.given(value)};`)
    .join('\n')
}

export const printGather = (routine: Routine, axis: number, addressOf: AddressOf): Job => {
  const shader = new Shader()
  const { size } = routine.result.storage
  const [inSource, inPositions, inResult] = buffersOf(routine, addressOf)
  return shader.forEach(
    size,
    { kind: 'loops', cost: { flops: 0, numbers: 2 * size } },
    `${declarations(shader, routine, axis, addressOf)}
    let position = u32(${inPositions}[positions + item / row % count]);
    ${inResult}[result + item] = ${inSource}[source + (item / (row * count) * extent + position) * row + item % row];`,
  )
}

/** The numbers that `printScatter` needs at its `workspace`. */
export const scatterWorkspace = (routine: Routine, axis: number): number => {
  const { extent, count } = sidesOf(routine, axis)
  return count > fewPositions ? extent + count : 0
}

/**
 * WGSL has no atomic floats, and sums in a racing order would differ from run to run. So the updates of each position are
 * first chained together, and then one thread adds them up in the order of the list.
 */
export const printScatter = (routine: Routine, axis: number, addressOf: AddressOf, workspace: number): Round[] => {
  const { extent, count } = sidesOf(routine, axis)
  const [[inSource, inPositions, inResult], inChains] = [buffersOf(routine, addressOf), memoryAt(workspace)]
  const chained = count > fewPositions
  // A chain runs from heads[position] through links[update], and holds each update's place plus 1, so that 0 ends it.
  const named = (shader: Shader): string =>
    `${declarations(shader, routine, axis, addressOf)}\nlet heads = ${shader.given(workspace)};\nlet links = heads + extent;`
  const each = (items: number, element: 'u32' | 'atomic<u32>', body: string): Round => {
    const shader = new Shader()
    const cost = { flops: items, numbers: 2 * items }
    return [shader.forEach(items, { kind: 'scatter', cost, element }, `${named(shader)}\n${body}`)]
  }
  const link = `
    let position = u32(bitcast<f32>(atomicLoad(&${inPositions}[positions + item])));
    atomicStore(&${inChains}[links + item], atomicExchange(&${inChains}[heads + position], item + 1));`
  // Finding each next update walks the whole chain, so a chain longer than √count is slower than reading all positions.
  const alongChain = `
    var length = 0u;
    for (var link = ${inChains}[heads + position]; link != 0 && length * length <= count; link = ${inChains}[links + link - 1]) { length++; }
    if (length * length <= count) {
      for (var last = 0u; length > 0; length--) {
        var next = count;
        for (var link = ${inChains}[heads + position]; link != 0; link = ${inChains}[links + link - 1]) {
          if (link > last) { next = min(next, link); }
        }
        total = addOf(total, bitcast<f32>(${inSource}[first + (next - 1) * row]));
        last = next;
      }
      ${inResult}[result + item] = bitcast<u32>(total);
      return;
    }`
  const sum = `
    let position = item / row % extent;
    let first = source + item / (row * extent) * count * row + item % row;
    var total = 0f;
    ${chained ? alongChain : ''}
    for (var update = 0u; update < count; update++) {
      if (u32(bitcast<f32>(${inPositions}[positions + update])) == position) { total = addOf(total, bitcast<f32>(${inSource}[first + update * row])); }
    }
    ${inResult}[result + item] = bitcast<u32>(total);`
  return [
    ...(chained ? [each(extent, 'u32', `${inChains}[heads + item] = 0;`), each(count, 'atomic<u32>', link)] : []),
    each(routine.result.storage.size, 'u32', sum),
  ]
}
