import { expect, it } from 'vitest'
import { threefry, uniformAt } from '../../../dsl/threefry.js'
import { compile, printersAndPrecisions } from './evaluate.support.js'
import { random } from '../math/random.js'

it('rests on a generator that gives the known answers of Random123 for threefry2x32 with 20 rounds', () => {
  expect(threefry(0, 0, 0, 0)).toBe(0x6b200159)
  expect(threefry(0xffffffff, 0xffffffff, 0xffffffff, 0xffffffff)).toBe(0x1cb996fc)
  expect(threefry(0x13198a2e, 0x03707344, 0x243f6a88, 0x85a308d3)).toBe(0xc4923a9c)
})

it.each(printersAndPrecisions)('equals uniformAt exactly in $name and $precision', async ({ printer, precision }) => {
  const edges = [0, 1, 2 ** 23, 2 ** 24 - 1]
  const columns = [0, 1, 2, 3].map((column) => [
    ...Array.from({ length: 4 ** 4 }, (_, row) => edges[(row >> (2 * column)) & 3]),
    ...Array.from({ length: 5000 }, (_, row) => threefry(7, column, row, 0) >>> 8),
  ])
  const [key0, key1, counter0, counter1] = columns
  const expected = key0.map((_, row) => uniformAt(key0[row], key1[row], counter0[row], counter1[row]))
  expect((await compile(random, printer, precision, 4))(...columns)).toEqual(expected)
})
