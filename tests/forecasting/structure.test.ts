import { describe, expect, it } from 'vitest'
import { type Structure, structureOf } from '../../dsl/models/series/structure.js'
import { observed, range, seeded } from '../support/random.support.js'

const wave = (time: number, period: number): number => Math.sin((2 * Math.PI * time) / period)
const index = (rows: number): number[] => range(rows, (row) => row)

const structureIn = ({ x, y }: { x: number[]; y: number[] }, given?: number[]): Structure => {
  const search = structureOf({ times: Float64Array.from(x), values: Float64Array.from(y) }, { given, expected: [] })
  for (;;) {
    const step = search.next()
    if (step.done) return step.value
  }
}
const periodsIn = (data: { x: number[]; y: number[] }): number[] =>
  structureIn(data)
    .seasons.map(({ period }) => period)
    .sort((a, b) => a - b)

describe('the periods of a series', () => {
  it.each([
    ['a spike once a year', [12], 72, (t: number) => t / 10 + (t % 12 === 11 ? 10 : 0)],
    ['two and a half years of months', [12], 30, (t: number) => t + 10 * wave(t, 12) + 4 * wave(t, 6)],
    ['a stronger second harmonic', [20], 200, (t: number) => wave(t, 20) + 3 * wave(t, 10)],
    ['hours with weekends', [24, 168], 1200, (t: number) => 3 * wave(t, 24) - (t % 168 >= 120 ? 3 : 0)],
    ['days with weekends', [7, 365.25], 1500, (t: number) => 3 * wave(t, 365.25) - (t % 7 > 4 ? 2 : 0)],
  ])('are found in %s', (_, periods, rows, truth) => {
    expect(periodsIn(observed(index(rows), truth, 0.7))).toEqual(periods)
  })

  it('are found at random times, where they are no multiples of each other', () => {
    const draws = seeded(3)
    const times = range(400, () => 200 * draws.uniform()).sort((a, b) => a - b)
    const [short, long, other] = periodsIn(observed(times, (t) => wave(t, 7.3) + 0.7 * wave(t, 31), 0.3))
    // Each is within a fifth of a cycle over the span.
    expect(Math.abs(200 / short - 200 / 7.3)).toBeLessThan(0.2)
    expect(Math.abs(200 / long - 200 / 31)).toBeLessThan(0.2)
    expect(other).toBeUndefined()
  })

  it('are the shortest that repeat a series with no noise', () => {
    expect(periodsIn({ x: index(48), y: range(48, (t) => [1, 5, 2, 8][t % 4]) })).toEqual([4])
  })

  it('are seldom found in noise or in a random walk, and nor are breaks', () => {
    const structures = range(40, (seed) => {
      const { x, y } = observed(index(150), () => 0, 1, seed)
      let total = 0
      return structureIn({ x, y: seed % 2 ? y : y.map((step) => (total += step)) })
    })
    const misled = structures.filter(({ seasons, shifts, outliers }) => [seasons, shifts, outliers].flat().length > 0)
    expect(misled.length).toBeLessThanOrEqual(4)
  })

  it('are not sought in a handful of rows, nor through a long gap', () => {
    expect(periodsIn({ x: [3, 10, 31, 47, 52, 90], y: [1.3, 1.9, 1.4, 1.6, 1.5, 100] })).toEqual([])
    const stray = observed([-9999, ...index(23)], (t) => (t === 22 ? 100 : 1.5), 0.3)
    expect(periodsIn(stray).filter((period) => period > 46)).toEqual([])
  })

  it('are those that are given, and no others', () => {
    const data = observed(index(120), (t) => 3 * wave(t, 12), 1)
    expect(structureIn(data, []).seasons).toEqual([])
    expect(structureIn(data, [17]).seasons.map(({ period }) => period)).toEqual([17])
  })
})

it('tells a shift of level from an outlier, under a season', () => {
  const truth = (t: number): number => 5 * wave(t, 12) - (t >= 100 ? 20 : 0) + (t === 30 ? 40 : 0)
  const { shifts, outliers } = structureIn(observed(index(120), truth, 1))
  expect([shifts.map(({ time }) => time), outliers]).toEqual([[100], [30]])
  // The size has a standard error of about 0.35.
  expect(Math.abs(shifts[0].size + 20)).toBeLessThan(1.5)
})

it.each([
  [1, (z: number) => 100 + 20 * z],
  [0.5, (z: number) => (1 + z) ** 2],
  [0, Math.exp],
])('finds the power %s under which the noise is even', (power, inverse) => {
  const { x, y } = observed(index(300), (t) => t / 60, 0.1)
  expect(structureIn({ x, y: y.map(inverse) }).transform.power).toBe(power)
})

it('takes no logarithm whose forecasts would have a mean far above the data', () => {
  const { x, y } = observed(index(100), () => 0, 3)
  expect(structureIn({ x, y: y.map(Math.exp) }).transform.power).toBe(0.5)
})

describe('the end of a series', () => {
  const ending = (rows: number, ...last: number[]): Structure =>
    structureIn(observed(index(rows), (t) => 10 + (last[t - rows + last.length] ?? 0), 1))

  it.each([6, 12, 200])('has an outlier in a vast spike, in %s rows', (rows) => {
    expect(ending(rows, 1000)).toMatchObject({ outliers: [rows - 1], shifts: [], transform: { power: 1 } })
  })

  it('keeps a last value that is merely surprising', () => {
    expect(ending(200, 7).outliers).toEqual([])
  })

  it('has a shift in two values at a new level', () => {
    expect(ending(1000, 30, 30)).toMatchObject({ outliers: [], shifts: [{ time: 998 }] })
  })
})

it('takes no rare sale among zeros for an outlier', () => {
  expect(structureIn({ x: index(30), y: range(30, (t) => ({ 7: 20, 19: 9 })[t] ?? 0) }).outliers).toEqual([])
})

it('seldom finds an outlier in five rows of noise', () => {
  const misled = range(100, (seed) => structureIn(observed(index(5), () => 0, 1, seed)).outliers).flat()
  expect(misled.length).toBeLessThanOrEqual(3)
})

it('takes the logarithm of a handful of rows that double', () => {
  const { x, y } = observed(index(7), (t) => t * Math.LN2, 0.02)
  expect(structureIn({ x, y: y.map(Math.exp) }).transform.power).toBe(0)
})

it('takes the moves of a series of plateaus for the series itself, but a single move for a shift', () => {
  const shiftsIn = (...levels: number[]) =>
    structureIn({ x: index(20 * levels.length), y: levels.flatMap((level) => range(20, () => level)) }).shifts
  expect(shiftsIn(5, 5.25, 4, 3)).toEqual([])
  expect(shiftsIn(5, 3)).toMatchObject([{ time: 20 }])
})

it.each([24, 100])('takes no shift in the middle of %s rows for a season', (rows) => {
  const { seasons, shifts } = structureIn(observed(index(rows), (t) => (t < rows / 2 ? 5 : 3), 0.05))
  expect([seasons, shifts.map(({ time }) => time)]).toEqual([[], [rows / 2]])
})
