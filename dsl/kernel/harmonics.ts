// How many harmonics the state-space forms of periodic kernels need.
import { numbersOf } from '../component/constraint.js'
import type { Param } from '../component/param.js'
import { partsOf } from '../component/tree.js'
import { range } from '../tensor/shape.js'
import { isKernel } from './kernel.js'
import { periodic } from './stationary.js'

export const mostHarmonics = 256

/** What a lengthscale of 1 needs for the `defaultError`. */
export const defaultHarmonics = 12
const defaultError = 1e-13
const mostByDefault = 64

/** For each number of harmonics, the share of a periodic kernel's variance that lies in the higher ones. */
export const sharesLeftOut = (lengthscale: Param): number[] => {
  const square = (numbersOf(lengthscale)?.data[0] ?? 1) ** 2
  // Harmonic j has a share ∝ 2·Iⱼ(z), for z = 1/lengthscale². The ratios Iⱼ/Iⱼ₋₁ = 1/(2j/z + Iⱼ₊₁/Iⱼ) are stable from the top
  // down, and so are the sums of all the higher shares relative to one.
  const orders = range(4 * mostHarmonics)
  const [ratios, higher] = [new Float64Array(orders.length + 1), new Float64Array(orders.length + 1)]
  for (const order of orders.toReversed()) {
    ratios[order] = 1 / (2 * (order + 1) * square + ratios[order + 1])
    higher[order] = ratios[order] * (1 + higher[order + 1])
  }
  const shares = [2 / (1 + 2 * higher[0])]
  for (const order of range(mostHarmonics)) shares.push(shares[order] * ratios[order])
  return shares.map((share, order) => share * higher[order])
}

/** The least harmonics that leave out no more than this share of the variance. */
export const harmonicsWithin = (lengthscale: Param, share: number): number =>
  Math.min(mostHarmonics, Math.max(1, sharesLeftOut(lengthscale).filter((left) => left > share).length))

const { definition } = periodic()

/** The lengthscales of the periodic kernels in a kernel. */
export const periodicLengthscalesIn = (kernel: unknown): Param[] => {
  if (!isKernel(kernel)) return []
  if (kernel.definition === definition) return [kernel.args.lengthscale as Param]
  return partsOf(kernel).flatMap(([, part]) => periodicLengthscalesIn(part))
}

/** The default for a kernel, if it holds a periodic one. A lengthscale that is trained may shrink, and gets no fewer than 1 would. */
export const harmonicsFor = (kernel: unknown): number | undefined => {
  const needs = periodicLengthscalesIn(kernel).map((lengthscale) =>
    Math.max(harmonicsWithin(lengthscale, defaultError), lengthscale.trainable ? defaultHarmonics : 1),
  )
  return needs.length > 0 ? Math.min(mostByDefault, Math.max(...needs)) : undefined
}
