import type { Line, Register } from '../lines.js'

/** The lines from a `repeat` or a `when` to its `end`. */
export interface Block {
  readonly start: number
  end: number
  /** The registers from outside that it touches, with a weight for how often. */
  readonly outer: Map<Register, number>
  /** Those of them that it sets. */
  readonly changed: Set<Register>
  /** The most registers of its own that are alive at once. */
  readonly pressure: Record<Register['kind'], number>
  calls: boolean
  isInnermost: boolean
}

export interface Liveness {
  /** For each register, the lines that touch it, in order. The end of a block touches all that it takes from outside. */
  readonly touches: readonly (readonly number[])[]
  /** By the line that opens each. */
  readonly blocks: ReadonlyMap<number, Block>
  /** For each line, the start of the innermost block that it is in. */
  readonly enclosing: Int32Array
}

/** A loop is taken to run this many times. */
const turns = 8

/** When each register is needed, and what each block needs. */
export const findLiveness = (lines: readonly Line[], registers: readonly Register[]): Liveness => {
  const touches = registers.map((): number[] => [])
  const setAt = new Int32Array(registers.length).fill(-1)
  const enclosing = new Int32Array(lines.length)
  const [blocks, open] = [new Map<number, Block>(), [] as Block[]]
  let block: Block | undefined

  const touch = (register: Register, place: number, weight: number, sets: boolean): void => {
    const own = touches[register.id]
    if (own[own.length - 1] !== place) own.push(place)
    if (!block || setAt[register.id] > block.start) return
    block.outer.set(register, (block.outer.get(register) ?? 0) + weight)
    if (sets) block.changed.add(register)
  }

  lines.forEach(({ operation, result, operands }, place) => {
    enclosing[place] = block?.start ?? -1
    for (const operand of operands) if (typeof operand !== 'number') touch(operand, place, 1, operation === 'end')
    if (result && setAt[result.id] < 0) setAt[result.id] = place
    if (result) touch(result, place, 1, true)
    if (operation === 'call') for (const around of open) around.calls = true
    else if (operation === 'repeat' || operation === 'when') {
      if (block) block.isInnermost = false
      const pressure = { vector: 0, integer: 0 }
      block = {
        start: place,
        end: place,
        outer: new Map(),
        changed: new Set(),
        pressure,
        calls: false,
        isInnermost: true,
      }
      blocks.set(place, block)
      open.push(block)
      // A condition is kept to the end of its block, so that both ways arrive with the same assignment.
      touch(operands[0] as Register, place, 0, false)
    } else if (operation === 'end') {
      const ended = open.pop() as Block
      const { outer, changed, start } = ended
      ended.end = place
      block = open[open.length - 1]
      const times = lines[start].operation === 'repeat' ? turns : 1
      outer.forEach((weight, register) => touch(register, place, weight * times, changed.has(register)))
    }
  })

  /** The registers that each line touches last. */
  const ending = new Array<Register[] | undefined>(lines.length).fill(undefined)
  touches.forEach((own, id) => own.length > 1 && (ending[own[own.length - 1]] ??= []).push(registers[id]))
  for (const { start, end, pressure } of blocks.values()) {
    const alive = { vector: 0, integer: 0 }
    for (let place = start + 1; place < end; place++) {
      const [ended, { result }] = [ending[place], lines[place]]
      if (ended) for (const { id, kind } of ended) if (setAt[id] > start) alive[kind]--
      if (result && setAt[result.id] === place && touches[result.id].length > 1)
        pressure[result.kind] = Math.max(pressure[result.kind], ++alive[result.kind])
    }
  }
  return { touches, blocks, enclosing }
}
