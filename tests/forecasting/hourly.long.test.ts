import { expect, it } from 'vitest'
import { forecaster, predict, run } from '../../src/index.js'
import { observed, range, rmse } from '../support/random.support.js'

it('a forecaster takes the state-space form for thousands of Unix times, and finds the day and the week', async () => {
  const truth = (hour: number): number => 3 * Math.sin((Math.PI * hour) / 12) + 2 * Math.sin((Math.PI * hour) / 84)
  const { x, y } = observed(
    range(4500, (hour) => hour),
    truth,
    0.5,
  )
  const fitted = await run(forecaster({ x: x.map((hour) => 1.7e9 + 3600 * hour), y }))
  expect(fitted.findings.components).toEqual(['trend', 'daily season', 'weekly season', 'residual'])
  expect(String(fitted.model)).toContain('stateSpace')
  const hours = range(200, (hour) => 4500 + hour)
  const { mean } = await run(
    predict(
      fitted,
      hours.map((hour) => 1.7e9 + 3600 * hour),
    ),
  )
  expect(rmse(mean, hours.map(truth))).toBeLessThan(0.1)
})
