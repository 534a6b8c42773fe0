import { expectTypeOf, it } from 'vitest'
import { backtest, forecaster, observe, predict, run, sample, score } from '../../src/index.js'

const data = { x: [1, 2, 3, 4, 5], y: [1, null, 3, 4, 5] }

it('gives a fitted model of one output, with findings', async () => {
  const fitted = await run(forecaster(data))
  const [component] = fitted.findings.components
  expectTypeOf((await run(predict(fitted, [6], { component }))).mean).toEqualTypeOf<number[]>()
  expectTypeOf((await run(sample(fitted, [6])))[0]).toEqualTypeOf<number[]>()
  expectTypeOf((await run(score(await run(observe(fitted, data)), data))).rmse).toEqualTypeOf<number>()
})

it('is backtested as it is, or within a function', async () => {
  expectTypeOf((await run(backtest(forecaster, data, { horizon: 1 }))).mean.coverage).toEqualTypeOf<number>()
  backtest((rows, options) => forecaster(rows, { ...options, periods: [2] }), data, { horizon: 1 })
  // @ts-expect-error A backtest needs a horizon.
  backtest(forecaster, data, {})
})
