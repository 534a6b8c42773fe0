import type { Target } from '../../../compiler/target.js'
import type { Integer, Line, Register as Value } from '../lines.js'
import type { Allocator } from './allocator.js'
import { at, type Encoder, general32, general64, type Label, type Memory, r15, rax, type Register } from './encode.js'
import type { Frame } from './frame.js'

/** It holds the address of the program's memory in every function. */
export const base = r15

/** Any line may use it, and no value stays in it. */
export const eax = general32[rax.number]

/** What the functions of one program share. */
export interface Linker {
  readonly code: Encoder
  readonly target: Target
  /** Read-only bytes after the code. Equal keys mean equal bytes. */
  constant(key: string, bytes: () => ArrayBufferView): Memory
  functionAt(name: string): Label
  /** The routine that replaces each number of the vector at the stack pointer by its sine or cosine. */
  libraryAt(name: 'sin' | 'cos', width: number): Label
}

/** What the lines of one function are printed with. */
export interface Machine extends Linker {
  readonly frame: Frame
  readonly vectors: Allocator
  readonly integers: Allocator
  /** Bytes in a number. */
  readonly width: number
  /** AVX-512: comparisons give mask registers. */
  readonly hasMasks: boolean
}

/** A line whose operands are known to be of this type, with a result if its operation has one. */
export type LineOf<Operands> = Omit<Line, 'operands' | 'result'> & {
  readonly operands: Operands
  readonly result: Value
}

export type LinePrinter<Operands = Value[]> = (machine: Machine, line: LineOf<Operands>) => void

export const integerOperand = ({ integers }: Machine, value: Integer): Register | Memory | number =>
  typeof value === 'number' ? value | 0 : integers.source(value)

/** The memory at an address plus a pointer, and at some bytes past it. A displacement has a sign, so it ends at 2 GiB. */
export const reach = (machine: Machine, address: number, pointer: Integer, span = 64): ((bytes: number) => Memory) => {
  const isFixed = typeof pointer === 'number'
  const start = isFixed ? address + (pointer >>> 0) : address
  const index = isFixed ? undefined : general64[machine.integers.read(pointer).number]
  if (start + span < 2 ** 31) return (bytes) => at(base, start + bytes, index)
  return (bytes) => {
    machine.code.emit('mov', rax, BigInt(start + bytes))
    if (index) machine.code.emit('add', rax, index)
    return at(base, 0, rax)
  }
}
