// Repeated readings at one station would fill a list of neighbours, so predictions take each point's values as one.
import { table } from '../../tables.js'
import * as T from '../../tensor/index.js'
import type { Tensor } from '../../tensor/node.js'
import type { NumberArray } from '../../tensor/number-array.js'
import type { Values } from './tables.js'

/** Keeps the precision of a value with no noise finite, in float32 too. */
const leastNoise = 1e-30

/** For each value, the first that has the same point, output and derivative. A padded value is its own first. */
const firstsOf = (
  { shape: [, columns], data }: NumberArray,
  mask: NumberArray,
  ...kinds: NumberArray[]
): Int32Array => {
  const firsts = new Map<string, number>()
  return Int32Array.from(mask.data, (isReal, value) => {
    if (!isReal) return value
    const key = `${data.subarray(value * columns, (value + 1) * columns).join()} ${kinds.map((kind) => kind.data[value])}`
    if (!firsts.has(key)) firsts.set(key, value)
    return firsts.get(key) ?? value
  })
}

/**
 * The same posterior from one value for each distinct point: Σ wᵢyᵢ with noise Σ wᵢ²σᵢ², for shares wᵢ ∝ 1/σᵢ².
 * It takes the place of the point's first value, and the others are masked.
 */
export const withRepeatsMerged = (values: Values): Values => {
  const { x, output, derivative, y, noise, mask } = values
  const [count] = y.shape
  const from = [x, mask, output, ...(derivative ? [derivative] : [])]
  const firsts = table({ name: 'the first value at each point', shape: [count], from, compute: firstsOf })
  const totals = (terms: Tensor): Tensor => T.scatterAdd(terms, firsts, count)
  const precisions = T.div(1, T.add(noise, leastNoise))
  const shares = T.div(precisions, T.gather(totals(precisions), firsts))
  return {
    ...values,
    y: totals(T.mul(shares, y)),
    noise: totals(T.mul(shares, shares, noise)),
    mask: T.mul(mask, T.equal(firsts, T.iota(count))),
  }
}
