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

describe('a rule for the rows to hold out', () => {
  const seeds = [0, 1, 2, 3, 4]
  const rows = Array.from({ length: 60 }, (_, row) => row)
  const table = { x: rows, y: rows.map((row) => (row % 12 === 0 ? 2 : row % 4 === 1 ? 1 : 0)) }
  const sorted = (values: number[]): number[] => values.toSorted((first, second) => first - second)

  it.each(seeds)('stratify keeps the share of each class, on seed %i', (seed) => {
    const folds = Data.folds(table, { stratify: true, seed })
    for (const { test } of [Data.split(table, { stratify: true, seed }), ...folds])
      expect([0, 1, 2].map((label) => test.y.filter((y) => y === label).length)).toEqual([8, 3, 1])
    expect(sorted(folds.flatMap(({ test }) => test.x))).toEqual(rows)
  })

  it.each(seeds)('groups stay together, on seed %i', (seed) => {
    const groups = rows.map((row) => `patient ${Math.floor(Math.sqrt(3 * row))}`)
    const folds = Data.folds(table, { groups, count: 3, seed })
    for (const { train, test } of [Data.split(table, { groups, test: 20, seed }), ...folds]) {
      expect(test.x.filter((row) => train.x.some((other) => groups[other] === groups[row]))).toEqual([])
      expect(Math.abs(test.x.length - 20)).toBeLessThanOrEqual(2)
      expect(train.x.length + test.x.length).toBe(60)
    }
    expect(sorted(folds.flatMap(({ test }) => test.x))).toEqual(rows)
  })

  it('time holds out the latest rows, and never parts equal times', () => {
    const series = { x: [5, 1, 4, 4, 2, 3, 0, 4], y: [0, 1, 2, 3, 4, 5, 6, 7] }
    expect(Data.split(series, { time: series.x, test: 3 }).test.x).toEqual([5, 4, 4, 4])
    const folds = Data.folds(series, { time: series.x.map((day) => new Date(day)), count: 3 })
    expect(folds.map(({ train, test }) => [sorted(train.x), sorted(test.x)])).toEqual([
      [
        [0, 1],
        [2, 3],
      ],
      [
        [0, 1, 2, 3],
        [4, 4, 4],
      ],
      [[0, 1, 2, 3, 4, 4, 4], [5]],
    ])
  })

  it.each<[object, string]>([
    [{ stratify: rows }, '60 different labels'],
    [{ stratify: true, time: rows }, 'cannot be combined with time'],
    [{ groups: [1, 2] }, 'it has 2 rows, and x has 60'],
    [{ groups: rows.map(() => 1) }, 'one group'],
    [{ groups: table.y }, '3 groups cannot fill 5 folds'],
    [{ time: table.y }, '3 different times cannot fill 5 folds'],
    [{ time: rows.map(String) }, 'a number or a Date for each row'],
  ])('is refused with its reason: %#', (rule, phrase) => {
    expect(() => Data.folds(table, rule)).toThrow(phrase)
  })
})
