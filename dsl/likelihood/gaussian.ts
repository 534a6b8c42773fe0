import type { Param } from '../component/param.js'
import { define } from './define.js'
import type { gaussianNoise, Likelihood } from './likelihood.js'

/**
 * y = f + ε, with ε ~ N(0, variance). The variance defaults to 0.1; it may be one per output, or `Param.fixed`, at 0 too.
 * A row whose `noise` is given in the data has that variance in its place.
 */
export const gaussian: (options?: {
  readonly variance?: number | readonly number[] | Param
}) => Likelihood<typeof gaussianNoise> = define({
  name: 'gaussian',
  params: { variance: 0.1 },
  zeroIfFixed: ['variance'],
  noise: ({ variance }) => variance,
})
