// The starts of the built-in kernels.
import { type Args, type Component, isParam } from '../component/component.js'
import { numbersOf } from '../component/constraint.js'
import { isLeftOut, type Param } from '../component/param.js'
import { mostStartNumbers, type Start, type StartData, type Starts, type TakenPeriod } from '../component/start.js'
import { partsOf, validate } from '../component/tree.js'
import { proposalsFor } from '../start/proposals.js'
import { unitsOf } from '../start/spacing.js'
import { changed, geometricMean, termStretch, varianceOf } from '../start/start-data.js'
import { fromNested } from '../tensor/number-array.js'
import { range } from '../tensor/shape.js'

const isList = (param: unknown): boolean => Array.isArray((param as Param).value) || !!(param as Param).perColumn

/** The user gave no value for it, though an earlier fit may have found one. */
const hasNoGivenValue = (param: unknown): boolean => isParam(param) && param.trainable && param.origin !== undefined

/** The mean square that a kernel is to explain. */
export const totalVariance = ({ variance, level }: StartData): number => variance + level ** 2

/** For a factor that only shapes another's variance. */
const asCorrelation = (data: StartData): StartData => ({ ...data, variance: 1, level: 0 })

const dividedBy = (data: StartData, factor: number): StartData => ({
  ...data,
  variance: data.variance / factor,
  level: data.level / Math.sqrt(factor),
})

/** E‖x − E x‖² and E‖x‖². Inputs that are not known are taken to be of order 1. */
const squaresOf = ({ columns }: StartData): { centred: number; raw: number } => {
  const centred = columns.reduce((total, { deviation }) => total + deviation ** 2, 0)
  const raw = columns.reduce((total, { mean }) => total + mean ** 2, centred) || 1
  return { centred: centred || raw, raw }
}

const holds = (part: Component, test: (part: Component) => unknown): boolean =>
  !!test(part) || partsOf(part).some(([, inner]) => !isParam(inner) && holds(inner, test))

const periodKeyOf = (part: Component): string | undefined => (part as { period?: string }).period

/** For a kernel of sine waves, the parameter that places them. */
const waveKeyOf = ({ name }: Component): string | undefined =>
  name === 'spectralMixture' ? 'frequency' : name === 'oscillator' ? 'period' : undefined

const repeats = (kernel: Component): boolean => holds(kernel, periodKeyOf)

const isCyclic = (kernel: Component): boolean => repeats(kernel) || holds(kernel, waveKeyOf)

/** The periods that a kernel starts with, be they given or found. */
const periodsIn = (kernel: Component, outer: StartData): TakenPeriod[] =>
  [...proposalsFor(kernel, validate(kernel, ''), outer)].flatMap(([param, { key, owner, value, data }]) => {
    const withHarmonics = key === periodKeyOf(owner)
    if (!withHarmonics && key !== waveKeyOf(owner)) return []
    const isPeriod = withHarmonics || key === 'period'
    const numbers = (isLeftOut(param) && value) || numbersOf(param)
    const isPerColumn = numbers?.shape.length === (isPeriod ? 1 : 2)
    return Array.from(numbers?.data ?? []).flatMap((number, place) =>
      data.columns
        .filter((_, column) => !isPerColumn || column === place % data.columns.length)
        .map((column) => ({ column, period: isPeriod ? number : 1 / Math.abs(number), withHarmonics })),
    )
  })

/** The data for each part, with a different cycle for each. Given periods come first, then periodic kernels, then sine waves. */
const withOwnCycles = (parts: readonly Component[], dataFor: (place: number) => StartData): StartData[] => {
  const all = parts.map((_, place) => dataFor(place))
  const hasGivenPeriod = (part: Component): boolean => {
    const key = periodKeyOf(part)
    return key !== undefined && !isLeftOut(part.args[key] as Param)
  }
  const turns = [hasGivenPeriod, periodKeyOf, waveKeyOf].flatMap((test) =>
    range(parts.length).filter((place) => holds(parts[place], test)),
  )
  const order = [...new Set(turns)]
  order.slice(1).forEach((place, turn) => {
    const earlier = order[turn]
    all[place] = { ...all[place], taken: [...all[earlier].taken, ...periodsIn(parts[earlier], all[earlier])] }
  })
  return all
}

export const radial = (data: StartData, args: Args): Starts<'variance' | 'lengthscale', never> => ({
  variance: totalVariance(data),
  lengthscale: isList(args.lengthscale) && data.columns.length > 0 ? data.lengthscales() : data.lengthscale,
})

