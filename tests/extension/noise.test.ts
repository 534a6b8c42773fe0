import { evaluate, Kernel, Likelihood, model, Objective, Process, run, Tensor } from 'stochos'
import { describe, it } from 'vitest'
import { expectClose, expectFailure } from '../support/expectations.support.js'

describe("a user's Gaussian noise", () => {
  const floored = Likelihood.define({
    name: 'floored',
    params: { deviation: 0.5 },
    noise: ({ deviation }) => Tensor.add(0.25, Tensor.square(deviation)),
  })
  const white = Process.gp(Kernel.white())
  const independent = Kernel.define({
    name: 'independent',
    outputs: 2,
    value: (_x, _y, _params, { outputs }) => Tensor.equal(...outputs),
  })
  const logNormal = (y: number, variance: number): number =>
    -0.5 * (y ** 2 / variance + Math.log(2 * Math.PI * variance))
  const objective = Objective.exact()

  it('takes the exact objective', async () => {
    const { value, gradient } = await run(evaluate(model(white, floored()), { x: [0], y: [2] }, { objective }))
    // The total variance is v = 1 + 0.25 + d², so the slope by d is (y²/v² − 1/v)·d.
    expectClose([value, gradient['likelihood.deviation']], [logNormal(2, 1.5), (4 / 1.5 ** 2 - 1 / 1.5) * 0.5])
  })

  it('gives way to the noise in the data', async () => {
    const { value } = await run(evaluate(model(white, floored()), { x: [0], y: [2], noise: [3] }, { objective }))
    expectClose(value, logNormal(2, 4))
  })

  it('may differ between outputs', async () => {
    const two = model(Process.gp(Kernel.product(Kernel.white(), independent())), floored({ deviation: [1, 2] }))
    const { value } = await run(evaluate(two, { x: [0], y: [[2, 3]] }, { objective }))
    expectClose(value, logNormal(2, 2.25) + logNormal(3, 5.25))
  })

  it('must be one number', async () => {
    const wide = Likelihood.define({ name: 'wide', noise: () => Tensor.constant([1, 2]) })
    await expectFailure(evaluate(model(white, wide()), { x: [0], y: [2] }), 'ModelError', 'must be one number')
  })
})
