import type { Moments, Observer } from '../../dsl/likelihood/likelihood.js'
import type { ModelBehaviour } from '../../dsl/model.js'
import type { Observations } from '../../dsl/points.js'
import * as T from '../../dsl/tensor/index.js'
import type { Tensor } from '../../dsl/tensor/node.js'

/** Observations as they were given, with a number to add to f for each flat value. */
export interface WithOffset extends Observations {
  readonly offset?: Tensor
}

/**
 * The likelihood at some rows, with their offset taken in, so that no objective or process need know of it. Under
 * Gaussian noise, y = f + offset + ε says that y − offset observes f.
 */
export const observing = (
  { process, likelihood }: ModelBehaviour,
  { offset, ...data }: WithOffset,
): { data: Observations; observer: Observer } => {
  const observer = likelihood(data, process.outputs)
  if (!offset) return { data, observer }
  if (observer.noise) return { data: { ...data, y: T.sub(data.y, offset) }, observer }
  const shifted = ({ mean, variance }: Moments): Moments => ({ mean: T.add(mean, offset), variance })
  return {
    data,
    observer: {
      expectedLogDensity: (y, f) => observer.expectedLogDensity(y, shifted(f)),
      logPredictive: (y, f, power) => observer.logPredictive(y, shifted(f), power),
      moments: (f) => observer.moments(shifted(f)),
    },
  }
}
