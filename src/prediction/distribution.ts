import { normalCdf, normalQuantile } from '../../dsl/special.js'
import { range } from '../../dsl/tensor/shape.js'

/** The predicted distribution of one value. */
export interface Distribution {
  quantile(probability: number): number
  /** The continuous ranked probability score, E|Y − y| − ½·E|Y − Y′|. */
  crps(observed: number): number
}

/** E|N(gap, variance)| = 2σ·φ(gap/σ) + gap·(2Φ(gap/σ) − 1). */
const expectedSize = (gap: number, variance: number): number => {
  if (variance <= 0) return Math.abs(gap)
  const z = gap / Math.sqrt(variance)
  return Math.sqrt((2 * variance) / Math.PI) * Math.exp(-0.5 * z * z) + gap * (2 * normalCdf(z) - 1)
}

/** An equal mixture of Gaussians. */
export const gaussianMixture = (means: Float64Array, variances: Float64Array): Distribution => ({
  // The mixture's quantile lies between the least and the greatest of its parts' own.
  quantile: (probability) => {
    const deviations = variances.map((variance) => Math.sqrt(Math.max(0, variance)))
    const score = normalQuantile(probability)
    const own = means.map((mean, part) => mean + score * deviations[part]).sort()
    const share = (y: number, mean: number, deviation: number): number =>
      deviation > 0 ? normalCdf((y - mean) / deviation) : Number(mean <= y)
    let [low, high] = [own[0], own[own.length - 1]]
    for (let halving = 0; halving < 44 && low < high; halving++) {
      const middle = (low + high) / 2
      const below = means.reduce((total, mean, part) => total + share(middle, mean, deviations[part]), 0)
      if (below < probability * means.length) low = middle
      else high = middle
    }
    return high
  },
  crps: (observed) => {
    let [fromObserved, apart] = [0, 0]
    means.forEach((mean, part) => {
      fromObserved += expectedSize(observed - mean, variances[part])
      apart += 0.5 * expectedSize(0, 2 * variances[part])
      for (let other = 0; other < part; other++)
        apart += expectedSize(mean - means[other], variances[part] + variances[other])
    })
    return fromObserved / means.length - apart / means.length ** 2
  },
})

/** Cells in rising order, each uniform within itself: over its whole numbers if they are `counts`. */
export const cellDistribution = (
  { lower, upper, mass }: Readonly<Record<'lower' | 'upper' | 'mass', Float64Array>>,
  counts: boolean,
): Distribution => {
  let total = 0
  const cells = range(mass.length)
    .map((cell) => ({
      from: lower[cell],
      to: upper[cell],
      mass: mass[cell],
      below: (total += mass[cell]) - mass[cell],
    }))
    .filter((cell) => cell.mass > 0)
  return {
    quantile: (probability) => {
      const { from, to, mass, below } = cells.findLast((cell) => cell.below < probability) ?? cells[0]
      const point = from + (to - from) * Math.min(1, (probability - below) / mass)
      return counts ? Math.max(0, Math.ceil(point - 0.5)) : point
    },
    crps: (observed) =>
      cells.reduce((score, { from, to, mass, below }) => {
        const [width, middle] = [to - from, (from + to) / 2]
        // Whole numbers in a cell lie closer to each other, and to one of themselves, than its real numbers do.
        const [withinCell, fromInside] = counts ? [1 / (3 * width), 1 / (4 * width)] : [0, 0]
        const distance =
          from < observed && observed < to
            ? ((observed - from) ** 2 + (to - observed) ** 2) / (2 * width) - fromInside
            : Math.abs(observed - middle)
        const apart = middle * (2 * below + mass - 1) + 0.5 * mass * (width / 3 - withinCell)
        return score + mass * (distance - apart)
      }, 0),
  }
}

/** The distribution of each of a chunk's values, from the numbers of `distributionOf`. */
export const distributionsIn = (chunk: Readonly<Record<string, Float64Array>>, counts: boolean): Distribution[] => {
  const values = chunk.mean.length
  return range(values).map((value) => {
    const own = (name: string): Float64Array => {
      const width = chunk[name].length / values
      return chunk[name].subarray(value * width, (value + 1) * width)
    }
    return chunk.mass
      ? cellDistribution({ lower: own('lower'), upper: own('upper'), mass: own('mass') }, counts)
      : gaussianMixture(own('partMeans'), own('partVariances'))
  })
}
