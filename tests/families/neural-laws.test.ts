import { describe, expect, it } from 'vitest'
import {
  condition,
  evaluate,
  type Model,
  Models,
  Objective,
  observe,
  parameters,
  predict,
  run,
  sample,
  score,
  Tasks,
} from '../../src/index.js'
import { expectClose } from '../support/expectations.support.js'
import { average, covarianceOf, diagonalOf, logEvidence, normalLogDensity, total } from '../support/textbook.support.js'
import { changed, mapNumbers, numbersIn } from './models.support.js'
import { heads, momentsOf, type Pairs, plainOf, rank, type Script, upTo, width } from './neural-formulas.support.js'
import {
  curve,
  kinds,
  lively,
  nothing,
  pairsOf,
  precisely,
  script,
  scripted,
  splitOf,
  surface,
  tiny,
} from './neural.support.js'

const { context, target } = splitOf(3, 4, surface)
const paths = 3

/** Flat: by point, and then by output. */
const predicted = async (subject: Model<number>, given: Pairs = context, x: Pairs['x'] = target.x) => {
  const fitted = await run(condition(subject, given, precisely))
  const { mean, covariance } = await run(predict(fitted, x, { covariance: true, paths }))
  return { mean: mean.flat(), covariance }
}

const picked = ({ x, y }: Pairs, rows: number[]): Pairs => ({
  x: rows.map((row) => x[row]),
  y: rows.map((row) => y[row]),
})

const largestGap = (first: number[], second: number[]): number =>
  Math.max(...first.map((value, place) => Math.abs(value - second[place])))

const scaled = (subject: Model<number>, factor: number, names: RegExp): Model<number> =>
  changed(subject, (name, { value = 0 }) => (names.test(name) ? mapNumbers(value, (one) => factor * one) : undefined))

describe.each(kinds)('%s', (kind) => {
  const made = lively(tiny(kind, surface))
  const whole = made.then((subject) => predicted(scripted(subject)))

  it('reads its context, in no order', async () => {
    // The same points are drawn from the reversed context.
    const mirrored: Script = { ...script, uniform: (draw, which, row) => 1 - script.uniform(draw, which, 2 - row) }
    expectClose(await predicted(scripted(await made, mirrored), picked(context, [2, 1, 0])), await whole)
    const fewer = await predicted(scripted(await made), picked(context, [0, 1]))
    expect(largestGap(fewer.mean, (await whole).mean)).toBeGreaterThan(1e-3)
  })

  it.each([
    ['is reordered with its queries', [2, 0, 3, 1]],
    ['predicts some queries as it does among all', [3, 1]],
  ])('%s', async (_name, rows) => {
    const [{ mean, covariance }, places] = [await whole, rows.flatMap((row) => [2 * row, 2 * row + 1])]
    expectClose(await predicted(scripted(await made), context, picked(target, rows).x), {
      mean: places.map((place) => mean[place]),
      covariance: places.map((row) => places.map((column) => covariance[row][column])),
    })
  })

  it('keeps every eigenvalue above the floor', async () => {
    const { covariance } = await whole
    const x = upTo(covariance.length)
    // The density takes the logarithm of each pivot of Σ − floor²·I, and so is finite only if all are positive.
    expect(logEvidence({ kernel: (i, j) => covariance[i][j], x, y: x, noise: -0.01 })).toBeLessThan(Infinity)
    expect(covariance).toEqual(x.map((i) => x.map((j) => covariance[j][i])))
  })

  if (kind !== 'bnp' && kind !== 'banp')
    it('is unchanged when the whole context is repeated', async () => {
      const repeated = picked(context, [0, 1, 2, 0, 1, 2, 0, 1, 2])
      expectClose(await predicted(scripted(await made), repeated), await whole)
    })

  it('scores each task of a ragged batch as condition and predict do, with its own noise', async () => {
    const subject = await lively(tiny(kind, curve))
    const splits = [splitOf(0, 4, curve), splitOf(3, 1, curve)]
    const alone: number[] = []
    for (const split of splits) {
      const fitted = await run(condition(subject, split.context, precisely))
      alone.push(-(await run(score(fitted, split.target, { paths }))).nll)
    }
    // A context that the model already has must not reach any task.
    const informed = await run(condition(subject, pairsOf(2, curve, 'earlier'), precisely))
    expectClose((await run(score(informed, Tasks.from(splits), { paths }))).tgtMarg, average(alone))
  })

  it('observes more points as if it had been given all at once', async () => {
    const earlier = await run(condition(scripted(await made), picked(context, [0]), precisely))
    const { mean } = await run(predict(await run(observe(earlier, picked(context, [1, 2]))), target.x, { paths }))
    expectClose(mean.flat(), (await whole).mean)
  })
})

