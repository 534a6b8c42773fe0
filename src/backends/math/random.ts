import { threefryGroups, threefryParity, threefryRotations } from '../../../dsl/threefry.js'
import type { LaneFunction } from './lanes.js'

/** `threefry` of the language, on words. */
export const threefryWords: LaneFunction = ({ xor, word, addWords, rotateWords }, key0, key1, counter0, counter1) => {
  const keys = [key0, key1, xor(xor(key0, key1), word(threefryParity))]
  let first = addWords(counter0, key0)
  let second = addWords(counter1, key1)
  for (let group = 1; group <= threefryGroups; group++) {
    for (const rotation of threefryRotations[(group - 1) % 2]) {
      first = addWords(first, second)
      second = xor(rotateWords(second, rotation), first)
    }
    first = addWords(first, keys[group % 3])
    second = addWords(second, addWords(keys[(group + 1) % 3], word(group)))
  }
  return first
}

/** `uniformAt` of the language. The top 23 bits k become the fraction of 1 + k/2²³, and the subtraction is exact. */
export const random: LaneFunction = (lanes, ...operands) => {
  const { subtract, and, or, bits, shiftLeft, shiftRight, toWords } = lanes
  const words = threefryWords(lanes, ...operands.map((operand) => toWords(operand)))
  const fraction = lanes.laneBits === 64 ? shiftLeft(and(words, bits(0xfffffe00n)), 52 - 32) : shiftRight(words, 9)
  return subtract(or(fraction, 1), 1 - 2 ** -24)
}
