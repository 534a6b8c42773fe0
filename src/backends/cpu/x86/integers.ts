import type { Integer, Register as Value } from '../lines.js'
import { at, general32, general64, rdx, rsp, xmm, ymm } from './encode.js'
import { wordAt } from './frame.js'
import { eax, integerOperand, type Machine, type Printer } from './machine.js'

type Source = ReturnType<typeof integerOperand>

/** An operation that starts with its left operand in eax, and leaves its result there. */
const inAccumulator =
  (write: (machine: Machine, right: Source) => void): Printer<Integer[]> =>
  (machine, { result, operands }) => {
    const { code, integers } = machine
    code.emit('mov', eax, integerOperand(machine, operands[0]))
    write(machine, integerOperand(machine, operands[1]))
    code.emit('mov', integers.target(result, operands), eax)
  }

/** A number as an operand of an instruction that takes no immediate. */
const inMemory = ({ code }: Machine, source: Source): Source => {
  if (typeof source === 'number') code.emit('mov', wordAt(8), source)
  return typeof source === 'number' ? wordAt(8) : source
}

const division = (givesRemainder: boolean): Printer<Integer[]> =>
  inAccumulator((machine, right) => {
    const { code } = machine
    if (typeof right === 'number' && (right & (right - 1)) === 0)
      return givesRemainder ? code.emit('and', eax, (right - 1) | 0) : code.emit('shr', eax, 31 - Math.clz32(right))
    // The instruction takes edx too, which may hold the divisor itself.
    const edx = general32[rdx.number]
    code.emit('mov', wordAt(0), edx)
    code.emit('xor', edx, edx)
    code.emit('div', right === edx ? wordAt(0) : inMemory(machine, right))
    if (givesRemainder) code.emit('mov', eax, edx)
    code.emit('mov', edx, at(rsp))
  })

const sum = inAccumulator(({ code }, right) => code.emit('add', eax, right))

const add: Printer<Integer[]> = (machine, line) => {
  const { code, integers } = machine
  const [left, right] = line.operands
  if (left === line.result) {
    const step = typeof right === 'number' ? right | 0 : integers.read(right)
    return code.emit('add', integers.change(left), step)
  }
  if (typeof left === 'number' || typeof right !== 'number') return sum(machine, line)
  const start = general64[integers.read(left).number]
  code.emit('lea', integers.target(line.result, line.operands), at(start, right | 0))
}

const fromInteger: Printer<Value[]> = ({ code, vectors, integers, width }, { result, operands }) => {
  const target = vectors.target(result, [])
  const words = width === 4 ? target : (target.bytes === 64 ? ymm : xmm)[target.number]
  code.emit('vmovd', xmm[target.number], integers.source(operands[0]))
  code.emit('vpbroadcastd', words, xmm[target.number])
  code.emit(width === 4 ? 'vcvtdq2ps' : 'vcvtdq2pd', target, words)
}

/** The operations on integers. Writing 32 bits of a register clears the rest, so any of them can index memory. */
export const integerPrinters = {
  'integer.add': add,
  'integer.subtract': inAccumulator(({ code }, right) => code.emit('sub', eax, right)),
  'integer.multiply': inAccumulator(({ code }, right) =>
    typeof right === 'number' ? code.emit('imul', eax, eax, right) : code.emit('imul', eax, right),
  ),
  'integer.divide': division(false),
  'integer.remainder': division(true),
  'integer.minimum': inAccumulator((machine, right) => {
    machine.code.emit('cmp', eax, right)
    machine.code.emit('cmova', eax, inMemory(machine, right))
  }),
  'integer.less': inAccumulator(({ code }, right) => {
    code.emit('cmp', eax, right)
    code.emit('sbb', eax, eax)
    code.emit('neg', eax)
  }),
  fromInteger,
} as const
