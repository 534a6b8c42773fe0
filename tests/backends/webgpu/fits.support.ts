import assert from 'node:assert/strict'
import { range } from '../../../dsl/tensor/shape.js'
import { shaken } from '../../families/models.support.js'
import { curve, kinds, lively, pairsOf, splitOf, tiny } from '../../families/neural.support.js'
import { families, likelihoods, weightsAndOffsets } from '../../families/cases.support.js'
import {
  condition,
  cpu,
  type Data,
  fit,
  Kernel,
  Likelihood,
  model,
  type Model,
  Models,
  Optimizer,
} from '../../../src/index.js'
import { parameters, predict, Process, run, Tasks } from '../../../src/index.js'
import type { Backend } from '../../../src/backends/backend.js'
import { expectClose } from '../conformance/harness.support.js'
import type { Check } from '../conformance/suite.support.js'

const numbersIn = (value: unknown): number[] =>
  typeof value === 'object' && value !== null
    ? Object.values(value).flatMap(numbersIn)
    : typeof value === 'number'
      ? [value]
      : []

/** Float32's 2⁻²³, through matrices whose condition numbers are below 1,000. */
const rounding = 1e-4

/** Holds each part of an outcome to that on cpu() in float64, relative to its largest number. */
const expectAgreement = async (backend: Backend, outcomeOn: (backend: Backend) => Promise<object>): Promise<void> => {
  const [found, expected] = [await outcomeOn(backend), await outcomeOn(cpu())].map(
    (outcome) => new Map(Object.entries(outcome)),
  )
  for (const [name, value] of expected) {
    const numbers = numbersIn(value)
    const tolerance = rounding * Math.max(1, ...numbers.map(Math.abs))
    expectClose(Float64Array.from(numbersIn(found.get(name))), Float64Array.from(numbers), tolerance, name)
  }
}

// A large epsilon makes Adam's steps follow the size of the gradient, and not only its sign.
const training = { optimizer: Optimizer.adam({ rate: 0.1, epsilon: 10 }), steps: 4 }
const on = (backend: Backend) => ({ ...training, backend, precision: backend.precision ?? ('float64' as const) })

const x = range(70).map((row) => [Math.sin(row), Math.cos(3 * row)])
const surface = { x, y: x.map(([first, second]) => first * second) }
const gp = model(Process.gp(Kernel.matern32()), Likelihood.gaussian({ variance: 0.3 }))

type Subject = readonly [name: string, Model<number>, Data]

const seriesOf = (rows: number): Data => {
  const times = range(rows).map((row) => ((7 * row) % rows) / 4)
  return { x: times, y: times.map((time, row) => Math.sin(time) + 0.3 * Math.cos(row * row)) }
}
const noisy = (process: Process<1>): Model<number> => model(process, Likelihood.gaussian({ variance: 0.3 }))

/** The processes for many rows. The long series is filtered in blocks. */
const forManyRows: readonly Subject[] = [
  ['a short state-space series', noisy(Process.stateSpace(Kernel.matern32())), seriesOf(30)],
  ['a long state-space series', noisy(Process.stateSpace(Kernel.matern12())), seriesOf(1100)],
  ['a nearest-neighbour GP', noisy(Process.nearest(Kernel.matern32(), { neighbours: 5 })), surface],
]

const onRows: readonly Subject[] = [
  ['an exact GP', gp, surface],
  ['a DVIP', Models.dvip({ inputs: 2, layers: 2, functions: 3, likelihood: Likelihood.gaussian() }), surface],
  ['a deep GP', Models.dgp({ inputs: 2, layers: 2, inducing: 4 }), surface],
  [
    'a sparse GP with known noise and gaps',
    model(Process.sparse(Kernel.rbf(), { outputs: 2, inducing: 3 }), Likelihood.gaussian()),
    { ...surface, output: x.map((_, row) => row % 2), noise: x.map((_, row) => 1 + (row % 3)) },
  ],
  ...forManyRows,
  ...families,
  ...likelihoods,
  ...weightsAndOffsets,
]

const shortFit = (backend: Backend, [name, subject, data]: Subject): Check => [
  `${name} fits and predicts as on cpu()`,
  () =>
    expectAgreement(backend, async (where) => {
      const batchSize = subject.traits.includes('a variational process') ? 4 : undefined
      const fitted = await run(fit(await shaken(subject, data), data, { ...on(where), batchSize }))
      assert.equal(new Set(fitted.history).size, training.steps + 1)
      const prediction =
        subject.outputs === 1 || !data.output
          ? await run(predict(fitted, data.x, { paths: 3, offset: data.offset }))
          : {}
      return { history: fitted.history, values: parameters(fitted), prediction }
    }),
]

export const fitsForManyRows = (backend: Backend): Check[] => forManyRows.map((subject) => shortFit(backend, subject))

/** A short fit and a prediction for each family. */
export const fits = (backend: Backend): Check[] => [
  ...onRows.map((subject) => shortFit(backend, subject)),
  ...kinds.map((kind): Check => [
    `a ${kind.toUpperCase()} fits and predicts as on cpu()`,
    () =>
      expectAgreement(backend, async (where) => {
        const tasks = Tasks.from([splitOf(3, 2, curve), splitOf(2, 4, curve), splitOf(0, 3, curve)])
        const fitted = await run(fit(await lively(tiny(kind, curve)), tasks, { ...on(where), batchSize: 2 }))
        const given = await run(condition(fitted, pairsOf(4, curve, 'context')))
        return { history: fitted.history, prediction: await run(predict(given, [-1, 0.5], { paths: 3 })) }
      }),
  ]),
  [
    'a fit draws the tasks that cpu() would draw in its program',
    () =>
      expectAgreement(backend, async (where) => {
        const drawing = { ...where, roomForData: async () => 0 }
        const options = { ...on(where === backend ? backend : drawing), batchSize: 3 }
        const fitted = await run(fit(await lively(tiny('cnp', curve)), Tasks.draw(gp, { total: 8 }), options))
        return { history: fitted.history }
      }),
  ],
]
