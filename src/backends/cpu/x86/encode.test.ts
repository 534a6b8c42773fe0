import { describe, expect, it } from 'vitest'
import { type Form, formsOf } from './encode-forms.js'
import { instructionTable } from './encode-table.js'
import {
  at,
  Encoder,
  general32,
  general64,
  masked,
  masks,
  type Memory,
  type Mnemonic,
  newLabel,
  type Operand,
  r12,
  r13,
  r9,
  rax,
  rbp,
  rsp,
  xmm,
  ymm,
  zmm,
} from './encode.js'
import { disassemble, skipsObjdump } from './objdump.support.js'

const names64 = 'rax rcx rdx rbx rsp rbp rsi rdi r8 r9 r10 r11 r12 r13 r14 r15'.split(' ')
const vectors: Record<number, typeof xmm> = { 16: xmm, 32: ymm, 64: zmm }
const hex = (value: number | bigint): string => `0x${value.toString(16)}`

/** An operand as objdump prints it in Intel's syntax, less the size of memory. */
const print = (operand: Operand, size: number): string => {
  if (typeof operand !== 'object') return hex(BigInt.asUintN(8 * size, BigInt(operand)))
  if (operand.kind === 'label' || operand.kind === 'masking') throw new Error('not printed')
  if (operand.kind === 'memory') {
    const { base, index, scale, displacement } = operand
    const parts = [base && print(base, 8), index && `${print(index, 8)}*${scale}`].filter(Boolean).join('+')
    const offset = displacement === 0 ? '' : `${displacement < 0 ? '-' : '+'}${hex(Math.abs(displacement))}`
    return `[${parts}${offset}]`
  }
  const { kind, number, bytes } = operand
  if (kind === 'mask') return `k${number}`
  if (kind === 'vector') return `${'xyz'[Math.log2(bytes) - 4]}mm${number}`
  return bytes === 8 ? names64[number] : number < 8 ? `e${names64[number].slice(1)}` : `r${number}d`
}

/** Bases and displacements at which the encoding changes. */
const addresses: Memory[] = [
  ...[
    at(rax),
    at(rsp),
    at(rbp),
    at(r12, 4),
    at(r13),
    at(r9, -128),
    at(rsp, 128),
    at(rax, 64, r12, 8),
    at(r13, 0, rbp, 2),
  ],
  ...[
    at(r9, 127 * 64),
    at(rax, 128 * 64),
    at(rbp, -(2 ** 31), r9, 4),
    at(undefined, 16, r9, 8),
    at(rax, 32),
    at(r12, 24),
  ],
]

/** The operands of one variant of a form. Successive variants go through every register, address, length and size. */
const operandsOf = (form: Form, variant: number): Operand[] => {
  const isEvex = form.evex >= 0 && (form.vex < 0 || variant % 2 === 1)
  const lengths = [16, 32, 64].filter((bytes) => bytes >= form.leastLength && (isEvex || bytes < 64))
  const length = lengths[(variant >> 1) % lengths.length]
  return form.classes.map((classes, place): Operand => {
    const number = (5 * variant + 3 * place + (variant >> 5)) % (isEvex ? 32 : 16)
    const memory = addresses[variant % addresses.length]
    switch (classes[(variant >> 2) % classes.length]) {
      case 'x':
        return vectors[length][number]
      case 'h':
        return vectors[Math.max(16, length / 2)][number]
      case 's':
        return xmm[number]
      case 'g':
        return (variant & 8 ? general32 : general64)[number % 16]
      case 'd':
        return general32[number % 16]
      case 'q':
        return general64[number % 16]
      case 'k':
        return masks[number % 8]
      case 'm':
        return memory
      case '1':
        return form.map > 0 ? 0x22 + variant : 2 + (variant % 29)
      case '4':
        return variant % 2 ? -70_000 : 128
      default:
        return 2n ** 63n + BigInt(variant)
    }
  })
}

const isMaskable = (name: Mnemonic): boolean => /^v(add|fmadd231|movu|blendm|cmp)p|^vbroadcast/.test(name)

describe.skipIf(skipsObjdump)('the x86-64 encoder, against objdump', () => {
  it('writes every form of every instruction', () => {
    const code = new Encoder()
    const expected: string[] = []
    for (const name of Object.keys(instructionTable) as Mnemonic[])
      for (const form of formsOf(name).filter(({ fields }) => fields !== 'J'))
        for (let variant = 0; variant < 64; variant++) {
          const operands = operandsOf(form, variant)
          const [first] = operands
          const texts = operands.map((operand) => print(operand, general32.includes(first as never) ? 4 : 8))
          if (form.evex >= 0 && isMaskable(name) && variant % 3 === 0) {
            const mask = 1 + (variant % 7)
            operands.push(masked(masks[mask]))
            texts[0] += `{k${mask}}`
          }
          code.emit(name, ...operands)
          expected.push(`${name} ${texts.join(',')}`.trim())
        }
    const found = disassemble(code.finish()).map(({ text }) =>
      text.replace(/\w+ PTR |\+0x0(?=])|{evex} /g, '').replace('movabs', 'mov'),
    )
    expect(expected.length).toBeGreaterThan(5000)
    expect(
      found.flatMap((text, line) => (text === expected[line] ? [] : [[text, expected[line]]])).slice(0, 20),
    ).toEqual([])
    expect(found).toHaveLength(expected.length)
  })

  it('reaches labels before and after, near and far, and pads with instructions', () => {
    const code = new Encoder()
    const [start, near, end] = [newLabel(), newLabel(), newLabel()]
    code.place(start)
    code.emit('je', end)
    for (const bytes of [1, 2, 3, 4, 5, 16, 256]) code.align(bytes + 6)
    code.place(near)
    code.emit('jne', near)
    code.emit('jmp', near)
    code.emit('jne', start)
    code.emit('jmp', start)
    code.emit('call', end)
    code.emit('vshufps', ymm[0], ymm[1], at(end, 8), 1)
    code.emit('add', { ...at(rax), bytes: 4 }, -1)
    code.place(end)
    code.emit('ret')
    const lines = disassemble(code.finish()).filter(({ text }) => !/^nop|^xchg ax/.test(text))
    const [toNear, toEnd] = [hex(near.offset), hex(end.offset)]
    expect(lines.map(({ text }) => text.replace(/YMM.*# /, ''))).toEqual([
      ...[`je ${toEnd}`, `jne ${toNear}`, `jmp ${toNear}`, 'jne 0x0', 'jmp 0x0', `call ${toEnd}`],
      ...[`vshufps ymm0,ymm1,${hex(end.offset + 8)}`, 'add DWORD PTR [rax],0xffffffff', 'ret'],
    ])
    expect([lines[1].offset, lines[2].offset]).toEqual([262, 264])
  })
})

describe('the x86-64 encoder', () => {
  it('refuses what no form can hold', () => {
    const code = new Encoder()
    expect(() => code.emit('vaddpd', ymm[0], xmm[1], ymm[2])).toThrow('no form of vaddpd')
    expect(() => code.emit('vblendvpd', ymm[16], ymm[1], ymm[2], ymm[3])).toThrow('no form of vblendvpd')
    expect(() => code.emit('add', rax, 2 ** 31)).toThrow('no form of add')
    expect(() => code.emit('mov', rax, at(rax, 2 ** 31))).toThrow('no address')
    expect(() => code.emit('mov', rax, at(rax, 0, rsp))).toThrow('no address')
    code.emit('jmp', newLabel())
    expect(() => code.finish()).toThrow('never placed')
  })
})