/** The lengthscale of `periodic` is a share of its period, and has no unit. */
export const periodic = (data: StartData, args: Args): Starts<'variance' | 'lengthscale' | 'period', never> => {
  const fundamentals = data.fundamentals()
  const cycles = isList(args.period)
    ? data.columns.map((_, column) => fundamentals.find((cycle) => cycle.column === column))
    : [fundamentals.at(0)]
  const periods = cycles.map((cycle) => cycle?.period ?? 4 * Math.sqrt(squaresOf(data).centred))
  // Over n cycles, a change of 1/n in the log period shifts the last by a whole cycle.
  const unit = cycles.map((cycle) => (cycle ? cycle.period / cycle.span : 1))
  return { variance: totalVariance(data), lengthscale: 1, period: { value: periods, unit } }
}

export const spectralMixture = (
  data: StartData,
  args: Args,
): Starts<'variance' | 'lengthscale' | 'frequency', never> => {
  const [components = 1, width] = fromNested((args.frequency as Param).value)?.shape ?? []
  const spread = Math.sqrt(squaresOf(data).centred)
  const cycles = data.cycles()
  // Beside others, the last component has almost no frequency, and carries the trend. A lone one tries both.
  const hasTrend = components > 1 || [1, 4].includes(data.attempt)
  const peaks = range(components).map((place) => (hasTrend && place === components - 1 ? undefined : cycles[place]))
  const frequencies = peaks.map((peak, place) => {
    const frequency = peak ? 1 / peak.period : (0.05 * (components - place)) / spread
    return width ? range(width).map((column) => (column === (peak?.column ?? 0) ? frequency : 0)) : frequency
  })
  const lengthscales = peaks.map((peak) =>
    peak ? Math.max(peak.period, Math.sqrt(data.lengthscale * 2 * spread)) : data.lengthscale,
  )
  return {
    variance: totalVariance(data) / components,
    lengthscale:
      fromNested((args.lengthscale as Param).value)?.data.length === components ? lengthscales : lengthscales[0],
    frequency: { value: frequencies as number[], unit: 0.25 / spread },
  }
}

/** A peak of the periodogram rings for many cycles. Without one, critical damping gives a smooth trend. */
export const oscillator = (data: StartData): Starts<'variance' | 'period' | 'damping', never> => {
  const cycle = data.attempt === 3 ? undefined : data.cycles().at(0)
  if (!cycle) return { variance: totalVariance(data), period: 4 * data.lengthscale, damping: 1 }
  const damping = Math.max(cycle.period / cycle.span, 0.3 * 0.03 ** data.position)
  return { variance: totalVariance(data), period: { value: cycle.period, unit: Math.min(1, 3 * damping) }, damping }
}

/**
 * For Brownian motion that is integrated `order` times, whose variance after a time t is about variance·t^(2·order + 1).
 * It covers the targets' variance in one lengthscale, and begins early enough to reach their level by the first row.
 */
export const brownian =
  (order: number) =>
  (data: StartData): Starts<'variance' | 'origin', never> => {
    if (data.columns.length === 0) return { variance: totalVariance(data) }
    const power = 2 * order + 1
    const reach = data.lengthscale * (totalVariance(data) / data.variance) ** (1 / power)
    const firsts = data.columns.map(({ values }) => values.reduce((least, value) => Math.min(least, value)))
    const lead = Math.max(reach, Math.sqrt(squaresOf(data).centred))
    return {
      variance: data.variance / data.lengthscale ** (power * data.columns.length),
      origin: { value: Math.min(...firsts) - lead, unit: lead / 4 },
    }
  }

export const linear = (data: StartData, args: Args): Starts<'variance', never> => {
  const { centred, raw } = squaresOf(data)
  const share = data.variance / data.columns.length
  return {
    variance: isList(args.variance)
      ? unitsOf(data.columns).map((unit) => share / unit ** 2)
      : data.variance / centred + data.level ** 2 / raw,
  }
}

/** With the offset E‖x‖², the kernel's slope by x·x′ is about variance·degree·(2·E‖x‖²)^(degree − 1). */
export const polynomial = (data: StartData, args: Args): Starts<'variance' | 'offset', never> => {
  const { centred, raw } = squaresOf(data)
  const degree = args.degree as number
  const variance = (data.variance / (degree * centred) + data.level ** 2 / (2 * raw)) / (2 * raw) ** (degree - 1)
  return { variance, offset: raw }
}

