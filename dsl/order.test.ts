import fc from 'fast-check'
import { expect, it } from 'vitest'
import { ascendingOrder } from './order.js'

it('orders positions as a stable sort by comparisons does', () => {
  const number = fc.oneof(fc.double({ noNaN: true }), fc.constantFrom(-0, 0, -1, 1, 1.7e12, 1.7e12 + 1, Infinity))
  const agrees = fc.property(fc.array(number, { maxLength: 40 }), (values) => {
    const expected = [...values.keys()].sort((a, b) => Number(values[a] > values[b]) - Number(values[a] < values[b]))
    expect([...ascendingOrder(Float64Array.from(values))]).toEqual(expected)
  })
  fc.assert(agrees, { seed: 0, numRuns: 300 })
})
