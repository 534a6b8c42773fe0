import { bytesPerNumber } from '../../../precision.js'
import type { Integer, Line, Operation, Register as Value, WrittenFunction } from '../lines.js'
import { accessPrinters } from './accesses.js'
import { Allocator, type Assignment } from './allocator.js'
import { arithmeticPrinters } from './arithmetic.js'
import { at, general32, type Label, newLabel, rax, rsp, ymm, zmm } from './encode.js'
import { Frame, wordAt } from './frame.js'
import { integerPrinters } from './integers.js'
import type { Block } from './liveness.js'
import { base, integerOperand, type Linker, type Machine, type LinePrinter } from './machine.js'
import { shuffle } from './shuffle.js'
import { tidy } from './tidy.js'

const freeIntegers = general32.filter(({ number }) => ![rax, rsp, base].some((kept) => kept.number === number))

const copy: LinePrinter<(Value | number)[]> = ({ code, vectors, integers }, { result, operands }) => {
  const value = operands[0]
  if (typeof value === 'number') code.emit('mov', integers.target(result, []), value | 0)
  else (result.kind === 'vector' ? vectors : integers).overwrite(result, value)
}

/** Arguments lie at the caller's stack pointer, four bytes each. The callee may change any register but `base`. */
const call: LinePrinter<Integer[]> = (machine, { operands, callee = '' }) => {
  const { code, vectors, integers } = machine
  operands.forEach((value, place) => {
    code.emit('mov', wordAt(4 * place), typeof value === 'number' ? value | 0 : integers.read(value))
    integers.unlock()
  })
  operands.forEach((value) => typeof value === 'number' || integers.release(value))
  vectors.evictAll()
  integers.evictAll()
  code.emit('call', machine.functionAt(callee))
}

const printers: Readonly<Record<Exclude<Operation, 'repeat' | 'when' | 'end'>, LinePrinter<never>>> = {
  ...arithmeticPrinters,
  ...accessPrinters,
  ...integerPrinters,
  shuffle,
  copy,
  call,
}

/** A block that is being printed. */
interface Open {
  readonly block: Block
  readonly assignments: readonly [vectors: Assignment, integers: Assignment]
  readonly start: Label
  readonly end: Label
}

const openBlock = (machine: Machine, { operation, operands, numbers }: Line): Open => {
  const { code, frame, vectors, integers } = machine
  const block = frame.liveness.blocks.get(frame.place) as Block
  const isLoop = operation === 'repeat'
  const assignments = [vectors.enter(block, isLoop), integers.enter(block, isLoop)] as const
  const start = newLabel()
  const end = newLabel()
  if (!isLoop || numbers[0]) {
    code.emit('cmp', integerOperand(machine, operands[0] as Integer), 0)
    code.emit('je', end)
  }
  integers.unlock()
  if (isLoop && block.isInnermost) code.align(16)
  code.place(start)
  return { block, assignments, start, end }
}

const closeBlock = ({ code, vectors, integers }: Machine, { operands }: Line, open: Open): void => {
  vectors.restore(open.assignments[0])
  integers.restore(open.assignments[1])
  if (operands.length > 0) {
    code.emit('sub', integers.change(operands[0] as Value), 1)
    code.emit('jne', open.start)
  }
  code.place(open.end)
}

/** Appends a function's machine code, and gives the bytes of stack that it takes. */
export const printFunction = (linker: Linker, written: WrittenFunction): number => {
  const { code, target } = linker
  const { registers, parameters, precision, name } = written
  const hasMasks = target.vectorBytes === 64
  const lines = tidy(written)
  const frame = new Frame(lines, registers, target.vectorBytes, ({ key, lanes }) => linker.constant(key, lanes))
  const file = (hasMasks ? zmm : ymm).slice(0, target.registers)
  const vectors = new Allocator('vector', file, frame, (to, from) => code.emit('vmovaps', to, from))
  const integers = new Allocator('integer', freeIntegers, frame, (to, from) => code.emit('mov', to, from))
  const machine: Machine = { ...linker, frame, vectors, integers, width: bytesPerNumber[precision], hasMasks }
  const release = (value: Value | number | undefined): void => {
    if (typeof value === 'object') (value.kind === 'vector' ? vectors : integers).release(value)
  }

  const body = newLabel()
  code.align(16)
  code.place(body)
  for (const parameter of registers.slice(0, 1 + parameters)) {
    if (frame.isDone(frame.liveness.lives[parameter.id])) continue
    code.emit('mov', integers.target(parameter, []), at(rax, 4 * parameter.id))
    integers.unlock()
  }
  const open: Open[] = []
  for (frame.place = 0; frame.place < lines.length; frame.place++) {
    const line = lines[frame.place]
    const { operation } = line
    if (operation === 'repeat' || operation === 'when') open.push(openBlock(machine, line))
    else if (operation === 'end') {
      const ended = open.pop() as Open
      closeBlock(machine, line, ended)
      ended.block.outer.forEach((_, { register }) => release(register))
    } else {
      printers[operation](machine, line as never)
      for (let each = 0; each < line.operands.length; each++) release(line.operands[each])
      release(line.result)
    }
    vectors.unlock()
    integers.unlock()
  }
  code.emit('add', rsp, frame.size)
  code.emit('ret')

  // The frame's size is known only now, so the entry follows the body.
  code.place(linker.functionAt(name))
  code.emit('lea', rax, at(rsp, 8))
  code.emit('sub', rsp, frame.size)
  code.emit('jmp', body)
  return frame.size + 8
}
