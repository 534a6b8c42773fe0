import { describe, expect, it } from 'vitest'
import type { Nested } from '../../dsl/tensor/number-array.js'
import { drawsFor } from '../../src/draws.js'
import {
  condition,
  evaluate,
  type Model,
  Models,
  Objective,
  parameters,
  predict,
  run,
  score,
  Tasks,
} from '../../src/index.js'
import { differencing, expectClose } from '../support/expectations.support.js'
import { average, total } from '../support/textbook.support.js'
import { dot, type Values } from './formulas.support.js'
import { mapNumbers, numbersIn } from './models.support.js'
import {
  divergenceOf,
  joined,
  jointLogDensity,
  type Kind,
  logMeanExp,
  momentsOf,
  objectiveOf,
  plainOf,
  rowLogDensities,
  upTo,
} from './neural-formulas.support.js'
import {
  curve,
  type Design,
  kinds,
  lively,
  nothing,
  precisely,
  script,
  scripted,
  splitOf,
  surface,
  tiny,
} from './neural.support.js'

const startsOf = async (subject: Model<number>): Promise<Values> =>
  parameters(await run(condition(subject, nothing, precisely)))

const countOf = async (subject: Model<number>): Promise<number> => {
  const own = Object.entries(await startsOf(subject)).filter(([name]) => name.startsWith('process'))
  return total(own.map(([, value]) => numbersIn(value).length))
}

describe('sizes', () => {
  const published = { cnp: 215_682, np: 232_194, anp: 348_418, bnp: 248_450, banp: 364_674, dknp: 273_602 }

  it.each(kinds)('%s has the parameters of its paper', async (kind) => {
    expect(await countOf(Models[kind]({ inputs: 1 }))).toBe(published[kind])
  })

  it('a DKNP with self-attention has a block in place of two layers', async () => {
    const [layer, block] = [129 * 128, 3 * 128 * 128 + 129 * 128 + 4 * 128]
    expect(await countOf(Models.dknp({ inputs: 1, selfAttention: true }))).toBe(published.dknp - 2 * layer + block)
  })

  it.each(kinds)('%s has the depths for images', async (kind) => {
    const h = 8
    const mlp = (from: number, to: number, depth: number): number =>
      (from + 1) * h + (depth - 2) * (h + 1) * h + (h + 1) * to
    const attend = 3 * h * h + (h + 1) * h + 4 * h
    const pool = (to: number): number => mlp(5, h, 6) + mlp(h, to, 3)
    const selfPool = (to: number): number => mlp(5, h, 4) + attend + mlp(h, to, 3)
    const cross = mlp(2, h, 3) + mlp(5, h, 4) + 2 * attend
    const decoder = mlp(2 * h + 2, 6, 5)
    const expected = {
      cnp: 2 * pool(h) + decoder,
      np: pool(h) + pool(2 * h) + decoder,
      anp: cross + selfPool(2 * h) + decoder,
      bnp: 2 * pool(h) + decoder + 2 * h * h,
      banp: cross + selfPool(h) + decoder + 2 * h * h,
      dknp: mlp(2, h, 3) + mlp(5, h, 6) + 2 * attend + mlp(h, 3, 5) + mlp(h, 3 * 65, 5),
    }
    expect(await countOf(Models[kind]({ inputs: 2, outputs: 3, depths: 'images', width: h }))).toBe(expected[kind])
  })

  it.each(kinds)('%s has one set of Fourier features if asked, evenly spaced for each input', async (kind) => {
    const frequenciesOf = async (design: Design): Promise<unknown[]> =>
      Object.entries(await startsOf(tiny(kind, design))).flatMap(([name, value]) =>
        name.endsWith('frequencies') ? [value] : [],
      )
    const spaced = [2, 4, 6]
    expect(await frequenciesOf({ ...surface, fourier: { count: 3, highest: 6 } })).toEqual([[spaced, spaced]])
    expect(await frequenciesOf(curve)).toEqual([])
  })
})

const prepared = async (kind: Kind, design: Design) => {
  const own = await lively(tiny(kind, design))
  const values = parameters(own)
  // With two outputs these tasks have more values than a DKNP's rank, and with one the first has fewer.
  const splits = [splitOf(0, 2, design), splitOf(3, 2, design)]
  return { subject: scripted(own), values, plain: plainOf(kind, values, script), splits, tasks: Tasks.from(splits) }
}

