import { describe, expect, it } from 'vitest'
import { Data } from '../../src/index.js'
import { untyped } from '../support/expectations.support.js'

const rowsOf = (rows: number[]) => ({
  x: rows.map((row) => [row, -row]),
  y: Float64Array.from(rows),
  noise: rows.map((row) => (row % 3 === 0 ? null : row / 10)),
  output: rows.map((row) => row % 2),
})
const all = Array.from({ length: 23 }, (_, row) => row)
const data = { ...rowsOf(all), title: 'left behind' }

const expectPartition = ({ train, test }: ReturnType<typeof Data.split<typeof data>>): void => {
  expect(test).toStrictEqual(rowsOf(all.filter((row) => test.y.includes(row))))
  expect(train).toStrictEqual(rowsOf(all.filter((row) => !test.y.includes(row))))
}

describe('Data.split', () => {
  it.each([
    [undefined, 5],
    [0.1, 2],
    [1, 1],
    [22, 22],
  ])('with test %s holds out %s whole rows', (test, size) => {
    const parts = Data.split(data, { test })
    expect(parts.test.x).toHaveLength(size)
    expectPartition(parts)
  })

  it('keeps the names of the columns, as folds do', () => {
    const named = Data.fromRecords(
      all.map((age) => ({ age, height: 2 * age })),
      { x: 'age', y: 'height' },
    )
    for (const { train, test } of [Data.split(named), ...Data.folds(named)])
      expect([train.coding, test.coding]).toEqual([named.coding, named.coding])
  })

  it('follows the whole of the seed', () => {
    const heldOut = (seed?: number): string => Data.split(data, { seed }).test.y.join()
    expect(heldOut()).toBe(heldOut(0))
    expect(new Set([0, 1, -1, 2 ** 32, 2 ** 32 - 1].map(heldOut)).size).toBe(5)
  })

  it('favours no row', () => {
    const times = all.map(() => 0)
    for (let seed = 0; seed < 920; seed++) for (const row of Data.split(data, { test: 5, seed }).test.y) times[row]++
    // Each count is binomial with mean 200 and deviation 12.5, and 50 is four deviations.
    expect(times.filter((count) => Math.abs(count - 200) > 50)).toEqual([])
  })

  it.each<[unknown, unknown, string]>([
    [data, { test: 0.01 }, 'would hold out 0 of 23 rows'],
    [data, { test: 23 }, 'would hold out 23 of 23 rows'],
    [data, { test: 1.5 }, 'Data.split.test: expected a share'],
    [{ ...data, noise: [1] }, {}, 'noise: it has 1 row, and x has 23'],
    [{ x: all, y: all, noises: all }, {}, 'Write noise'],
    [{ x: all }, {}, 'y: expected a list of rows'],
  ])('refuses case %#', (given, options, phrase) => {
    expect(() => Data.split(untyped(given), untyped(options))).toThrow(phrase)
  })
})

describe('Data.folds', () => {
  it('holds out every row once, in even shares that follow the seed', () => {
    const folds = Data.folds(data, { seed: 3 })
    folds.forEach(expectPartition)
    expect(folds.map(({ test }) => test.y.length)).toEqual([5, 5, 5, 4, 4])
    expect(folds.flatMap(({ test }) => [...test.y]).sort((first, second) => first - second)).toEqual(all)
    expect(Data.folds(data, { seed: 3 })).toEqual(folds)
    expect(Data.folds(data, { seed: 4 })).not.toEqual(folds)
  })

  it('refuses too few and too many', () => {
    expect(() => Data.folds(data, { count: 1 })).toThrow('Data.folds.count: expected a whole number, 2 or more')
    expect(() => Data.folds(data, { count: 24 })).toThrow('23 rows cannot fill 24 folds')
  })
})
