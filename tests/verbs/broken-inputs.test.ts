// Inputs that have broken other GP libraries, each with the rest of its kind.
// Malformed rows are in ../data/table.test.ts, and problems of memory in memory.test.ts.
import { describe, expect, it } from 'vitest'
import { allBackends } from '../support/backends.support.js'
import {
  condition,
  evaluate,
  fit,
  gram,
  Kernel,
  Network,
  Objective,
  Param,
  predict,
  type Rows,
  run,
  sample,
  score,
  Setting,
  Tensor,
} from '../../src/index.js'
import { differencing, expectClose, expectFailure } from '../support/expectations.support.js'
import { gp, smooth, twoOutputKernel, wave } from '../support/problems.support.js'
import { evenlySpaced, finiteDifferences, leaveOneOut, logEvidence } from '../support/textbook.support.js'

const materns = [
  { name: 'matern12', shape: (r: number) => Math.exp(-r) },
  { name: 'matern32', shape: (r: number) => (1 + Math.sqrt(3) * r) * Math.exp(-Math.sqrt(3) * r) },
  { name: 'matern52', shape: (r: number) => (1 + Math.sqrt(5) * r + (5 * r * r) / 3) * Math.exp(-Math.sqrt(5) * r) },
] as const

const repeated = { x: [0, 0, 1], y: [1, 1, 2] }

describe.each(allBackends)('on $name', (backend) => {
  describe.each(materns)('$name at repeated inputs', ({ name, shape }) => {
    it.each([
      { objective: Objective.exact(), textbook: logEvidence },
      { objective: Objective.leaveOneOut(), textbook: leaveOneOut },
    ])('has the gradient of finite differences for $objective.name', async ({ objective, textbook }) => {
      const { gradient } = await run(evaluate(gp(Kernel[name]()), repeated, { objective, backend }))
      const expected = finiteDifferences(
        (at) =>
          textbook<number>({
            ...repeated,
            kernel: (a, b) => at['process.kernel.variance'] * shape(Math.abs(a - b) / at['process.kernel.lengthscale']),
            noise: at['likelihood.variance'],
          }),
        { 'process.kernel.variance': 1, 'process.kernel.lengthscale': 1, 'likelihood.variance': 0.1 },
      )
      expectClose(gradient, expected, differencing)
    })
  })

  it.each(['matern32', 'matern52'] as const)('%s has a gradient of exactly 0 by x at x = x′', async (name) => {
    const nudged = Kernel.define({
      name: 'nudged',
      params: { nudge: Param.real(0, { name: 'x' }) },
      settings: { of: Setting.required(Setting.kernel) },
      value: (x, y, { nudge, of }) => of(Tensor.add(x, nudge), y),
    })
    const { gradient } = await run(evaluate(gp(nudged({ of: Kernel[name]() })), { x: [0.3], y: [2] }, { backend }))
    expect(Math.abs(gradient.x as number)).toBe(0)
  })

  it('gives rbf its exact value between Unix times a second apart', async () => {
    // A few units in the last place, for the exponential.
    expectClose(await run(gram(Kernel.rbf(), [1.7e9], [1.7e9 + 1], { backend })), [[0.6065306597126334]], 1e-15)
  })

  it.each([
    ...(['rbf', 'matern12', 'matern32', 'matern52', 'rationalQuadratic'] as const).map((name) =>
      Kernel[name]({ lengthscale: 0.7 }),
    ),
    Kernel.periodic({ period: 1.3 }),
    Kernel.spectralMixture({ frequency: [0.3, 1.1] }),
    Kernel.white(),
  ])('leaves a model with $name unchanged when all inputs shift', async (kernel) => {
    // Eighths are exact at every offset used, so the shifted problem is the very same problem.
    const answersAt = async (offset: number): Promise<unknown> => {
      const data = { x: [0, 0.375, 1, 2.125].map((value) => value + offset), y: [1, 0.5, -1, 0.2] }
      const fitted = await run(condition(gp(kernel), data, { backend }))
      return [await run(evaluate(fitted, data)), await run(predict(fitted, [offset + 0.5, offset + 1]))]
    }
    const unshifted = await answersAt(0)
    for (const offset of [1.7e9, -1.7e12]) expectClose(await answersAt(offset), unshifted)
  })

  describe('with repeated inputs and no noise', () => {
    const noiseless = gp(Kernel.rbf(), Param.fixed(0))

    it('reports a bounded jitter from every verb', async () => {
      const results = [
        await run(evaluate(noiseless, repeated, { backend })),
        await run(evaluate(noiseless, repeated, { backend, objective: Objective.leaveOneOut() })),
        await run(condition(noiseless, repeated, { backend })),
        await run(fit(noiseless, repeated, { backend, steps: 5 })),
      ]
      for (const { jitter } of results) {
        expect(jitter).toEqual([{ matrix: expect.stringContaining('covariance'), relative: expect.any(Number) }])
        expect(jitter[0].relative).toBeGreaterThan(0)
        expect(jitter[0].relative).toBeLessThanOrEqual(1e-6)
      }
    })

    it('still passes through the data', async () => {
      const fitted = await run(condition(noiseless, repeated, { backend }))
      // The largest jitter, 1e-6, would move the answers by about that much.
      expectClose(await run(predict(fitted, [0, 1])), { mean: [1, 2], variance: [0, 0] }, 1e-5)
    })
  })

  it('factorises 50 close points under rbf with noise 1e-8, and needs no jitter', async () => {
    const x = evenlySpaced(50, 0, 1)
    const data = { x, y: x.map(Math.sin) }
    const fitted = await run(condition(gp(Kernel.rbf({ lengthscale: 0.3 }), 1e-8), data, { backend }))
    expect(fitted.jitter).toEqual([])
    // One standard deviation of the noise.
    expectClose((await run(predict(fitted, x))).mean, data.y, 1e-4)
  })

  it('gives periodic all ones at whole periods along different columns', async () => {
    const corners = [0, 1, 2].map((corner) => [corner % 2, corner >> 1])
    expectClose(await run(gram(Kernel.periodic(), corners, { backend })), Array(3).fill([1, 1, 1]))
  })

  it('names the matrix of a kernel that is not positive semi-definite, and hides nothing with jitter', async () => {
    const manhattanMatern = Kernel.define({
      name: 'manhattanMatern',
      value: (x, y) => {
        const reach = Tensor.mul(Math.sqrt(3), Tensor.sum(Tensor.abs(Tensor.sub(x, y))))
        return Tensor.mul(Tensor.add(1, reach), Tensor.exp(Tensor.neg(reach)))
      },
    })
    const square = { x: [0, 1, 2, 3].map((corner) => [(corner % 2) / 4, (corner >> 1) / 4]), y: [0, 1, 1, 0] }
    // The least eigenvalue is −0.0739.
    const indefinite = gp(manhattanMatern(), 0.07)
    for (const verb of [
      evaluate(indefinite, square, { backend }),
      condition(indefinite, square, { backend }),
      fit(indefinite, square, { backend }),
      sample(indefinite, square.x, { backend }),
    ]) {
      const { matrix, message } = await expectFailure(verb, 'FactorizationError', 'positive semi-definite')
      expect(matrix).toContain('covariance')
      expect(message).toContain(matrix)
    }
    expect((await run(condition(gp(manhattanMatern(), 0.08), square, { backend }))).jitter).toEqual([])
  })

  it('weighs repeated inputs by their known noise', async () => {
    const fitted = await run(condition(gp(Kernel.rbf()), { x: [0, 0], y: [0, 10], noise: [0.01, 100] }, { backend }))
    expectClose(await run(predict(fitted, [0], { latent: true })), { mean: [0.1 / 101.01], variance: [1 / 101.01] })
  })
})

