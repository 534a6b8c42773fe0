// The laws of a likelihood's expectations under a Gaussian f, against draws of f.
import { type Case, onceEach } from '../search/case.js'
import { firstViolation, type Law, type Verdict } from '../search/law.js'
import { drawsFrom, range, shown, type Table, total } from '../search/numbers.js'
import type { Probe } from '../search/probe.js'
import { standardErrors } from '../search/sampling.js'
import { type Observing, repeated } from './density.js'
import { nodeCount } from './integration.js'

/** Quadrature with 5 to 20 nodes is an approximation itself, which these laws grant a hundredth. */
const quadrature = 0.01

/** Fewer effective draws than this do not give a standard error to rely on. */
const leastDraws = 100

/** Draws of f from a wider Gaussian, with importance weights, so that rare events in the tails are seen. */
const drawsFor = ({ inputs, seed }: Case): { f: Table; weights: Float64Array } => {
  const [[mean], [variance], draws] = [inputs.mean, inputs.variance, drawsFrom(seed)]
  const widening = 1 + 1 / mean.length
  const decay = 0.5 * (1 - widening ** -2)
  const weights = new Float64Array(nodeCount).fill(1)
  const f = range(nodeCount).map((row) =>
    mean.map((centre, latent) => {
      const score = widening * draws.normal()
      weights[row] *= Math.exp(-decay * score * score)
      return centre + Math.sqrt(variance[latent]) * score
    }),
  )
  const sum = total(weights)
  return { f, weights: weights.map((weight) => weight / sum) }
}

const againstSampling = (
  what: string,
  stated: number,
  termAt: (row: number) => number,
  weights: Float64Array,
  size: number,
): Verdict => {
  let [estimate, shares, squares, spread] = [0, 0, 0, 0]
  for (let row = 0; row < nodeCount; row++) {
    const share = termAt(row) * weights[row]
    estimate += share
    shares += Math.abs(share)
    squares += share * share
  }
  if (!(shares ** 2 >= leastDraws * squares) || !Number.isFinite(estimate)) return 'passed over'
  for (let row = 0; row < nodeCount; row++) spread += ((termAt(row) - estimate) * weights[row]) ** 2
  const error = Math.sqrt(spread)
  if (Math.abs(stated - estimate) <= standardErrors * error + quadrature * size) return 'held'
  return { problem: `${what} is ${shown(stated)}, and sampling f gives ${shown(estimate)} ± ${error.toPrecision(1)}` }
}

/** The probe gives the expected log-density and the log predictive density; and unless y is a class, its mean and variance. */
export const expectationLaws = (subject: Observing, probe: Probe, cases: readonly Case[]): Law[] => {
  const sampled = onceEach(async (one) => {
    const { f, weights } = drawsFor(one)
    const logs = await subject.logDensities(one, f, repeated(one.inputs.y[0]))
    return { f, weights, logs, stated: (await probe(one)).values }
  })
  const lawOf = (name: Law['name'], field: string, test: Law['test']): Law => ({
    name,
    remedy: `Correct the closed form ${field}, or leave it out for quadrature; if there is none, the density is too sharp for quadrature and needs one`,
    cases,
    test,
  })
  const expected = lawOf('expected log-density', 'expectedLogDensity', async (one) => {
    const { stated, logs, weights } = await sampled(one)
    return againstSampling('E log p(y | f)', stated[0], (row) => logs[row], weights, 1)
  })
  const predictive = lawOf('predictive density', 'logPredictive', async (one) => {
    const { stated, logs, weights } = await sampled(one)
    const density = Math.exp(stated[1])
    // The probability of a class may jump to 1 where no draw falls, so draws cannot bound its relative error.
    const size = typeof subject.support === 'object' ? 1 : density
    return againstSampling('E p(y | f)', density, (row) => Math.exp(logs[row]), weights, size)
  })
  const moments = lawOf('predictive moments', 'moments', async (one) => {
    const { stated, f, weights } = await sampled(one)
    const [[, , mean, variance], given] = [stated, await subject.moments(one, f)]
    const spreadAt = (row: number): number => given[2 * row + 1] + (given[2 * row] - mean) ** 2
    return firstViolation([
      async () => againstSampling('E y', mean, (row) => given[2 * row], weights, Math.sqrt(Math.abs(variance))),
      async () => againstSampling('Var y', variance, spreadAt, weights, Math.abs(variance)),
    ])
  })
  return typeof subject.support === 'object' ? [expected, predictive] : [expected, predictive, moments]
}
