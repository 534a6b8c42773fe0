import type { Line, Register } from '../lines.js'
import type { Memory } from './encode.js'

/** A register of the function: when it is needed, and where it is while its lines are printed. */
export interface Life {
  readonly register: Register
  /** The lines that touch it, in order. The end of a block touches all that it takes from outside. */
  readonly touches: number[]
  /** The first line that sets it, or −1. */
  setAt: number
  /** The first of the touches that is still to come. */
  cursor: number
  /** The machine register that holds it, or −1; and the one that it had at the start of a block. */
  place: number
  preferred: number
  /** Memory lacks what the machine register holds. */
  isUnsaved: boolean
  home: Memory | undefined
}

/** The lines from a `repeat` or a `when` to its `end`. */
export interface Block {
  readonly start: number
  end: number
  /** The registers from outside that it touches, with a weight for how often. */
  readonly outer: Map<Life, number>
  /** Those of them that it sets. */
  readonly changed: Set<Life>
  /** The most registers of its own that are alive at once. */
  readonly pressure: Record<Register['kind'], number>
  calls: boolean
  isInnermost: boolean
}

export interface Liveness {
  /** By id. */
  readonly lives: readonly Life[]
  /** By the line that opens each. */
  readonly blocks: ReadonlyMap<number, Block>
  /** For each line, the innermost block that it is in. */
  readonly enclosing: readonly (Block | undefined)[]
}

/** A loop is taken to run this many times. */
const turns = 8

const lifeOf = (register: Register): Life => ({
  register,
  touches: [],
  setAt: -1,
  cursor: 0,
  place: -1,
  preferred: -1,
  isUnsaved: false,
  home: undefined,
})

/** The registers from outside a block live to its end, so within it only its own are counted up and down. */
const measurePressure = (blocks: Liveness['blocks'], lives: readonly Life[], length: number): void => {
  const changes = { vector: new Array<number>(length).fill(0), integer: new Array<number>(length).fill(0) }
  for (let id = 0; id < lives.length; id++) {
    const { register, setAt, touches } = lives[id]
    if (setAt < 0) continue
    changes[register.kind][setAt]++
    changes[register.kind][touches[touches.length - 1]]--
  }
  blocks.forEach(({ start, end, pressure }) => {
    for (let place = start + 1, vectors = 0, integers = 0; place < end; place++) {
      if ((vectors += changes.vector[place]) > pressure.vector) pressure.vector = vectors
      if ((integers += changes.integer[place]) > pressure.integer) pressure.integer = integers
    }
  })
}

/** When each register is needed, and what each block needs. */
export const findLiveness = (lines: readonly Line[], registers: readonly Register[]): Liveness => {
  const lives = registers.map(lifeOf)
  const blocks = new Map<number, Block>()
  const enclosing: (Block | undefined)[] = []
  let block: Block | undefined

  const touch = (life: Life, place: number, weight: number, sets: boolean): void => {
    const { touches } = life
    if (touches.length === 0 || touches[touches.length - 1] !== place) touches.push(place)
    if (!block || life.setAt > block.start) return
    block.outer.set(life, (block.outer.get(life) ?? 0) + weight)
    if (sets) block.changed.add(life)
  }
  const close = (ended: Block, place: number): void => {
    const times = lines[ended.start].operation === 'repeat' ? turns : 1
    ended.end = place
    block = enclosing[ended.start]
    if (block) block.calls ||= ended.calls
    ended.outer.forEach((weight, life) => touch(life, place, weight * times, ended.changed.has(life)))
  }

  for (let place = 0; place < lines.length; place++) {
    const { operation, result, operands } = lines[place]
    enclosing.push(block)
    for (let each = 0; each < operands.length; each++) {
      const operand = operands[each]
      if (typeof operand !== 'number') touch(lives[operand.id], place, 1, operation === 'end')
    }
    if (result) {
      const life = lives[result.id]
      if (life.setAt < 0) life.setAt = place
      touch(life, place, 1, true)
    } else if (operation === 'call' && block) block.calls = true
    else if (operation === 'end' && block) close(block, place)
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
      // A condition is kept to the end of its block, so that both ways arrive with the same assignment.
      touch(lives[(operands[0] as Register).id], place, 0, false)
    }
  }
  measurePressure(blocks, lives, lines.length)
  return { lives, blocks, enclosing }
}
