import { identity } from 'fp-ts/lib/function.js'
import { requireOneOrEach } from '../component/checks.js'
import { defineComponent } from '../component/component.js'
import { normalLogDensity } from '../gaussian/index.js'
import type { Param } from '../component/param.js'
import type { StartData } from '../component/start.js'
import { onePerValue } from '../points.js'
import { varianceOf } from '../start/start-data.js'
import * as T from '../tensor/index.js'
import type { Tensor } from '../tensor/node.js'
import { gaussianNoise, type Likelihood, type LikelihoodBehaviour, type Observer } from './likelihood.js'

const observerOf = (noise: Tensor): Observer => ({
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

/** The start of a noise variance: one, or one for each output if the parameter is a list. */
export const noiseVariances = ({ targets, variance, noiseShare }: StartData, param: unknown): number[] =>
  (Array.isArray((param as Param).value) ? targets.map(varianceOf) : [variance]).map((total) => noiseShare * total)

const additive = defineComponent(
  'likelihood',
  {
    name: 'gaussian',
    params: { variance: 0.1 },
    settings: {},
    zeroIfFixed: ['variance'],
    start: (data, { variance }) => ({ variance: noiseVariances(data, variance) }),
  },
  ({ variance }, site): LikelihoodBehaviour =>
    (rows, outputs) => {
      requireOneOrEach(site, 'variance', variance, outputs, 'output')
      const { output } = onePerValue(rows, outputs)
      const shared = variance.shape.length === 0 ? T.broadcast(variance, output.shape) : T.gather(variance, output)
      return observerOf(rows.noise ? T.where(rows.noise.known, rows.noise.variance, shared) : shared)
    },
)

/**
 * y = f + ε, with ε ~ N(0, variance). The variance defaults to 0.1; it may be one per output, or `Param.fixed`, at 0 too.
 * A row whose `noise` is given in the data has that variance in its place.
 */
export const gaussian = (options?: {
  readonly variance?: number | readonly number[] | Param
}): Likelihood<typeof gaussianNoise> => ({
  ...additive(options),
  traits: [gaussianNoise],
  support: 'real',
  latents: 1,
  link: identity,
})
