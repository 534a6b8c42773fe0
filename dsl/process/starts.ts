// The data that the built-in processes pass to their parts, for initial values.
import type { Args, Component } from '../component/component.js'
import type { Param } from '../component/param.js'
import type { Column, StartData, Starts } from '../component/start.js'
import { distinctRows, spacingOf, unitsOf } from '../start/spacing.js'
import { changed, geometricMean, varianceOf, withoutInputs } from '../start/start-data.js'
import { fromNested } from '../tensor/number-array.js'
import { range } from '../tensor/shape.js'

/** The part of the targets' level that the mean leaves to the kernel. */
const levelLeftBy = ({ name, args }: Component, { targets, variance }: StartData): number => {
  const level = args.value as Param | undefined
  const given = name === 'zero' ? [0] : name === 'constant' && !level?.trainable && fromNested(level?.value)?.data
  if (!given || targets.length === 0) return 0
  const totals = targets.map((target, output) => varianceOf(target) + (target.mean - (given[output] ?? given[0])) ** 2)
  return Math.sqrt(variance * Math.max(0, geometricMean(totals) / geometricMean(targets.map(varianceOf)) - 1))
}

export const gp = (data: StartData, { mean }: Args): Starts<never, 'kernel'> => ({
  kernel: { ...data, level: levelLeftBy(mean as Component, data) },
})

/** Every distinct row, and then points scattered about them by the rows' spacing. Undefined if there are enough rows for k-means. */
const allRowsAndMore = (columns: readonly Column[], count: number): number[][] | undefined => {
  const { distinct, nearest } = spacingOf(columns, true)
  if (columns.length === 0 || distinct >= count) return undefined
  const [rows, units] = [distinctRows(columns), unitsOf(columns)]
  const reach = (2 * nearest) / Math.sqrt(columns.length)
  return range(count).map((point) =>
    columns.map(({ values }, column) => {
      const shift = point < rows.length ? 0 : ((point * Math.sqrt(column + 1.618)) % 1) - 0.5
      return values[rows[point % rows.length]] + shift * reach * units[column]
    }),
  )
}

export const sparse = (data: StartData, args: Args): Starts<'inducingPoints', 'kernel'> => {
  const given = args.inducing as number | ArrayLike<unknown>
  const inducing = typeof given === 'number' ? given : given.length
  const level = levelLeftBy(args.mean as Component, data)
  if (data.columns.length === 0) return { kernel: { ...data, level } }
  const kernel = changed(data, { inducing, level })
  // Points that the user gave keep their own unit, so that an optimiser's rate means what it says.
  if (typeof given !== 'number') return { kernel }
  return { kernel, inducingPoints: { value: allRowsAndMore(data.columns, given), unit: unitsOf(data.columns) } }
}

/** Inner layers add to their inputs, so their variance is that of x. Skip connections keep the distances between rows. */
export const stack = (data: StartData, args: Args): Starts<never, 'layers'> => {
  const layers = args.layers as readonly Component[]
  const variance = geometricMean(unitsOf(data.columns)) ** 2 || 1
  return {
    layers: layers.map((_, place) => {
      const skips = layers.slice(0, place).every(({ args }) => args.skip === true)
      const lengthscale = skips ? spacingOf(data.columns).spread : 1
      const own = place === 0 ? data : { ...withoutInputs(data), lengthscale }
      return place === layers.length - 1 ? own : { ...own, targets: [], variance: skips ? variance : 1 }
    }),
  }
}
