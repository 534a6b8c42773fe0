import type { Integer, Vector } from '../lines.js'
import { pick } from './arithmetic.js'
import { masked, type Masking, masks, type Mnemonic, type Register, xmm } from './encode.js'
import { type Machine, type LinePrinter, reach } from './machine.js'

/** A quarter of a 64-byte vector, or half of a 32-byte one. Lanes are stored from such a part. */
const partBytes = 16

const broadcasts: Readonly<Record<number, Mnemonic>> = { 4: 'vbroadcastss', 8: 'vbroadcastsd', 16: 'vbroadcastf128' }

/** As bits, the four-byte words of some bytes of a vector. */
const wordsOf = (start: number, bytes: number): number => ((1 << (bytes / 4)) - 1) << (start / 4)

/** The longest run of up to 16 bytes that starts at a multiple of its length, which one instruction can move. */
const runAt = (start: number, bytes: number): number =>
  start % partBytes === 0 && bytes >= partBytes ? partBytes : start % 8 === 0 && bytes >= 8 ? 8 : 4

const maskOf = ({ code, constant }: Machine, bits: number): Masking => {
  code.emit(
    'kmovw',
    masks[1],
    constant(`mask ${bits}`, () => Uint16Array.of(bits)),
  )
  return masked(masks[1])
}

/** A partial vector is read in the runs that `save` writes, so that the processor can forward them from one to the other. */
const load: LinePrinter<[Integer]> = (machine, { result, operands, numbers }) => {
  const { code, vectors, width } = machine
  const memory = reach(machine, numbers[0], operands[0])
  const bytes = numbers[1] * width
  const target = vectors.target(result, [])
  if (bytes === target.bytes) return code.emit('vmovups', target, memory(0))
  if (machine.hasMasks) {
    code.emit(broadcasts[width], target, memory(0))
    return bytes > width ? code.emit('vmovups', target, memory(0), maskOf(machine, wordsOf(0, bytes))) : undefined
  }
  let start = runAt(0, bytes)
  code.emit(broadcasts[start], target, memory(0))
  for (let more: Register | undefined, run; start < bytes; start += run) {
    run = runAt(start, bytes - start)
    code.emit(broadcasts[run], (more ??= vectors.temporary()), memory(start))
    code.emit('vblendps', target, target, more, wordsOf(start, run))
  }
}

const loadLane: LinePrinter<[Integer, Vector]> = (machine, { result, operands, numbers }) => {
  const { 0: address, 1: lane } = numbers
  const { code, vectors, width } = machine
  const memory = reach(machine, address, operands[0])
  if (machine.hasMasks)
    return code.emit(broadcasts[width], vectors.overwrite(result, operands[1]), memory(0), maskOf(machine, 1 << lane))
  const vector = vectors.read(operands[1])
  const loaded = vectors.temporary()
  code.emit(broadcasts[width], loaded, memory(0))
  code.emit('vblendps', vectors.target(result, operands), vector, loaded, wordsOf(lane * width, width))
}

/** AVX2's masked store is slow on some processors, so a partial vector is written in runs. */
const save: LinePrinter<[Integer, Vector]> = (machine, { operands, numbers }) => {
  const { 0: address, 1: stride, 2: count, 3: first } = numbers
  const { code, vectors, width, hasMasks } = machine
  const memory = reach(machine, address, operands[0], count * stride * width)
  const vector = vectors.read(operands[1])
  const from = first * width
  const to = from + count * width
  if (stride === 1 && to - from === vector.bytes) return code.emit('vmovups', memory(0), vector)
  if (stride === 1 && hasMasks && first === 0 && to > partBytes)
    return code.emit('vmovups', memory(0), vector, maskOf(machine, wordsOf(0, to)))
  let part = xmm[vector.number]
  for (let start = from, extracted = 0, spare: Register | undefined, run; start < to; start += run) {
    run = stride === 1 ? runAt(start, to - start) : width
    const index = Math.floor(start / partBytes)
    const within = start % partBytes
    if (index !== extracted) {
      part = spare ??= xmm[vectors.temporary().number]
      code.emit(hasMasks ? 'vextractf32x4' : 'vextractf128', part, vector, (extracted = index))
    }
    const target = memory((start - from) * stride)
    if (run === partBytes) code.emit('vmovups', target, part)
    else if (run === 8) code.emit(within === 0 ? 'vmovsd' : 'vmovhpd', target, part)
    else if (within === 0) code.emit('vmovss', target, part)
    else code.emit('vextractps', target, part, within / 4)
  }
}

const prefetch: LinePrinter<[Integer]> = (machine, { operands, numbers }) =>
  machine.code.emit('prefetcht0', reach(machine, numbers[0], operands[0])(0))

const loadWith =
  (pair: readonly [Mnemonic, Mnemonic]): LinePrinter<[Integer]> =>
  (machine, { result, operands, numbers }) => {
    const memory = reach(machine, numbers[0], operands[0])
    machine.code.emit(pick(machine, pair), machine.integers.target(result, operands), memory(0))
  }

const saveInteger: LinePrinter<Integer[]> = (machine, { operands: [pointer, value], numbers }) => {
  const memory = reach(machine, numbers[0], pointer)
  const source = typeof value === 'number' ? value | 0 : machine.integers.read(value)
  machine.code.emit('mov', { ...memory(0), bytes: 4 }, source)
}

/** The operations on memory. */
export const accessPrinters = {
  load,
  loadLane,
  save,
  prefetch,
  loadInteger: loadWith(['mov', 'mov']),
  loadWhole: loadWith(['vcvttsd2si', 'vcvttss2si']),
  saveInteger,
} as const
