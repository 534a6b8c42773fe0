import fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import { expectClose } from '../../tests/support/expectations.support.js'
import { bowl, rosenbrock, recorded } from './losses.support.js'
import { lineSearch } from './line-search.js'

describe('lineSearch', () => {
  const parabola = bowl(1)
  const from = parabola(Float64Array.of(-1))
  const forwards = Float64Array.of(1)

  it('meets the strong Wolfe conditions on Rosenbrock, from a first length of any size', async () => {
    const coordinate = fc.integer({ min: -200, max: 200 }).map((hundredths) => hundredths / 100 + 0.001)
    const property = fc.asyncProperty(coordinate, coordinate, fc.integer({ min: -8, max: 2 }), async (x, y, power) => {
      const start = rosenbrock(Float64Array.of(x, y))
      const downhill = start.gradient.map((value) => -value)
      const found = await lineSearch(recorded(rosenbrock).evaluate, start, downhill, 10 ** power)
      if (!found) return expect.fail('it found no lower point')
      const alongStep = ([first, second]: Float64Array): number =>
        first * (found.point[0] - x) + second * (found.point[1] - y)
      expect(alongStep(start.gradient)).toBeLessThan(0)
      expect(found.loss).toBeLessThanOrEqual(start.loss + 1e-4 * alongStep(start.gradient))
      expect(Math.abs(alongStep(found.gradient))).toBeLessThanOrEqual(0.9 * Math.abs(alongStep(start.gradient)))
    })
    await fc.assert(property, { seed: 1, numRuns: 300 })
  })

  it('gives up at once where nothing but rounding is left to gain', async () => {
    const level = { ...from, gradient: Float64Array.of(-1e-12) }
    const { evaluate, asked } = recorded((point) => ({ ...level, point }))
    expect(await lineSearch(evaluate, level, forwards, 1, 1e-11)).toBeUndefined()
    expect(asked).toHaveLength(1)
  })

  it('evaluates once when the first length will do', async () => {
    const { evaluate, asked } = recorded(parabola)
    expect((await lineSearch(evaluate, from, forwards, 0.75))?.point).toEqual(Float64Array.of(-0.25))
    expect(asked).toHaveLength(1)
  })

  it.each([1.95, 4])('lands on the minimum of a parabola after overshooting to %d', async (length) => {
    const { evaluate, asked } = recorded(parabola)
    expectClose((await lineSearch(evaluate, from, forwards, length))?.point, [0])
    expect(asked).toHaveLength(2)
  })

  it('takes any decrease short of a region that cannot be computed', async () => {
    const { evaluate } = recorded(parabola, ([x]) => x < -0.999)
    const found = await lineSearch(evaluate, from, forwards, 1)
    expect(found?.point[0]).toBeLessThan(-0.999)
    expect(found?.loss).toBeLessThan(from.loss)
  })

  it.each([
    ['nothing can be computed', () => false, forwards],
    ['the direction leads uphill', () => true, Float64Array.of(-1)],
  ])('gives up after a bounded effort when %s', async (_title, allowed, direction) => {
    const { evaluate, asked } = recorded(parabola, allowed)
    expect(await lineSearch(evaluate, from, direction, 1)).toBeUndefined()
    expect(asked.length).toBeLessThanOrEqual(25)
  })
})
