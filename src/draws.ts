import type { Draws } from '../dsl/component/component.js'
import { threefry, uniformAt } from '../dsl/threefry.js'

/** A hash of some text, which goes on from that of the text before it. */
const streamFor = (purpose: string, before: number = 0): number =>
  [...purpose].reduce((hash, letter) => threefry(hash, 0, letter.charCodeAt(0), 0), before)

/** Sets each word to the draw of its place, `threefry(seed, stream, −1, place)`. */
export type FillWords = (words: Uint32Array, seed: number, stream: number) => void

const fillWords: FillWords = (words, seed, stream) => {
  for (let place = 0; place < words.length; place++) words[place] = threefry(seed, stream, -1, place)
}

/** Turns random words into a random order of their places: Fisher and Yates, inside out, on all 32 bits of each. */
const shuffle = (order: Uint32Array): void => {
  for (let item = 0; item < order.length; item++) {
    const other = Math.floor((order[item] / 2 ** 32) * (item + 1))
    order[item] = order[other]
    order[other] = item
  }
}

/** Seeded draws on the host. Each purpose has its own stream, so adding one part to a model moves no other's initial values. */
export const drawsFor = (seed: number, purpose: string): Draws => {
  const stream = streamFor(purpose)
  let counter = 0
  // A program's streams are counted up from 0, so −1 is never one of them.
  const uniform = (): number => uniformAt(seed, stream, -1, counter++)
  return { uniform, normal: () => Math.sqrt(-2 * Math.log(uniform())) * Math.cos(2 * Math.PI * uniform()) }
}

/**
 * The items of each step's batch. Every pass takes all items once, in a new order; its last batch may be short.
 * The next pass overwrites them.
 */
export const epochs = (
  items: number,
  size: number,
  seed: number,
  purpose: string,
  fill: FillWords = fillWords,
): ((step: number) => Uint32Array) => {
  const [batches, streamOfPurpose] = [Math.ceil(items / size), streamFor(`${purpose} `)]
  let order: Uint32Array | undefined
  let current = -1
  return (step) => {
    const pass = Math.floor(step / batches)
    order ??= new Uint32Array(items)
    if (pass !== current) {
      fill(order, seed, streamFor(String(pass), streamOfPurpose))
      shuffle(order)
      current = pass
    }
    const start = (step % batches) * size
    return order.subarray(start, start + size)
  }
}
