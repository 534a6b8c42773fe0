// Repeated readings at one station would fill a list of neighbours, so predictions take each point's values as one.
import { lookup } from '../../lookup.js'
import type { Pausable } from '../../pausable.js'
import { table } from '../../tables.js'
import * as T from '../../tensor/index.js'
import type { Tensor } from '../../tensor/node.js'
import type { NumberArray } from '../../tensor/number-array.js'
import type { Values } from './tables.js'

/** Keeps the precision of a value with no noise finite, in float32 too. */
const leastNoise = 1e-30

/** For each value, the first that has the same point, output and derivative. A padded value is its own first. */
function* firstsOf(
  { shape: [count, columns], data }: NumberArray,
  mask: NumberArray,
  ...kinds: NumberArray[]
): Pausable<Int32Array> {
  const known = new Map<string, number>()
  const firsts = new Int32Array(count)
  for (let value = 0; value < count; value++) {
    if (value % 2048 === 2047) yield
    const key = `${data.subarray(value * columns, (value + 1) * columns).join()} ${kinds.map((kind) => kind.data[value])}`
    if (mask.data[value] && !known.has(key)) known.set(key, value)
    firsts[value] = mask.data[value] ? lookup(known, key) : value
  }
  return firsts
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
