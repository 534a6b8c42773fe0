import type { Line, Register } from '../lines.js'
import { at, type Memory, rsp } from './encode.js'
import { findLiveness, type Liveness } from './liveness.js'

/** The stack pointer is a multiple of this within every function. */
export const stackAlignment = 64

const alignedTo = (bytes: number, unit: number): number => unit * Math.ceil(bytes / unit)

/** The line that is being printed, what is needed after it, and the slots on the stack of what is not in a register. */
export class Frame {
  place = -1
  readonly liveness: Liveness
  private bytes: number
  private readonly cursors: Int32Array
  private readonly slots: (Memory | undefined)[]
  private readonly spare: Record<Register['kind'], Memory[]> = { vector: [], integer: [] }

  /** The frame starts with room for the arguments of a call, in which one line may also keep a vector. */
  constructor(
    readonly lines: readonly Line[],
    registers: readonly Register[],
    private readonly vectorBytes: number,
    private readonly constantAt: (constant: NonNullable<Register['constant']>) => Memory,
  ) {
    this.liveness = findLiveness(lines, registers)
    this.cursors = new Int32Array(registers.length)
    this.slots = new Array<Memory | undefined>(registers.length).fill(undefined)
    this.bytes = lines.reduce((most, { operands }) => Math.max(most, 4 * operands.length), vectorBytes)
  }

  /** With the return address, a multiple of the alignment. */
  get size(): number {
    return alignedTo(this.bytes + 8, stackAlignment) - 8
  }

  /** The next line after this one that touches a register, or Infinity. */
  nextTouch({ id }: Register): number {
    const touches = this.liveness.touches[id]
    while (this.cursors[id] < touches.length && touches[this.cursors[id]] <= this.place) this.cursors[id]++
    return this.cursors[id] < touches.length ? touches[this.cursors[id]] : Infinity
  }

  /** Nothing after this line reads what the register now holds. */
  isDone(register: Register): boolean {
    const next = this.nextTouch(register)
    if (next === Infinity || !register.isVariable) return next === Infinity
    const [{ result, operands }, { enclosing }] = [this.lines[next], this.liveness]
    const { operation } = this.lines[this.place]
    const isPlain = operation !== 'repeat' && operation !== 'when' && operation !== 'end'
    return isPlain && result === register && !operands.includes(register) && enclosing[next] === enclosing[this.place]
  }

  /** Where a register's value lies in memory. */
  home({ id, kind, constant }: Register): Memory {
    return (this.slots[id] ??= constant ? this.constantAt(constant) : (this.spare[kind].pop() ?? this.newSlot(kind)))
  }

  /** Frees the slot of a register that no later line touches. */
  forget(register: Register): void {
    const slot = this.slots[register.id]
    if (!slot || register.constant || this.nextTouch(register) !== Infinity) return
    this.spare[register.kind].push(slot)
    this.slots[register.id] = undefined
  }

  private newSlot(kind: Register['kind']): Memory {
    const bytes = kind === 'vector' ? this.vectorBytes : 4
    this.bytes = alignedTo(this.bytes, bytes) + bytes
    return kind === 'vector' ? at(rsp, this.bytes - bytes) : wordAt(this.bytes - bytes)
  }
}

/** Four bytes of the frame. */
export const wordAt = (offset: number): Memory => ({ ...at(rsp, offset), bytes: 4 })
