import { it } from 'vitest'
import { condition, cpu, predict, run } from '../../src/index.js'
import { compute } from '../../src/runtime/session.js'
import { expectClose } from '../support/expectations.support.js'
import { smooth, wave } from '../support/problems.support.js'
import { pointsInput, servingOf } from '../../src/prediction/serving.js'

it.each([false, true])('predicts from and to the units of the data, with latent %s', async (latent) => {
  const data = {
    x: wave.x.map((value) => [2000 + 10 * value, -(value ** 2)]),
    y: wave.y.map((value) => 350 + 20 * value),
  }
  const fitted = await run(condition(smooth({ standardize: true }), data))
  const x = [
    [1990, -1],
    [2001, 0],
    [2013, -2],
  ]
  const environment = { backend: cpu(), precision: 'float64', seed: 0 } as const
  const { outputs, feeds } = await servingOf({ state: fitted.state, latent, environment }, x.length)
  const { values } = await compute(environment, {
    outputs,
    feeds: new Map(feeds).set(pointsInput, Float64Array.from(x.flat())),
  })
  expectClose(
    { mean: [...values.mean.data], variance: [...values.variance.data] },
    await run(predict(fitted, x, { latent })),
  )
})
