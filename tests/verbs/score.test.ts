import { describe, it } from 'vitest'
import { allBackends } from '../support/backends.support.js'
import { condition, Kernel, Param, run, score } from '../../src/index.js'
import { expectClose, expectFailure } from '../support/expectations.support.js'
import {
  gp,
  newPoints,
  noRows,
  smooth,
  smoothRegression,
  smoothStart,
  twoOutputKernel,
  wave,
} from '../support/problems.support.js'
import { average, evenlySpaced, normalLogDensity, posterior, total } from '../support/textbook.support.js'

/** E|X − y| − ½·E|X − X′|, where the second term is σ/√π and the first is by Simpson's rule on each side of y. */
const crpsByQuadrature = (value: number, mean: number, variance: number): number => {
  const [intervals, reach] = [20_000, Math.abs(value - mean) + 10 * Math.sqrt(variance)]
  const density = (at: number): number => Math.exp(normalLogDensity(at, mean, variance))
  // The integrand vanishes at both ends, so their weights do not matter.
  const terms = evenlySpaced(intervals + 1, 0, reach).map(
    (gap, place) => (place % 2 ? 4 : 2) * gap * (density(value + gap) + density(value - gap)),
  )
  return (total(terms) * reach) / (3 * intervals) - Math.sqrt(variance / Math.PI)
}

const scoresOf = (y: number[], mean: number[], variance: number[]) => ({
  rmse: Math.sqrt(average(y.map((value, row) => (value - mean[row]) ** 2))),
  nll: -average(y.map((value, row) => normalLogDensity(value, mean[row], variance[row]))),
  crps: average(y.map((value, row) => crpsByQuadrature(value, mean[row], variance[row]))),
})

describe('score', () => {
  const held = { x: newPoints, y: [-3, 0.2, 1.5] }
  const { mean, variance } = posterior(smoothRegression(), held.x)

  it.each(allBackends)('averages over observations, noise included, on $name', async (backend) => {
    const fitted = await run(condition(smooth(), wave, { backend }))
    const noisy = variance.map((value) => value + smoothStart.noise)
    expectClose(await run(score(fitted, held)), scoresOf(held.y, mean, noisy))
  })

  it('uses the known noise of the rows that it scores, across chunks', async () => {
    const noise = [2, null, 0]
    const repeat = <Value>(values: Value[]): Value[] => Array<Value[]>(200).fill(values).flat()
    const many = { x: repeat(held.x), y: repeat(held.y), noise: repeat(noise) }
    const noisy = variance.map((value, row) => value + (noise[row] ?? smoothStart.noise))
    expectClose(await run(score(await run(condition(smooth(), wave)), many)), scoresOf(held.y, mean, noisy))
  })

  it("is in the data's units", async () => {
    // Far from data with mean 20 and deviation 10, the prediction is the prior.
    const fitted = await run(condition(smooth({ standardize: true }), { x: [0, 1], y: [10, 30] }))
    expectClose(await run(score(fitted, { x: [100], y: [45] })), scoresOf([45], [20], [170]))
  })

  it('averages over the observed values of two outputs, in either form', async () => {
    const prior = await run(condition(gp(twoOutputKernel, [0.1, 0.3]), noRows))
    const expected = scoresOf([1, 2, 3], [0, 0, 0], [1.3, 1.05, 1.05])
    expectClose(
      await run(
        score(prior, {
          x: [0, 1],
          y: [
            [1, 2],
            [null, 3],
          ],
        }),
      ),
      expected,
    )
    expectClose(await run(score(prior, { x: [0, 0, 1], y: [1, 2, 3], output: [0, 1, 1] })), expected)
  })

  it('fails where the prediction has no density', async () => {
    const prior = await run(condition(gp(Kernel.linear(), Param.fixed(0)), noRows))
    await expectFailure(score(prior, { x: [1, 0], y: [1, 1] }), 'NumericalError', 'value 1', 'variance is 0')
  })
})
