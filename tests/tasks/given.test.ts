import { describe, expect, it } from 'vitest'
import { evaluate, fit, Kernel, Likelihood, model, Models, Process, reference, run, Tasks } from '../../src/index.js'
import { expectClose, expectFailure, untyped } from '../support/expectations.support.js'
import type { SizeOptions } from '../../src/tasks/sizes.js'
import { expectMean, firstOf, upTo } from './tasks.support.js'

/** Its y tells which series and which row a point is from. */
const seriesOf = (length: number, label = 0) => ({ x: upTo(length), y: upTo(length).map((row) => 1000 * label + row) })

const sizesIn = async (tasks: Tasks, count: number): Promise<number[][]> =>
  (await firstOf(tasks, count)).map(({ x, contextRows }) => [contextRows, x.shape[0] - contextRows])

describe('sizes', () => {
  it.each<[string, SizeOptions, number, string[]]>([
    ['fixed numbers', { context: 2, target: 3 }, 9, ['2,3']],
    ['ranges, under the default total', { context: [1, 3], target: [1, 2] }, 9, ['1,1', '1,2', '2,1', '2,2', '3,1']],
    ['a loose total', { context: [0, 1], target: [2, 3], total: 99 }, 9, ['0,2', '0,3', '1,2', '1,3']],
    ['a tight total', { context: [1, 9], target: [1, 9], total: 3 }, 9, ['1,1', '1,2', '2,1']],
    ['a short series', {}, 7, ['3,3', '3,4', '4,3']],
    ['empty contexts', { context: 2, target: [1, 2], empty: 0.5 }, 9, ['0,1', '0,2', '2,1', '2,2']],
    ['only empty contexts', { context: 2, target: 1, empty: 1 }, 9, ['0,1']],
  ])('are all that are allowed, and no others: %s', async (_name, options, length, allowed) => {
    const sizes = await sizesIn(Tasks.split([seriesOf(length)], options), 100)
    expect([...new Set(sizes.map(String))].sort()).toEqual(allowed)
  })

  it('are by default those of the papers: c uniform from 3 to 46, then t from 3 to 49 − c', async () => {
    const sizes = await sizesIn(Tasks.split([seriesOf(60)]), 1000)
    const [contexts, totals] = [sizes.map(([c]) => c), sizes.map(([c, t]) => c + t)]
    expect([Math.min(...contexts), Math.max(...contexts), Math.max(...totals)]).toEqual([3, 46, 49])
    expect(Math.min(...sizes.map(([, t]) => t))).toBe(3)
    expectMean(contexts, 24.5)
    expectMean(
      sizes.map(([c, t]) => t - (52 - c) / 2),
      0,
    )
  })

  it('have the share of empty contexts that is asked for', async () => {
    const sizes = await sizesIn(Tasks.split([seriesOf(6)], { empty: 0.1 }), 1000)
    expectMean(
      sizes.map(([c]) => Number(c === 0)),
      0.1,
    )
  })
})

describe('splits', () => {
  const tasks = Tasks.split([seriesOf(6, 0), seriesOf(9, 1), seriesOf(12, 2)])

  it('take distinct points of one series, and each series once in a pass', async () => {
    const labels = (await firstOf(tasks, 60)).map(({ x, y }) => {
      const label = Math.floor(y.data[0] / 1000)
      expect(new Set(x.data).size).toBe(x.shape[0])
      expect(y.data).toEqual(x.data.map((row) => 1000 * label + row))
      return label
    })
    const passes = upTo(20).map((pass) => labels.slice(3 * pass, 3 * pass + 3))
    expect(new Set(passes.map((pass) => String(pass.toSorted())))).toEqual(new Set(['0,1,2']))
    expect(new Set(passes.map(String)).size).toBeGreaterThan(1)
  })

  it('take every order of points as often', async () => {
    const orders = (await firstOf(Tasks.split([seriesOf(3)], { context: 1, target: 1 }), 1200)).map(({ x }) =>
      x.data.join(''),
    )
    for (const order of ['01', '02', '10', '12', '20', '21'])
      expectMean(
        orders.map((one) => Number(one === order)),
        1 / 6,
      )
  })

  it('depend on the seed, the use and their number, and on nothing else', async () => {
    const first = await firstOf(tasks, 8)
    const source = tasks.open({}, { seed: 0, use: 'testing' })
    for (const index of [7, 0, 4]) expect(await source.taskAt(index)).toEqual(first[index])
    expect(await firstOf(tasks, 8, { seed: 1 })).not.toEqual(first)
    expect(await firstOf(tasks, 8, { use: 'training' })).not.toEqual(first)
  })
})

it('given tasks come back as they were, whichever part is empty', async () => {
  const [none, some] = [
    { x: [], y: [] },
    { x: [[1, 2]], y: [[3, 4, 5]] },
  ]
  const given = [
    { context: none, target: some },
    { context: some, target: none },
    { context: some, target: { x: [[6, 7]], y: [[8, 9, 0]] } },
  ]
  expect(await run(Tasks.take(Tasks.from(given)))).toEqual(given)
  expect(await run(Tasks.take(Tasks.from(given), { count: 2 }))).toEqual(given.slice(0, 2))
})

