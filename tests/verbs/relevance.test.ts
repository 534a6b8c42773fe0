import { expect, it } from 'vitest'
import {
  condition,
  Data,
  fit,
  Kernel,
  Likelihood,
  load,
  Mean,
  model,
  Param,
  Process,
  relevance,
  run,
  save,
  Tensor,
} from '../../src/index.js'
import { plotEffect } from '../../src/plot/index.js'
import { gapBetween, pathsOf, textsIn } from '../plot/reading.support.js'
import { expectFailure } from '../support/expectations.support.js'

// On a full grid the columns are independent. a and b are −1, 0 or 1, and c is ±100.
const records = [-1, 0, 1].flatMap((a) =>
  [-1, 0, 1].flatMap((b) => [-100, 100, -100, 100].map((c, d) => ({ a, b, c, d: d >> 1, y: 0 }))),
)
const data = Data.fromRecords(records, { x: ['d', 'a', 'b', 'c'], y: 'y' })
// 2a + ab + c/100 has the total variances 4·⅔ + (⅔)² for a, (⅔)² for b, and 1 for c.
const mean = (point: Tensor): Tensor =>
  Tensor.add(Tensor.mul(Tensor.at(point, 1), Tensor.add(2, Tensor.at(point, 2))), Tensor.div(Tensor.at(point, 3), 100))
const expected = { a: 28 / 41, c: 9 / 41, b: 4 / 41, d: 0 }

const exact = await run(
  condition(model(Process.gp(Kernel.rbf({ variance: Param.fixed(0) }), { mean }), Likelihood.gaussian()), data),
)
const sparse = await run(
  fit(model(Process.sparse(Kernel.rbf(), { inducing: 2, mean }), Likelihood.gaussian()), data, { steps: 0 }),
)

it.each([
  ['rows', exact],
  ['quantiles', sparse],
])('relevance gives the shares of the total Sobol indices, from %s', async (_title, fitted) => {
  const found = await run(relevance(fitted))
  expect(found.map(({ column }) => column)).toEqual(Object.keys(expected))
  // At 1024 points a share has a standard error of about 0.01.
  Object.values(expected).forEach((share, place) => expect(Math.abs(found[place].share - share)).toBeLessThan(0.03))
})

it('a saved variational model keeps its quantiles', async () => {
  const subject = model(
    Process.sparse(Kernel.rbf(), { inducing: 2, mean: Mean.linear({ slope: [0, 2, 1, 0] }) }),
    Likelihood.gaussian(),
  )
  const fitted = await run(fit(subject, data, { steps: 0 }))
  const found = await run(relevance(await run(load(save(fitted)))))
  expect([found[0].column, found]).toEqual(['a', await run(relevance(fitted))])
})

it('relevance numbers unnamed columns, and takes the points to average over', async () => {
  const unnamed = await run(condition(exact.model, { x: [], y: [] }))
  await expectFailure(relevance(unnamed), 'DataError', 'no points to average over')
  const [first] = await run(
    relevance(unnamed, {
      x: [
        [0, 0, 0, 0],
        [0, 0, 1, 5],
      ],
    }),
  )
  expect(first).toEqual({ column: 3, share: 1 })
})

it('plotEffect draws the partial dependence, and the curve of each point', async () => {
  const svg = await run(
    plotEffect(exact, {
      column: 'A',
      range: [-1, 1],
      x: [
        [0, 0, 1, 100],
        [0, 0, 0, -300],
      ],
    }),
  )
  const [average] = pathsOf(svg, 'average')
  const missOf = (path: number[][], slope: number, level: number): number =>
    gapBetween(
      path,
      path.map(([a]) => [a, slope * a + level]),
    )
  expect(average).toHaveLength(49)
  // Pixels are rounded to a thousandth, and the plot has about 30 to a unit.
  expect(missOf(average, 2.5, -1)).toBeLessThan(1e-3)
  expect(pathsOf(svg, 'one point').filter((path) => missOf(path, 3, 1) < 1e-3)).toHaveLength(12)
  expect(textsIn(svg)).toEqual(expect.arrayContaining(['a', 'y']))
  await expectFailure(plotEffect(exact, { column: 'e' }), 'DataError', 'there is no column "e"')
  await expectFailure(plotEffect(exact, { column: 4 }), 'OptionError', 'there is no column 4')
  await expectFailure(plotEffect(exact, { column: 0, output: 1 }), 'OptionError', 'there is no output 1')
})
