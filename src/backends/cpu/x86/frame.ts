import type { Line, Register } from '../lines.js'
import { roundUp } from '../memory.js'
import { at, type Memory, rsp } from './encode.js'
import { findLiveness, type Life, type Liveness } from './liveness.js'
import { opensOrCloses } from './tidy.js'

/** The stack pointer is a multiple of this within every function. */
export const stackAlignment = 64

/** Four bytes of the frame. */
export const wordAt = (offset: number): Memory => at(rsp, offset, undefined, 1, 4)

/** The line that is being printed, what is needed after it, and the slots on the stack of what is not in a register. */
export class Frame {
  place = -1
  readonly liveness: Liveness
  private bytes: number
  private readonly spare: Record<Register['kind'], Memory[]> = { vector: [], integer: [] }

  /** The frame starts with room for the arguments of a call, in which one line may also keep a vector. */
  constructor(
    readonly lines: readonly Line[],
    registers: readonly Register[],
    private readonly vectorBytes: number,
    private readonly constantAt: (constant: NonNullable<Register['constant']>) => Memory,
  ) {
    this.liveness = findLiveness(lines, registers)
    this.bytes = lines.reduce((most, { operands }) => Math.max(most, 4 * operands.length), vectorBytes)
  }

  /** With the return address, a multiple of the alignment. */
  get size(): number {
    return roundUp(this.bytes + 8, stackAlignment) - 8
  }

  /** The next line after this one that touches a register, or −1. */
  nextTouch(life: Life): number {
    const { touches } = life
    while (life.cursor < touches.length && touches[life.cursor] <= this.place) life.cursor++
    return life.cursor < touches.length ? touches[life.cursor] : -1
  }

  /** Nothing after this line reads what the register now holds. */
  isDone(life: Life): boolean {
    const { register, touches } = life
    if (touches.length === 0 || touches[touches.length - 1] <= this.place) return true
    if (!register.isVariable) return false
    const next = this.nextTouch(life)
    const { result, operands } = this.lines[next]
    if (result !== register || operands.includes(register) || opensOrCloses(this.lines[this.place])) return false
    return this.liveness.enclosing[next] === this.liveness.enclosing[this.place]
  }

  /** Where a register's value lies in memory. */
  home(life: Life): Memory {
    const { kind, constant } = life.register
    return (life.home ??= constant ? this.constantAt(constant) : (this.spare[kind].pop() ?? this.newSlot(kind)))
  }

  /** Frees the slot of a register that no later line touches. */
  forget(life: Life): void {
    if (!life.home || life.register.constant || this.nextTouch(life) >= 0) return
    this.spare[life.register.kind].push(life.home)
    life.home = undefined
  }

  private newSlot(kind: Register['kind']): Memory {
    const bytes = kind === 'vector' ? this.vectorBytes : 4
    this.bytes = roundUp(this.bytes, bytes) + bytes
    return kind === 'vector' ? at(rsp, this.bytes - bytes) : wordAt(this.bytes - bytes)
  }
}
