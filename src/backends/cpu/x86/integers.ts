import type { Integer, Register as Value } from '../lines.js'
import { at, general32, general64, type Memory, rdx, type Register, xmm, ymm } from './encode.js'
import { wordAt } from './frame.js'
import { eax, integerOperand, type Machine, type LinePrinter } from './machine.js'

type Source = ReturnType<typeof integerOperand>

/** An operation that replaces its left operand by its result: in the result's own register where it can, or else in eax. */
const inPlace =
  (
    write: (machine: Machine, left: Register, right: Source) => void,
    needsEax: boolean = false,
  ): LinePrinter<Integer[]> =>
  (machine, { result, operands }) => {
    const { code, integers } = machine
    const left = operands[0]
    const right = integerOperand(machine, operands[1])
    if (!needsEax && typeof left !== 'number' && operands[1] !== result)
      return write(machine, integers.overwrite(result, left), right)
    code.emit('mov', eax, integerOperand(machine, left))
    write(machine, eax, right)
    code.emit('mov', integers.target(result, operands), eax)
  }

/** A number as an operand of an instruction that takes no immediate. */
const inMemory = ({ constant }: Machine, source: Source): Register | Memory =>
  typeof source === 'number' ? { ...constant(`integer ${source}`, () => Int32Array.of(source)), bytes: 4 } : source

const division = (givesRemainder: boolean): LinePrinter<Integer[]> => {
  const byPowerOfTwo = inPlace(({ code }, left, right) =>
    givesRemainder
      ? code.emit('and', left, ((right as number) - 1) | 0)
      : code.emit('shr', left, 31 - Math.clz32(right as number)),
  )
  // The instruction takes edx too, which may hold the divisor itself.
  const edx = general32[rdx.number]
  const byAny = inPlace((machine, _, right) => {
    const { code } = machine
    code.emit('mov', wordAt(0), edx)
    code.emit('xor', edx, edx)
    code.emit('div', right === edx ? wordAt(0) : inMemory(machine, right))
    if (givesRemainder) code.emit('mov', eax, edx)
    code.emit('mov', edx, wordAt(0))
  }, true)
  return (machine, line) => {
    const divisor = line.operands[1]
    return (typeof divisor === 'number' && (divisor & (divisor - 1)) === 0 ? byPowerOfTwo : byAny)(machine, line)
  }
}

const sum = inPlace(({ code }, left, right) => code.emit('add', left, right))

const add: LinePrinter<Integer[]> = (machine, line) => {
  const { code, integers } = machine
  const left = line.operands[0]
  const right = line.operands[1]
  if (left === line.result) {
    const step = typeof right === 'number' ? right | 0 : integers.read(right)
    return code.emit('add', integers.change(left), step)
  }
  if (typeof left === 'number' || typeof right !== 'number') return sum(machine, line)
  const start = general64[integers.read(left).number]
  code.emit('lea', integers.target(line.result, line.operands), at(start, right | 0))
}

const fromInteger: LinePrinter<Value[]> = ({ code, vectors, integers, width }, { result, operands }) => {
  const target = vectors.target(result, [])
  const words = width === 4 ? target : (target.bytes === 64 ? ymm : xmm)[target.number]
  code.emit('vmovd', xmm[target.number], integers.source(operands[0]))
  code.emit('vpbroadcastd', words, xmm[target.number])
  code.emit(width === 4 ? 'vcvtdq2ps' : 'vcvtdq2pd', target, words)
}

/** The operations on integers. Writing 32 bits of a register clears the rest, so any of them can index memory. */
export const integerPrinters = {
  'integer.add': add,
  'integer.subtract': inPlace(({ code }, left, right) => code.emit('sub', left, right)),
  'integer.multiply': inPlace(({ code }, left, right) =>
    typeof right === 'number' ? code.emit('imul', left, left, right) : code.emit('imul', left, right),
  ),
  'integer.divide': division(false),
  'integer.remainder': division(true),
  'integer.minimum': inPlace((machine, left, right) => {
    machine.code.emit('cmp', left, right)
    machine.code.emit('cmova', left, inMemory(machine, right))
  }),
  'integer.less': inPlace(({ code }, left, right) => {
    code.emit('cmp', left, right)
    code.emit('sbb', left, left)
    code.emit('neg', left)
  }),
  fromInteger,
} as const
