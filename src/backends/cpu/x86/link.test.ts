import { describe, expect, it } from 'vitest'
import { range } from '../../../../dsl/tensor/shape.js'
import { avx2, avx512 } from '../../../compiler/target.js'
import { laneFunctions } from '../../math/index.js'
import { FunctionWriter } from '../function-writer.js'
import { writeRandomly } from '../random-functions.support.js'
import { link } from './link.js'
import { disassemble, skipsObjdump } from './objdump.support.js'

/** A function's instructions as binutils reads them, up to its return. */
const listingOf = async (code: FunctionWriter): Promise<string[]> => {
  const { bytes } = await link([[['run']]], () => code.finish('run'), code.target, { sin: 1, cos: 1 })
  const texts = disassemble(bytes).map(({ text }) => text)
  return texts.slice(0, texts.indexOf('ret'))
}

describe.skipIf(skipsObjdump).each([
  { name: 'AVX2', target: avx2 },
  { name: 'AVX-512', target: avx512 },
])('$name', ({ target }) => {
  it.each(['float64', 'float32'] as const)('has valid instructions for every operation in %s', async (precision) => {
    const code = new FunctionWriter(target, precision, 3)
    writeRandomly(code, 1, 0)
    for (const write of Object.values(laneFunctions))
      code.save(0, 0, 1, code.lanes, write(code, ...range(4).map((place) => code.load(64 * place, 0))))
    const listing = await listingOf(code)
    expect(listing.length).toBeGreaterThan(1000)
    expect(listing.filter((text) => text.includes('bad'))).toEqual([])
    // A processor with AVX2 alone has no masks, and only the first 16 registers.
    expect(listing.some((text) => /zmm|\bk\d|mm(1[6-9]|[23]\d)/.test(text))).toBe(target === avx512)
  })

  it('keeps a tile of sums in registers, with nothing in its loop but the arithmetic', async () => {
    const code = new FunctionWriter(target, 'float64', 1)
    const rows = target.registers / 2 - 2
    const sums = range(rows).map(() => [code.variable(0), code.variable(0)])
    const pointer = code.counter(0)
    code.repeat(code.parameters[0], () => {
      const rights = [code.load(4096, pointer), code.load(8192, pointer)]
      sums.forEach((pair, row) => {
        const left = code.load(8 * row, pointer, 0)
        pair.forEach((sum, side) => code.set(sum, code.multiplyAdd(left, rights[side], sum)))
      })
      code.advance(pointer, 128)
    })
    sums.flat().forEach((sum, place) => code.save(64 * place, 0, 1, code.lanes, sum))
    const names = (await listingOf(code)).map((text) => text.split(' ')[0])
    expect(names.slice(names.indexOf('vmovups'), names.indexOf('jne'))).toEqual([
      ...['vmovups', 'vmovups'],
      ...range(rows).flatMap(() => ['vbroadcastsd', 'vfmadd231pd', 'vfmadd231pd']),
      ...['add', 'sub'],
    ])
  })
})
