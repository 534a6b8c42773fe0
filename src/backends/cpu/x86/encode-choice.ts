import { fits, type Form, formsOf, isByte } from './encode-forms.js'
import type { Operand } from './encode-operands.js'
import type { Mnemonic } from './encode-table.js'

/** The form for some operands, with all that follows from their classes. */
export interface Choice {
  readonly form: Form
  /** The vector length. */
  readonly length: number
  /** It takes 64-bit general operands, and needs REX.W to say so. */
  readonly isWide: boolean
  readonly isEvex: boolean
  /** Which operand is in ModRM's reg, in vvvv, in ModRM's r/m, in the opcode, or masks the others; or −1. */
  readonly reg: number
  readonly second: number
  readonly other: number
  readonly inOpcode: number
  readonly masking: number
  /** The field of the last operand if it follows the address, and its count of bytes. */
  readonly trailer: string | undefined
  readonly trailerBytes: number
}

const choose = (name: Mnemonic, operands: readonly Operand[], here: number): Choice => {
  let [length, size, masking, needsEvex] = [16, 0, -1, false]
  for (let place = operands.length - 1; place >= 0; place--) {
    const operand = operands[place]
    if (typeof operand !== 'object') continue
    if (operand.kind === 'vector') {
      length = Math.max(length, operand.bytes)
      needsEvex ||= operand.number > 15 || operand.bytes === 64
    } else if (operand.kind === 'general') size = operand.bytes
    else if (operand.kind === 'memory') size ||= operand.bytes ?? 8
    else if (operand.kind === 'masking') [masking, needsEvex] = [place, true]
  }
  const given = masking < 0 ? operands : operands.slice(0, -1)
  const form = formsOf(name).find(
    (each) =>
      each.fields.length === given.length &&
      !(needsEvex && each.evex < 0) &&
      length >= each.leastLength &&
      given.every((operand, place) => fits(each, place, operand, length, size, here)),
  )
  if (!form) {
    const text = JSON.stringify(operands, (_, value: unknown) => (typeof value === 'bigint' ? `${value}n` : value))
    throw new Error(`x86-64 has no form of ${name} for ${text}`)
  }
  const { fields, classes } = form
  return {
    form,
    length,
    isWide: size === 8 && !form.isAlwaysWide,
    isEvex: form.evex >= 0 && (needsEvex || form.vex < 0),
    reg: fields.indexOf('R'),
    second: fields.indexOf('V'),
    other: fields.indexOf('M'),
    inOpcode: fields.indexOf('O'),
    masking,
    trailer: /[LJI]$/.exec(fields)?.[0],
    trailerBytes: Number(classes[fields.length - 1]) || 0,
  }
}

/** A number from 1 to 31 that tells apart all operands between which `choose` can. */
const classOf = (operand: Operand, here: number): number => {
  if (typeof operand === 'object') {
    switch (operand.kind) {
      case 'vector':
        return (operand.number > 15 ? 4 : 1) + (operand.bytes >> 5)
      case 'general':
        return operand.bytes === 4 ? 7 : 8
      case 'memory':
        return operand.bytes === 4 ? 9 : 10
      case 'label':
        return operand.offset >= 0 && isByte(operand.offset - here - 2) ? 11 : 12
      default:
        return operand.kind === 'mask' ? 13 : 14
    }
  }
  if (typeof operand === 'bigint') return 15
  if (operand !== (operand | 0)) return operand === operand >>> 0 ? 16 : 17
  return operand < -128 || operand > 255 ? 18 : operand < 0 ? 19 : operand < 128 ? 20 : 21
}

const choices = new Map<Mnemonic, Map<number, Choice>>()

/** The first form that fits, for an instruction that starts `here`. It is sought once for each list of classes. */
export const choiceFor = (name: Mnemonic, operands: readonly Operand[], here: number): Choice => {
  let classes = 0
  for (let place = 0; place < operands.length; place++) classes = 32 * classes + classOf(operands[place], here)
  let known = choices.get(name)
  if (!known) choices.set(name, (known = new Map()))
  let choice = known.get(classes)
  if (!choice) known.set(classes, (choice = choose(name, operands, here)))
  return choice
}
