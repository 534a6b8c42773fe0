import { formats, type Lanes, type Operand } from '../math/lanes.js'
import { literal, nan, twoTo } from './numbers.js'

/** The one lane of a thread, as the name of a WGSL `let`. A mask is a `bool` until something reads its bits. */
export interface Scalar {
  readonly name: string
  readonly type: 'f32' | 'u32' | 'bool'
  /** A compiler could reassociate it with a sum that it is a term of. */
  readonly isSum?: boolean
}

type Given = Operand<Scalar>

const bitsOf = (value: Given): string => {
  if (typeof value === 'number') return `bitcast<u32>(${literal(value)})`
  const { name, type } = value
  return { u32: name, f32: `bitcast<u32>(${name})`, bool: `select(0u, ~0u, ${name})` }[type]
}

const floatOf = (value: Given): string =>
  typeof value === 'number' ? literal(value) : value.type === 'f32' ? value.name : `bitcast<f32>(${bitsOf(value)})`

const termOf = (value: Given): string =>
  typeof value !== 'number' && value.isSum ? `opaque(${value.name})` : floatOf(value)

const holds = (mask: Scalar): string => (mask.type === 'bool' ? mask.name : `${bitsOf(mask)} != 0`)

/** WGSL promises nothing of a quotient by more than this. */
const largestDivisor = twoTo(126)

/** The operations of the maths functions, as statements. The number `Infinity` is its code, as everywhere on the device. */
const lanesInto = (statements: string[]): Lanes<Scalar> => {
  const named = (type: Scalar['type'], value: string, isSum?: boolean): Scalar => {
    const name = `t${statements.length}`
    statements.push(`let ${name} = ${value};`)
    return { name, type, isSum }
  }
  const sum = (value: string): Scalar => named('f32', value, true)
  const compare = (operator: string) => (left: Given, right: Given) =>
    named('bool', `${floatOf(left)} ${operator} ${floatOf(right)}`)
  const onBits = (operator: string) => (left: Given, right: Given) =>
    named('u32', `${bitsOf(left)} ${operator} ${bitsOf(right)}`)
  const select: Lanes<Scalar>['select'] = (mask, whereSet, elsewhere) =>
    named('f32', `select(${floatOf(elsewhere)}, ${floatOf(whereSet)}, ${holds(mask)})`)
  const word = (pattern: number | bigint): Scalar => named('u32', `${BigInt.asUintN(32, BigInt(pattern))}u`)
  return {
    ...formats.float32,
    precision: 'float32',
    add: (left, right) => sum(`${termOf(left)} + ${termOf(right)}`),
    subtract: (left, right) => sum(`${termOf(left)} - ${termOf(right)}`),
    multiplyAdd: (left, right, term) => sum(`${floatOf(left)} * ${floatOf(right)} + ${termOf(term)}`),
    negatedMultiplyAdd: (left, right, term) => sum(`${termOf(term)} - ${floatOf(left)} * ${floatOf(right)}`),
    multiply: (left, right) => named('f32', `${floatOf(left)} * ${floatOf(right)}`),
    divide: (left, right) =>
      named('f32', `${floatOf(left)} / clamp(${floatOf(right)}, -${largestDivisor}, ${largestDivisor})`),
    equal: compare('=='),
    less: compare('<'),
    lessOrEqual: compare('<='),
    and: onBits('&'),
    andNot: onBits('& ~'),
    or: onBits('|'),
    xor: onBits('^'),
    addBits: onBits('+'),
    subtractBits: onBits('-'),
    addWords: onBits('+'),
    shiftLeft: (value, count) => named('u32', `${bitsOf(value)} << ${count}u`),
    shiftRight: (value, count) => named('u32', `${bitsOf(value)} >> ${count}u`),
    rotateWords: (value, count) =>
      named('u32', `(${bitsOf(value)} << ${count}u) | (${bitsOf(value)} >> ${32 - count}u)`),
    atMost: (value, bound) => named('f32', `min(${floatOf(value)}, ${floatOf(bound)})`),
    atLeast: (value, bound) => named('f32', `max(${floatOf(value)}, ${floatOf(bound)})`),
    abs: (value) => named('f32', `abs(${floatOf(value)})`),
    signBit: (value) => named('u32', `${bitsOf(value)} & 0x80000000u`),
    select,
    nanWhere: (mask, elsewhere) => named('f32', `select(${floatOf(elsewhere)}, ${nan}, ${holds(mask)})`),
    bits: word,
    word,
    toWords: (value) => named('u32', `u32(${floatOf(value)})`),
    ofLargeAngle: (name, x, mask, usual) => {
      statements.push(`var angle = ${floatOf(usual)};`, `if (${holds(mask)}) { angle = ${name}OfLarge(${x.name}); }`)
      return named('f32', 'angle')
    },
  }
}

/** The statements of a function of named floats, which leave its value in `result`. */
export const printLanes = (
  write: (lanes: Lanes<Scalar>, ...operands: Scalar[]) => Scalar,
  ...operands: Scalar[]
): string => {
  const statements: string[] = []
  const result = write(lanesInto(statements), ...operands)
  return [...statements, `let result = ${floatOf(result)};`].join('\n')
}

export const float = (name: string): Scalar => ({ name, type: 'f32' })
