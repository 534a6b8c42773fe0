import { describe, expect, it } from 'vitest'
import { condition, Data, fit, Kernel, Likelihood, Mean, model, Models, Param, Process, run } from '../../src/index.js'
import { plotSurface } from '../../src/plot/index.js'
import { expectFailure } from '../support/expectations.support.js'
import { range } from '../support/random.support.js'
import { cellsOf, elementsOfXml, gapBetween, labelled, pathsOf, textsIn } from './reading.support.js'

// The ends of viridis and of ColorBrewer's oranges.
const [purple, yellow, pale, brown, white] = [
  [68, 1, 84],
  [253, 231, 37],
  [255, 245, 235],
  [127, 39, 4],
  [255, 255, 255],
]

/** A model whose mean is the plane with this slope, and whose deviation grows with the distance from its one row, at 0. */
const plane = (slope: number[], kernel: Kernel = Kernel.rbf({ lengthscale: 5 })) => {
  const process = Process.gp(kernel, { mean: Mean.linear({ slope: Param.fixed(slope) }) })
  return run(condition(model(process, Likelihood.gaussian()), { x: [slope.map(() => 0)], y: [0] }))
}

/** Each map has an image of its cells, and then one of its colour bar. */
const mapsIn = (svg: Element, size: number): number[][][][] =>
  Array.from(svg.querySelectorAll('image'))
    .filter((_, place) => place % 2 === 0)
    .map((image) => cellsOf(image, size, size))

describe('plotSurface', () => {
  const records = [
    { east: 0, north: 0, rain: 0 },
    { east: 4, north: 1, rain: 2 },
    { east: 1, north: 4, rain: -7 },
  ]
  const data = Data.fromRecords(records, { x: ['east', 'north'], y: 'rain' })

  it('maps the mean and the deviation with north at the top, under the data', async () => {
    const svg = await run(plotSurface(await plane([1, -2]), data, { points: 4 }))
    const [mean, deviation] = mapsIn(svg, 4)
    expect([mean[0][0], mean[3][3]]).toEqual([purple, yellow])
    expect([deviation[3][0], deviation[0][3]]).toEqual([pale, brown])
    expect(
      gapBetween(
        pathsOf(svg, 'data')[0],
        records.map(({ east, north }) => [east, north]),
      ),
    ).toBeLessThan(0.01)
    // The cells' centres have means from −6.5 to 2.5.
    expect(textsIn(labelled(svg, 'colour scale')[0])).toEqual(['2', '0', '−2', '−4', '−6'])
    expect(textsIn(svg)).toEqual(expect.arrayContaining(['east', 'north', 'rain: mean', 'rain: deviation']))
    expect(elementsOfXml(svg.outerHTML)[0]).toBe('svg')
  })

  it('gives a crowd of rows a map of its own, which is white where there are none', async () => {
    const x = range(10000, (row) => [row % 100, Math.floor(row / 100)]).filter(
      ([east, north]) => east < 50 || north < 50,
    )
    const svg = await run(plotSurface(await plane([1, 0]), { x, y: x.map(() => 1000) }, { points: 2 }))
    expect(labelled(svg, 'data')).toEqual([])
    expect(mapsIn(svg, 2)[2]).toEqual([
      [yellow, white],
      [yellow, yellow],
    ])
  })

  it('takes any two columns, through a point, and puts the longitude of a sphere across', async () => {
    const rows = {
      x: [
        [0, 0, 0],
        [4, 4, 4],
      ],
      y: [0, 1],
    }
    const sliced = await run(
      plotSurface(await plane([0, 1, 1]), rows, { columns: [2, 0], through: [0, 100, 0], points: 2 }),
    )
    expect(mapsIn(sliced, 2)[0][0]).toEqual([purple, yellow])
    expect(textsIn(labelled(sliced, 'colour scale')[0])).toContain('102')
    const globe = await run(plotSurface(await plane([0, 1], Kernel.sphere()), data, { points: 2 }))
    expect(mapsIn(globe, 2)[0][0]).toEqual([purple, yellow])
  })

  it('passes over labels and a constant column, and says where the surface lies', async () => {
    const rows = Data.fromRecords(
      records.map((record, row) => ({ ...record, soil: row ? 'clay' : 'sand', year: 2020 })),
      { x: ['soil', 'year', 'east', 'north'], y: 'rain', categories: ['soil'] },
    )
    const fitted = await run(condition(Models.gp(), rows))
    const textsOf = async (through = {}) => textsIn(await run(plotSurface(fitted, rows, { points: 2, through })))
    expect(await textsOf()).toEqual(expect.arrayContaining(['east', 'north', 'At soil = clay, year = 2020']))
    expect(await textsOf({ soil: 'sand', year: 2021 })).toContain('At soil = sand, year = 2021')
    await expectFailure(plotSurface(fitted, rows, { through: { soil: 'peat' } }), 'OptionError', 'through.soil', 'clay')
    await expectFailure(plotSurface(fitted, rows, { columns: ['soil', 'east'] }), 'OptionError', 'holds labels')
  })

  it.each([0, 2])('maps the probability of class %i, whose rows alone have the colour of 1', async (output) => {
    const [x, y] = [range(2400, (row) => [row % 2, Math.floor(row / 2) % 2]), range(2400, (row) => 2 * (row % 2))]
    const classifier = Models.gp({ likelihood: Likelihood.multiclass({ classes: 3 }) })
    const fitted = await run(fit(classifier, { x: x.slice(0, 4), y: y.slice(0, 4) }, { steps: 0 }))
    const svg = await run(plotSurface(fitted, { x, y }, { points: 2, output }))
    const [ofData] = cellsOf(svg.querySelectorAll('image')[4], 28, 28)
    expect([ofData[0], ofData[27]]).toEqual(output === 0 ? [yellow, purple] : [purple, yellow])
    expect(textsIn(svg)).toContain(`class ${output}: mean`)
  })

  it('maps successes among each row’s own trials as shares', async () => {
    const rows = {
      x: range(2400, (row) => [row % 2, Math.floor(row / 2) % 2]),
      y: range(2400, (row) => 2 + 96 * (row % 2)),
    }
    const few = { x: rows.x.slice(0, 4), y: rows.y.slice(0, 4), trials: range(4, () => 100) }
    const fitted = await run(fit(Models.gp({ likelihood: Likelihood.binomial() }), few, { steps: 0 }))
    const svg = await run(plotSurface(fitted, { ...rows, trials: rows.y.map(() => 100) }, { points: 2 }))
    const [ofData] = cellsOf(svg.querySelectorAll('image')[4], 28, 28)
    expect([ofData[0], ofData[27]]).toEqual([purple, yellow])
  })

  it('refuses one column, and columns or a point that do not suit the data', async () => {
    const fitted = await plane([1, 1])
    await expectFailure(plotSurface(await plane([1]), { x: [1], y: [1] }), 'DataError', 'plotFit')
    await expectFailure(plotSurface(fitted, data, { columns: ['east', 0] }), 'OptionError', 'the same')
    await expectFailure(plotSurface(fitted, data, { columns: [0, 2] }), 'OptionError', 'no column 2')
    await expectFailure(plotSurface(fitted, data, { through: [1] }), 'OptionError', 'one for each column')
  })
})
