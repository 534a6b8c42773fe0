import * as Gaussian from '../gaussian/index.js'
import { gaussianNoise } from '../likelihood/likelihood.js'
import { maskedSum, valueMask, weightedNoise } from '../points.js'
import { type Belief, logMeanExp, marginalsOf, mapDraws } from '../process/belief.js'
import { closedForm, sequential } from '../process/process.js'
import * as T from '../tensor/index.js'
import type { Tensor } from '../tensor/node.js'
import { define, type Problem, taskSettings } from './objective.js'
import { withWeightTerms } from './weights.js'

const needs = [closedForm, gaussianNoise] as const

const noiseOf = ({ observer, data }: Pick<Problem, 'observer' | 'data'>): Tensor =>
  observer.noise ?? T.zeros(data.y.shape)

/** For each draw, the joint log-density of the observations under Gaussian noise. */
export const jointLogDensities = (belief: Belief, problem: Pick<Problem, 'observer' | 'data'>): Tensor => {
  const [noise, { data }] = [noiseOf(problem), problem]
  const logDensities = mapDraws(belief, (gaussian) =>
    Gaussian.logDensity(Gaussian.addNoise(gaussian, weightedNoise(noise, data)), data.y, valueMask(data)),
  )
  return withWeightTerms(logDensities, noise, data)
}

/** For each row, the log-density of its observations under the mixture, with its outputs taken as independent. */
export const rowLogDensities = (belief: Belief, { observer, data }: Pick<Problem, 'observer' | 'data'>): Tensor => {
  const [rows] = data.x.shape
  const byValue = mapDraws(belief, (gaussian) => observer.logPredictive(data.y, marginalsOf(gaussian)))
  return logMeanExp(T.sum(T.reshape(byValue, [byValue.shape[0], rows, data.y.shape[0] / rows]), 2))
}

/** A process that claims a closed form may still report a KL divergence. Its draws then come from q, so the term must count. */
const lessKl = (value: Tensor, { divergence }: Belief): Tensor => (divergence ? T.sub(value, divergence) : value)

const logLikelihood = (belief: Belief, problem: Problem): Tensor => {
  const { weights, mask } = problem.data
  const weighted = (byRow: Tensor): Tensor => (weights ? T.mul(weights, byRow) : byRow)
  const own =
    belief.mixing === 'pointwise'
      ? maskedSum(weighted(rowLogDensities(belief, problem)), mask)
      : logMeanExp(jointLogDensities(belief, problem))
  return lessKl(belief.auxiliary ? T.add(own, logLikelihood(belief.auxiliary, problem)) : own, belief)
}

/** The log marginal likelihood, log p(y | x). On tasks it covers the context's points too, unless `targetsOnly`. */
export const exact = define({
  name: 'exact',
  settings: taskSettings,
  weighted: true,
  takesPadding: true,
  needs,
  sumsOverRows: (traits) => traits.includes(sequential),
  value: (problem) => {
    const { process, data, given, observer, scale } = problem
    const value = logLikelihood(process.at(data, { ...given, observer }), problem)
    return given.minibatch ? T.mul(scale, value) : value
  },
})

/** Σᵢ log p(yᵢ | all other values). It is more robust than `exact` when the kernel is wrong. It takes no weights: a repeated row would be predicted from its own copy. */
export const leaveOneOut = define({
  name: 'leaveOneOut',
  takesPadding: true,
  needs,
  value: (problem) => {
    const { process, data, given } = problem
    const mask = valueMask(data)
    const belief = process.at(data, given)
    const terms = mapDraws(belief, (gaussian) =>
      Gaussian.leaveOneOut(Gaussian.addNoise(gaussian, noiseOf(problem)), data.y, mask),
    )
    return lessKl(maskedSum(logMeanExp(terms), mask), belief)
  },
})