describe('images', () => {
  it('have pixels from −1 to 1, row by row', () => {
    expect(Tasks.pixels({ height: 2, width: 3 })).toEqual([
      [-1, -1],
      [-1, 0],
      [-1, 1],
      [1, -1],
      [1, 0],
      [1, 1],
    ])
    expect(Tasks.pixels({ height: 1, width: 1 })).toEqual([[0, 0]])
  })

  it('give each pixel its own channels', async () => {
    const list = [upTo(12), upTo(12).map((value) => 100 + value)]
    const tasks = Tasks.images(list, { height: 2, width: 3, channels: 2, context: 2, target: 4 })
    const taken = await run(Tasks.take(tasks, { count: 2 }))
    const restored = taken.map(({ context, target }) => {
      const [image, y] = [upTo(12).fill(NaN), [...context.y, ...target.y]]
      const x = [...context.x, ...target.x]
      x.forEach(([row, column], point) => image.splice(2 * (1.5 * (row + 1) + column + 1), 2, ...y[point]))
      return image
    })
    expect(restored.toSorted(([a], [b]) => a - b)).toEqual(list)
  })
})

describe('errors', () => {
  const good = { x: [0, 1], y: [0, 1] }
  const second = (task: object): Tasks =>
    Tasks.from([
      { context: good, target: good },
      { context: good, target: good, ...task },
    ])
  const cnp = Models.cnp({ inputs: 1, width: 2 })

  it.each([
    ['a NaN', second({ target: { x: [0, 1], y: [0, NaN] } }), 'task 1, target, y, row 1'],
    ['an infinity', second({ context: { x: [Infinity, 1], y: [0, 1] } }), 'task 1, context, x, row 0'],
    ['ragged rows', second({ context: { x: [[0], [1, 2]], y: [0, 1] } }), 'task 1, context, x, row 1'],
    ['too many inputs', second({ target: { x: [[0, 1]], y: [0] } }), 'task 1, target, x'],
    ['too many outputs', second({ target: { x: [0], y: [[0, 1]] } }), 'task 1, target, y'],
    ['unequal lengths', second({ target: { x: [0], y: [0, 1] } }), 'task 1, target'],
    ['a gap', second({ target: { x: [0, 1], y: [0, null] } }), 'task 1, target, y'],
    ['known noise', second({ target: { ...good, noise: [1, 1] } }), 'task 1, target'],
    ['no target', second({ target: undefined }), 'task 1, target'],
    ['no points', second({ context: { x: [], y: [] }, target: { x: [], y: [] } }), 'task 1: it has no points'],
    ['no tasks', Tasks.from([]), 'Tasks.from'],
    ['one series that is not in a list', Tasks.split(untyped(good)), 'Tasks.split'],
    ['a NaN in a series', Tasks.split([seriesOf(6), { x: [0, NaN], y: [0, 1] }]), 'series 1, x, row 1'],
    ['a short series', Tasks.split([seriesOf(6), seriesOf(5)]), 'series 1: it has 5 points'],
    ['an image of the wrong size', Tasks.images([upTo(5)], { height: 2, width: 3 }), '5 numbers'],
    ['no images', Tasks.images([], { height: 2, width: 3 }), 'one or more images'],
    ['one image that is not in a list', Tasks.images(upTo(6), { height: 2, width: 3 }), 'Wrap a single one'],
    ['an image as a list of rows', Tasks.images(untyped([[upTo(3), upTo(3)]]), { height: 2, width: 3 }), 'flat list'],
    ['a NaN in an image', Tasks.images([upTo(6), upTo(6).with(4, NaN)], { height: 2, width: 3 }), 'row 1, column 4'],
  ])('name the place of %s, with a model and without', async (_name, tasks, phrase) => {
    await expectFailure(fit(cnp, tasks), 'DataError', phrase)
    await expectFailure(Tasks.take(tasks), 'DataError', phrase)
  })

  it.each([
    ['a NaN', [[0, NaN]], 'y, row 0, column 1', 'Drop the row'],
    ['a gap', [[0, null]], 'y, row 0, column 1', 'Drop the row'],
    ['too few outputs', [0], 'y: expected 2 columns, got 1', 'as many outputs'],
    ['too many outputs', [[0, 1, 2]], 'y: expected 2 columns, got 3', 'as many outputs'],
  ])('give advice that holds for tasks, on %s with several outputs', async (_name, y, place, remedy) => {
    const [subject, series] = [Models.cnp({ inputs: 1, outputs: 2, width: 1 }), { x: [0], y: untyped(y) }]
    const tasks = Tasks.from([{ context: series, target: series }])
    await expectFailure(fit(subject, tasks), 'DataError', `task 0, context, ${place}`, remedy)
    await expectFailure(fit(subject, Tasks.split([series])), 'DataError', `series 0, ${place}`, remedy)
  })

  it("give the widths of images that are not the model's", async () => {
    await expectFailure(
      fit(cnp, Tasks.images([upTo(6)], { height: 2, width: 3 })),
      'DataError',
      '2 inputs and 1 output',
    )
  })

  it.each<[string, SizeOptions]>([
    ['context', { context: [3, 2] }],
    ['target', { target: 0 }],
    ['total', { total: 5 }],
    ['empty', { empty: 1.5 }],
  ])('name a bad option %s', async (name, options) => {
    await expectFailure(Tasks.take(Tasks.split([seriesOf(9)], options)), 'OptionError', `Tasks.split.${name}`)
  })
})

it('a stream is evaluated on the tasks that take gives', async () => {
  const gp = model(Process.gp(Kernel.rbf()), Likelihood.gaussian())
  const tasks = Tasks.split([{ x: upTo(8), y: upTo(8).map(Math.sin) }], { context: [1, 3], target: [1, 2] })
  const options = { count: 19, seed: 3, backend: reference() }
  const taken = Tasks.from(await run(Tasks.take(tasks, options)))
  expectClose(await run(evaluate(gp, tasks, options)), await run(evaluate(gp, taken, options)))
})
