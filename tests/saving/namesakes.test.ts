import { Kernel, Likelihood, model, Objective, Process, run, Setting, Spec, Tensor } from 'stochos'
import { describe, expect, it } from 'vitest'
import { expectFailure } from '../support/expectations.support.js'

describe("a user's objective that is named like a built-in", () => {
  const mine = Objective.define({
    name: 'elbo',
    settings: { of: Setting.optional(Setting.objective, Objective.exact()) },
    value: (problem, { of }) => Tensor.mul(0.5, of.value(problem)),
  })
  const trainedBy = (objective: Objective<never>) =>
    model(Process.gp(Kernel.rbf()), Likelihood.gaussian(), { training: { objective } })
  const textOf = (objective: Objective<never>): string => JSON.stringify(Spec.encode(trainedBy(objective)))
  const reread = async (text: string): Promise<string> =>
    JSON.stringify(Spec.encode(await run(Spec.decode(text, { definitions: [mine] }))))

  it('is not read as the built-in', async () => {
    await expectFailure(Spec.decode(textOf(mine())), 'ModelError', 'custom Objective.elbo', 'definitions')
  })

  it('is read back, also around the built-in', async () => {
    const text = textOf(mine({ of: Objective.elbo() }))
    expect(text).toContain('{"kind":"custom Objective.elbo","of":{"kind":"Objective.elbo"')
    expect(await reread(text)).toBe(text)
  })

  it('is read from a spec of release 0.1.0, which did not mark it', async () => {
    expect(await reread(textOf(mine()).replace('custom ', ''))).toBe(textOf(mine()))
  })
})
