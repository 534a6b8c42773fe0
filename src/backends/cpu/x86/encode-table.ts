/*
 * The forms of each instruction, as `operands: encoding`, of which the first that fits is taken. `|` separates forms.
 *
 * An operand is a field and a class. Fields: R and M are ModRM's reg and r/m, V is VEX's vvvv, L a register named in
 * the immediate, O one added to the opcode, I an immediate, and J a label. Classes: x is a vector register as long as the
 * instruction, h one half as long, s one of 16 bytes, g a general register, d and q one of 4 and of 8 bytes, k a mask and m
 * memory. For I and J the class is the count of bytes.
 *
 * An encoding has prefixes, the opcode map and the opcode in hexadecimal, then `/n` for a digit in ModRM's reg. `vex0` or
 * `evex1` allows that encoding and gives its W bit. `n8` or `half` is the size of the memory operand where that is not
 * a whole vector. `l32` bounds the length from below. `wide` needs no REX.W.
 */

type Forms<Name extends string> = Record<Name, string>

/** One instruction for each stem and suffix. `suffixes` give the forms from the stem's opcode. */
const family = <Stem extends string, Suffix extends string>(
  stems: Forms<Stem>,
  suffixes: Record<Suffix, (opcode: string) => string>,
): Forms<`${Stem}${Suffix}`> => {
  const table: Forms<string> = {}
  for (const stem in stems) for (const suffix in suffixes) table[stem + suffix] = suffixes[suffix](stems[stem])
  return table
}
const each = <Name extends string>(names: Forms<Name>, forms: (opcode: string) => string): Forms<Name> =>
  family(names, { '': forms }) as Forms<string>

const plus = (opcode: string, step: number): string => (parseInt(opcode, 16) + step).toString(16).padStart(2, '0')

const general = {
  ...each({ add: '0', sbb: '3', and: '4', sub: '5', xor: '6', cmp: '7' }, (digit) => {
    const [store, load] = [plus('01', 8 * Number(digit)), plus('03', 8 * Number(digit))]
    return `Mgm Rg: ${store} | Rg Mm: ${load} | Mgm I1: 83 /${digit} | Mgm I4: 81 /${digit}`
  }),
  shr: 'Mgm I1: C1 /5',
  neg: 'Mgm: F7 /3',
  div: 'Mgm: F7 /6',
  dec: 'Mgm: FF /1',
  imul: 'Rg Mgm: 0F AF | Rg Mgm I1: 6B | Rg Mgm I4: 69',
  mov: 'Mgm Rg: 89 | Rg Mm: 8B | Od I4: B8 | Mgm I4: C7 /0 | Oq I8: B8',
  cmova: 'Rg Mgm: 0F 47',
  lea: 'Rg Mm: 8D',
  push: 'Oq: 50 wide',
  pop: 'Oq: 58 wide',
  je: 'J1: 74 | J4: 0F 84',
  jne: 'J1: 75 | J4: 0F 85',
  jmp: 'J1: EB | J4: E9',
  call: 'J4: E8 | Mqm: FF /2 wide',
  ret: ': C3',
  cpuid: ': 0F A2',
  xgetbv: ': 0F 01 D0',
  prefetcht0: 'Mm: 0F 18 /1 wide',
}

const [binary, unary, scalar] = ['Rx Vx Mxm', 'Rx Mxm', 'Rs Vs Msm']
const [singles, doubles] = ['vex0 evex0', 'vex0 evex1']

const packed = (operands: string) => ({
  ps: (opcode: string) => `${operands}: 0F ${opcode} ${singles}`,
  pd: (opcode: string) => `${operands}: 66 0F ${opcode} ${doubles}`,
})
/** For instructions whose W bit, or last bit of the opcode, gives the precision. */
const byW = (forms: (opcode: string, w: number) => string) => ({
  ps: (opcode: string) => forms(opcode, 0),
  pd: (opcode: string) => forms(opcode, 1),
})

const fused = family({ vfmadd: '98', vfnmadd: '9C' }, {
  132: (opcode) => opcode,
  213: (opcode) => plus(opcode, 16),
  231: (opcode) => plus(opcode, 32),
} as Record<'132' | '213' | '231', (opcode: string) => string>)

