// The data that a linear map passes to the process inside it: what its own data say of that process.
import type { Args, Component } from '../component/component.js'
import type { Param } from '../component/param.js'
import type { Column, StartData, Starts } from '../component/start.js'
import { changed, termStretch, varianceOf } from '../start/start-data.js'
import { range } from '../tensor/shape.js'

/** The same data with y multiplied by a factor. */
const times = (data: StartData, factor: number): StartData => ({
  ...data,
  variance: data.variance * factor ** 2,
  targets: data.targets.map(({ values, mean, deviation }) => ({
    values: values.map((value) => factor * value),
    mean: factor * mean,
    deviation: Math.abs(factor) * deviation,
  })),
})

const centred = ({ values, mean, deviation }: Column): Column => ({
  values: values.map((value) => value - mean),
  mean: 0,
  deviation,
})

/** A constant factor is known, or is left at its initial value. A function is taken to be of order 1. */
export const scale = (data: StartData, { by }: Args): Starts<never, 'by' | 'of'> => {
  const factor = ((by as Component).args.value as Param | undefined)?.value
  return {
    by: { ...data, targets: [] },
    of: typeof factor === 'number' && factor !== 0 ? times(data, 1 / factor) : data,
  }
}

/** A function is about a lengthscale times as large as its slope, whose mean says nothing of its level. */
export const derivative = (data: StartData, { column }: Args): Starts<never, 'of'> => {
  const lengthscale = data.lengthscales()[column as number] ?? data.lengthscale
  const variance = data.variance + (data.targets[0]?.mean ?? 0) ** 2
  return { of: times({ ...data, variance, targets: data.targets.map(centred) }, lengthscale) }
}

/** A total is about the interval's length times as large as the function. */
export const integral = (data: StartData, args: Args): Starts<never, 'of'> => {
  const { column, from, width, until, average } = args as Partial<Record<string, number>> & { column: number }
  const own = data.columns.at(column)
  const inner = until === undefined ? data : data.select(range(data.columns.length).filter((other) => other !== until))
  if (average || !own) return { of: inner }
  const ends = until === undefined ? undefined : data.columns.at(until)
  const lengths = own.values.map((value, row) => width ?? (ends?.values[row] ?? from ?? value) - value)
  const length = Math.sqrt(lengths.reduce((total, one) => total + one ** 2, 0) / lengths.length)
  return { of: length > 0 ? times(inner, 1 / length) : inner }
}

/** As in a sum of kernels, the terms share the variance, the first has the level, and their lengthscales are set apart. */
export const sum = (data: StartData, args: Args): Starts<never, 'parts'> => {
  const count = (args.parts as readonly Component[]).length
  return {
    parts: range(count).map((place) =>
      changed(data, {
        variance: data.variance / count,
        targets: place === 0 ? data.targets : data.targets.map(centred),
        stretch: data.stretch * termStretch(place, count),
      }),
    ),
  }
}

/** Each output gets its own targets. */
export const joint = (data: StartData, args: Args): Starts<never, 'parts'> => ({
  parts: (args.parts as readonly Component[]).map((_, output): StartData => {
    const own = data.targets.at(output)
    if (!own || own.values.every(Number.isNaN)) return { ...data, targets: [], isUnobserved: true }
    return { ...data, targets: [own], variance: varianceOf(own) }
  }),
})
