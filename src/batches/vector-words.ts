import { range } from '../../dsl/tensor/shape.js'
import { FunctionWriter } from '../backends/cpu/function-writer.js'
import { webAssemblyPrinter } from '../backends/cpu/wasm/index.js'
import { threefryWords } from '../backends/math/random.js'
import type { FillWords } from '../draws.js'

/** Vectors at once, since each round of the generator waits for the last. */
const together = 4
const blockWords = 2 ** 12
/** A page holds a block of words, and then the seed, the stream and the first counters. */
const [seedAt, streamAt, countersAt, constantsAt] = [0, 16, 32, 64].map((bytes) => 4 * blockWords + bytes)

const compile = async (): Promise<FillWords> => {
  const code = new FunctionWriter(webAssemblyPrinter.target, 'float32')
  const { lanes } = code
  const [seed, stream] = [code.load(seedAt, 0, 0), code.load(streamAt, 0, 0)]
  const [pointer, counters] = [code.counter(0), code.variable(code.load(countersAt, 0))]
  code.repeat(blockWords / lanes / together, () => {
    code.together(
      range(together).map((place) => () => {
        const own = code.addWords(counters, code.word(place * lanes))
        code.save(4 * lanes * place, pointer, 1, lanes, threefryWords(code, seed, stream, code.word(2 ** 32 - 1), own))
      }),
    )
    code.set(counters, code.addWords(counters, code.word(together * lanes)))
    code.advance(pointer, 4 * lanes * together)
  })
  const memory = new WebAssembly.Memory({ initial: 1 })
  const { functions } = await (await webAssemblyPrinter.print([code.finish('block')], [], constantsAt)).load(memory, 0)
  const held = new Uint32Array(memory.buffer)
  return (words, seed, stream) => {
    held[seedAt / 4] = seed
    held[streamAt / 4] = stream
    for (let first = 0; first < words.length; first += blockWords) {
      for (let lane = 0; lane < lanes; lane++) held[countersAt / 4 + lane] = first + lane
      functions.block()
      words.set(held.subarray(0, Math.min(blockWords, words.length - first)), first)
    }
  }
}

let compiled: Promise<FillWords | undefined> | undefined

/** The words of a shuffle from WebAssembly's vectors, several times sooner. Nothing where a page forbids WebAssembly. */
export const loadVectorWords = (): Promise<FillWords | undefined> => (compiled ??= compile().catch(() => undefined))
