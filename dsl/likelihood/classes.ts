import { numberWhere, optional, required, wholeNumber } from '../component/setting.js'
import * as T from '../tensor/index.js'
import type { Operand, Tensor } from '../tensor/node.js'
import { define } from './define.js'
import type { classifier, Likelihood, Moments, severalLatents } from './likelihood.js'
import { gaussHermite } from './quadrature.js'

/** Φ(z), squeezed into [floor, 1 − floor]. */
const squeezedCdf = (z: Operand, floor: number): Tensor =>
  T.add(floor, T.mul(0.5 - floor, T.erfc(T.mul(z, -Math.SQRT1_2))))

const logProbit = (y: Tensor, f: Tensor, floor: number): Tensor =>
  T.log(squeezedCdf(T.mul(T.sub(T.mul(2, y), 1), f), floor))

const mistakes = optional(
  numberWhere('a probability above 0 and below 0.5', (value) => value > 0 && value < 0.5),
  0.001,
)

/** Labels 0 and 1, with P(y = 1) = ε + (1 − 2ε)·Φ(f). ε is `mistakes`, the chance of a wrong label, by default 0.001. */
export const bernoulli = define({
  name: 'bernoulli',
  settings: { mistakes },
  classes: 2,
  // Φ(f) is within 0.01 of the logistic function of 1.7·f.
  link: (share) => Math.log(share / (1 - share)) / 1.7,
  logDensity: (y, f, { mistakes }) => logProbit(y, f, mistakes),
  // E Φ(f) = Φ(μ/√(1 + v)).
  logPredictive: (y, { mean, variance }, { mistakes }, power) =>
    power === 1 ? logProbit(y, T.div(mean, T.sqrt(T.add(1, variance))), mistakes) : undefined,
})

/** P(f_y is the largest) = E Π_{c ≠ y} Φ((f_y − μ_c)/√v_c), by 20 Gauss–Hermite nodes over f_y. */
const chanceOfLargest = (y: Tensor, { mean, variance }: Moments): Tensor => {
  const { nodes, weights } = gaussHermite(20)
  const chosen = T.equal(T.iota(mean.shape[0]), y)
  const deviation = T.sqrt(T.add(variance, 1e-12))
  const own = T.add(T.dot(chosen, mean), T.mul(T.dot(chosen, deviation), T.constant(nodes)))
  const logBelow = T.log(squeezedCdf(T.div(T.sub(own, T.expandDims(mean, 1)), T.expandDims(deviation, 1)), 1e-6))
  return T.dot(T.constant(weights), T.exp(T.sum(T.where(T.expandDims(chosen, 1), 0, logBelow), 0)))
}

interface RobustMax {
  readonly classes: number
  readonly mistakes: number
}

/** The average of g(p(y | f)), which takes one value when f_y is the largest and another when it is not. */
const averaged = (chance: Tensor, { classes, mistakes }: RobustMax, g: (probability: number) => number): Tensor =>
  T.add(T.mul(chance, g(1 - mistakes)), T.mul(T.sub(1, chance), g(mistakes / (classes - 1))))

const classCount = ({ classes }: { readonly classes?: unknown }): number => Number(classes ?? 2)

/**
 * Labels 0 to classes − 1, from a process with an output for each (robust-max). The largest output's class has
 * probability 1 − `mistakes`, by default 0.999, and the others share the rest.
 */
export const multiclass = define({
  name: 'multiclass',
  settings: { classes: required(wholeNumber(2)), mistakes },
  classes: classCount,
  latents: classCount,
  logDensity: (y, f, settings) => averaged(T.equal(T.gather(f, y), T.max(f)), settings, Math.log),
  expectedLogDensity: (y, f, settings) => averaged(chanceOfLargest(y, f), settings, Math.log),
  logPredictive: (y, f, settings, power) => T.log(averaged(chanceOfLargest(y, f), settings, (p) => p ** power)),
}) as <const Classes extends number>(options: {
  readonly classes: Classes
  readonly mistakes?: number
}) => Likelihood<typeof classifier | typeof severalLatents, NoInfer<Classes>>
