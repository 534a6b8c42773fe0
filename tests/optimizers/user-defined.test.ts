import {
  type Checkpoint,
  fit,
  type FitOptions,
  type FitResult,
  Kernel,
  Likelihood,
  load,
  model,
  Optimizer,
  parameters,
  Process,
  type Progress,
  run,
  save,
  Setting,
  Spec,
  Tensor,
} from 'stochos'
import { describe, expect, it } from 'vitest'
import { allBackends } from '../support/backends.support.js'
import { convergence, expectClose, expectFailure, untyped } from '../support/expectations.support.js'
import { curved, independent, scatter, scatterLogDensity, wave } from '../support/problems.support.js'
import { total } from '../support/textbook.support.js'

const momentum = Optimizer.define({
  name: 'momentum',
  settings: { rate: Setting.optional(Setting.positiveNumber, 0.01) },
  state: ['velocity'],
  coefficients: ({ step, steps }, { rate }) => ({ rate: rate * (1 - step / steps) }),
  update: ({ point, gradient, state, coefficients }) => {
    const velocity = Tensor.add(Tensor.mul(0.5, state.velocity), gradient)
    return { point: Tensor.add(point, Tensor.mul(coefficients.rate, velocity)), state: { velocity } }
  },
})

/** It tries several random lengths along the gradient at once, changes its arrays in place, and never ends by itself. */
const randomLengths = Optimizer.define({
  name: 'randomLengths',
  async *search({ start, evaluate, draws }) {
    const trial = start.point.slice()
    for (let current = start; ;) {
      const { point, gradient } = current
      const trials = [1, 0.1, 0.01].map((scale) => {
        const length = scale * draws.uniform()
        point.forEach((value, place) => (trial[place] = value + length * gradient[place]))
        return evaluate(trial)
      })
      for (const found of await Promise.all(trials)) if (found && found.value > current.value) current = found
      yield current
    }
  },
})

const inMemory = (start?: Uint8Array): Checkpoint & { written: Uint8Array[] } => {
  const written = start ? [start] : []
  return {
    everySeconds: 0,
    written,
    read: async () => written.at(-1),
    write: async (bytes) => void written.push(bytes),
  }
}

const outcome = (fitted: FitResult) => [parameters(fitted), fitted.history, fitted.value, fitted.stopReason]

const sparse = model(Process.sparse(Kernel.rbf(), { inducing: 3 }), Likelihood.gaussian())

it.each(allBackends)('an update rule follows its formula on $name', async (backend) => {
  const steps = 8
  const [point, velocity] = [0, 0].map(() => [0, 0])
  const history = [scatterLogDensity(0, 1)]
  for (let step = 0; step < steps; step++) {
    const [level, noise] = [point[0], Math.exp(point[1])]
    const gradient = [
      total(scatter.y.map((value) => (value - level) / noise)),
      total(scatter.y.map((value) => ((value - level) ** 2 / noise - 1) / 2)),
    ]
    gradient.forEach((slope, place) => {
      velocity[place] = 0.5 * velocity[place] + slope
      point[place] += 0.03 * (1 - step / steps) * velocity[place]
    })
    history.push(scatterLogDensity(point[0], Math.exp(point[1])))
  }
  const fitted = await run(fit(independent(), scatter, { backend, steps, optimizer: momentum({ rate: 0.03 }) }))
  expectClose(fitted.history, history)
})

it('a search finds the mean and the variance of independent values', async () => {
  const { level, noise } = parameters(
    await run(fit(independent(), scatter, { optimizer: randomLengths(), steps: 200 })),
  )
  expectClose([level, noise], [3, 3.2], convergence)
})

describe.each([
  { optimizer: momentum(), batchSize: 3 },
  { optimizer: randomLengths(), batchSize: undefined },
])('a fit by $optimizer.name', (recipe) => {
  const fitWith = (options: Omit<FitOptions, 'objective'> = {}) =>
    run(fit(sparse, wave, { ...recipe, steps: 6, ...options }))

  it('reports each step, with the reason on the last', async () => {
    const calls: Progress[] = []
    const { history } = await fitWith({ onProgress: (now) => calls.push(now) })
    expect(calls.map(({ step, steps, value, stopReason }) => [step, steps, value, stopReason])).toEqual(
      [1, 2, 3, 4, 5, 6].map((step) => [step, 6, history[step], step === 6 ? 'step limit' : undefined]),
    )
  })

  it('stops on its signal, and resumes as if it had not', async () => {
    const [controller, checkpoint] = [new AbortController(), inMemory()]
    const onProgress = ({ step }: Progress) => void (step === 2 && controller.abort())
    const aborted = await fitWith({ checkpoint, onProgress, signal: controller.signal })
    expect([aborted.stopReason, aborted.history.length]).toEqual(['aborted', 3])
    const [resumed, fresh] = [inMemory(checkpoint.written.at(-1)), inMemory()]
    expect(outcome(await fitWith({ checkpoint: resumed }))).toEqual(outcome(await fitWith({ checkpoint: fresh })))
    expect(resumed.written.length).toBeLessThan(fresh.written.length)
  })

  it('ends the same from whichever checkpoint it resumes', async () => {
    const [whole, kept] = [outcome(await fitWith()), inMemory()]
    await fitWith({ checkpoint: kept })
    expect(kept.written.length).toBeGreaterThan(6)
    for (const bytes of kept.written) expect(outcome(await fitWith({ checkpoint: inMemory(bytes) }))).toEqual(whole)
  })
})

