import { describe, expect, it } from 'vitest'
import {
  condition,
  evaluate,
  fit,
  gram,
  Kernel,
  Likelihood,
  model,
  parameters,
  predict,
  Process,
  run,
} from '../../src/index.js'
import { plotFit } from '../../src/plot/index.js'
import { expectClose, expectFailure } from '../support/expectations.support.js'
import { gp } from '../support/problems.support.js'
import { observed, range } from '../support/random.support.js'
import { matrixOf } from '../support/textbook.support.js'

const degree = Math.PI / 180

/** By the haversine formula, in degrees of arc. */
const chord = ([north, east]: number[], [otherNorth, otherEast]: number[]): number => {
  const haversine = (angle: number): number => Math.sin((angle * degree) / 2) ** 2
  const across = Math.cos(north * degree) * Math.cos(otherNorth * degree) * haversine(east - otherEast)
  return (2 * Math.sqrt(haversine(north - otherNorth) + across)) / degree
}

describe('Kernel.sphere', () => {
  const places = [
    [51.5, 0],
    [40.7, -74],
    [10, 179.5],
    [10, -179.5],
    [10, 180.5],
    [90, 0],
    [90, 123],
    [-89, 10],
    [-89, -170],
  ]
  const correlations = [
    [0.5, (r: number) => Math.exp(-r)],
    [1.5, (r: number) => (1 + Math.sqrt(3) * r) * Math.exp(-Math.sqrt(3) * r)],
    [2.5, (r: number) => (1 + Math.sqrt(5) * r + (5 * r * r) / 3) * Math.exp(-Math.sqrt(5) * r)],
  ] as const

  it.each(correlations)(
    'of order %s is the Matérn kernel of the chord, at the date line and the poles too',
    async (order, of) => {
      const expected = matrixOf((first, second) => 2 * of(chord(first, second) / 30), places)
      expectClose(await run(gram(Kernel.sphere({ order, variance: 2, lengthscale: 30 }), places)), expected)
    },
  )

  it('starts from rows that straddle the date line as from any others', async () => {
    const data = observed(
      range(20, (row) => [3 * Math.sin(row), row / 2 - 5]),
      ([, east]) => Math.sin(east),
      0.1,
    )
    const x = data.x.map(([north, east]) => [north, east < 0 ? east + 180 : east - 180])
    const startOn = async (rows: typeof data) => parameters(await run(fit(gp(Kernel.sphere()), rows, { steps: 0 })))
    expectClose(await startOn({ ...data, x }), await startOn(data))
  })

  it('keeps its degrees in a model that standardises x', async () => {
    const data = { x: places, y: places.map(([north]) => north / 90) }
    const [plain, standardised] = [false, true].map((x) =>
      model(Process.gp(Kernel.sphere({ lengthscale: 30 })), Likelihood.gaussian(), { standardize: { x } }),
    )
    expectClose(await run(evaluate(standardised, data)), await run(evaluate(plain, data)))
  })

  it('ends the curve of plotFit at the poles', async () => {
    const poles = { x: [-90, 90].map((latitude) => [latitude, 0]), y: [1, 2] }
    const svg = await run(plotFit(await run(condition(gp(Kernel.sphere()), poles)), poles, { column: 0, points: 3 }))
    expect(svg.querySelector('[aria-label="mean"]')).not.toBeNull()
  })

  it('refuses a third column, and a longitude in the place of the latitude', async () => {
    await expectFailure(gram(Kernel.sphere(), [[1, 2, 3]]), 'ModelError', '3 columns', 'Kernel.select')
    await expectFailure(
      fit(gp(Kernel.sphere()), {
        x: [
          [-95, 37],
          [-96, 36],
        ],
        y: [1, 2],
      }),
      'DataError',
      'latitude of -95',
    )
    const conditioned = await run(condition(gp(Kernel.sphere()), { x: [[90, -95]], y: [1] }))
    await expectFailure(predict(conditioned, [[-95, 37]]), 'DataError', 'row 0, column 0', 'latitude of -95')
  })
})
