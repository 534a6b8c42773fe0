import { type Choice, choiceFor } from './encode-choice.js'
import { isByte } from './encode-forms.js'
import type { Label, Masking, Memory, Operand, Register } from './encode-operands.js'
import type { Mnemonic } from './encode-table.js'

export * from './encode-operands.js'
export type { Mnemonic } from './encode-table.js'

/** Four bytes at `place` that are to hold the distance from `end`, where their instruction ends, to a label. */
interface Reference {
  readonly label: Label
  readonly place: number
  readonly displacement: number
  end: number
}

/** The prefixes, by the two bits that stand for them in a vector instruction. */
const prefixes = [0, 0x66, 0xf3, 0xf2]

/** Instructions that do nothing, by their length less one. */
const fillers = [
  [0x90],
  [0x66, 0x90],
  [0x0f, 0x1f, 0],
  [0x0f, 0x1f, 0x40, 0],
  [0x0f, 0x1f, 0x44, 0, 0],
  [0x66, 0x0f, 0x1f, 0x44, 0, 0],
]

/**
 * Machine code for x86-64, written one instruction at a time with operands in Intel's order. A vector instruction gets
 * AVX-512's encoding only where it must: for 64 bytes, a register above 15, a mask, or if it has no other.
 */
export class Encoder {
  /** The count of bytes so far. */
  length = 0
  private bytes = new Uint8Array(4096)
  private view = new DataView(this.bytes.buffer)
  private readonly references: Reference[] = []

  emit(name: Mnemonic, ...operands: Operand[]): void {
    this.write(choiceFor(name, operands, this.length), operands)
  }

  /** Puts a label at the next instruction. */
  place(label: Label): void {
    label.offset = this.length
  }

  /** Pads to a multiple of `bytes`, with instructions that do nothing. */
  align(bytes: number): void {
    while (this.length % bytes !== 0) this.data(fillers[Math.min(bytes - (this.length % bytes), fillers.length) - 1])
  }

  data(bytes: ArrayLike<number>): void {
    this.reserve(bytes.length)
    this.bytes.set(bytes, this.length)
    this.length += bytes.length
  }

  /** The code, which runs at any address. Every label that it uses must have been placed. */
  finish(): Uint8Array {
    const { view } = this
    for (const { label, place, displacement, end } of this.references) {
      if (label.offset < 0) throw new Error('x86-64 code uses a label that was never placed')
      view.setInt32(place, label.offset + displacement - end, true)
    }
    return this.bytes.subarray(0, this.length)
  }

  private reserve(count: number): void {
    if (this.length + count <= this.bytes.length) return
    const larger = new Uint8Array(2 * (this.length + count))
    larger.set(this.bytes)
    this.bytes = larger
    this.view = new DataView(larger.buffer)
  }

  /** The lowest bytes of a value. All four are stored, for which there is always room. */
  private put(value: number, count: number = 1): void {
    this.view.setInt32(this.length, value, true)
    this.length += count
  }

  private refer(label: Label, displacement: number): void {
    this.references.push({ label, place: this.length, displacement, end: 0 })
    this.length += 4
  }

  private write(choice: Choice, operands: Operand[]): void {
    this.reserve(24)
    const { form, length } = choice
    const { map, opcode } = form
    const reg = choice.reg < 0 ? form.digit : (operands[choice.reg] as Register).number
    const second = choice.second < 0 ? 0 : (operands[choice.second] as Register).number
    const inOpcode = choice.inOpcode < 0 ? 0 : (operands[choice.inOpcode] as Register).number
    const other = choice.other < 0 ? undefined : (operands[choice.other] as Register | Memory)
    const memory = other?.kind === 'memory' ? other : undefined
    const named = other?.kind === 'memory' ? other.base : other
    const base = named === undefined || named.kind === 'label' ? inOpcode : named.number
    const index = memory?.index?.number ?? 0
    // The fourth bits of the three register numbers, as REX has them.
    const extension = ((reg & 8) >> 1) | ((index & 8) >> 2) | ((base & 8) >> 3)
    const middle = ((~second & 15) << 3) | prefixes.indexOf(form.prefix)
    let unit = 1
    if (choice.isEvex) {
      const masking = choice.masking < 0 ? undefined : (operands[choice.masking] as Masking)
      this.put(0x62)
      this.put((((extension << 5) | ((base & 16) << 2) | (reg & 16)) ^ 0xf0) | map)
      this.put((form.evex << 7) | middle | 4)
      this.put((masking?.mask ?? 0) | ((length >> 5) << 5) | ((~second & 16) >> 1))
      unit = form.memoryBytes < 0 ? length / 2 : form.memoryBytes || length
    } else if (form.vex >= 0) {
      const last = middle | (length === 32 ? 4 : 0)
      if (map === 1 && form.vex === 0 && (extension & 3) === 0)
        this.put(0xc5 | ((last | ((~extension & 4) << 5)) << 8), 2)
      else this.put(0xc4 | ((((~extension & 7) << 5) | map) << 8) | (((form.vex << 7) | last) << 16), 3)
    } else {
      const rex = extension | (choice.isWide ? 8 : 0)
      if (form.prefix) this.put(form.prefix)
      if (rex) this.put(0x40 | rex)
      if (map) this.put(0x0f)
    }
    for (let byte = 0; byte < opcode.length; byte++) this.put(opcode[byte] + (inOpcode & 7))
    const firstReference = this.references.length
    if (memory) this.address((reg & 7) << 3, memory, unit)
    else if (other) this.put(0xc0 | ((reg & 7) << 3) | (base & 7))
    if (choice.trailer) this.trailer(choice.trailer, choice.trailerBytes, operands[form.fields.length - 1])
    if (this.references.length > firstReference) this.references[firstReference].end = this.length
  }

  /** ModRM, SIB and the displacement. One of a single byte counts in `unit`s. */
  private address(reg: number, { base, index, scale, displacement }: Memory, unit: number): void {
    const isIndexWrong = index !== undefined && (base?.kind === 'label' || index.number === 4)
    if (displacement !== (displacement | 0) || isIndexWrong)
      throw new Error(`x86-64 has no address with the displacement ${displacement} and that index`)
    if (base?.kind === 'label') {
      this.put(reg | 5)
      return this.refer(base, displacement)
    }
    const low = base ? base.number & 7 : 5
    const isShort = displacement % unit === 0 && isByte(displacement / unit)
    const mode = !base || (displacement === 0 && low !== 5) ? 0 : isShort ? 0x40 : 0x80
    if (base && !index && low !== 4) this.put(mode | reg | low)
    else
      this.put(
        mode | reg | 4 | ((((31 - Math.clz32(scale)) << 6) | ((index ? index.number & 7 : 4) << 3) | low) << 8),
        2,
      )
    if (mode === 0x40) this.put(displacement / unit)
    else if (mode === 0x80 || !base) this.put(displacement, 4)
  }

  /** What follows the address: an immediate, a fourth register, or the distance to a label. */
  private trailer(field: string, bytes: number, operand: Operand): void {
    if (field === 'L') this.put((operand as Register).number << 4)
    else if (field === 'J' && bytes === 1) this.put((operand as Label).offset - this.length - 1)
    else if (field === 'J') this.refer(operand as Label, 0)
    else if (field === 'I' && bytes < 8) this.put(operand as number, bytes)
    else if (field === 'I') this.data(new Uint8Array(BigInt64Array.of(BigInt(operand as number | bigint)).buffer))
  }
}
