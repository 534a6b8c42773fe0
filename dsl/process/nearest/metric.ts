// Which points are near each other is for the kernel to say: it may ignore a column, or have a lengthscale for each.
import { bind } from '../../component/bind.js'
import { isParam } from '../../component/component.js'
import { validate } from '../../component/tree.js'
import type { Kernel } from '../../kernel/kernel.js'
import { inSpace, spheresIn } from '../../kernel/sphere.js'
import { table } from '../../tables.js'
import * as T from '../../tensor/index.js'
import type { Tensor } from '../../tensor/node.js'
import type { NumberArray } from '../../tensor/number-array.js'
import { range } from '../../tensor/shape.js'
import type { Place } from './ordering.js'

/** The steps along a column at which the kernel is tried, as shares of the column's range: from 2⁻¹⁶ to 2⁸. */
const steps = range(97).map((place) => 2 ** (place / 4 - 16))
/** The step that stands for the distance between neighbours. */
const typicalStep = steps.indexOf(2 ** -6)

/** The middle of each column, and then its range, or 1 if it is constant. */
const extentOf = ({ shape: [, columns], data }: NumberArray): number[] => {
  const [lower, upper] = [Infinity, -Infinity].map((start) => range(columns).map(() => start))
  data.forEach((value, place) => {
    lower[place % columns] = Math.min(lower[place % columns], value)
    upper[place % columns] = Math.max(upper[place % columns], value)
  })
  return [
    ...lower.map((low, column) => (low + upper[column]) / 2),
    ...lower.map((low, column) => upper[column] - low || 1),
  ]
}

/** For each column, 1/h for the least step h at which the variogram reaches a level that all columns share; else 0. */
const weightsFrom = (variogram: NumberArray, ranges: NumberArray): number[] => {
  const curves = Array.from(ranges.data, (_, column) =>
    variogram.data.subarray(column * steps.length, (column + 1) * steps.length).map((value) => value || 0),
  )
  const sill = Math.max(...curves.map((curve) => Math.max(...curve.subarray(0, steps.indexOf(1)))))
  const level = Math.min(sill / 2, Math.max(...curves.map((curve) => curve[typicalStep])) || sill)
  return curves.map(
    (curve, column) => 1 / (ranges.data[column] * (steps[curve.findIndex((one) => one >= level)] ?? Infinity)),
  )
}

/**
 * What to multiply each column by, so that distance follows the kernel. The kernel is taken at the values that it had
 * when the program was traced, so that the neighbours stay the same throughout a fit.
 */
export const columnWeights = (kernel: Kernel<number>, x: Tensor): Tensor => {
  const [, columns] = x.shape
  if (kernel.isotropic || columns === 1) return T.broadcast(1, [columns])
  const extent = table({ name: 'the extent of x', shape: [2, columns], from: [x], compute: extentOf })
  const [middle, ranges] = [T.at(extent, 0), T.at(extent, 1)]
  const paths = validate(kernel, 'kernel')
  if ([...paths.keys()].some((part) => isParam(part) && part.value === undefined)) return T.div(1, ranges)
  const k = bind(kernel, paths, ({ value }) => T.constant(value ?? 0))
  // E(f(a) − f(b))² for b = a + step.
  const variogramAt = (step: Tensor): Tensor => {
    const moved = T.add(middle, step)
    return T.sub(T.add(k(middle, middle), k(moved, moved)), T.mul(2, k(middle, moved)))
  }
  const along = (side: Tensor): Tensor => T.vmap((share) => variogramAt(T.mul(share, side)))(T.constant(steps))
  const from = [T.vmap(along)(T.diagonalMatrix(ranges)), ranges]
  return table({ name: 'the weights of the columns', shape: [columns], from, compute: weightsFrom })
}

/** The rows of x as places. Columns that a `Kernel.sphere` reads become a point in space, with the latitude's weight. */
export const placesOf = (kernel: Kernel<number>, x: NumberArray, { data: weights }: NumberArray): Place[] => {
  const [rows, columns] = x.shape
  const spheres = spheresIn(kernel, columns)
  // A tree that splits along a column of no weight gains nothing by it.
  const flat = range(columns).filter((column) => weights[column] > 0 && !spheres.flat().includes(column))
  return range(rows).map((row) => {
    const point = x.data.subarray(row * columns, (row + 1) * columns)
    const place = flat.map((column) => point[column] * weights[column])
    for (const [north, east] of spheres)
      place.push(...inSpace(point[north], point[east]).map((side) => side * weights[north]))
    return place
  })
}
