import { normalLogDensity } from '../gaussian/index.js'
import * as T from '../tensor/index.js'
import type { Tensor } from '../tensor/node.js'
import type { Observer } from './likelihood.js'

/** y = f + ε in closed form, where ε has this variance for each value. */
export const noiseObserver = (noise: Tensor): Observer => ({
  noise,
  expectedLogDensity: (y, f) => T.sub(normalLogDensity(y, f.mean, noise), T.div(T.mul(0.5, f.variance), noise)),
  // N(y; f, σ²)^α = N(y; f, σ²/α)·(2πσ²)^((1 − α)/2)/√α.
  logPredictive: (y, f, power = 1) => {
    const density = normalLogDensity(y, f.mean, T.add(f.variance, T.div(noise, power)))
    if (power === 1) return density
    return T.add(density, T.mul((1 - power) / 2, T.log(T.mul(2 * Math.PI, noise))), -0.5 * Math.log(power))
  },
  moments: (f) => ({ mean: f.mean, variance: T.add(f.variance, noise) }),
})