export const arcCosine = (data: StartData, args: Args): Starts<'variance' | 'lengthscale' | 'bias', never> => {
  const each = data.columns.map(({ mean, deviation }) => Math.hypot(mean, deviation) || 1)
  const lengthscale = isList(args.lengthscale)
    ? each.map((size) => size * Math.sqrt(each.length))
    : Math.sqrt(squaresOf(data).raw)
  return { variance: totalVariance(data), lengthscale, bias: 1 }
}

/** A cycle's variance against that of a trend beside it. With more, the cycle takes over the trend. */
const cycleShare = 0.2

/** The terms share the variance, and one carries the level. Their scales and cycles differ, or equal terms would stay equal. */
export const sum = (data: StartData, args: Args): Starts<never, 'parts'> => {
  const parts = args.parts as readonly Component[]
  const constant = parts.findIndex(({ name }) => name === 'constant')
  const { centred, raw } = squaresOf(data)
  // A line through the origin needs an intercept as large as its rise from there to the data.
  const hasLine = constant >= 0 && parts.some(({ name }) => name === 'linear')
  const level = Math.hypot(data.level, hasLine ? Math.sqrt(data.variance * (raw / centred - 1)) : 0)
  const carrier = constant >= 0 ? constant : Math.max(0, parts.map(isCyclic).indexOf(false))
  // Beside a cycle, the term that carries the level is the trend. Only a long trend extrapolates, so all but the shortest
  // starts make it half the span, and longer if it carries a level far beyond the deviation of y.
  const cycle = parts.some(isCyclic) && !isCyclic(parts[carrier]) ? data.fundamentals().at(0) : undefined
  const stretchOf = (place: number): number => {
    const apart = termStretch(place, parts.length)
    if (!cycle || place !== carrier || data.position === 0) return apart
    return Math.max(apart, cycle.span / 2 / data.lengthscale) * (1 + level ** 2 / data.variance) ** 0.25
  }
  return {
    parts: withOwnCycles(parts, (place) => ({
      ...data,
      variance: (data.variance / parts.length) * (cycle && isCyclic(parts[place]) ? cycleShare : 1),
      level: place === carrier ? level : 0,
      stretch: data.stretch * stretchOf(place),
      lengthscale: data.lengthscale * stretchOf(place),
    })),
  }
}

/** One factor carries the variance. Beside a periodic factor, the others say how slowly its cycle changes. */
export const product = (data: StartData, args: Args): Starts<never, 'parts'> => {
  const parts = args.parts as readonly Component[]
  const carrier = Math.max(
    0,
    parts.findIndex((part) => holds(part, ({ args }) => hasNoGivenValue(args.variance))),
  )
  const shared = parts.some(repeats) ? changed(data, { position: Math.max(0.9, data.position) }) : data
  return { parts: withOwnCycles(parts, (place) => (place === carrier ? shared : asCorrelation(shared))) }
}

export const scale = (data: StartData, { variance }: Args): Starts<'variance', 'of'> => ({
  variance: totalVariance(data),
  of: hasNoGivenValue(variance) ? asCorrelation(data) : dividedBy(data, Number((variance as Param).value) || 1),
})

/** The inner kernel carries the outputs' typical variance, and B their ratios to it, half of each shared. */
export const coregionalize = (data: StartData, args: Args): Starts<'variance' | 'mixing', 'of'> => {
  const [outputs, rank] = [args.outputs as number, args.rank as number]
  if (data.targets.length !== outputs || outputs * rank > mostStartNumbers) return {}
  const totals = data.targets.map((target) => varianceOf(target) + (data.level === 0 ? 0 : target.mean ** 2))
  const typical = geometricMean(totals)
  const ratios = totals.map((total) => total / typical)
  // The columns of W are cosines, so that no two are alike.
  const mixing = ratios.map((ratio, output) =>
    range(rank).map(
      (column) => Math.sqrt(ratio / (2 * rank)) * Math.cos((Math.PI * column * (output + 0.4)) / outputs),
    ),
  )
  const unit = ratios.flatMap((ratio) => range(rank).map(() => Math.sqrt(ratio)))
  return { variance: ratios.map((ratio) => ratio / 2), mixing: rank > 0 ? { value: mixing, unit } : undefined }
}

export const changePoint = ({ columns, attempt }: StartData, args: Args): Starts<'location' | 'width', never> => {
  const column = columns[args.column as number]
  if (!column?.deviation) return {}
  const quantile = [0.5, 0.25, 0.75, 0.4, 0.6][attempt % 5]
  const value = column.values.toSorted()[Math.floor(quantile * column.values.length)]
  const location: Start = { value, unit: column.deviation }
  return { location, width: column.deviation / 10 }
}