const floating = {
  ...family({ vadd: '58', vmul: '59', vsub: '5C', vmin: '5D', vdiv: '5E', vmax: '5F' }, packed(binary)),
  ...family({ vand: '54', vandn: '55', vor: '56', vxor: '57' }, packed(binary)),
  ...family({ vsqrt: '51' }, packed(unary)),
  ...family(
    fused,
    byW((opcode, w) => `${binary}: 66 0F38 ${opcode} vex${w} evex${w}`),
  ),
  ...family(
    { vblendm: '65' },
    byW((opcode, w) => `${binary}: 66 0F38 ${opcode} evex${w}`),
  ),
  ...family(
    { vblendv: '4A' },
    byW((opcode, w) => `${binary} Lx: 66 0F3A ${plus(opcode, w)} vex0`),
  ),
  ...family(
    { vround: '08' },
    byW((opcode, w) => `${unary} I1: 66 0F3A ${plus(opcode, w)} vex0`),
  ),
  ...family(
    { vrndscale: '08' },
    byW((opcode, w) => `${unary} I1: 66 0F3A ${plus(opcode, w)} evex${w}`),
  ),
  vtestps: `${unary}: 66 0F38 0E vex0`,
  vcmpps: `${binary} I1: 0F C2 vex0 | Rk Vx Mxm I1: 0F C2 evex0`,
  vcmppd: `${binary} I1: 66 0F C2 vex0 | Rk Vx Mxm I1: 66 0F C2 evex1`,
}

const conversions = {
  vcvtdq2ps: `${unary}: 0F 5B ${singles}`,
  vcvtdq2pd: `Rx Mhm: F3 0F E6 ${singles} half`,
  vcvttps2dq: `${unary}: F3 0F 5B ${singles}`,
  vcvttss2si: `Rd Msm: F3 0F 2C ${singles} n4`,
  vcvttsd2si: `Rd Msm: F2 0F 2C ${singles} n8`,
  vcvtss2sd: `${scalar}: F3 0F 5A ${singles} n4`,
  vcvtsd2ss: `${scalar}: F2 0F 5A ${doubles} n8`,
}

const shift = (flags: string) => (opcode: string) => `Vx Mx I1: 66 0F ${opcode} ${flags}`

const integers = {
  ...each({ vpaddd: 'FE', vpsubd: 'FA' }, (opcode) => `${binary}: 66 0F ${opcode} ${singles}`),
  ...each({ vpaddq: 'D4', vpsubq: 'FB' }, (opcode) => `${binary}: 66 0F ${opcode} ${doubles}`),
  ...each({ vpslld: '72 /6', vpsrld: '72 /2' }, shift(singles)),
  ...each({ vpsllq: '73 /6', vpsrlq: '73 /2' }, shift(doubles)),
  vprold: shift('evex0')('72 /1'),
  ...each({ vpmovm2d: '0', vpmovm2q: '1' }, (w) => `Rx Mk: F3 0F38 38 evex${w}`),
  ...each({ vpmovd2m: '0', vpmovq2m: '1' }, (w) => `Rk Mx: F3 0F38 39 evex${w}`),
  vptestmd: 'Rk Vx Mxm: 66 0F38 27 evex0',
  kortestw: 'Rk Mk: 0F 98 vex0',
  kmovw: 'Rk Mkm: 0F 90 vex0',
}

const moves = {
  vmovups: `${unary}: 0F 10 ${singles} | Mm Rx: 0F 11 ${singles}`,
  vmovaps: `${unary}: 0F 28 ${singles} | Mm Rx: 0F 29 ${singles}`,
  vmovss: `Mm Rs: F3 0F 11 ${singles} n4`,
  vmovsd: `Rs Mm: F2 0F 10 ${doubles} n8 | Mm Rs: F2 0F 11 ${doubles} n8`,
  vmovd: `Rs Mdm: 66 0F 6E ${singles} n4`,
  vmovhpd: `Mm Rs: 66 0F 17 ${doubles} n8`,
  vbroadcastss: `Rx Msm: 66 0F38 18 ${singles} n4`,
  vbroadcastsd: `Rx Msm: 66 0F38 19 ${doubles} n8 l32`,
  vbroadcastf128: 'Rx Mm: 66 0F38 1A vex0 n16 l32',
  vpbroadcastd: `Rx Msm: 66 0F38 58 ${singles} n4`,
  vextractps: `Mdm Rs I1: 66 0F3A 17 ${singles} n4`,
  vextractf128: 'Msm Rx I1: 66 0F3A 19 vex0 l32',
  vextractf32x4: 'Msm Rx I1: 66 0F3A 19 evex0 n16 l32',
  vblendps: `${binary} I1: 66 0F3A 0C vex0`,
  vshufps: `${binary} I1: 0F C6 ${singles}`,
  vperm2f128: `${binary} I1: 66 0F3A 06 vex0 l32`,
  vpermilps: `${unary} I1: 66 0F3A 04 ${singles}`,
  vpermi2ps: `${binary}: 66 0F38 77 evex0`,
  vpermps: `${binary}: 66 0F38 16 ${singles} l32`,
  vpermpd: `${unary} I1: 66 0F3A 01 vex1 evex1 l32`,
  vzeroupper: ': 0F 77 vex0',
}

export const instructionTable = { ...general, ...floating, ...conversions, ...integers, ...moves }

export type Mnemonic = keyof typeof instructionTable
