/*
 * The forms of each instruction, as `operands: encoding`, of which the first that fits is taken. `|` separates forms.
 *
 * An operand is a field and a class. Fields: R and M are ModRM's reg and r/m, V is VEX's vvvv, L a register named in
 * the immediate, O one added to the opcode, I an immediate, and J a label. Classes: x is a vector register as long as the
 * instruction, h one half as long, s one of 16 bytes, g a general register, d and q one of 4 and of 8 bytes, k a mask, m
 * memory and v memory with a vector index. For I and J the class is the count of bytes.
 *
 * An encoding has prefixes, the opcode map and the opcode in hexadecimal, then `/n` for a digit in ModRM's reg. `vex0` or
 * `evex1` allows that encoding and gives its W bit. `n8` or `half` is the size of the memory operand where that is not
 * a whole vector, and `b` allows a broadcast. `l32` and `l64` bound the length from below. `wide` needs no REX.W.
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

const conditions = {
  o: 0,
  b: 2,
  ae: 3,
  e: 4,
  ne: 5,
  be: 6,
  a: 7,
  s: 8,
  ns: 9,
  p: 10,
  np: 11,
  l: 12,
  ge: 13,
  le: 14,
  g: 15,
}
export type Condition = keyof typeof conditions
const conditional = <Stem extends string>(stem: Stem, forms: (code: number) => string): Forms<`${Stem}${Condition}`> =>
  Object.fromEntries(Object.entries(conditions).map(([name, code]) => [stem + name, forms(code)])) as Forms<string>

const general = {
  ...each({ add: '0', or: '1', sbb: '3', and: '4', sub: '5', xor: '6', cmp: '7' }, (digit) => {
    const [store, load] = [plus('01', 8 * Number(digit)), plus('03', 8 * Number(digit))]
    return `Mgm Rg: ${store} | Rg Mm: ${load} | Mgm I1: 83 /${digit} | Mgm I4: 81 /${digit}`
  }),
  ...each({ rol: '0', shl: '4', shr: '5', sar: '7' }, (digit) => `Mgm I1: C1 /${digit}`),
  ...each({ not: '2', neg: '3', div: '6', idiv: '7' }, (digit) => `Mgm: F7 /${digit}`),
  ...each({ inc: '0', dec: '1' }, (digit) => `Mgm: FF /${digit}`),
  ...each({ ret: 'C3', cpuid: '0F A2', xgetbv: '0F 01 D0', pause: 'F3 90', ud2: '0F 0B' }, (opcode) => `: ${opcode}`),
  ...conditional('j', (code) => `J1: ${plus('70', code)} | J4: 0F ${plus('80', code)}`),
  ...conditional('cmov', (code) => `Rg Mgm: 0F ${plus('40', code)}`),
  mov: 'Mgm Rg: 89 | Rg Mm: 8B | Od I4: B8 | Mgm I4: C7 /0 | Oq I8: B8',
  movsxd: 'Rq Mdm: 63',
  lea: 'Rg Mm: 8D',
  test: 'Mgm Rg: 85 | Mgm I4: F7 /0',
  imul: 'Rg Mgm: 0F AF | Rg Mgm I1: 6B | Rg Mgm I4: 69',
  xchg: 'Mm Rg: 87',
  'lock xadd': 'Mm Rg: F0 0F C1',
  'lock cmpxchg': 'Mm Rg: F0 0F B1',
  push: 'Oq: 50 wide | Mm: FF /6 wide | I4: 68 wide',
  pop: 'Oq: 58 wide',
  jmp: 'J1: EB | J4: E9 | Mqm: FF /4 wide',
  call: 'J4: E8 | Mqm: FF /2 wide',
  prefetcht0: 'Mm: 0F 18 /1 wide',
  prefetcht1: 'Mm: 0F 18 /2 wide',
}

const [binary, unary, scalar] = ['Rx Vx Mxm', 'Rx Mxm', 'Rs Vs Msm']
const [singles, doubles] = ['vex0 evex0', 'vex0 evex1']

const packed = (operands: string, flags: string = 'b') => ({
  ps: (opcode: string) => `${operands}: 0F ${opcode} ${singles} ${flags}`,
  pd: (opcode: string) => `${operands}: 66 0F ${opcode} ${doubles} ${flags}`,
})
const scalars = {
  ss: (opcode: string) => `${scalar}: F3 0F ${opcode} ${singles} n4`,
  sd: (opcode: string) => `${scalar}: F2 0F ${opcode} ${doubles} n8`,
}
/** For instructions whose W bit gives the precision. */
const byW = (forms: (opcode: string, w: number) => string) => ({
  ps: (opcode: string) => forms(opcode, 0),
  pd: (opcode: string) => forms(opcode, 1),
})
const move = (encoding: (opcode: string) => string, load: string, store: string): string =>
  `${unary}: ${encoding(load)} | Mm Rx: ${encoding(store)}`
