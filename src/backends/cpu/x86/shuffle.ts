import { range } from '../../../../dsl/tensor/shape.js'
import type { Register } from './encode.js'
import type { Machine, LinePrinter } from './machine.js'

/** For each four-byte word of a vector, the word that it is to take, if that matters. */
type Words = readonly (number | undefined)[]

const packed = (fields: readonly number[]): number =>
  fields.reduce((all, field, at) => all | ((field & 3) << (2 * at)), 0)

const indicesIn = ({ code, constant, vectors }: Machine, words: Words): Register => {
  const register = vectors.temporary()
  code.emit(
    'vmovups',
    register,
    constant(`words ${words}`, () => Int32Array.from(words, (word) => word ?? 0)),
  )
  return register
}

/** The four words that each half takes from its own half, if they are the same for both. That is the fast kind of shuffle. */
const withinHalves = (words: Words): number[] | undefined => {
  const pattern = range(4).map((at) => (words[at] ?? words[at + 4] ?? 0) & ~4)
  return words.every((word, at) => word === undefined || word === pattern[at & 3] + (at & 4)) ? pattern : undefined
}

const permute = (machine: Machine, target: () => Register, source: Register, words: Words): Register => {
  const { code, width, hasMasks } = machine
  const pattern = hasMasks ? undefined : withinHalves(words)
  const indices = pattern || (width === 8 && !hasMasks) ? undefined : indicesIn(machine, words)
  const result = target()
  if (indices) code.emit('vpermps', result, indices, source)
  else if (pattern) code.emit('vpermilps', result, source, packed(pattern))
  else code.emit('vpermpd', result, source, packed(range(4).map((lane) => (words[2 * lane] ?? 0) / 2)))
  return result
}

/** One instruction where AVX2 has one for the pattern. Otherwise each operand is permuted, and the two are blended. */
export const shuffle: LinePrinter = (machine, { result, operands, numbers }) => {
  const { code, vectors, width, hasMasks } = machine
  const words = width === 4 ? numbers : numbers.flatMap((lane) => [2 * lane, 2 * lane + 1])
  const target = (): Register => vectors.target(result, operands)
  const [first, second = first] = operands.map((operand) => vectors.read(operand))
  if (!hasMasks && words.every((word, at) => word === (words[at & 4] & ~3) + (at & 3)))
    return code.emit('vperm2f128', target(), first, second, (words[0] / 4) | ((words[4] / 4) << 4))
  if (operands.length === 1) return void permute(machine, target, first, words)
  if (hasMasks) {
    const indices = indicesIn(machine, words)
    code.emit('vpermi2ps', indices, first, second)
    return vectors.move(target(), indices)
  }
  const pattern = withinHalves(words)
  if (pattern?.every((word, at) => word >= 8 === at >= 2))
    return code.emit('vshufps', target(), first, second, packed(pattern))
  const [left, right] = [first, second].map((source, side) => {
    const own = words.map((word) => (word >> 3 === side ? word & 7 : undefined))
    const isInPlace = own.every((word, at) => word === undefined || word === at)
    return isInPlace ? source : permute(machine, () => vectors.temporary(), source, own)
  })
  const fromSecond = words.reduce((bits, word, at) => bits | ((word >> 3) << at), 0)
  code.emit('vblendps', target(), left, right, fromSecond)
}
