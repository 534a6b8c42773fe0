import type { Component } from '../component/component.js'
import { optional } from '../component/setting.js'
import type { Column, StartData } from '../component/start.js'
import { meanAndDeviation } from '../averages.js'
import { changed } from '../start/start-data.js'
import * as T from '../tensor/index.js'
import type { Tensor } from '../tensor/node.js'
import { range } from '../tensor/shape.js'
import { counted } from '../wording.js'
import { kernelsOnInputs } from './columns.js'
import { define, type KernelSite } from './kernel.js'
import { maternOfOrder, maternOrder } from './matern-orders.js'
import { maternSpectrum, radialFeature } from './spectra.js'
import { totalVariance } from './starts.js'
import { squaredDistance } from './stationary.js'

/** The radius at which a degree of arc has length 1. */
const radius = 180 / Math.PI

/** A latitude and a longitude as a point in space, on the sphere of that radius. */
export const inSpace = (latitude: number, longitude: number): number[] => {
  const [north, east] = [latitude / radius, longitude / radius]
  return [Math.cos(north) * Math.cos(east), Math.cos(north) * Math.sin(east), Math.sin(north)].map(
    (side) => radius * side,
  )
}

export const sphereRemedy = 'Give x as [latitude, longitude], or pick those columns in that order with Kernel.select'

/** `inSpace` for a tensor. */
const embedded = (point: Tensor, { fault }: Pick<KernelSite, 'fault'>): Tensor => {
  if (point.shape[0] !== 2)
    throw fault('', `it takes 2 columns, and gets ${counted(point.shape[0], 'column')}`, sphereRemedy)
  const [north, east] = [0, 1].map((column) => T.div(T.at(point, column), radius))
  return T.mul(radius, T.stack([T.mul(T.cos(north), T.cos(east)), T.mul(T.cos(north), T.sin(east)), T.sin(north)]))
}

/** The lengthscale that the rows suggest once they lie in space, where the date line is no edge. */
const lengthscaleFor = (data: StartData): number | undefined => {
  if (data.columns.length !== 2) return undefined
  const [latitudes, longitudes] = data.columns.map(({ values }) => values)
  const points = Array.from(latitudes, (latitude, row) => inSpace(latitude, longitudes[row]))
  const columns = range(3).map((axis): Column => {
    const values = Float64Array.from(points, (point) => point[axis])
    return { values, ...meanAndDeviation(values) }
  })
  return changed(data, { columns }).lengthscale
}

/**
 * For two columns, latitude and then longitude, in degrees: the Matérn kernel of the chord between two places. That is
 * positive definite, and has no edge at the date line or the poles. The lengthscale is in degrees of arc, of 111 km each
 * on Earth. It and the variance default to 1. The `order` is 0.5, 1.5 (the default) or 2.5.
 *
 * @example pipe(Kernel.sphere({ order: 0.5 }), Kernel.select([1, 0])) // for longitude and then latitude
 */
export const sphere = define({
  name: 'sphere',
  params: { variance: 1, lengthscale: 1 },
  settings: { order: optional(maternOrder, 1.5) },
  perColumn: [],
  zeroIfFixed: ['variance'],
  differentiable: ({ order }) => order !== 0.5,
  start: (data) => ({ variance: totalVariance(data), lengthscale: lengthscaleFor(data) }),
  value: (x, y, { variance, lengthscale, order }, site) =>
    maternOfOrder(order, variance, squaredDistance(embedded(x, site), embedded(y, site), lengthscale)),
  feature: (x, params, site) => radialFeature(maternSpectrum(params.order))(embedded(x, site), params, site),
})

const { definition } = sphere()

/** The latitude and the longitude, as columns of x, of each sphere that the kernels in a part read. */
export const spheresIn = (root: Component, inputs: number): (readonly number[])[] => {
  const readers = kernelsOnInputs(root, inputs).filter(
    ([part, pair]) => part.definition === definition && pair.length === 2,
  )
  return [...new Map(readers.map(([, pair]) => [String(pair), pair])).values()]
}
