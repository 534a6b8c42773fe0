// Warnings about the fitted values, against the data.
import { isParam } from '../../dsl/component/component.js'
import { numbersOf } from '../../dsl/component/constraint.js'
import type { Param } from '../../dsl/component/param.js'
import type { Column } from '../../dsl/component/start.js'
import { type Paths, validate } from '../../dsl/component/tree.js'
import { isKernel } from '../../dsl/kernel/kernel.js'
import type { Likelihood } from '../../dsl/likelihood/likelihood.js'
import { warpedParts } from '../../dsl/likelihood/warped.js'
import { lookup } from '../../dsl/lookup.js'
import type { Model } from '../../dsl/model.js'
import { type Proposal, proposalsFor } from '../../dsl/start/proposals.js'
import { robustUnitsOf, spacingOf, squaredDistancesFrom } from '../../dsl/start/spacing.js'
import { startData } from '../../dsl/start/start-data.js'
import { range } from '../../dsl/tensor/shape.js'
import type { Warning } from '../model/warning.js'
import type { DataStatistics } from '../starts/statistics.js'

const valuesOf = (param: Param): number[] => Array.from(numbersOf(param)?.data ?? [])

/** The correlation of a target between some rows and their nearest neighbours, and how many rows that rests on. */
const neighbourCorrelation = (columns: readonly Column[], { values, mean, deviation }: Column): [number, number] => {
  const rows = range(values.length).filter((row) => !Number.isNaN(values[row]))
  const probes = rows.filter((_, place) => place % Math.ceil(rows.length / 256) === 0)
  const units = robustUnitsOf(columns)
  const products = probes.map((row, place) => {
    const squares = squaredDistancesFrom(row, columns, units)
    // The search begins at another row each time, so that rows with equal inputs do not all pick one neighbour.
    let nearest = -1
    for (const step of range(rows.length)) {
      const other = rows[(step + 7 * place) % rows.length]
      if (other !== row && (nearest < 0 || squares[other] < squares[nearest])) nearest = other
    }
    return ((values[row] - mean) / deviation) * ((values[nearest] - mean) / deviation)
  })
  const sizes = probes.reduce((total, row) => total + ((values[row] - mean) / deviation) ** 2, 0)
  return [products.reduce((total, product) => total + product, 0) / sizes, probes.length]
}

/** The parameter that sets the size of additive noise: a `variance` or a `scale` of a likelihood on real numbers. */
const noiseOf = ({
  support,
  latents,
  args: { variance, scale },
}: Likelihood): { param: Param; variances: number[] } | undefined => {
  if (support !== 'real' || latents > 1) return undefined
  if (isParam(variance)) return { param: variance, variances: valuesOf(variance) }
  return isParam(scale) ? { param: scale, variances: valuesOf(scale).map((value) => value ** 2) } : undefined
}

const noiseWarnings = (model: Model<number>, paths: Paths, { columns, targets }: DataStatistics): Warning[] => {
  const noise = noiseOf(warpedParts(model.args.likelihood)?.of ?? (model.args.likelihood as Likelihood))
  if (!noise) return []
  return targets.flatMap((target, output): Warning[] => {
    const name = lookup(paths, noise.param) + (targets.length > 1 ? ` for output ${output}` : '')
    const share = (noise.variances[output] ?? noise.variances[0]) / target.deviation ** 2
    if (noise.param.trainable && share < 1e-6) {
      const message = `The noise has collapsed: ${name} leaves it ${share.toExponential(0)} of the variance of y, so the fit passes through every row and its bands may be too narrow. If y has noise, give that parameter a lower bound or a prior; if it has none, fix it with Param.fixed.`
      return [{ code: 'collapsed-noise', message }]
    }
    if (!(share > 0.5 && share < Infinity)) return []
    // Neighbours are correlated by at most the share of the variance that is signal. Without any, by 0 ± 1.3/√rows.
    const [correlation, rows] = neighbourCorrelation(columns, target)
    const unexplained = Math.abs(correlation) - Math.max(0, 1 - share)
    if (!(unexplained > Math.max(0.25, 4 / Math.sqrt(rows)))) return []
    const message = `The noise (${name}) has taken ${Math.round(100 * Math.min(1, share))}% of the variance of y, although neighbouring rows have a correlation of ${correlation.toFixed(2)}. Leave the lengthscale, the variances and the optimiser out, so that fit starts from the data; take the logarithm of a column that spans orders of magnitude; or use a kernel that can follow y, or more inducing points.`
    return [{ code: 'all-noise', message }]
  })
}

/** A parameter that its definition starts at the data's lengthscale or, with no `start`, a stationary kernel's of that name. */
const isLengthscale = ({ value, data, key, owner }: Proposal): boolean => {
  if (data.columns.length === 0) return false
  if (!owner.definition.start) return key === 'lengthscale' && isKernel(owner) && owner.stationary && !owner.period
  if (!value) return false
  return (
    (value.data.length === 1 && value.data[0] === data.lengthscale) || value.data.join() === data.lengthscales().join()
  )
}

const lengthscaleWarnings = (model: Model<number>, paths: Paths, { columns, targets }: DataStatistics): Warning[] =>
  [...proposalsFor(model, paths, startData(columns, targets, 0))].flatMap(([param, proposal]): Warning[] => {
    if (!isLengthscale(proposal) || (isKernel(proposal.owner) && proposal.owner.categorical)) return []
    const { data, owner } = proposal
    // A term that has been switched off may have any lengthscale.
    const variance = owner.args.variance
    if (isParam(variance) && valuesOf(variance).every((value) => value < 0.01 * data.variance)) return []
    const lengthscales = valuesOf(param)
    const scaled = data.columns.map(({ values, mean, deviation, gap }, column): Column => {
      const lengthscale = lengthscales[column] ?? lengthscales[0]
      return {
        values: values.map((value) => (value - mean) / lengthscale),
        mean: 0,
        deviation: deviation / lengthscale,
        gap: gap && gap / lengthscale,
      }
    })
    const { nearest, distinct } = spacingOf(scaled)
    if (distinct < 2 || !(nearest > 3.5)) return []
    const message = `Neighbouring rows are ${Number(nearest.toPrecision(2))} times ${lookup(paths, param)} apart, so between them this kernel predicts nothing. ${owner.definition.start ? 'Leave it out, so that fit starts it from the data' : "Give the kernel's definition a start"}, or give a larger value; if it stays short, y varies faster than the rows can show.`
    return [{ code: 'short-lengthscale', message }]
  })

/** With `knownNoise`, the data gave noise variances, which stand in for the likelihood's. */
export const implausibleValues = (model: Model<number>, statistics: DataStatistics, knownNoise: boolean): Warning[] => {
  const paths = validate(model, '')
  return [
    ...(knownNoise ? [] : noiseWarnings(model, paths, statistics)),
    ...lengthscaleWarnings(model, paths, statistics),
  ]
}
