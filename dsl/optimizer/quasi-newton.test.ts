import { describe, expect, it } from 'vitest'
import { convergence, expectClose } from '../../tests/support/expectations.support.js'
import { bowl, type LossFunction, rosenbrock, recorded } from './losses.support.js'
import { descend, type Descent } from './quasi-newton.js'

const descent = async (
  loss: LossFunction,
  start: number[],
  { allowed, ...settings }: Partial<Descent> & { allowed?: (point: Float64Array) => boolean } = {},
) => {
  const { evaluate, asked } = recorded(loss, allowed)
  const path = []
  const whole = { steps: 1000, memory: 20, tolerance: 1e-9, ...settings }
  for await (const step of descend(evaluate, loss(Float64Array.from(start)), whole)) path.push(step)
  return {
    end: path[path.length - 1].reached.point,
    losses: path.map(({ reached }) => reached.loss),
    reasons: path.map(({ stopReason }) => stopReason),
    evaluations: asked.length,
  }
}

const classicStart = [-1.2, 1]

describe('descend', () => {
  // Good L-BFGS codes take about 45 evaluations in two dimensions and 90 in ten; steepest descent takes thousands.
  it.each([
    { start: classicStart, memory: 20, budget: 70 },
    { start: classicStart, memory: 3, budget: 70 },
    { start: Array(5).fill(classicStart).flat(), memory: 20, budget: 140 },
  ])('solves Rosenbrock from $start with memory $memory', async ({ start, memory, budget }) => {
    const { end, losses, reasons, evaluations } = await descent(rosenbrock, start, { memory })
    expectClose(end, Array(start.length).fill(1), convergence)
    expect(losses).toEqual(losses.toSorted((first, second) => second - first))
    expect(reasons).toEqual([...Array(reasons.length - 1).fill(undefined), 'converged'])
    expect(evaluations).toBeLessThanOrEqual(budget)
  })

  it('solves Rosenbrock when only a strip around its valley can be computed', async () => {
    const { end } = await descent(rosenbrock, classicStart, { allowed: ([x, y]) => Math.abs(y - x * x) < 0.45 })
    expectClose(end, [1, 1], convergence)
  })

  it('solves a bowl whose curvatures span six orders of magnitude', async () => {
    expectClose((await descent(bowl(1, 1e2, 1e4, 1e6), [1, 1, 1, 1])).end, [0, 0, 0, 0], convergence)
  })

  it('stops at its step limit', async () => {
    expect((await descent(rosenbrock, classicStart, { steps: 3 })).reasons).toEqual([
      undefined,
      undefined,
      'step limit',
    ])
  })

  it('has converged, with no evaluation, where the gradient is 0', async () => {
    expect(await descent(rosenbrock, [1, 1])).toMatchObject({ reasons: ['converged'], evaluations: 0 })
  })

  it('has stalled, where it stands, when nothing further can be computed', async () => {
    const { end, reasons } = await descent(rosenbrock, classicStart, { allowed: () => false })
    expect([[...end], reasons]).toEqual([classicStart, ['stalled']])
  })
})
