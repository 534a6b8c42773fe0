import { describe, expect, it } from 'vitest'
import {
  condition,
  Data,
  evaluate,
  fit,
  Kernel,
  Likelihood,
  load,
  type Model,
  model,
  Models,
  Objective,
  observe,
  Optimizer,
  predict,
  Process,
  run,
  sample,
  save,
  score,
  Tasks,
  Tensor,
} from '../../src/index.js'
import { interpreted, plane, shaken } from '../families/models.support.js'
import { expectClose, expectFailure } from '../support/expectations.support.js'

const { x, y } = plane
const weights = [2, 1, 0, 3, 1, 1, 2]
const offset = [0.3, -0.2, 0.5, 0, 1, -0.7, 0.1]
const repeated = <Row>(rows: readonly Row[]): Row[] =>
  rows.flatMap((row, place) => Array<Row>(weights[place]).fill(row))
const points = [
  [0.1, 0.2],
  [-1, 0.5],
]

const kernel = Kernel.rbf({ variance: 1.3, lengthscale: 0.9 })
const gaussian = Likelihood.gaussian({ variance: 0.2 })
const gp = model(Process.gp(kernel), gaussian)
const standardized = model(Process.gp(kernel), gaussian, { standardize: true })
const sparse = (outputs = 1) => Process.sparse(kernel, { inducing: 3, outputs })
const gapped = plane.pairs.map(([first, second], row) => [row === 3 ? null : first, second])

describe('a weight counts as the row repeated', () => {
  it.each<[string, Model<number>, readonly unknown[], Objective]>([
    ['exact', gp, y, Objective.exact()],
    ['exact, standardised', standardized, y, Objective.exact()],
    ['collapsed', model(sparse(), gaussian), y, Objective.collapsed()],
    ['collapsed, with two outputs', model(sparse(2), gaussian), plane.pairs, Objective.collapsed()],
    ['the ELBO, with a gap', model(sparse(2), gaussian), gapped, Objective.elbo()],
    ['the ELBO of counts', model(sparse(), Likelihood.poisson()), plane.counts, Objective.elbo()],
    ['the α energy', model(sparse(), Likelihood.bernoulli()), plane.labels, Objective.elbo({ alpha: 0.5 })],
    ['three classes', model(sparse(3), Likelihood.multiclass({ classes: 3 })), plane.classes, Objective.elbo()],
  ])('in the value and gradient of %s', async (_title, subject, targets, objective) => {
    const weighted = { x, y: targets, weights } as Data
    const copies = { x: repeated(x), y: repeated(targets) } as Data
    const { model: moved } = await shaken(subject, copies)
    const [found, wanted] = await Promise.all(
      [weighted, copies].map((data) => run(evaluate(moved, data, { objective, ...interpreted }))),
    )
    expectClose([found.value, found.gradient], [wanted.value, wanted.gradient])
  })

  it('in a posterior, also when observed in parts or saved', async () => {
    const wanted = await run(predict(await run(condition(gp, { x: repeated(x), y: repeated(y) })), points))
    const first = await run(condition(gp, { x: x.slice(0, 6), y: y.slice(0, 6), weights: weights.slice(0, 6) }))
    const both = await run(observe(first, { x: [x[6], x[6]], y: [y[6], y[6]] }))
    for (const fitted of [both, await run(load(save(both)))]) expectClose(await run(predict(fitted, points)), wanted)
  })

  it('in scores', async () => {
    const classifier = await shaken(model(sparse(), Likelihood.bernoulli()), { x, y: plane.labels })
    const regression = await run(condition(gp, { x: points, y: [0, 1] }))
    for (const [fitted, targets] of [
      [classifier, plane.labels],
      [regression, y],
    ] as const)
      expectClose(
        await run(score<string>(fitted, { x, y: targets, weights })),
        await run(score<string>(fitted, { x: repeated(x), y: repeated(targets) })),
      )
  })
})

it('a fractional weight gives ∫ N(y; f, σ²)^w N(f; 0, k) df', async () => {
  const density = (value: number, variance: number): number =>
    Math.exp(-(value ** 2) / (2 * variance)) / Math.sqrt(2 * Math.PI * variance)
  let integral = 0
  for (let step = -1200; step <= 1200; step++)
    integral += (density(0.7 - step / 100, 0.2) ** 0.4 * density(step / 100, 1.3)) / 100
  expectClose((await run(evaluate(gp, { x: [0], y: [0.7], weights: [0.4] }))).value, Math.log(integral))
})

