import { describe, expect, it } from 'vitest'
import { Data, forecaster, load, observe, predict, run, sample, save, score } from '../../src/index.js'
import { plotComponents, plotFit } from '../../src/plot/index.js'
import { expectClose, expectFailure, untyped } from '../support/expectations.support.js'
import { observed, range, rmse } from '../support/random.support.js'
import { average, covarianceOf } from '../support/textbook.support.js'

const wave = (time: number, period: number): number => Math.sin((2 * Math.PI * time) / period)
const index = (rows: number): number[] => range(rows, (row) => row)

describe('a forecaster of months with a trend, a season, a shift and an outlier', async () => {
  const truth = (month: number): number => -50 + month / 4 + 5 * wave(month, 12) - (month >= 80 ? 20 : 0)
  const { y } = observed(index(132), (month) => truth(month) + (month === 30 ? 40 : 0), 0.5)
  const records = y.map((sales, month) => ({ month: new Date(Date.UTC(2000, month)), sales }))
  const all = Data.fromRecords(records, { x: 'month', y: 'sales', dates: { month: 'days' } })
  const { train, test } = Data.split(all, { test: 12, time: all.x })
  const fitted = await run(forecaster(train))

  it('forecasts to within the noise', async () => {
    const { mean } = await run(predict(fitted, test.x))
    expect(
      rmse(
        mean,
        range(12, (month) => truth(120 + month)),
      ),
    ).toBeLessThan(0.5)
    expect((await run(score(fitted, test))).rmse).toBeCloseTo(rmse(mean, test.y), 10)
  })

  it("says what it found in the data's units", () => {
    const { trend, seasons, shifts, outliers, candidates } = fitted.findings
    expect([seasons[0].period, shifts[0].time, outliers]).toEqual([365.25, all.x[80], [all.x[30]]])
    expectClose([trend.slope * 365.25, trend.level, seasons[0].swing, shifts[0].size], [3, -40.25, 10, -20], 0.1)
    expectClose(
      candidates.reduce((total, { weight }) => total + weight, 0),
      1,
    )
    const printed = String(fitted)
    expect(printed).toContain('A forecaster of sales, from the series between 2000-01 and 2009-12')
    expect(printed).toMatch(
      /rise by [23]\.?\d* a year.*a period of 1 year.*fell by \S+ at 2006-09.*left out, at 2002-07/s,
    )
  })

  it('has components that add up to its mean', async () => {
    const parts = await Promise.all(
      fitted.findings.components.map((component) => run(predict(fitted, test.x, { component }))),
    )
    const { mean } = await run(predict(fitted, test.x))
    expectClose(
      mean.map((_, row) => parts.reduce((total, part) => total + part.mean[row], 0)),
      mean,
      1e-8,
    )
    expect(
      rmse(
        parts[1].mean,
        range(12, (month) => 5 * wave(month, 12)),
      ),
    ).toBeLessThan(0.4)
    const picture = await run(plotComponents(fitted, train, { points: 20 }))
    expect(picture.textContent).toMatch(/The trend.*The season.*The residual/s)
  })

  it('draws with the moments that it predicts', async () => {
    const [{ mean, variance }, draws] = await Promise.all([
      run(predict(fitted, test.x.slice(-1))),
      run(sample(fitted, test.x.slice(-1), { count: 2000, latent: false })),
    ])
    // Four standard errors of each.
    expect(Math.abs(average(draws.flat()) - mean[0])).toBeLessThan(4 * Math.sqrt(variance[0] / 2000))
    expect(Math.abs(covarianceOf(draws.flat(), draws.flat()) / variance[0] - 1)).toBeLessThan(4 * Math.sqrt(2 / 2000))
  })

  it('observes later rows, and is saved with its description', async () => {
    const later = await run(observe(fitted, test))
    const loaded = await run(load(save(later)))
    expect(String(loaded)).toBe(String(fitted).replace('119 values', '131 values'))
    const asked = [{ month: '2011-06-01' }]
    const [before, after, again] = await Promise.all([fitted, later, loaded].map((one) => run(predict(one, asked))))
    expect(after.variance[0]).toBeLessThan(before.variance[0])
    expectClose(again, after, 1e-8)
  })
})