describe.each(kinds)('%s equals its formulas', (kind) => {
  it.each([
    ['one output', curve],
    ['two inputs, two outputs and Fourier features', surface],
  ])('in a prediction with %s', async (_name, design) => {
    const { subject, plain, splits } = await prepared(kind, design)
    for (const { context, target } of splits) {
      const fitted = await run(condition(subject, context, precisely))
      const { mean, covariance } = await run(predict(fitted, target.x, { covariance: true, paths: 3 }))
      expectClose({ mean: mean.flat(), covariance }, momentsOf(plain.predict(context, target.x, 3)))
    }
  })

  it('in its loss and gradient, on a batch of 0 and 3 context points', async () => {
    const { subject, values, plain, splits, tasks } = await prepared(kind, surface)
    const valueAt = (moved: Values): number => {
      const own = plainOf(kind, moved, script)
      return average(splits.map((split) => objectiveOf(kind, own, split, false, plain)))
    }
    const { value, gradient } = await run(evaluate(subject, tasks, precisely))
    expectClose(value, valueAt(values))

    // So short a step seldom crosses the corner of a ReLU. It turns the value's rounding, near 1e-14, into 1e-7.
    const step = 1e-7
    const [found, wanted]: Record<string, number>[] = [{}, {}]
    for (const name of Object.keys(values).filter((own) => own.startsWith('process'))) {
      const draws = drawsFor(3, name)
      const direction = numbersIn(values[name]).map(() => 0.5 + draws.uniform())
      const along = (distance: number): number => {
        let place = 0
        const moved = mapNumbers(values[name] as Nested, (start) => start + distance * direction[place++])
        return valueAt({ ...values, [name]: moved })
      }
      found[name] = dot(numbersIn(gradient[name.replace('process', 'process.of')]), direction)
      wanted[name] = (along(step) - along(-step)) / (2 * step)
    }
    expectClose(found, wanted, differencing)
    expect(Object.keys(wanted).filter((name) => Math.abs(wanted[name]) < 10 * differencing)).toEqual([])
  })

  it('in its loss on the targets only', async () => {
    const { subject, plain, splits, tasks } = await prepared(kind, curve)
    const objective = ['np', 'anp'].includes(kind)
      ? Objective.elbo({ paths: 4, importance: true, targetsOnly: true })
      : Objective.exact({ targetsOnly: true })
    const { value } = await run(evaluate(subject, tasks, { objective, ...precisely }))
    expectClose(value, average(splits.map((split) => objectiveOf(kind, plain, split, true))))
  })

  it('in its five scores', async () => {
    const { subject, plain, splits, tasks } = await prepared(kind, surface)
    const each = splits.map((split) => {
      const [{ x, y }, known] = [joined(split), split.context.x.length]
      const mixture = plain.predict(split.context, x, 3)
      const rows = rowLogDensities(mixture, y)
      const jointly = (from: number): number =>
        logMeanExp(mixture.map((head) => jointLogDensity(head, y, from))) / (y.length - from)
      const [ctx, tgtMarg, allMarg] = [rows.slice(0, known), rows.slice(known), rows].map(average)
      return { ctx, tgtMarg, tgtJoint: jointly(known), allMarg, allJoint: jointly(0) }
    })
    const names = ['tgtMarg', 'tgtJoint', 'allMarg', 'allJoint'] as const
    const over = (combine: (first: number, second: number) => number): object =>
      Object.fromEntries(names.map((name) => [name, combine(each[0][name], each[1][name])]))
    expectClose(await run(score(await run(condition(subject, nothing, precisely)), tasks, { paths: 3 })), {
      ...over((first, second) => (first + second) / 2),
      ctx: each[1].ctx,
      floor: 0.1,
      tasks: 2,
      standardError: { ...over((first, second) => Math.abs(first - second) / 2), ctx: Infinity },
    })
  })
})

describe.each(['np', 'anp'] as const)('the plain bound of %s', (kind) => {
  it.each([
    ['is the likelihood at draws from q, less KL(q ‖ p)', 2],
    ['has no KL term when there are no targets', 0],
  ])('%s', async (_name, targets) => {
    const { subject, plain } = await prepared(kind, curve)
    const split = splitOf(3, targets, curve)
    const { x, y } = joined(split)
    const heads = upTo(2).map((draw) => plain.decode(split.context, x, plain.latent({ x, y }).at(draw)))
    const divergence = targets > 0 ? divergenceOf(plain, split) : 0
    const objective = Objective.elbo({ paths: 2 })
    const { value } = await run(evaluate(subject, Tasks.from([split]), { objective, ...precisely }))
    expectClose(value, (average(heads.map((head) => jointLogDensity(head, y))) - divergence) / x.length)
    expect(divergence > 1e-4).toBe(targets > 0)
  })
})

it.each([2, 5])('the density of a DKNP of rank 3 at %i points is that of its full matrix', async (points) => {
  const { subject, plain } = await prepared('dknp', curve)
  const split = splitOf(1, points - 1, curve)
  expectClose((await run(evaluate(subject, Tasks.from([split]), precisely))).value, objectiveOf('dknp', plain, split))
})
