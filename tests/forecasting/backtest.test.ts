import { describe, expect, it } from 'vitest'
import {
  backtest,
  type Data,
  fit,
  forecaster,
  Kernel,
  Likelihood,
  model,
  Models,
  Param,
  predict,
  Process,
  run,
  score,
} from '../../src/index.js'
import { expectClose, expectFailure, untyped } from '../support/expectations.support.js'
import { observed, range, rmse } from '../support/random.support.js'

const data = observed(
  range(40, (month) => 2000 + month / 12),
  (year) => 3 * Math.sin(2 * Math.PI * year),
  0.3,
)
const rows = (from: number, to: number) => ({ x: data.x.slice(from, to), y: data.y.slice(from, to) })
const rough = model(Process.gp(Kernel.matern12({ lengthscale: Param.fixed(0.2) })), Likelihood.gaussian())

describe('backtest', () => {
  it('gives the scores of a fit to the rows before each origin, in whatever order they come', async () => {
    const reversed = { x: data.x.toReversed(), y: data.y.toReversed() }
    const { origins, folds, mean } = await run(backtest(rough, reversed, { horizon: 6, origins: 2, level: 0.5 }))
    expect(origins).toEqual([data.x[28], data.x[34]])
    for (const [place, cut] of [28, 34].entries()) {
      const [fitted, test] = [await run(fit(rough, rows(0, cut))), rows(cut, cut + 6)]
      const [low, high] = (await run(predict(fitted, test.x, { quantiles: [0.25, 0.75] }))).quantiles
      const coverage = test.y.filter((y, row) => low[row] <= y && y <= high[row]).length / 6
      const naiveRmse = rmse(
        test.y,
        range(6, () => data.y[cut - 1]),
      )
      expectClose(folds[place], { ...(await run(score(fitted, test))), coverage, naiveRmse }, 1e-4)
    }
    expectClose(mean.rmse, (folds[0].rmse + folds[1].rmse) / 2)
  })

  it('scores the forecaster beside the last season, and prints a table', async () => {
    const result = await run(backtest(forecaster, data, { horizon: 13, origins: [2002.2], period: 1 }))
    expectClose(
      result.mean.naiveRmse,
      rmse(
        data.y.slice(27),
        range(13, (month) => data.y[15 + (month % 12)]),
      ),
    )
    expect(result.mean.rmse).toBeLessThan(0.5)
    expect(String(result)).toMatch(/repeats the last 1 year.*origin +RMSE +naive RMSE.*in 95% band\n2002-04 .*\nmean /s)
  })

  it('shows a fitter no row from an origin on, and overlaps origins that would reach into the first half', async () => {
    const seen: number[] = []
    const fitter = (train: Data) => (seen.push(train.y.length), fit(rough, train, { steps: 0 }))
    const twice = { x: [...data.x, ...data.x], y: [...data.y, ...data.y] }
    await run(backtest(fitter, twice, { horizon: 10, origins: 3 }))
    expect(seen).toEqual([40, 50, 60])
  })

  it('names what is wrong', async () => {
    await expectFailure(backtest(rough, data, untyped(undefined)), 'OptionError', 'horizon')
    await expectFailure(backtest(rough, data, { horizon: 39 }), 'OptionError', 'too little to fit')
    await expectFailure(backtest(rough, data, { horizon: 6, origins: 30 }), 'OptionError', 'room for 15 origins')
    await expectFailure(backtest(rough, data, { horizon: 6, origins: [2010] }), 'OptionError', 'nothing to forecast')
    await expectFailure(backtest(forecaster, data, { horizon: 6, steps: 3 }), 'OptionError', 'backtest.steps')
    await expectFailure(
      backtest(rough, data, { horizon: 6, signal: AbortSignal.abort() }),
      'OptionError',
      'backtest.signal',
    )
    await expectFailure(
      backtest(rough, data, { horizon: 6, period: 100 }),
      'OptionError',
      'backtest.period',
      'units of x',
    )
    await expectFailure(
      backtest(forecaster, data, { horizon: 37 }),
      'DataError',
      'the rows before',
      '3 different times',
    )
    const classifier = Models.gp({ likelihood: Likelihood.bernoulli() })
    await expectFailure(backtest(classifier, data, { horizon: 6 }), 'ModelError', 'crossValidate')
  })
})
