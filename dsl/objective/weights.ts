import { maskedSum, type Observations, valueMask, valueWeights } from '../points.js'
import * as T from '../tensor/index.js'
import type { Tensor } from '../tensor/node.js'

/** A log-density under `weightedNoise`, plus the logarithm of that multiple: Σ ½(1 − w)·log 2πσ² − ½ log w. */
export const withWeightTerms = (logDensity: Tensor, noise: Tensor, data: Observations): Tensor => {
  const weights = valueWeights(data)
  if (!weights) return logDensity
  // A row of weight 1 has no term, and may have no noise.
  const logScale = T.log(T.mul(2 * Math.PI, T.where(T.equal(weights, 1), 1, noise)))
  const terms = T.mul(0.5, T.sub(T.mul(T.sub(1, weights), logScale), T.log(weights)))
  return T.add(logDensity, maskedSum(terms, valueMask(data)))
}
