import type { Register as Value } from '../lines.js'
import { at, masked, masks, type Memory, type Mnemonic, newLabel, type Register, rsp } from './encode.js'
import type { Machine, LinePrinter } from './machine.js'

/** An instruction for float64 and for float32. */
export type Pair = readonly [Mnemonic, Mnemonic]

export const pick = ({ width }: Machine, pair: Pair): Mnemonic => pair[width === 8 ? 0 : 1]

/** Of two operands that commute, the second may stay in memory. */
const swaps = ({ vectors }: Machine, left: Value, right: Value): boolean =>
  !vectors.holds(left) && (vectors.holds(right) || left.constant !== undefined)

const binary =
  (pair: Pair, order?: 'any' | 'reversed'): LinePrinter =>
  (machine, { result, operands }) => {
    const { code, vectors } = machine
    const first = order === 'reversed' || (order === 'any' && swaps(machine, operands[0], operands[1])) ? 1 : 0
    const left = vectors.read(operands[first])
    const right = vectors.source(operands[1 - first])
    code.emit(pick(machine, pair), vectors.target(result, operands), left, right)
  }

const unary =
  (pair: Pair, ...immediates: number[]): LinePrinter =>
  (machine, { result, operands, numbers }) => {
    const source = machine.vectors.read(operands[0])
    machine.code.emit(pick(machine, pair), machine.vectors.target(result, operands), source, ...immediates, ...numbers)
  }

const predicates = { equal: 0, less: 1, lessOrEqual: 2, unordered: 3, notEqual: 4 } as const

const compare = (machine: Machine, target: Register, left: Register, right: Register | Memory, predicate: number) => {
  const { code, hasMasks } = machine
  code.emit(pick(machine, ['vcmppd', 'vcmpps']), hasMasks ? masks[1] : target, left, right, predicate)
  if (hasMasks) code.emit(pick(machine, ['vpmovm2q', 'vpmovm2d']), target, masks[1])
}

const comparison =
  (predicate: number): LinePrinter =>
  (machine, { result, operands }) => {
    const left = machine.vectors.read(operands[0])
    const right = machine.vectors.source(operands[1])
    compare(machine, machine.vectors.target(result, operands), left, right, predicate)
  }

const blend = (machine: Machine, target: Register, mask: Register, set: Register | Memory, unset: Register): void => {
  const { code, hasMasks } = machine
  if (!hasMasks) return code.emit(pick(machine, ['vblendvpd', 'vblendvps']), target, unset, set, mask)
  code.emit(pick(machine, ['vpmovq2m', 'vpmovd2m']), masks[1], mask)
  code.emit(pick(machine, ['vblendmpd', 'vblendmps']), target, unset, set, masked(masks[1]))
}

/** The instruction overwrites one operand: the result's own variable, or one that is done with, or a copy of any. */
const fused = (stem: 'vfmadd' | 'vfnmadd'): LinePrinter => {
  const [onFactor, onFactorFromMemory, onSum] = (['213', '132', '231'] as const).map((order): Pair => [
    `${stem}${order}pd`,
    `${stem}${order}ps`,
  ])
  return (machine, { result, operands }) => {
    const { code, vectors } = machine
    let over = operands.lastIndexOf(result)
    for (let place = 2; place >= 0 && over < 0; place--) if (vectors.isSpent(operands[place])) over = place
    for (let place = 2; place >= 0 && over < 0; place--) if (!vectors.holds(operands[place])) over = place
    if (over < 0) over = 2
    const first = operands[over === 0 ? 1 : 0]
    const second = operands[over === 2 ? 1 : 2]
    const isSwapped = swaps(machine, first, second)
    const left = vectors.read(isSwapped ? second : first)
    const right = vectors.source(isSwapped ? first : second)
    const name = pick(machine, over === 2 ? onSum : isSwapped ? onFactorFromMemory : onFactor)
    code.emit(name, vectors.overwrite(result, operands[over]), left, right)
  }
}

/**
 * The instruction gives its second operand for a NaN or two zeros, so both orders are taken. Their union keeps −0 and NaN.
 * Their intersection keeps 0, and NaN is then put back.
 */
