import { deferred } from '../component/param.js'
import { required } from '../component/setting.js'
import { define } from '../kernel/kernel.js'
import { maternOfOrder, maternOrder } from '../kernel/matern-orders.js'
import { maternSpectrum, radialFeature } from '../kernel/spectra.js'
import { radial } from '../kernel/starts.js'
import { squaredDistance } from '../kernel/stationary.js'
import * as T from '../tensor/index.js'
import type { Tensor } from '../tensor/node.js'
import { range } from '../tensor/shape.js'

const pairsOf = (columns: number): number => (columns * (columns - 1)) / 2

/** L·(x/lengthscale), where L has 1 on its diagonal and the shears below it, row by row. */
const sheared = (x: Tensor, lengthscale: Tensor, shear: (shape: number[], initial: () => number) => Tensor): Tensor => {
  const [[columns], scaled] = [x.shape, T.div(x, lengthscale)]
  if (columns === 1) return scaled
  const entries = T.concat([T.constant([0, 1]), shear([pairsOf(columns)], () => 0)])
  const places = range(columns).map((row) =>
    range(columns).map((column) => (column < row ? 2 + pairsOf(row) + column : Number(column === row))),
  )
  return T.sum(T.mul(T.gather(entries, T.constant(places)), scaled), 1)
}

/**
 * A Matérn kernel with geometric anisotropy: its contours are ellipses that may lie at any angle to the columns, as ridges
 * and fronts do. The `shear` has a number for each pair of columns, with no unit, and starts at 0.
 */
export const shearedMatern = define({
  name: 'shearedMatern',
  params: { variance: 1, lengthscale: 1, shear: deferred() },
  settings: { order: required(maternOrder) },
  perColumn: ['lengthscale'],
  stationary: true,
  differentiable: ({ order }) => order !== 0.5,
  start: (data, args) => ({ ...radial(data, args), shear: range(pairsOf(data.columns.length)).map(() => 0) }),
  value: (x, y, { variance, lengthscale, shear, order }) =>
    maternOfOrder(order, variance, squaredDistance(sheared(x, lengthscale, shear), sheared(y, lengthscale, shear))),
  feature: (x, { variance, lengthscale, shear, order }, site) =>
    radialFeature(maternSpectrum(order))(
      sheared(x, lengthscale, shear),
      { variance, lengthscale: T.constant(1) },
      site,
    ),
})
