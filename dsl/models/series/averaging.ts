// From fitted candidates to one model.
import { isParam } from '../../component/component.js'
import { fixed, type Param } from '../../component/param.js'
import { freeze, validate } from '../../component/tree.js'
import { scale, sum } from '../../kernel/algebra.js'
import type { Kernel } from '../../kernel/kernel.js'
import type { Likelihood } from '../../likelihood/likelihood.js'
import { warpedParts } from '../../likelihood/warped.js'
import type { Mean } from '../../mean.js'
import { model } from '../../model.js'
import { average } from '../../process/average.js'
import type { Process } from '../../process/process.js'
import { type Candidate, exactFor, likelihoodOf } from './candidates.js'
import type { Structure } from './structure.js'

export interface FittedCandidate extends Candidate {
  /** Its log marginal likelihood plus its log prior. */
  readonly value: number
}

/** The log evidence, with each log-normal prior as a density over the logarithm that is 1 at its mode, so that no unit matters. */
export const evidenceOf = ({ model: fitted, value }: FittedCandidate): number =>
  [...validate(fitted, '').keys()].reduce((total, part) => {
    if (!isParam(part) || !part.prior) return total
    const { mean, deviation } = part.prior.args as Record<'mean' | 'deviation', number>
    return total + mean - deviation ** 2 / 2 + Math.log(deviation * Math.sqrt(2 * Math.PI))
  }, value)

/** A candidate with less weight than this is not worth its cost in each prediction. */
const leastWeight = 0.02

/**
 * Weights ∝ exp(evidence/√rows). The evidence scores forecasts of one row ahead, and would give nearly all the weight to one
 * candidate for a difference that says little of how a trend goes on.
 */
export const weightsOf = (candidates: readonly FittedCandidate[], rows: number): number[] => {
  const evidence = candidates.map(evidenceOf)
  const shares = (values: number[]): number[] => values.map((one) => one / values.reduce((all, other) => all + other))
  const tempered = shares(evidence.map((one) => Math.exp((one - Math.max(...evidence)) / Math.sqrt(rows))))
  return shares(tempered.map((weight) => (weight < leastWeight ? 0 : weight)))
}

const noiseOf = ({ model: { args } }: Candidate): number =>
  ((warpedParts(args.likelihood)?.of ?? (args.likelihood as Likelihood)).args.variance as Param<number>).value

const partsOf = (kernel: unknown): Kernel[] => (kernel as Kernel).args.parts as Kernel[]

/** The period that a candidate has learned for its cycle, which is the last part of its kernel but one. */
export const cycleOf = ({ model: { args } }: Candidate): number => {
  const [, waves] = partsOf(partsOf((args.process as Process).args.kernel).at(-2))
  return (waves.args.period as Param<number>).value
}

export interface Averaging {
  readonly weights: readonly number[]
  /** A name for each part of the candidates' kernels. */
  readonly components: readonly string[]
  readonly rows: number
}

/**
 * The candidates that have weight, frozen and averaged. They take their structure and parameters as known, which makes their
 * bands too narrow on a short series. So every variance is multiplied by 1 + 3/√rows, which leaves the mean of f as it is.
 */
export const averageOf = (
  structure: Structure,
  candidates: readonly Candidate[],
  { weights: allWeights, components, rows }: Averaging,
): Candidate['model'] => {
  const kept = candidates.filter((_, place) => allWeights[place] > 0)
  const weights = allWeights.filter((weight) => weight > 0)
  const noise = kept.reduce((total, one, place) => total + weights[place] * noiseOf(one), 0)
  const widening = 1 + 3 / Math.sqrt(rows)
  const members = kept.map((one) => {
    const { kernel, mean } = freeze(one.model.args.process as Process).args
    return exactFor(rows)(sum(...partsOf(kernel).map(scale(fixed(widening)))), { mean: mean as Mean })
  })
  return model(
    average(members, { weights, noises: kept.map((one) => noiseOf(one) / noise), components }),
    likelihoodOf(structure, fixed(widening * noise)),
  )
}