it('a signal ends a search that would go on evaluating for ever', async () => {
  const controller = new AbortController()
  const endless = Optimizer.define({
    name: 'endless',
    async *search({ start, evaluate }) {
      yield start
      for (let count = 0; ; count++) await evaluate(start.point).then(() => count === 3 && controller.abort())
    },
  })
  const reasons: unknown[] = []
  const options = { signal: controller.signal, onProgress: ({ stopReason }: Progress) => reasons.push(stopReason) }
  const { stopReason } = await run(fit(independent(), scatter, { optimizer: endless(), ...options }))
  expect([stopReason, reasons]).toEqual(['aborted', [undefined, 'aborted']])
})

it('a search that returns has converged, at its best point', async () => {
  const twoSteps = Optimizer.define({
    name: 'twoSteps',
    async *search({ evaluate }) {
      for (const knob of [2, 9]) yield (await evaluate(Float64Array.of(knob))) ?? expect.fail()
    },
  })
  const line = curved((knob) => knob, 0)
  const fitted = await run(fit(line, { x: [0], y: [3] }, { optimizer: twoSteps() }))
  expect([fitted.stopReason, parameters(fitted).knob]).toEqual(['converged', 2])
})

it('minibatches go with the kind of rule, and not with its name', async () => {
  const fitting = fit(sparse, wave, { optimizer: randomLengths(), batchSize: 3 })
  await expectFailure(fitting, 'OptionError', 'Optimizer.randomLengths needs all 7 rows')
  const namedLbfgs = Optimizer.define({ name: 'lbfgs', update: ({ point }) => ({ point }) })
  const { history } = await run(fit(sparse, wave, { optimizer: namedLbfgs(), batchSize: 3, steps: 2 }))
  expect(new Set(history).size).toBe(3)
})

it("a model that carries a user's optimiser is saved, and opens with its definition", async () => {
  const namedAdam = Optimizer.define({ name: 'adam', update: ({ point }) => ({ point }) })
  const carrying = (optimizer: Optimizer) =>
    model(Process.gp(Kernel.rbf()), Likelihood.gaussian(), { training: { optimizer, steps: 2 } })
  expect(JSON.stringify(Spec.encode(carrying(namedAdam())))).toContain('custom Optimizer.adam')
  const fitted = await run(fit(carrying(momentum({ rate: 0.02 })), wave))
  const bytes = save(fitted)
  await expectFailure(load(bytes), 'ModelError', 'custom Optimizer.momentum', 'definitions')
  const loaded = await run(load(bytes, { definitions: [momentum] }))
  expect(outcome(await run(fit(loaded, wave)))).toEqual(outcome(await run(fit(fitted, wave))))
})

it.each<[string, object]>([
  ['neither update nor search', {}],
  ['both update and search', { update: () => ({}), search: () => ({}) }],
  ['its point for level is undefined', { update: () => undefined }],
  ['its point for level is of shape [2]', { update: () => ({ point: Tensor.zeros([2]) }) }],
  ['velocity', { state: ['velocity'], update: ({ point }: { point: Tensor }) => ({ point }) }],
  ['rate is NaN at step 0', { coefficients: () => ({ rate: NaN }), update: (inputs: object) => inputs }],
  ['async *search', { search: () => [] }],
  ['Optimizer.wrong.starts', { starts: () => 0, search: () => [] }],
  [
    'Float64Array of 2 numbers',
    {
      async *search({ evaluate }: { evaluate: (point: number[]) => unknown }) {
        yield evaluate([1])
      },
    },
  ],
  [
    'it yielded undefined',
    {
      async *search() {
        yield
      },
    },
  ],
])('a wrong definition is refused: %s', async (phrase, rule) => {
  const optimizer = Optimizer.define(untyped({ name: 'wrong', ...rule }))()
  await expectFailure(fit(independent(), scatter, { optimizer }), 'OptionError', phrase)
})
