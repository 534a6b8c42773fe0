import assert from 'node:assert/strict'
import { elementwise } from '../../../dsl/tensor/elementwise.js'
import { type Elementwise, input } from '../../../dsl/tensor/node.js'
import { range } from '../../../dsl/tensor/shape.js'
import { arithmetic } from '../../../src/compiler/arithmetic.js'
import { drawsFor } from '../../../src/draws.js'
import type { Backend } from '../../../src/backends/backend.js'
import { execute } from '../conformance/harness.support.js'
import type { Check } from '../conformance/suite.support.js'

/** The 4 units in the last place that these methods reach on cpu(), and the 2 more that WGSL allows a division. */
const units = 6
const smallestNormal = 2 ** -126

const draws = drawsFor(1, 'arguments')
const spread = (count: number, at: (uniform: number) => number): number[] => range(count).map(() => at(draws.uniform()))
const sizes = [
  ...[1, 5, 30, 100, 5000].flatMap((largest) => spread(2000, (uniform) => largest * uniform)),
  ...spread(4000, (uniform) => 2 ** (240 * uniform - 120)),
  ...range(60).map((count) => (count * Math.LN2) / 2),
  ...range(5300).map((count) => (count * Math.PI) / 4),
  ...[0, 1, 2, 3, 4096, Math.SQRT2, Infinity, NaN],
]
const points = Float64Array.from(
  sizes.flatMap((size) => [size, -size]),
  Math.fround,
)

/** Where errors are measured against max(1, |value|). */
const absoluteFrom: Partial<Record<Elementwise, number>> = { logGamma: 0, digamma: 0, sin: 4096, cos: 4096 }

const names = [
  'sqrt',
  'exp',
  'expm1',
  'log',
  'log1p',
  'tanh',
  'sin',
  'cos',
  'atan',
  'erfc',
  'logGamma',
  'digamma',
] as const

export const accuracy = (backend: Backend): Check[] =>
  names.map((name) => [
    `${name} is within ${units} units in the last place, and keeps NaN and infinity`,
    async () => {
      const results = [elementwise(name, input('x', [points.length]))]
      const [values] = await execute(backend, 'float32', { inputs: [], feeds: new Map([['x', points]]), results })
      const misses = [...points].flatMap((x, place) => {
        const [exact, found] = [arithmetic[name](x), values[place]]
        const size = Math.max(Math.abs(exact), Math.abs(x) >= (absoluteFrom[name] ?? Infinity) ? 1 : 0)
        // A GPU may flush a subnormal result to 0.
        const allowed = size < smallestNormal ? smallestNormal : units * 2 ** (Math.floor(Math.log2(size)) - 23)
        const close = Number.isFinite(Math.fround(exact))
          ? Math.abs(found - exact) <= allowed
          : Object.is(found, Math.fround(exact))
        return close ? [] : `at ${x}: ${found}, expected ${exact}`
      })
      assert.deepEqual(misses.slice(0, 5), [])
    },
  ])