it('minibatches carry the weights and offsets of their rows', async () => {
  const data = { x, y: plane.counts, weights, offset }
  const counts = await shaken(model(sparse(), Likelihood.poisson()), data)
  const { value } = await run(evaluate(counts, data))
  // The six rows of weight above 0 fill two batches, and a tiny rate leaves the parameters where they are.
  const { history } = await run(
    fit(counts, data, { batchSize: 3, steps: 2, optimizer: Optimizer.adam({ rate: 1e-14 }) }),
  )
  expectClose((history[0] + history[1]) / 2, value)
})

describe('an offset', () => {
  it.each([gp, standardized])('under Gaussian noise is taken from y, and added to predictions: %#', async (subject) => {
    const [given, rest] = [
      { x, y, offset },
      { x, y: y.map((value, row) => value - offset[row]) },
    ]
    for (const objective of [Objective.exact(), Objective.leaveOneOut()])
      expectClose(await run(evaluate(subject, given, { objective })), await run(evaluate(subject, rest, { objective })))
    const plain = await run(condition(subject, rest))
    const fitted = await run(load(save(await run(condition(subject, given)))))
    const { mean, variance } = await run(predict(plain, points))
    expectClose(await run(predict(fitted, points, { offset: [5, -1] })), { mean: [mean[0] + 5, mean[1] - 1], variance })
    expectClose(await run(score(fitted, given)), await run(score(plain, rest)))
    const [[first, second]] = await run(sample(plain, points))
    expectClose((await run(sample(fitted, points, { offset: [5, -1] })))[0], [first + 5, second - 1])
  })

  it('under another likelihood is a fixed mean function', async () => {
    const counts = { x, y: plane.counts }
    const withMean = model(
      Process.sparse(kernel, { inducing: 3, mean: (point) => Tensor.at(point, 0) }),
      Likelihood.poisson(),
    )
    const [found, wanted] = [
      await shaken(model(sparse(), Likelihood.poisson()), counts),
      await shaken(withMean, counts),
    ]
    const given = { ...counts, offset: x.map(([first]) => first) }
    expectClose((await run(evaluate(found, given))).value, (await run(evaluate(wanted, counts))).value)
    expectClose(await run(predict(found, x, { offset: given.offset })), await run(predict(wanted, x)))
  })
})

it('both are read by name, and go with their rows', () => {
  const records = [1, 2, 3, 4].map((a) => ({ a, b: 0, w: 2 * a, o: -a }))
  const { test } = Data.split(Data.fromRecords(records, { x: 'a', y: 'b', weights: 'w', offset: 'o' }), { test: 2 })
  expect([test.weights, test.offset]).toEqual([test.x.map((a) => 2 * a), test.x.map((a) => -a)])
})

it('what cannot be used is refused with the reason', async () => {
  const classes = model(sparse(3), Likelihood.multiclass({ classes: 3 }))
  const neural = Models.cnp({ inputs: 2 })
  await expectFailure(evaluate(gp, { x, y, weights: offset }), 'DataError', 'weights, row 1', '0 or more')
  await expectFailure(evaluate(gp, { x, y, weights: y.map(() => 0) }), 'DataError', 'all 0')
  await expectFailure(evaluate(gp, { x, y, offset: [1] }), 'DataError', 'offset: it has 1 row')
  await expectFailure(
    fit(gp, { x, y, weights }, { objective: Objective.leaveOneOut() }),
    'DataError',
    'does not weight',
  )
  await expectFailure(fit(classes, { x, y: plane.classes, offset }), 'DataError', 'reads 3 outputs')
  await expectFailure(condition(neural, { x, y, weights }), 'DataError', 'a neural process')
  await expectFailure(fit(neural, Tasks.split([{ x, y, offset }])), 'DataError', 'tasks take neither weights')
  await expectFailure(predict(await run(condition(gp, { x, y })), points, { offset }), 'DataError', 'x has 2')
})