describe('Unix times in float32, which cannot tell them apart', () => {
  const [start, precision] = [1.7e9, 'float32'] as const
  const data = { x: [start, start + 1], y: [1, -1] }
  const regression = gp(Kernel.rbf())

  it.each(
    Object.entries({
      gram: async () => gram(Kernel.rbf(), [start], [start + 1], { precision }),
      evaluate: async () => evaluate(regression, data, { precision }),
      fit: async () => fit(regression, data, { precision }),
      condition: async () => condition(regression, data, { precision }),
      sample: async () => sample(regression, data.x, { precision }),
      predict: async () => predict(await run(condition(regression, data)), data.x, { precision }),
      score: async () => score(await run(condition(regression, data)), data, { precision }),
    }),
  )('are refused by %s', async (_name, verb) => {
    await expectFailure(await verb(), 'DataError', 'column 0', 'float32', 'Subtract the offset')
  })

  it('are accepted once standardised', async () => {
    const fitted = await run(condition(gp(Kernel.rbf(), 0.1, { standardize: true }), data, { precision }))
    const weight = (1 - Math.exp(-2)) / (1.1 - Math.exp(-2))
    // A few float32 roundings, through a matrix that is nearly diagonal.
    expectClose((await run(predict(fitted, data.x))).mean, [weight, -weight], 1e-6)
  })
})