const compare = (operands: string, encoding: string, w: number, flags: string): string =>
  `${operands}: ${encoding} vex0 | Rk${operands.slice(2)}: ${encoding} evex${w} ${flags}`

const fused = family({ vfmadd: '98', vfmsub: '9A', vfnmadd: '9C', vfnmsub: '9E' }, {
  132: (opcode) => opcode,
  213: (opcode) => plus(opcode, 16),
  231: (opcode) => plus(opcode, 32),
} as Record<'132' | '213' | '231', (opcode: string) => string>)

const floating = {
  ...family(
    { vadd: '58', vmul: '59', vsub: '5C', vmin: '5D', vdiv: '5E', vmax: '5F' },
    { ...packed(binary), ...scalars },
  ),
  ...family({ vsqrt: '51' }, { ...packed(unary), ...scalars }),
  ...family({ vand: '54', vandn: '55', vor: '56', vxor: '57', vunpckl: '14', vunpckh: '15' }, packed(binary)),
  ...family({ vshuf: 'C6' }, packed(`${binary} I1`)),
  ...family(fused, {
    ...byW((opcode, w) => `${binary}: 66 0F38 ${opcode} vex${w} evex${w} b`),
    ss: (opcode) => `${scalar}: 66 0F38 ${plus(opcode, 1)} vex0 evex0 n4`,
    sd: (opcode) => `${scalar}: 66 0F38 ${plus(opcode, 1)} vex1 evex1 n8`,
  }),
  ...family(
    { vblendm: '65', vscalef: '2C' },
    byW((opcode, w) => `${binary}: 66 0F38 ${opcode} evex${w} b`),
  ),
  ...family(
    { vblend: '0C' },
    byW((opcode, w) => `${binary} I1: 66 0F3A ${plus(opcode, w)} vex0`),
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
    byW((opcode, w) => `${unary} I1: 66 0F3A ${plus(opcode, w)} evex${w} b`),
  ),
  ...family(
    { vtest: '0E' },
    byW((opcode, w) => `${unary}: 66 0F38 ${plus(opcode, w)} vex0`),
  ),
  vcmpps: compare(`${binary} I1`, '0F C2', 0, 'b'),
  vcmppd: compare(`${binary} I1`, '66 0F C2', 1, 'b'),
  vcmpss: compare(`${scalar} I1`, 'F3 0F C2', 0, 'n4'),
  vcmpsd: compare(`${scalar} I1`, 'F2 0F C2', 1, 'n8'),
  vucomiss: `Rs Msm: 0F 2E ${singles} n4`,
  vucomisd: `Rs Msm: 66 0F 2E ${doubles} n8`,
  vmovmskps: 'Rd Mx: 0F 50 vex0',
  vmovmskpd: 'Rd Mx: 66 0F 50 vex0',
}

const conversions = {
  vcvtdq2ps: `${unary}: 0F 5B ${singles} b`,
  vcvtps2dq: `${unary}: 66 0F 5B ${singles} b`,
  vcvttps2dq: `${unary}: F3 0F 5B ${singles} b`,
  ...each({ vcvtdq2pd: 'F3 0F E6', vcvtps2pd: '0F 5A' }, (opcode) => `Rx Mhm: ${opcode} ${singles} half`),
  ...each({ vcvttpd2dq: '66 0F E6', vcvtpd2dq: 'F2 0F E6', vcvtpd2ps: '66 0F 5A' }, (op) => `Rh Mx: ${op} ${doubles}`),
  ...each({ vcvtqq2pd: 'F3 0F E6', vcvttpd2qq: '66 0F 7A' }, (opcode) => `${unary}: ${opcode} evex1 b`),
  ...each(
    { vcvtsi2ss: 'F3', vcvtsi2sd: 'F2' },
    (p) => `Rs Vs Md: ${p} 0F 2A ${singles} | Rs Vs Mq: ${p} 0F 2A vex1 evex1`,
  ),
  vcvttss2si: `Rd Msm: F3 0F 2C ${singles} n4 | Rq Msm: F3 0F 2C vex1 evex1 n4`,
  vcvttsd2si: `Rd Msm: F2 0F 2C ${singles} n8 | Rq Msm: F2 0F 2C vex1 evex1 n8`,
  vcvtss2sd: scalars.ss('5A'),
  vcvtsd2ss: scalars.sd('5A'),
  ...each({ vpmovsxdq: '25', vpmovzxdq: '35' }, (opcode) => `Rx Mhm: 66 0F38 ${opcode} ${singles} half`),
  vpmovqd: 'Mhm Rx: F3 0F38 35 evex0 half',
}