describe('a forecaster', () => {
  const growing = observed(index(50), (t) => t / 20 + 0.3 * wave(t, 5), 0.03)
  const data = { x: growing.x, y: growing.y.map(Math.exp) }

  it('gives the same forecast in any order of rows and any units, and passes over gaps', async () => {
    const plain = await run(forecaster(data))
    const other = await run(
      forecaster({
        x: [...data.x.map((t) => 7 + t / 1000).reverse(), 7.0035],
        y: [...data.y.map((y) => 1e9 * y).reverse(), null],
      }),
    )
    const [first, second] = await Promise.all([run(predict(plain, [52])), run(predict(other, [7.052]))])
    expect(plain.findings.transform).toBe('logarithm')
    expectClose(first.mean, [Math.exp(52 / 20 + 0.3 * wave(52, 5))], 0.05)
    // The two searches stop within 10⁻⁵ of different objectives.
    expectClose(second.mean[0] / 1e9, first.mean[0], 0.005)
  })

  it('leaves y as it is if it is told to', async () => {
    const fitted = await run(forecaster(data, { transform: false }))
    expect(fitted.findings.transform).toBe('none')
    await expect(run(observe(fitted, { x: [50], y: [-1] }))).resolves.toBeDefined()
  })

  it.each([
    ['a constant', () => 7],
    ['zeros', () => 0],
    ['a line through 0', (t: number) => 2 * t - 5],
  ])('continues %s', async (_, truth) => {
    const fitted = await run(forecaster({ x: index(12), y: range(12, truth) }))
    expectClose((await run(predict(fitted, [15]))).mean, [truth(15)], 1e-3)
  })

  it('reports each candidate, and fails if its signal fires', async () => {
    const [steps, controller] = [[] as number[][], new AbortController()]
    await run(forecaster(data, { onProgress: ({ step, steps: all }) => steps.push([step, all]) }))
    expect(steps).toEqual([
      [1, 3],
      [2, 3],
      [3, 3],
    ])
    const stopped = forecaster(data, { signal: controller.signal, onProgress: () => controller.abort() })
    await expectFailure(stopped, 'OptionError', 'forecaster.signal', '1 of 3')
  })

  it('gives the event loop turns while it seeks the structure, and ends there if its signal fires', async () => {
    const [long, controller] = [observed(index(20_000), (t) => wave(t, 24), 1), new AbortController()]
    const afterTurns = (turns: number): unknown =>
      turns > 0 ? setImmediate(afterTurns, turns - 1) : controller.abort()
    afterTurns(4)
    await expectFailure(
      forecaster(long, { signal: controller.signal }),
      'OptionError',
      'before the structure was found',
    )
  })

  it('warns that a last value which it left out may begin a new level', async () => {
    const fitted = await run(forecaster(observed(index(12), (t) => (t === 11 ? 1000 : 10), 1)))
    expect(fitted.warnings.map(({ code }) => code)).toEqual(['last-outlier'])
    expect(Math.abs((await run(predict(fitted, [12]))).mean[0] - 10)).toBeLessThan(2)
  })

  it('prints a level that is far from 0 with the digits that move, and a vast one with an exponent', async () => {
    const printed = async (truth: (t: number) => number): Promise<string> =>
      String(await run(forecaster({ x: index(12), y: range(12, truth) })))
    expect(await printed((t) => 1e6 + t)).toContain('1000011 at the end')
    expect(await printed((t) => 1e15 * (t - 4))).toContain('7e+15 at the end')
  })

  it('gives the slope of a few months for a year', async () => {
    const fitted = await run(forecaster({ x: range(12, (t) => 2020 + t / 12), y: range(12, (t) => t - 5) }))
    expect(String(fitted)).toContain('rise by 12 a year')
  })

  it('keeps to the units of y under the logarithm, in its plots, samples and errors', async () => {
    const fitted = await run(forecaster({ x: data.x, y: data.y.map((y) => 1000 * y) }))
    await expectFailure(observe(fitted, { x: [50], y: [0] }), 'DataError', 'transform: false')
    const highestTick = async (component: string): Promise<number> => {
      const picture = await run(plotFit(fitted, data, { component, range: [0, 49], points: 50, height: 170 }))
      const ticks = [...picture.querySelectorAll('[aria-label="y-axis tick label"] text')]
      return Math.max(...ticks.map(({ textContent }) => Number(textContent.replace(',', '')) || 0))
    }
    // The trend ends at 1000·e^2.45 = 11,600, and the last peak adds (e^0.285 − 1)·1000·e^2.3 = 3,290 to it.
    expect(await highestTick('trend')).toBeOneOf([10_000, 12_000])
    expect(await highestTick('season')).toBeOneOf([2000, 3000])
    const [[drawn], [latent]] = await Promise.all(
      [{}, { latent: true }].map(async (how) => (await run(sample(fitted, [50], how)))[0]),
    )
    // The noise is 3%.
    expectClose([drawn, Math.exp(latent)], [1000 * Math.exp(2.5), 1000 * Math.exp(2.5)], 0.2)
  })

  it('refuses what is no series', async () => {
    await expectFailure(forecaster({ x: [1, 2, 2, 3, 4], y: index(5) }), 'DataError', '4 different times')
    await expectFailure(forecaster({ x: [], y: [] }), 'DataError', '0 different times')
    await expectFailure(forecaster({ x: data.x.map((t) => [t, t]), y: data.y }), 'DataError', 'one column of times')
    await expectFailure(forecaster({ x: data.x, y: data.y.map((y) => [y, y]) }), 'DataError', 'y has 2 columns')
    await expectFailure(forecaster({ x: data.x, y: data.y.with(3, Infinity) }), 'DataError', 'row 3')
    await expectFailure(forecaster({ ...data, noise: data.y }), 'DataError', 'only x, y and weights')
    await expectFailure(forecaster(data, { periods: [365] }), 'OptionError', 'periods[0]', 'units of x')
    await expectFailure(forecaster(data, untyped({ period: 5 })), 'OptionError', 'Write periods')
  })
})
