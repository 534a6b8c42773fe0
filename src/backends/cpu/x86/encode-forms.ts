import type { Operand } from './encode-operands.js'
import { instructionTable, type Mnemonic } from './encode-table.js'

/** One way to encode an instruction, as `encode-table.ts` describes it. */
export interface Form {
  /** One letter for each operand. */
  readonly fields: string
  readonly classes: readonly string[]
  /** 0x66, 0xf2 or 0xf3, or 0 for none. */
  readonly prefix: number
  /** 1, 2 and 3 stand for 0F, 0F38 and 0F3A. */
  readonly map: number
  readonly opcode: readonly number[]
  readonly digit: number
  /** The W bit under each encoding, or −1 where that is not allowed. */
  readonly vex: number
  readonly evex: number
  /** The size of the memory operand, or 0 for a whole vector and −1 for half of one. */
  readonly memoryBytes: number
  readonly leastLength: number
  readonly isAlwaysWide: boolean
}

const parse = (text: string): Form => {
  const [operands, encoding] = text.split(':').map((part) => part.split(' ').filter(Boolean))
  const after = (stem: string, otherwise: number): number => {
    const token = encoding.find((one) => one.startsWith(stem))
    return token ? Number(token.slice(stem.length)) : otherwise
  }
  const bytes = encoding.filter((token) => /^([0-9A-F]{2})+$/i.test(token))
  const prefix = bytes.length > 1 && /66|F[23]/.test(bytes[0]) ? parseInt(bytes.splice(0, 1)[0], 16) : 0
  const map = ['0F', '0F38', '0F3A'].indexOf(bytes[0]) + 1
  return {
    fields: operands.map((operand) => operand[0]).join(''),
    classes: operands.map((operand) => operand.slice(1)),
    prefix,
    map,
    opcode: bytes.slice(map > 0 ? 1 : 0).map((byte) => parseInt(byte, 16)),
    digit: after('/', 0),
    vex: after('vex', -1),
    evex: after('evex', -1),
    memoryBytes: encoding.includes('half') ? -1 : after('n', 0),
    leastLength: after('l', 16),
    isAlwaysWide: encoding.includes('wide'),
  }
}

const parsed = new Map<Mnemonic, readonly Form[]>()

/** Forms are parsed at their first use, so that loading costs little. */
export const formsOf = (name: Mnemonic): readonly Form[] => {
  let forms = parsed.get(name)
  if (!forms) parsed.set(name, (forms = instructionTable[name].split('|').map(parse)))
  return forms
}

export const isByte = (value: number): boolean => value >= -128 && value < 128

/**
 * Whether an operand is of one of the classes. `length` is the instruction's vector length, `size` its general
 * operands' size, and `here` where it starts. A vector instruction's immediate has no sign.
 */
export const fits = (
  form: Form,
  place: number,
  operand: Operand,
  length: number,
  size: number,
  here: number,
): boolean => {
  const classes = form.classes[place]
  if (typeof operand !== 'object') {
    if (form.fields[place] !== 'I') return false
    if (typeof operand === 'bigint' || classes === '8') return classes === '8'
    if (classes === '1') return form.vex + form.evex > -2 ? operand === (operand & 255) : isByte(operand)
    return operand === (operand | 0) || (size === 4 && operand === operand >>> 0)
  }
  switch (operand.kind) {
    case 'vector':
      if (operand.bytes === length && classes.includes('x')) return true
      return classes.includes('h')
        ? operand.bytes === Math.max(16, length / 2)
        : operand.bytes === 16 && classes.includes('s')
    case 'general':
      return classes.includes(operand.bytes === 8 ? 'q' : 'd') || (operand.bytes === size && classes.includes('g'))
    case 'mask':
      return classes.includes('k')
    case 'memory':
      return classes.includes('m')
    case 'label':
      return (
        form.fields[place] === 'J' && (classes === '4' || (operand.offset >= 0 && isByte(operand.offset - here - 2)))
      )
    default:
      return false
  }
}
