import { describe, expect, it } from 'vitest'
import { range } from '../../../dsl/tensor/shape.js'
import { arrayOf } from '../../precision.js'
import { load, printersAndPrecisions } from './evaluate.support.js'
import { FunctionWriter } from './function-writer.js'
import { interpret } from './interpret.support.js'
import type { Call } from './jobs.js'
import { layout, writeRandomly } from './random-functions.support.js'

const count = Number(process.env.PROGRAM_COUNT ?? 10)

describe.each(printersAndPrecisions)('$name in $precision', ({ printer, precision }) => {
  const writer = (parameters?: number): FunctionWriter => new FunctionWriter(printer.target, precision, parameters)
  const { lanes, width } = writer()

  const expectAsInterpreted = async (seed: number, origin: number): Promise<void> => {
    const written = ['inner', 'outer'].map((name, place) => {
      const code = writer(3)
      writeRandomly(code, 2 * seed + place, origin, place === 0 ? undefined : 'inner')
      return code.finish(name)
    })
    const { buffer, run } = await load(printer, written, [['outer', 5, 2 ** 32 - 1, seed]], origin + layout.bytes, 192)
    const twin = new ArrayBuffer(origin + layout.bytes)
    const numbersIn = (memory: ArrayBuffer) => new arrayOf[precision](memory, origin, layout.numbers / width)
    for (const memory of [buffer, twin])
      numbersIn(memory).set(range(layout.numbers / width).map((at) => (at * 37) % 509))
    run()
    interpret(written, 'outer', [192, 5, 2 ** 32 - 1, seed], twin, lanes)
    const [actual, expected] = [buffer, twin].map((memory) => Buffer.from(memory, origin, layout.bytes))
    expect(actual.equals(expected), `seed ${seed}`).toBe(true)
  }

  it('runs random functions as their lines say', async () => {
    for (const seed of range(count)) await expectAsInterpreted(seed, 0)
  }, 600_000)

  it.each([2 ** 31 - 1024, 3 * 2 ** 30])('reaches memory from byte %d on', async (origin) => {
    await expectAsInterpreted(1, origin)
  })

  it('makes the calls of a piece in order, with repeats within repeats', async () => {
    const code = writer(12)
    const { add, multiply } = code.integer
    code.saveInteger(0, 0, add(multiply(code.loadInteger(0, 0), 10), code.parameters[11]))
    const digit = (value: number): Call => ['append', ...new Array<number>(11).fill(-1), value]
    const calls: Call[] = [
      digit(1),
      ['repeat', 2, 3],
      digit(2),
      ['repeat', 2, 1],
      digit(3),
      ['repeat', 0, 1],
      digit(4),
      digit(5),
    ]
    const { buffer, run } = await load(printer, [code.finish('append')], calls, 64)
    run()
    expect(new Uint32Array(buffer)[0]).toBe(12332335)
  })

  it('keeps any number that is read as a position within the extent', async () => {
    const positions = [0, 3, 6, 7, -1, 2.5, 2 ** 31, 2 ** 32 + 64, -1e30, Infinity, NaN]
    const code = writer()
    positions.forEach((_, place) => code.saveInteger(1024 + 4 * place, 0, code.loadPosition(place * width, 0, 7)))
    const { buffer, run } = await load(printer, [code.finish('run')], [['run']], 2048)
    new arrayOf[precision](buffer).set(positions)
    run()
    const found = Array.from(new Uint32Array(buffer, 1024, positions.length))
    expect(found.slice(0, 3)).toEqual([0, 3, 6])
    expect(Math.max(...found)).toBe(6)
  })

  it.each([
    ['maximum', Math.max],
    ['minimum', Math.min],
  ] as const)('has the %s of Math for NaN and zeros', async (name, expected) => {
    const special = [NaN, 0, -0, 1, -1.5, Infinity, -Infinity]
    const pairs = special.flatMap((left) => special.map((right) => [left, right]))
    const code = writer()
    pairs.forEach(([left, right], place) => code.save(place * width, 0, 1, 1, code[name](left, right)))
    const { buffer, run } = await load(printer, [code.finish('run')], [['run']], 1024)
    run()
    expect(Array.from(new arrayOf[precision](buffer, 0, pairs.length))).toEqual(pairs.map(([a, b]) => expected(a, b)))
  })
})