describe('a constant column, standardised', () => {
  const standardized = gp(Kernel.rbf(), 0.1, { standardize: true })
  const predictions = async (x: Rows, y: Rows, at: Rows) =>
    run(predict(await run(condition(standardized, { x, y })), at))

  // The mean of three times 0.1 is not 0.1, which leaves a deviation of 1e-17 to divide by.
  it.each([7, 0, 0.1, 1.7e9])('of %d in x changes nothing', async (constant) => {
    const beside = (values: number[]): number[][] => values.map((value) => [value, constant])
    expectClose(
      await predictions(beside([0, 1, 2]), [1, 3, 2], beside([0.5, 4])),
      await predictions([0, 1, 2], [1, 3, 2], [0.5, 4]),
    )
  })

  it.each([7, 0, 0.1, 1.7e9])('of %d in y is only centred', async (constant) => {
    const far = await predictions([0, 1, 2], [constant, constant, constant], [100])
    expectClose(far, { mean: [constant], variance: [1.1] })
  })

  it('keeps its unit for new points that leave the constant', async () => {
    const weight = Math.exp(-0.5)
    expectClose(await predictions([7], [3], [8]), { mean: [3], variance: [1.1 - weight ** 2 / 1.1] })
  })
})

describe('a list of values for the wrong number of columns', () => {
  const cauchy = Kernel.define({
    name: 'cauchy',
    params: { width: 1 },
    value: (x, y, { width }) => Tensor.div(1, Tensor.add(1, Kernel.squaredDistance(x, y, width))),
  })
  const places: [name: string, key: string, create: (options: Record<string, number[]>) => Kernel][] = [
    ...(['rbf', 'matern12', 'matern32', 'matern52', 'rationalQuadratic', 'periodic', 'arcCosine'] as const).map(
      (name): (typeof places)[number] => [name, 'lengthscale', Kernel[name]],
    ),
    ['periodic', 'period', Kernel.periodic],
    ['linear', 'variance', Kernel.linear],
    ["a user's kernel", 'width', cauchy],
  ]
  const ones = (count: number): number[] => Array(count).fill(1)

  it.each(places)('is refused with both counts by %s, for %s', async (_name, key, create) => {
    for (const [values, columns, problem] of [
      [3, 2, 'got 3 values for 2 columns'],
      [3, 1, 'got 3 values for 1 column'],
      [2, 3, 'got 2 values for 3 columns'],
      [1, 2, 'got 1 value for 2 columns'],
    ] as const) {
      const regression = gp(create({ [key]: ones(values) }))
      const data = { x: [ones(columns)], y: [1] }
      await expectFailure(evaluate(regression, data), 'ModelError', `process.kernel.${key}`, problem)
    }
  })

  it('is refused by spectralMixture', async () => {
    for (const key of ['frequency', 'lengthscale']) {
      const kernel = Kernel.spectralMixture({ [key]: [ones(3)] })
      await expectFailure(gram(kernel, [ones(2)]), 'ModelError', key, '[1, 3]', '2 columns')
    }
  })

  it('is counted against the columns that reach the kernel', async () => {
    const inner = Kernel.rbf({ lengthscale: ones(3) })
    for (const narrow of [Kernel.select([0, 2]), Kernel.warp(Network.affine({ outputs: 2 }))])
      await expectFailure(gram(narrow(inner), [ones(3)]), 'ModelError', 'of.lengthscale', '3 values for 2 columns')
  })

  it('is refused where only one number has a meaning, even if the counts agree', async () => {
    const kernel = Kernel.rbf({ variance: ones(2) })
    await expectFailure(gram(kernel, [ones(2), ones(2)]), 'ModelError', 'kernel.variance', 'expected one number')
  })

  it('is refused for the noise, which has one value for each output and not for each row', async () => {
    const data = { x: [0, 1, 2], y: [0, 1, 2], output: [0, 0, 0] }
    await expectFailure(evaluate(gp(Kernel.rbf(), ones(3)), data), 'ModelError', '3 values for 1 output')
    await expectFailure(evaluate(gp(twoOutputKernel, ones(3)), data), 'ModelError', '3 values for 2 outputs')
  })
})

it('reads a column of targets as it reads a list, with no broadcast', async () => {
  const asColumn = { x: wave.x, y: wave.y.map((value) => [value]) }
  const [column, list] = await Promise.all(
    [asColumn, wave].map(async (data) => {
      const fitted = await run(condition(smooth(), data))
      return Promise.all([run(evaluate(fitted, data)), run(predict(fitted, [0.5])), run(score(fitted, data))])
    }),
  )
  expect(column).toEqual(list)
})

it.each([Objective.exact(), Objective.leaveOneOut()])('refuses minibatches for $name', async (objective) => {
  const four = { x: [0, 1, 2, 3], y: [0, 1, 0, 1] }
  await expectFailure(fit(smooth(), four, { objective, batchSize: 2 }), 'OptionError', 'batchSize', 'all 4 rows')
  const recipe = smooth({ training: { batchSize: 2 } })
  await expectFailure(fit(recipe, four, { objective }), 'OptionError', objective.name)
  expect((await run(fit(recipe, four, { objective, batchSize: 4, steps: 1 }))).history).toHaveLength(2)
})
