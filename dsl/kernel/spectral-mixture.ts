import { real } from '../component/param.js'
import * as T from '../tensor/index.js'
import type { Tensor } from '../tensor/node.js'
import { showShape } from '../tensor/shape.js'
import { counted } from '../wording.js'
import { define } from './kernel.js'

/**
 * Σ_q variance_q·exp(−r_q²/2)·cos(2π·frequency_q·(x − x′)), with r_q scaled by lengthscale_q (Wilson and Adams, 2013).
 * `frequency` has an entry for each component, in cycles per unit. So may `variance` and `lengthscale`, or they are one
 * number for all. An entry of `frequency` or `lengthscale` may be a list with one value per column. Defaults: [1].
 *
 * @example Kernel.spectralMixture({ frequency: [0.5, 2], variance: [1, 0.3], lengthscale: [4, 4] })
 */
export const spectralMixture = define({
  name: 'spectralMixture',
  params: { frequency: real([1]), variance: [1], lengthscale: [1] },
  zeroIfFixed: ['variance'],
  stationary: true,
  differentiable: true,
  value: (x, y, params, { fault }) => {
    const [[components = 1], [columns]] = [params.frequency.shape, x.shape]
    const byComponent = (key: keyof typeof params, width: number): Tensor => {
      const { shape } = params[key]
      const [rows = 1, given = 1] = shape
      if (shape.length <= 2 && (rows === components || rows === 1) && (shape.length < 2 || given === width)) {
        return T.reshape(params[key], [rows, given])
      }
      const problem = `got shape ${showShape(shape)} for ${counted(components, 'component')} and ${counted(columns, 'column')}`
      throw fault(key, problem, 'Give one entry for each entry of frequency')
    }
    const offset = T.sub(x, y)
    const envelope = T.exp(
      T.sum(T.mul(T.square(offset), T.div(-0.5, T.square(byComponent('lengthscale', columns)))), 1),
    )
    const wave = T.cos(T.sum(T.mul(offset, T.mul(2 * Math.PI, byComponent('frequency', columns))), 1))
    return T.sum(T.mul(T.sum(byComponent('variance', 1), 1), envelope, wave))
  },
})