const shift = (flags: string) => (opcode: string) => `Vx Mx I1: 66 0F ${opcode} ${flags}`

const integers = {
  ...each(
    {
      vpaddd: '0F FE',
      vpsubd: '0F FA',
      vpmulld: '0F38 40',
      vpminsd: '0F38 39',
      vpmaxsd: '0F38 3D',
      vpsllvd: '0F38 47',
      vpsrlvd: '0F38 45',
    },
    (opcode) => `${binary}: 66 ${opcode} ${singles} b`,
  ),
  ...each({ vpaddq: 'D4', vpsubq: 'FB', vpmuludq: 'F4' }, (opcode) => `${binary}: 66 0F ${opcode} ${doubles} b`),
  ...each({ vpsllvq: '47', vpsrlvq: '45' }, (opcode) => `${binary}: 66 0F38 ${opcode} vex1 evex1 b`),
  ...family(
    { vpand: 'DB', vpandn: 'DF', vpor: 'EB', vpxor: 'EF' },
    {
      '': (opcode) => `${binary}: 66 0F ${opcode} vex0`,
      d: (opcode) => `${binary}: 66 0F ${opcode} evex0 b`,
      q: (opcode) => `${binary}: 66 0F ${opcode} evex1 b`,
    },
  ),
  ...each({ vpternlogd: '0', vpternlogq: '1' }, (w) => `${binary} I1: 66 0F3A 25 evex${w} b`),
  ...each({ vpslld: '72 /6', vpsrld: '72 /2', vpsrad: '72 /4' }, shift(singles)),
  ...each({ vpsllq: '73 /6', vpsrlq: '73 /2' }, shift(doubles)),
  vpsraq: shift('evex1')('72 /4'),
  vprold: shift('evex0')('72 /1'),
  ...each({ vpcmpeqd: '76', vpcmpgtd: '66' }, (opcode) => compare(binary, `66 0F ${opcode}`, 0, 'b')),
  ...each({ vpcmpeqq: '29', vpcmpgtq: '37' }, (opcode) => compare(binary, `66 0F38 ${opcode}`, 1, 'b')),
  ...each({ vpmovm2d: '0', vpmovm2q: '1' }, (w) => `Rx Mk: F3 0F38 38 evex${w}`),
  ...each({ vpmovd2m: '0', vpmovq2m: '1' }, (w) => `Rk Mx: F3 0F38 39 evex${w}`),
  ...each({ vptestmd: '0', vptestmq: '1' }, (w) => `Rk Vx Mxm: 66 0F38 27 evex${w} b`),
  ...each({ kandw: '41', kandnw: '42', korw: '45', kxnorw: '46', kxorw: '47' }, (op) => `Rk Vk Mk: 0F ${op} vex0 l32`),
  ...each({ knotw: '44', kortestw: '98' }, (opcode) => `Rk Mk: 0F ${opcode} vex0`),
  kmovw: 'Rk Mkm: 0F 90 vex0 | Mm Rk: 0F 91 vex0 | Rk Md: 0F 92 vex0 | Rd Mk: 0F 93 vex0',
}

const moveOne = (encoding: (opcode: string) => string): string =>
  `Rs Mm: ${encoding('10')} | Mm Rs: ${encoding('11')} | Rs Vs Ms: ${encoding('10')}`

