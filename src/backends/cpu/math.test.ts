import { describe, expect, it } from 'vitest'
import { digamma, erfc, logGamma } from '../../../dsl/special.js'
import { uniformAt } from '../../../dsl/threefry.js'
import { machineEpsilon } from '../../precision.js'
import { compile, printersAndPrecisions } from './evaluate.support.js'
import { laneFunctions } from '../math/index.js'
import { formats } from '../math/lanes.js'
import { reductionLimit } from '../math/trigonometric.js'

interface Case {
  readonly name: Exclude<keyof typeof laneFunctions, 'random'>
  readonly reference: (x: number) => number
  /** The bound, in units in the last place. */
  readonly units: number
  /** The reference's own error against mpmath, in the same units. It counts in float64 only. */
  readonly referenceUnits: number
  /** Whether errors are measured against max(1, |value|). */
  readonly absoluteBelowOne?: true
  readonly flushes?: true
}

const cases: readonly Case[] = [
  { name: 'exp', reference: Math.exp, units: 1.5, referenceUnits: 1, flushes: true },
  { name: 'expm1', reference: Math.expm1, units: 3, referenceUnits: 1 },
  { name: 'log', reference: Math.log, units: 1.5, referenceUnits: 1 },
  { name: 'log1p', reference: Math.log1p, units: 2, referenceUnits: 1 },
  { name: 'tanh', reference: Math.tanh, units: 3, referenceUnits: 2 },
  { name: 'sin', reference: Math.sin, units: 2, referenceUnits: 1 },
  { name: 'cos', reference: Math.cos, units: 2, referenceUnits: 1 },
  { name: 'atan', reference: Math.atan, units: 2.5, referenceUnits: 1 },
  { name: 'erfc', reference: erfc, units: 4, referenceUnits: 4, flushes: true },
  { name: 'logGamma', reference: logGamma, units: 4, referenceUnits: 3, absoluteBelowOne: true },
  { name: 'digamma', reference: digamma, units: 3, referenceUnits: 4, absoluteBelowOne: true },
]

const uniform = (from: number, to: number, count: number): number[] =>
  Array.from({ length: count }, (_, index) => {
    const fraction = uniformAt(1, 0, index, 0) + (uniformAt(1, 0, index, 1) - 0.5) * 2 ** -23
    return from + (to - from) * fraction
  })

const range = (from: number, to: number): number[] => Array.from({ length: to - from + 1 }, (_, index) => from + index)

describe.each(printersAndPrecisions)('$name in $precision', ({ printer, precision }) => {
  const { smallestNormal, exponentBias, fractionBits } = formats[precision]
  const epsilon = machineEpsilon[precision]
  const smallest = smallestNormal * epsilon
  const largest = (2 - epsilon) * 2 ** exponentBias
  const round = precision === 'float32' ? Math.fround : (x: number) => x
  const unitAt = (size: number): number => epsilon * 2 ** Math.min(Math.floor(Math.log2(size)), exponentBias)
  const bothSigns = (sizes: number[]): number[] => sizes.flatMap((size) => [round(size), round(-size)])
  const neighbours = (x: number): number[] => range(-2, 2).map((steps) => round(x) + steps * unitAt(Math.abs(x)))

  const seeded = bothSigns([
    ...uniform(0, 1, 3000),
    ...uniform(0, 5, 3000),
    ...uniform(0, 30, 3000),
    ...uniform(0, 1.1 * Math.log(largest), 2000),
    ...uniform(-30, 30, 3000).map((exponent) => 2 ** exponent),
    ...uniform(1 - exponentBias - fractionBits, exponentBias + 1, 3000).map((exponent) => 2 ** exponent),
  ])
  const erfcUnderflow = precision === 'float64' ? 26.543258454250978 : 9.194548606872559
  const dangerous = bothSigns(
    [
      [smallest, 3 * smallest, largest],
      [smallestNormal, epsilon, 0.5, 1, 2, 3, 20, 40, Math.SQRT1_2, Math.SQRT2, Math.SQRT2 - 1, Math.SQRT2 + 1],
      [Math.log(largest), Math.log(smallestNormal), erfcUnderflow, reductionLimit[precision]],
      range(1, 60).map((count) => (count * Math.LN2) / 2),
      range(1, 5300).map((count) => (count * Math.PI) / 4),
      uniform(1, reductionLimit[precision], 500).map((count) => (Math.round(count) * Math.PI) / 2),
    ].flatMap((spots, index) => (index === 0 ? spots : spots.flatMap(neighbours))),
  )
  const special = [0, -0, Infinity, -Infinity, NaN]

  describe.each(cases)('$name', ({ name, reference, units, referenceUnits, absoluteBelowOne, flushes }) => {
    const compiled = compile(laneFunctions[name], printer, precision)
    const bound = units + (precision === 'float64' ? referenceUnits : 0)
    const errorAt = (x: number, actual: number): number => {
      const exact = reference(x)
      if (flushes && exact < smallestNormal) return actual === 0 ? 0 : Infinity
      if (!Number.isFinite(round(exact))) return Object.is(actual, round(exact)) ? 0 : Infinity
      return Math.abs(actual - exact) / unitAt(Math.max(Math.abs(exact), absoluteBelowOne ? 1 : smallestNormal))
    }

    it.each([
      { where: 'over the whole range', points: seeded },
      { where: 'beside thresholds, zeros and the ends of the range', points: dangerous },
    ])(`is within ${units} units in the last place $where`, async ({ points }) => {
      const values = (await compiled)(points)
      const errors = points.map((x, index) => ({ x, error: errorAt(x, values[index]) }))
      expect(errors.filter(({ error }) => !(error <= bound)).slice(0, 5)).toEqual([])
    })

    it('gives the special values of its reference', async () => {
      expect((await compiled)(special)).toEqual(special.map((x) => round(reference(x))))
    })

    it('gives each lane a result that ignores the other lanes', async () => {
      const evaluate = await compiled
      const points = uniform(0, 30, 500)
      const mixed = evaluate(points.flatMap((x) => [x, 1e30, NaN, x, -Infinity]))
      expect(mixed.filter((_, index) => [0, 3].includes(index % 5))).toEqual(evaluate(points.flatMap((x) => [x, x])))
    })
  })

  it('has log 1 = log Γ(1) = log Γ(2) = 0 exactly', async () => {
    expect((await compile(laneFunctions.log, printer, precision))([1])).toEqual([0])
    expect((await compile(laneFunctions.logGamma, printer, precision))([1, 2])).toEqual([0, 0])
  })
})