describe('a DKNP', () => {
  const made = lively(tiny('dknp', surface))

  const attending = lively(Models.dknp({ ...surface, width, heads, rank, selfAttention: true }))

  it.each([
    ["it is the paper's", made],
    ['it has self-attention', attending],
  ])("has a covariance that ignores the context's y, and a mean that does not, when %s", async (_name, subject) => {
    const [first, second] = [
      await predicted(await subject),
      await predicted(await subject, { ...context, y: target.y.slice(1) }),
    ]
    expect(second.covariance).toEqual(first.covariance)
    expect(largestGap(second.mean, first.mean)).toBeGreaterThan(1e-3)
  })

  it('reads its context in no order with self-attention, and has a prior', async () => {
    const whole = await predicted(await attending)
    expectClose(await predicted(await attending, picked(context, [2, 0, 1])), whole)
    expect(largestGap((await predicted(await attending, nothing)).mean, whole.mean)).toBeGreaterThan(1e-3)
  })

  it('scores the sum of its marginals when W is 0, and at best the limit that its floor sets', async () => {
    const certain = changed(scaled(await made, 0, /encoder\.parts\[\d\]\.network\.layers\[4\]/), (name) =>
      name.endsWith('encoder.parts[1].network.layers[4].bias') ? [-50, 0, 0, 0, -50, 0, 0, 0] : undefined,
    )
    const y = target.y.map((row) => row.map((value) => value / 10))
    const tasks = Tasks.from([{ context: { ...context, y: context.y.map(() => [0, 0]) }, target: { ...target, y } }])
    const { ctx, tgtMarg, tgtJoint } = await run(score(await run(condition(certain, nothing, precisely)), tasks))
    const expected = total(y.flat().map((value) => normalLogDensity(value, 0, 0.01))) / y.length
    expectClose([ctx, tgtMarg, tgtJoint], [-2 * Math.log(0.1 * Math.sqrt(2 * Math.PI)), expected, expected])
  })
})

describe.each(['np', 'bnp', 'dknp'] as const)('the samples of %s', (kind) => {
  it.each([true, false])('have the predicted moments, with latent: %s', async (latent) => {
    const [count, x] = [1000, target.x.slice(0, 2)]
    const fitted = await run(condition(await lively(tiny(kind, surface)), context, { precision: 'float64' }))
    const { mean, covariance } = await run(predict(fitted, x, { latent, covariance: true, paths: count }))
    const draws = (await run(sample(fitted, x, { count, latent, seed: 1 }))).map(numbersIn)
    const columns = upTo(4).map((place) => draws.map((draw) => draw[place]))
    // Each gap is in standard errors of a difference of two such estimates, which a mixture's prediction also is.
    const errorOf = (terms: number[], expected: number): number =>
      Math.abs(average(terms) - expected) / Math.sqrt((2 * covarianceOf(terms, terms)) / count)
    const centred = columns.map((column, place) => column.map((value) => value - mean.flat()[place]))
    const errors = centred.flatMap((first, i) => [
      errorOf(first, 0),
      ...centred.map((second, j) =>
        errorOf(
          first.map((value, draw) => value * second[draw]),
          covariance[i][j],
        ),
      ),
    ])
    expect(Math.max(...errors)).toBeLessThan(4)
    expect(Math.min(...diagonalOf(covariance))).toBeGreaterThan(1e-8)
  })
})

it.each(['bnp', 'banp'] as const)('every replicate of %s is the base prediction when B is 0', async (kind) => {
  const subject = await lively(tiny(kind, surface))
  const base = momentsOf([plainOf(kind, parameters(subject), script).base(context, target.x)])
  expectClose(await predicted(scaled(subject, 0, /encoder\.of\.parts\[1\]\.network/)), base)
  expect(largestGap((await predicted(subject)).mean, base.mean)).toBeGreaterThan(1e-3)
})

it('the importance-weighted bound rises with the number of draws', async () => {
  const subject = await lively(tiny('np', curve))
  const tasks = Tasks.from(
    upTo(400).map(() => ({ context: pairsOf(1, curve, 'one'), target: { x: [0, 1], y: [4, 4] } })),
  )
  const bounds: number[] = []
  for (const count of [1, 8]) {
    const objective = Objective.elbo({ paths: count, importance: true })
    bounds.push((await run(evaluate(subject, tasks, { objective, precision: 'float64' }))).value)
  }
  expect(bounds[1]).toBeGreaterThan(bounds[0])
})

it.each(['cnp', 'dknp'] as const)('no score of %s exceeds that of the oracle', async (kind) => {
  const tasks = Tasks.draw(Models.curves({ kind: 'rbf' }), { context: [1, 5], target: [1, 5] })
  const fitted = await run(condition(tiny(kind, curve), nothing, precisely))
  const [scores, limits] = [
    await run(score(fitted, tasks, { count: 64 })),
    await run(Tasks.oracle(tasks, { count: 64 })),
  ]
  for (const name of ['ctx', 'tgtMarg', 'tgtJoint', 'allMarg', 'allJoint'] as const)
    expect(scores[name]).toBeLessThan(limits[name] ?? NaN)
})