const moves = {
  vmovups: move((opcode) => `0F ${opcode} ${singles}`, '10', '11'),
  vmovupd: move((opcode) => `66 0F ${opcode} ${doubles}`, '10', '11'),
  vmovaps: move((opcode) => `0F ${opcode} ${singles}`, '28', '29'),
  vmovapd: move((opcode) => `66 0F ${opcode} ${doubles}`, '28', '29'),
  vmovss: moveOne((opcode) => `F3 0F ${opcode} ${singles} n4`),
  vmovsd: moveOne((opcode) => `F2 0F ${opcode} ${doubles} n8`),
  vmovd: `Rs Mdm: 66 0F 6E ${singles} n4 | Mdm Rs: 66 0F 7E ${singles} n4`,
  vmovq: 'Rs Mqm: 66 0F 6E vex1 evex1 n8 | Mqm Rs: 66 0F 7E vex1 evex1 n8',
  vmovhpd: `Rs Vs Mm: 66 0F 16 ${doubles} n8 | Mm Rs: 66 0F 17 ${doubles} n8`,
  vmovhlps: `Rs Vs Ms: 0F 12 ${singles}`,
  vmovddup: `Rs Msm: F2 0F 12 ${doubles} n8 | ${unary}: F2 0F 12 ${doubles}`,
  ...family(
    { vmaskmov: '2C' },
    byW((op, w) => `Rx Vx Mm: 66 0F38 ${plus(op, w)} vex0 | Mm Vx Rx: 66 0F38 ${plus(op, 2 + w)} vex0`),
  ),
  vgatherdps: 'Rx Mv Vx: 66 0F38 92 vex0 | Rx Mv: 66 0F38 92 evex0 n4',
  vgatherdpd: 'Rx Mv Vx: 66 0F38 92 vex1 | Rx Mv: 66 0F38 92 evex1 n8',
  vbroadcastss: `Rx Msm: 66 0F38 18 ${singles} n4`,
  vbroadcastsd: `Rx Msm: 66 0F38 19 ${doubles} n8 l32`,
  vbroadcastf128: 'Rx Mm: 66 0F38 1A vex0 n16 l32',
  vpbroadcastd: `Rx Msm: 66 0F38 58 ${singles} n4 | Rx Md: 66 0F38 7C evex0`,
  vpbroadcastq: `Rx Msm: 66 0F38 59 ${doubles} n8 | Rx Mq: 66 0F38 7C evex1`,
  vinsertps: `${scalar} I1: 66 0F3A 21 ${singles} n4`,
  vextractps: `Mdm Rs I1: 66 0F3A 17 ${singles} n4`,
  vinsertf128: 'Rx Vx Msm I1: 66 0F3A 18 vex0 l32',
  vextractf128: 'Msm Rx I1: 66 0F3A 19 vex0 l32',
  vinsertf32x4: 'Rx Vx Msm I1: 66 0F3A 18 evex0 n16 l32',
  vextractf32x4: 'Msm Rx I1: 66 0F3A 19 evex0 n16 l32',
  vinsertf64x4: 'Rx Vx Mhm I1: 66 0F3A 1A evex1 n32 l64',
  vextractf64x4: 'Mhm Rx I1: 66 0F3A 1B evex1 n32 l64',
  vperm2f128: `${binary} I1: 66 0F3A 06 vex0 l32`,
  ...each({ vshuff32x4: '0', vshuff64x2: '1' }, (w) => `${binary} I1: 66 0F3A 23 evex${w} b l32`),
  ...family(
    { vpermil: '04' },
    byW((opcode, w) => `${unary} I1: 66 0F3A ${plus(opcode, w)} vex0 evex${w} b`),
  ),
  ...family(
    { vpermi2: '77', vpermt2: '7F' },
    byW((opcode, w) => `${binary}: 66 0F38 ${opcode} evex${w} b`),
  ),
  vpermps: `${binary}: 66 0F38 16 ${singles} b l32`,
  vpermpd: `${unary} I1: 66 0F3A 01 vex1 evex1 b l32 | ${binary}: 66 0F38 16 evex1 b l32`,
  vpshufd: `${unary} I1: 66 0F 70 ${singles} b`,
  vzeroupper: ': 0F 77 vex0',
  ...each({ vldmxcsr: '2', vstmxcsr: '3' }, (digit) => `Mm: 0F AE /${digit} vex0`),
}

export const instructionTable = { ...general, ...floating, ...conversions, ...integers, ...moves }

export type Mnemonic = keyof typeof instructionTable
