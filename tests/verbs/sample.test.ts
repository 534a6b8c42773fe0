import { describe, expect, it } from 'vitest'
import { allBackends, fastBackends } from '../support/backends.support.js'
import { condition, Kernel, Param, reference, run, sample } from '../../src/index.js'
import { expectClose, expectFailure, singleRounding } from '../support/expectations.support.js'
import {
  bothOutputs,
  gp,
  smooth,
  smoothRegression,
  smoothStart,
  twoOutputCovariance,
  twoOutputKernel,
  wave,
} from '../support/problems.support.js'
import { average, covarianceOf, evenlySpaced, matrixOf, posterior } from '../support/textbook.support.js'

const count = 20_000
const points = [-2.5, -2.2, 0.1]
const fitted = await run(condition(smooth(), wave))

/** Each moment is within 4.5 of its standard errors, which a correct sampler misses once in 150,000 times. */
const expectMoments = (draws: number[][], mean: number[], covariance: number[][]): void => {
  expect(draws).toHaveLength(count)
  const columns = mean.map((_, place) => draws.map((draw) => draw[place]))
  const errors = columns.flatMap((column, row) => [
    (average(column) - mean[row]) / Math.sqrt(covariance[row][row] / count),
    ...columns.map(
      (other, place) =>
        (covarianceOf(column, other) - covariance[row][place]) /
        Math.sqrt((covariance[row][row] * covariance[place][place] + covariance[row][place] ** 2) / count),
    ),
  ])
  expect(Math.max(...errors.map(Math.abs))).toBeLessThan(4.5)
}

describe('sample', () => {
  const { mean, covariance } = posterior(smoothRegression(), points)

  it('has the moments of the prior, for a model', async () => {
    expectMoments(
      await run(sample(smooth(), points, { count })),
      [0, 0, 0],
      matrixOf(smoothRegression().kernel, points),
    )
  })

  it('has the moments of the latent posterior, for a fitted model', async () => {
    expectMoments(await run(sample(fitted, points, { count })), mean, covariance())
  })

  it('adds independent noise when it is not latent', async () => {
    const noisy = covariance().map((row, place) => row.with(place, row[place] + smoothStart.noise))
    expectMoments(await run(sample(fitted, points, { count, latent: false })), mean, noisy)
  })

  it('correlates two outputs, and gives a row for each point', async () => {
    const draws = await run(sample(gp(twoOutputKernel), [0, 0.5, 1], { count }))
    expect(draws[0].map((row) => row.length)).toEqual([2, 2, 2])
    expectMoments(
      draws.map((draw) => draw.flat()),
      Array(6).fill(0),
      matrixOf(twoOutputCovariance, bothOutputs([0, 0.5, 1])),
    )
  })

  it('has normal tails', async () => {
    const draws = await run(sample(gp(Kernel.rbf()), [0], { count }))
    const share = average(draws.map(([value]) => Number(Math.abs(value) > 1.959964)))
    expectClose(share, 0.05, 4.5 * Math.sqrt((0.05 * 0.95) / count))
  })

  it('draws one function with seed 0 by default, as a plain array', async () => {
    const draws = await run(sample(fitted, points))
    expect(draws).toEqual([[expect.any(Number), expect.any(Number), expect.any(Number)]])
    expect(draws).toEqual(await run(sample(fitted, points, { seed: 0, count: 1 })))
  })

  it.each(['float64', 'float32'] as const)('repeats a seed, and tells all seeds apart, in %s', async (precision) => {
    const seeds = [0, 1, -1, 2 ** 24, 2 ** 24 + 1, 2 ** 32, 2 ** 32 + 1, 1.7e12, Number.MAX_SAFE_INTEGER]
    const drawAll = async (): Promise<number[]> => {
      const draws = []
      for (const seed of seeds) draws.push((await run(sample(fitted, [0], { seed, precision })))[0][0])
      return draws
    }
    const draws = await drawAll()
    expect(new Set(draws).size).toBe(seeds.length)
    expect(await drawAll()).toEqual(draws)
  })

  it.each(fastBackends)('draws on $name what it draws on the reference, in either precision', async (backend) => {
    const options = { count: 5, seed: 7 }
    const expected = await run(sample(fitted, points, { ...options, backend: reference() }))
    expectClose(await run(sample(fitted, points, { ...options, backend })), expected)
    const single = await run(sample(fitted, points, { ...options, backend, precision: 'float32' }))
    expectClose(single, expected, singleRounding)
  })

  it.each([0, 1.5, -1])('refuses a count of %d', async (count) => {
    await expectFailure(sample(fitted, points, { count }), 'OptionError', 'sample.count', `got ${count}`)
  })
})

describe.each(allBackends)('sample on $name', (backend) => {
  it('reports the jitter that close points need, and none for distant ones', async () => {
    const close = await run(sample(smooth(), evenlySpaced(50, 0, 1), { backend }))
    expect(close.jitter).toEqual([{ matrix: 'the covariance of the samples', relative: expect.any(Number) }])
    expect(close.jitter[0].relative).toBeLessThanOrEqual(1e-6)
    expect((await run(sample(smooth(), evenlySpaced(50, 0, 100), { backend }))).jitter).toEqual([])
  })

  it('passes through noiseless data', async () => {
    const exact = await run(condition(gp(Kernel.matern32(), Param.fixed(0)), wave, { backend }))
    const draws = await run(sample(exact, wave.x, { count: 3 }))
    // The jitter is all the variance that there is, and the bound is 4.5 of its deviations.
    expectClose(draws, Array(3).fill(wave.y), 4.5 * Math.sqrt(draws.jitter[0].relative))
  })

  it('gives the mean where there is no variance', async () => {
    const [[origin, one, two]] = await run(sample(gp(Kernel.linear()), [0, 1, 2], { backend }))
    expect(origin).toBe(0)
    // A jitter of 1e-12 has a deviation of 1e-6, which is then doubled.
    expectClose(two, 2 * one, 2e-5)
  })

  it('answers for no points', async () => {
    expect(await run(sample(fitted, [], { backend, count: 2 }))).toEqual([[], []])
  })
})
