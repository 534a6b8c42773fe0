// The models that a forecaster averages. They share a series' structure, and differ in how its trend goes on.
import { fixed, type Param, positive } from '../../component/param.js'
import { constant, matern12, matern32, product, sum } from '../../kernel/index.js'
import type { Kernel } from '../../kernel/kernel.js'
import { gaussian } from '../../likelihood/gaussian.js'
import type { gaussianNoise, Likelihood } from '../../likelihood/likelihood.js'
import { boxCox, log } from '../../likelihood/warp/index.js'
import { warped } from '../../likelihood/warped.js'
import { type Model, model } from '../../model.js'
import { lbfgs } from '../../optimizer/lbfgs.js'
import { gp, type GpOptions } from '../../process/gp.js'
import type { closedForm, Process } from '../../process/process.js'
import { stateSpace } from '../../process/state-space.js'
import { logNormalWithMode } from '../log-normal.js'
import { harmonics, line, steps } from './parts.js'
import type { Structure } from './structure.js'

export type SeriesTraits = typeof closedForm | typeof gaussianNoise

export interface Candidate {
  /** Its trend, in words. */
  readonly name: string
  readonly model: Model<1, SeriesTraits>
}

/** Up to this many rows, a dense fit ends before a state-space one has compiled. */
const mostDenseRows = 1000

/** A parameter with a log-normal prior. Its initial value is the prior's mode unless it is given. */
const near = (mode: number, deviation: number, initial: number = mode): Param =>
  positive(initial, { prior: logNormalWithMode(mode, deviation) })

const spanOf = ({ first, last }: Structure): number => last - first

/** What the errors' process adds from one row to the next. */
const renewalOf = ({ errors, gap }: Structure): number => -errors.variance * Math.expm1((-2 * gap) / errors.lengthscale)

/** The same with the noise. A little of it starts both away from 0. */
const stepOf = (structure: Structure): number => renewalOf(structure) + structure.errors.noise + structure.leastNoise

/** Departures from the trend that fade within a time between the gap and the span. They start from the structure's errors. */
const departuresOf = (structure: Structure): Kernel => {
  const brief = Math.sqrt(structure.gap * spanOf(structure)) / 2
  const initial = Math.min(structure.errors.lengthscale, brief)
  const variance = -(renewalOf(structure) + 0.05 * stepOf(structure)) / Math.expm1((-2 * structure.gap) / initial)
  return matern12({ lengthscale: near(brief, 1.5, initial), variance: near(variance, 3) })
}

/** What one candidate has of its own. */
interface Variant {
  readonly name: string
  readonly trend: Kernel
  readonly residual: Kernel
}

/** Far within its lengthscale, a Matérn 1/2 is Brownian motion and a Matérn 3/2 its integral. Unlike those they need no origin. */
const variantsOf = (structure: Structure, rows: number): Variant[] => {
  const [{ variance, first, last, gap }, span] = [structure, spanOf(structure)]
  const walk = matern12({ lengthscale: fixed(20 * span), variance: near(5 * variance, 3) })
  const slopes = (3 * variance) / span ** 2
  const straight = line({ centre: (first + last) / 2, variance: near(slopes, 2, 2 * slopes) })
  const curve = matern32({ lengthscale: fixed(3 * span), variance: near(10 * variance, 3, 20 * variance) })
  const residual = departuresOf(structure)
  const smooth = matern32({ lengthscale: near(10 * gap, 2), variance: near(variance / 10, 3) })
  return [
    { name: 'a level that wanders', trend: walk, residual },
    { name: 'a level that wanders about a straight line', trend: sum(straight, walk), residual },
    // A short series cannot tell smooth departures from a slope that wanders.
    ...(rows > mostDenseRows
      ? [{ name: 'a slope that wanders, with smooth departures', trend: curve, residual: sum(smooth, residual) }]
      : []),
    { name: 'a slope that wanders', trend: curve, residual },
  ]
}

/** Waves whose amplitudes and phases drift, and forget themselves over about `memory`. */
const drifting = (memory: Param, waves: Kernel): Kernel =>
  product(matern12({ variance: fixed(1), lengthscale: memory }), waves)

const seasonsOf = (structure: Structure): Kernel[] =>
  structure.seasons.map(({ period, orders, variances }) => {
    const total = variances.reduce((all, variance) => all + variance)
    const shares = variances.map((variance) => variance / total)
    const waves = harmonics({ period: fixed(period), variance: near(total, 1), orders, shares })
    return drifting(near(5 * spanOf(structure), 2.5), waves)
  })

export const likelihoodOf = (
  { transform: { power, shift, scale } }: Structure,
  variance: Param,
): Likelihood<typeof gaussianNoise> => {
  const noise = gaussian({ variance })
  return power === 1
    ? noise
    : warped(power === 0 ? log({ shift }) : boxCox({ power: fixed(power), shift, scale }), noise)
}

/** The exact GP that suits this many rows. */
export const exactFor = (rows: number): ((kernel: Kernel, options: GpOptions) => Process<1, typeof closedForm>) =>
  rows > mostDenseRows ? stateSpace : gp

const modelOf = (structure: Structure, { trend, residual }: Variant, rows: number): Candidate['model'] => {
  const { errors, cycle, level, shifts, leastNoise } = structure
  const step = stepOf(structure)
  const kernel = sum(
    sum(constant({ variance: fixed(4 * structure.variance) }), trend),
    ...seasonsOf(structure),
    ...(cycle
      ? [drifting(near(3 * cycle, 1.5), harmonics({ period: near(cycle, 0.2), variance: near(step, 3) }))]
      : []),
    residual,
  )
  const moves = shifts.length > 0 ? shifts : [{ time: structure.first, size: 0 }]
  const mean = steps({
    level: fixed(level),
    times: fixed(moves.map(({ time }) => time)),
    sizes: fixed(moves.map(({ size }) => size)),
  })
  const noise = near(step / 3, 2.5, errors.noise + 0.05 * step + 2 * leastNoise)
  return model(
    exactFor(rows)(kernel, { mean }),
    likelihoodOf(structure, { ...noise, bounds: [leastNoise, Infinity] }),
    { training: { optimizer: lbfgs({ tolerance: 1e-5 }), steps: 40 } },
  )
}

/** The parts of each one's kernel are the trend, each season, any cycle, and the residual. */
export const candidatesFor = (structure: Structure, rows: number): Candidate[] =>
  variantsOf(structure, rows).map((variant) => ({ name: variant.name, model: modelOf(structure, variant, rows) }))
