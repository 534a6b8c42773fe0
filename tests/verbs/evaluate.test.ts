import { describe, expect, it } from 'vitest'
import { allBackends } from '../support/backends.support.js'
import {
  evaluate,
  explain,
  Kernel,
  Likelihood,
  Mean,
  model,
  Objective,
  Param,
  Prior,
  Process,
  run,
  Tensor,
} from '../../src/index.js'
import { differencing, expectClose, expectFailure, singleRounding } from '../support/expectations.support.js'
import { curved, gp, smooth, smoothRegression, smoothStart, wave } from '../support/problems.support.js'
import { finiteDifferences, leaveOneOut, logEvidence, normalLogDensity, rbf } from '../support/textbook.support.js'
import { watched } from '../support/watched-backend.support.js'

const objectives = [
  { objective: Objective.exact(), textbook: logEvidence },
  { objective: Objective.leaveOneOut(), textbook: leaveOneOut },
]

/** The value is the textbook's at these parameters, and the gradient is its slope by exactly these names. */
const expectEvaluation = <Name extends string>(
  { value, gradient }: { value: number; gradient: unknown },
  textbook: (at: Record<Name, number>) => number,
  at: Record<Name, number>,
): void => {
  expectClose(value, textbook(at))
  expectClose(gradient, finiteDifferences(textbook, at), differencing)
}

describe.each(objectives)('evaluate with $objective.name', ({ objective, textbook }) => {
  const ofSmooth = (at: typeof smoothStart): number => textbook(smoothRegression(at))

  it.each(allBackends)('gives the value, and the gradient by each constrained value, on $name', async (backend) => {
    const evaluation = await run(evaluate(smooth(), wave, { objective, backend }))
    expectEvaluation(evaluation, ofSmooth, smoothStart)
    expect(evaluation).toMatchObject({ logPrior: 0, jitter: [] })
  })

  it.each(allBackends)('works in float32 on $name', async (backend) => {
    const { value, gradient } = await run(evaluate(smooth(), wave, { objective, backend, precision: 'float32' }))
    expect(Math.fround(value)).toBe(value)
    expectClose([value, gradient], [ofSmooth(smoothStart), finiteDifferences(ofSmooth, smoothStart)], singleRounding)
  })

  it('gives the density of a single row', async () => {
    const { value } = await run(evaluate(smooth(), { x: [3], y: [2] }, { objective }))
    expectClose(value, normalLogDensity(2, 0, smoothStart.variance + smoothStart.noise))
  })

  it('differentiates the mean', async () => {
    const mean = Mean.constant({ value: Param.real(0.4, { name: 'level' }) })
    const process = Process.gp(Kernel.rbf({ lengthscale: Param.fixed(1), variance: Param.fixed(1) }), { mean })
    expectEvaluation(
      await run(evaluate(model(process, Likelihood.gaussian({ variance: Param.fixed(0.1) })), wave, { objective })),
      ({ level }) => textbook({ kernel: rbf(1, 1), noise: 0.1, x: wave.x, y: wave.y.map((value) => value - level) }),
      { level: 0.4 },
    )
  })
})