const extreme =
  (isMaximum: boolean): LinePrinter =>
  (machine, { result, operands }) => {
    const { code, vectors } = machine
    const name = pick(machine, isMaximum ? ['vmaxpd', 'vmaxps'] : ['vminpd', 'vminps'])
    const [left, right, other] = [vectors.read(operands[0]), vectors.read(operands[1]), vectors.temporary()]
    const unordered = isMaximum ? vectors.temporary() : undefined
    const target = vectors.target(result, operands)
    if (unordered) compare(machine, unordered, left, right, predicates.unordered)
    code.emit(name, other, right, left)
    code.emit(name, target, left, right)
    code.emit(isMaximum ? 'vandps' : 'vorps', target, target, other)
    if (unordered) code.emit('vorps', target, target, unordered)
  }

const rotateWords: LinePrinter = ({ code, vectors, hasMasks }, { result, operands, numbers: [count] }) => {
  const words = vectors.read(operands[0])
  if (hasMasks) return code.emit('vprold', vectors.target(result, operands), words, count)
  const high = vectors.temporary()
  const target = vectors.target(result, operands)
  code.emit('vpslld', high, words, count)
  code.emit('vpsrld', target, words, 32 - count)
  code.emit('vorps', target, target, high)
}

const ofLargeAngle =
  (name: 'sin' | 'cos'): LinePrinter =>
  (machine, { result, operands: [x, mask, usual] }) => {
    const { code, vectors, hasMasks } = machine
    const [angles, large, done] = [vectors.read(x), vectors.read(mask), newLabel()]
    // The result may be the variable that held the angles.
    code.emit('vmovups', at(rsp), angles)
    const target = vectors.overwrite(result, usual)
    if (hasMasks) code.emit('vptestmd', masks[1], large, large)
    if (hasMasks) code.emit('kortestw', masks[1], masks[1])
    else code.emit('vtestps', large, large)
    code.emit('je', done)
    code.emit('call', machine.libraryAt(name, machine.width))
    blend(machine, target, large, at(rsp), target)
    code.place(done)
  }

const [rounding, scaledRounding] = [unary(['vroundpd', 'vroundps'], 9), unary(['vrndscalepd', 'vrndscaleps'], 9)]

const select: LinePrinter = (machine, { result, operands }) => {
  const { vectors } = machine
  const [mask, unset, set] = [vectors.read(operands[0]), vectors.read(operands[2]), vectors.source(operands[1])]
  blend(machine, vectors.target(result, operands), mask, set, unset)
}

const floor: LinePrinter = (machine, line) => (machine.hasMasks ? scaledRounding : rounding)(machine, line)

/** The lane-wise operations. */
export const arithmeticPrinters = {
  add: binary(['vaddpd', 'vaddps'], 'any'),
  subtract: binary(['vsubpd', 'vsubps']),
  multiply: binary(['vmulpd', 'vmulps'], 'any'),
  divide: binary(['vdivpd', 'vdivps']),
  multiplyAdd: fused('vfmadd'),
  negatedMultiplyAdd: fused('vfnmadd'),
  sqrt: unary(['vsqrtpd', 'vsqrtps']),
  floor,
  maximum: extreme(true),
  minimum: extreme(false),
  atMost: binary(['vminpd', 'vminps'], 'reversed'),
  atLeast: binary(['vmaxpd', 'vmaxps'], 'reversed'),
  equal: comparison(predicates.equal),
  notEqual: comparison(predicates.notEqual),
  less: comparison(predicates.less),
  lessOrEqual: comparison(predicates.lessOrEqual),
  select,
  and: binary(['vandps', 'vandps'], 'any'),
  andNot: binary(['vandnps', 'vandnps'], 'reversed'),
  or: binary(['vorps', 'vorps'], 'any'),
  xor: binary(['vxorps', 'vxorps'], 'any'),
  addBits: binary(['vpaddq', 'vpaddd'], 'any'),
  subtractBits: binary(['vpsubq', 'vpsubd']),
  shiftLeft: unary(['vpsllq', 'vpslld']),
  shiftRight: unary(['vpsrlq', 'vpsrld']),
  toWords: unary(['vcvttps2dq', 'vcvttps2dq']),
  addWords: binary(['vpaddd', 'vpaddd'], 'any'),
  rotateWords,
  sin: ofLargeAngle('sin'),
  cos: ofLargeAngle('cos'),
} as const
