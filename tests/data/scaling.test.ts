import { describe, expect, it } from 'vitest'
import {
  condition,
  type Data,
  evaluate,
  fit,
  Kernel,
  Objective,
  observe,
  parameters,
  predict,
  run,
  sample,
} from '../../src/index.js'
import { convergence, differencing, expectClose } from '../support/expectations.support.js'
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
import { finiteDifferences, leaveOneOut, logEvidence, posterior, standardScores } from '../support/textbook.support.js'

const inYears = (value: number): number => 2000 + 10 * value
const data = { x: wave.x.map(inYears), y: wave.y.map((value) => 350 + 20 * value) }
const years = newPoints.map(inYears)
const [x, y] = [data.x, data.y].map(standardScores)
const standardized = smooth({ standardize: true })

/** Standardising is the same as scaling the parameters and moving the mean, and leaving the data in their units. */
const inDataUnits = ({ lengthscale, variance, noise } = smoothStart, sides = { x: true, y: true }) => {
  const [width, height, centre] = [sides.x ? x.spread : 1, sides.y ? y.spread ** 2 : 1, sides.y ? y.centre : 0]
  const values = { lengthscale: width * lengthscale, variance: height * variance, noise: height * noise }
  return { ...smoothRegression(values), x: data.x, y: data.y.map((value) => value - centre) }
}

const expectLatent = async (
  fitted: Parameters<typeof predict>[0],
  problem: Parameters<typeof posterior<number>>[0],
) => {
  const { mean, variance, covariance } = posterior(problem, years)
  const expected = { mean: mean.map((value) => value + y.centre), variance }
  expectClose(await run(predict(fitted, years, { latent: true })), expected)
  const joint = await run(predict(fitted, years, { latent: true, covariance: true }))
  expectClose(joint, { ...expected, covariance: covariance() })
}

describe('a standardised model', () => {
  it.each([
    { objective: Objective.exact(), textbook: logEvidence },
    { objective: Objective.leaveOneOut(), textbook: leaveOneOut },
  ])("gives $objective.name in the data's units, by standardised parameters", async ({ objective, textbook }) => {
    const { value, gradient } = await run(evaluate(standardized, data, { objective }))
    expectClose(value, textbook(inDataUnits()))
    expectClose(
      gradient,
      finiteDifferences((at) => textbook(inDataUnits(at)), smoothStart),
      differencing,
    )
  })

  it.each([
    { x: true, y: false },
    { x: false, y: true },
  ])('may standardise one side: %j', async (standardize) => {
    const { value } = await run(evaluate(smooth({ standardize }), data))
    expectClose(value, logEvidence(inDataUnits(smoothStart, standardize)))
  })

  it("predicts in the data's units", async () => {
    await expectLatent(await run(condition(standardized, data)), inDataUnits())
  })

  it("takes known noise in the data's units", async () => {
    const noise = [10, 20, 30, 40, 50, 60, 70]
    await expectLatent(await run(condition(standardized, { ...data, noise })), { ...inDataUnits(), noise })
  })

  it("samples in the data's units", async () => {
    const plain = await run(condition(smooth(), { x: x.scores, y: y.scores }))
    const points = years.map((year) => (year - x.centre) / x.spread)
    const [scores] = await run(sample(plain, points))
    const [drawn] = await run(sample(await run(condition(standardized, data)), years))
    expectClose(
      drawn,
      scores.map((value) => y.centre + y.spread * value),
    )
  })

  it('fits the same parameters whatever the units', async () => {
    const fitted = await run(fit(standardized, data))
    const plain = await run(fit(smooth(), { x: x.scores, y: y.scores }))
    expectClose(parameters(fitted), parameters(plain), convergence)
    expectClose(fitted.value, plain.value - data.y.length * Math.log(y.spread), convergence ** 2)
  })

  it('keeps the units of its first data when it meets others, or none', async () => {
    const fitted = await run(condition(standardized, data))
    const whole = inDataUnits()
    const other = { x: [1990], y: [400] }
    const alone = { ...whole, x: other.x, y: [400 - y.centre] }
    const joined = { ...whole, x: [...whole.x, ...alone.x], y: [...whole.y, ...alone.y] }
    await expectLatent(await run(condition(fitted, other)), alone)
    await expectLatent(await run(fit(fitted, other, { steps: 0 })), alone)
    await expectLatent(await run(observe(fitted, other)), joined)
    await expectLatent(await run(condition(fitted, noRows)), { ...whole, ...noRows })
  })

  it('takes its units from the first data that have rows', async () => {
    await expectLatent(await run(observe(await run(condition(standardized, noRows)), data)), inDataUnits())
  })

  it('scales each column of the inputs on its own', async () => {
    const valueWith = async (factor: number): Promise<number> => {
      const columns = wave.x.map((value) => [value, factor * value ** 2 + factor])
      return (await run(evaluate(gp(Kernel.rbf(), 0.1, { standardize: true }), { ...wave, x: columns }))).value
    }
    expectClose(await valueWith(1e6), await valueWith(1e-6))
  })

  it.each<[string, Data]>([
    ['long form', { x: [0, 1, 0, 2], y: [1, 3, 100, 500], output: [0, 0, 1, 1] }],
    [
      'columns with gaps',
      {
        x: [0, 1, 2],
        y: [
          [1, 100],
          [3, null],
          [null, 500],
        ],
      },
    ],
    [
      'full columns',
      {
        x: [0, 1],
        y: [
          [1, 100],
          [3, 500],
        ],
      },
    ],
  ])('scales each output by its own observed values, in %s', async (_title, given) => {
    const fitted = await run(condition(gp(twoOutputKernel, 0.1, { standardize: true }), given))
    const far = await run(predict(fitted, [1000], { latent: true, covariance: true }))
    expectClose(far.mean, [[2, 300]])
    expectClose(far.covariance, [
      [1.2, -0.5 * 200],
      [-0.5 * 200, 0.75 * 200 ** 2],
    ])
    expect(far.variance).toEqual([[far.covariance[0][0], far.covariance[1][1]]])
  })
})