describe('the gradient', () => {
  it('names a parameter by its path, and leaves out the fixed ones', async () => {
    const kernel = Kernel.sum(Kernel.rbf({ variance: Param.fixed(1) }), Kernel.select([0])(Kernel.linear()))
    expect(Object.keys((await run(evaluate(gp(kernel), wave))).gradient)).toEqual([
      'process.kernel.parts[0].lengthscale',
      'process.kernel.parts[1].of.variance',
      'likelihood.variance',
    ])
  })

  it('has the shape of its parameter', async () => {
    const x = wave.x.map((value) => [value, value ** 2])
    const kernel = Kernel.rbf({ lengthscale: Param.positive([0.7, 2], { name: 'lengthscales' }) })
    const { first, second } = finiteDifferences(
      (at) =>
        logEvidence({
          kernel: (a, b) => rbf(at.first, 1)(a[0], b[0]) * rbf(at.second, 1)(a[1], b[1]),
          noise: 0.1,
          x,
          y: wave.y,
        }),
      { first: 0.7, second: 2 },
    )
    expectClose((await run(evaluate(gp(kernel), { ...wave, x }))).gradient.lengthscales, [first, second], differencing)
  })

  it('adds up the places of a tied parameter', async () => {
    const tied = Param.positive(0.6, { name: 'tied' })
    expectEvaluation(
      await run(evaluate(gp(Kernel.rbf({ lengthscale: tied, variance: tied }), tied), wave)),
      (at) => logEvidence({ ...wave, kernel: rbf(at.tied, at.tied), noise: at.tied }),
      { tied: 0.6 },
    )
  })

  it('ties a kernel that is used twice, and not two calls of its constructor', async () => {
    const part = (): Kernel => Kernel.rbf({ lengthscale: Param.fixed(1) })
    const gradientOf = async (...parts: Kernel[]): Promise<unknown[]> =>
      Object.values((await run(evaluate(gp(Kernel.sum(...parts), Param.fixed(0.1)), wave))).gradient)
    const { sum } = finiteDifferences((at) => logEvidence({ ...wave, kernel: rbf(1, at.sum), noise: 0.1 }), { sum: 2 })
    const shared = part()
    expectClose(await gradientOf(shared, shared), [2 * sum], differencing)
    expectClose(await gradientOf(part(), part()), [sum, sum], differencing)
  })

  it('is by the value itself for a bounded parameter, on its bound too', async () => {
    const noise = Param.positive(0.1, { name: 'noise', bounds: [0.1, 3] })
    const kernel = Kernel.rbf({ lengthscale: Param.fixed(1), variance: Param.fixed(1) })
    expectEvaluation(
      await run(evaluate(gp(kernel, noise), wave)),
      (at) => logEvidence({ ...wave, kernel: rbf(1, 1), noise: at.noise }),
      { noise: 0.1 },
    )
  })

  it('is 0 by a noise that every row overrides', async () => {
    const noise = wave.x.map((_, row) => 0.1 * (row + 1))
    const evaluation = await run(evaluate(smooth(), { ...wave, noise }))
    expectEvaluation(evaluation, (at) => logEvidence({ ...smoothRegression(at), noise }), smoothStart)
  })

  it('is an error, by name, where it is not finite', async () => {
    await expectFailure(evaluate(curved(Tensor.sqrt, 0), wave), 'NumericalError', 'the gradient by knob')
  })
})

describe('priors', () => {
  it.each([
    { prior: Prior.normal({ mean: 1, deviation: 2 }), density: (value: number) => normalLogDensity(value, 1, 4) },
    {
      prior: Prior.logNormal({ mean: -1, deviation: 0.5 }),
      density: (value: number) => normalLogDensity(Math.log(value), -1, 0.25) - Math.log(value),
    },
    {
      prior: Prior.gamma({ shape: 3, rate: 2 }),
      density: (value: number) => Math.log(4 * value ** 2 * Math.exp(-2 * value)),
    },
  ])('add the $prior.name log-density of the value, once for a tie, with no Jacobian', async ({ prior, density }) => {
    const tied = Param.positive(0.6, { name: 'tied', prior })
    const evaluation = await run(evaluate(gp(Kernel.rbf({ lengthscale: tied, variance: Param.fixed(1) }), tied), wave))
    expectClose(evaluation.logPrior, density(0.6))
    expectEvaluation(
      evaluation,
      (at) => logEvidence({ ...wave, kernel: rbf(at.tied, 1), noise: at.tied }) + density(at.tied),
      { tied: 0.6 },
    )
  })

  it('apply to each element of a list', async () => {
    const kernel = Kernel.rbf({ lengthscale: Param.positive([1, 3], { prior: Prior.normal() }) })
    const { logPrior } = await run(evaluate(gp(kernel), { x: [[0, 0]], y: [0] }))
    expectClose(logPrior, normalLogDensity(1, 0, 1) + normalLogDensity(3, 0, 1))
  })
})

it('explain prints the program without compiling it', async () => {
  const { backend, programs } = watched()
  const { graph, plan, bytes } = await run(explain(smooth(), wave, { backend }))
  expect(graph).toMatch(/\[7, 7\] = cholesky /)
  expect(plan).toContain('cholesky')
  expect(bytes).toBeGreaterThanOrEqual(8 * 7 * 7)
  expect(programs).toEqual([])
})
