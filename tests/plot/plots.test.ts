import { DOMParser } from 'linkedom'
import { afterEach, describe, expect, it, vi } from 'vitest'
import { condition, fit, Kernel, Likelihood, Mean, model, Process, run } from '../../src/index.js'
import { plotCalibration, plotFit, plotGrid, plotImages, plotKernel, plotTraining } from '../../src/plot/index.js'
import { cellsOf, elementsOfXml, gapBetween, labelled, pathsOf, textsIn } from './reading.support.js'

const steps = (count: number) => Array.from({ length: count }, (_, step) => step)
// Every observation is N(0, 0.5 + 0.5).
const standard = await run(
  condition(model(Process.gp(Kernel.rbf({ variance: 0.5 })), Likelihood.gaussian({ variance: 0.5 })), { x: [], y: [] }),
)
const data = { x: [0, 1, 2, 3], y: [0.1, -0.6, 1.5, -3] }

describe('plotCalibration', () => {
  const levels = [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99]
  const expectCounts = (svg: Element, counts: number[]) =>
    expect(
      gapBetween(
        pathsOf(svg, 'calibration')[0],
        levels.map((level, place) => [level, counts[place] / 4]),
      ),
    ).toBeLessThan(1e-4)

  it('counts the values in each central interval', async () => {
    // From tables, P(|Z| < z) is 0.080, 0.451, 0.866 and 0.997 for the four values.
    expectCounts(await run(plotCalibration(standard, data)), [1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3])
  })

  it("uses a row's known noise", async () => {
    // The last value now has variance 9, and P(|Z| < 1) is 0.683.
    const svg = await run(plotCalibration(standard, { ...data, noise: [null, null, null, 8.5] }))
    expectCounts(svg, [1, 1, 1, 1, 2, 2, 3, 3, 4, 4, 4])
  })

  it('checks the chosen output alone', async () => {
    const kernel = Kernel.coregionalize({ outputs: 2, rank: 0 })(Kernel.rbf({ variance: 0.5 }))
    const two = await run(
      condition(model(Process.gp(kernel), Likelihood.gaussian({ variance: 0.5 })), { x: [], y: [] }),
    )
    const svg = await run(plotCalibration(two, { x: data.x, y: data.y.map((value) => [9, value]) }, { output: 1 }))
    expectCounts(svg, [1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3])
  })

  it("bins a classifier's probabilities", async () => {
    // At the prior, the probability of class 1 is Φ(x).
    const layer = Process.sparse(Kernel.rbf({ variance: 1 }), {
      inducing: 2,
      mean: Mean.linear({ slope: [Math.SQRT2], intercept: 0 }),
    })
    const labels = { x: [-1, -1, -1, -1, 1.5, 2], y: [0, 0, 0, 1, 1, 0] }
    const fitted = await run(fit(model(layer, Likelihood.bernoulli({ mistakes: 1e-9 })), labels, { steps: 0 }))
    const expected = [
      [0.158655, 0.25],
      [(0.933193 + 0.97725) / 2, 0.5],
    ]
    expect(gapBetween(pathsOf(await run(plotCalibration(fitted, labels)), 'calibration')[0], expected)).toBeLessThan(
      1e-4,
    )
  })
})

describe('plotTraining', () => {
  it('draws each step of a short fit', async () => {
    const svg = await run(plotTraining({ history: [-90, -3, -2] }))
    expect(
      gapBetween(pathsOf(svg, 'objective')[0], [
        [0, -90],
        [1, -3],
        [2, -2],
      ]),
    ).toBeLessThan(1e-3)
  })

  it('averages a long fit, and says where a start that is off the scale lies', async () => {
    const svg = await run(plotTraining({ history: [-1e6, ...steps(600).map((step) => step % 2)] }))
    expect(
      gapBetween(
        pathsOf(svg, 'objective')[0],
        steps(300).map((pair) => [1.5 + 2 * pair, 0.5]),
      ),
    ).toBeLessThan(1e-2)
    expect(textsIn(svg)).toContain('mean of 2 steps; step 0 is off the scale, at −1e6')
  })

  it('refuses a model with no history', async () => {
    await expect(run(plotTraining(standard as never))).rejects.toThrow('got a fitted model with no history')
  })
})

describe('plotKernel', () => {
  // The ends of ColorBrewer's RdBu, and the grey for no value.
  const [red, blue, grey] = [
    [103, 0, 31],
    [5, 48, 97],
    [170, 170, 170],
  ]
  const cells = (svg: Element, side: number) => cellsOf(svg.querySelector('image'), side, side)

  it('draws correlations, which for straight lines are the signs of x·x′', async () => {
    const svg = await run(plotKernel(Kernel.linear(), [-10, 0, 10], { correlation: true }))
    expect(cells(svg, 3)).toEqual([
      [red, grey, blue],
      [grey, grey, grey],
      [blue, grey, red],
    ])
    expect(textsIn(labelled(svg, 'x-axis tick label')[0])).toContain('−10')
  })

  it('draws a given matrix with its first row on top, and its scale', async () => {
    const svg = await run(
      plotKernel([
        [4, -4],
        [4, 4],
      ]),
    )
    expect(cells(svg, 2)).toEqual([
      [red, blue],
      [red, red],
    ])
    expect(textsIn(labelled(svg, 'colour scale')[0])).toEqual(['4', '2', '0', '−2', '−4'])
  })

  it('marks its scale with round numbers, each at its height', async () => {
    const [scale] = labelled(await run(plotKernel([[37.5]])), 'colour scale')
    expect(textsIn(scale)).toEqual(['30', '20', '10', '0'])
    const [top, , , bottom] = Array.from(scale.querySelectorAll('text'), (tick) => Number(tick.getAttribute('y')))
    expect((bottom - top) / Number(scale.querySelector('image')?.getAttribute('height'))).toBeCloseTo(30 / 37.5, 3)
  })

  it('gives each pair of outputs a block', async () => {
    const opposed = Kernel.coregionalize({ outputs: 2, mixing: [[1], [-1]], variance: 1e-9 })(Kernel.constant())
    expect(cells(await run(plotKernel(opposed, [0, 1])), 4)[0]).toEqual([red, red, blue, blue])
  })

  it('takes less than a byte for each cell', async () => {
    const svg = await run(plotKernel(Kernel.rbf({ lengthscale: 30 }), steps(200)))
    expect(svg.outerHTML.length).toBeLessThan(200 ** 2)
  })

  it('refuses what it cannot draw', async () => {
    await expect(run(plotKernel(Kernel.rbf() as never))).rejects.toThrow('a kernel needs points')
    await expect(run(plotKernel(standard as never))).rejects.toThrow('expected a kernel or a matrix')
    await expect(run(plotKernel([[1, 2]], { correlation: true }))).rejects.toThrow('it has 1 row and 2 columns')
  })
})

describe('plotImages', () => {
  it('scales grey images together', async () => {
    const svg = await run(plotImages([[0, 1, 2, 3], Float32Array.of(5, 5, 4, 0)]))
    const greys = Array.from(svg.querySelectorAll('image'), (image) => cellsOf(image, 2, 2).flat(2))
    expect(greys).toEqual([
      [0, 51, 102, 153],
      [255, 255, 204, 0],
    ])
  })

  it('draws colour in a given shape and range, as a file with the checksums of PNG', async () => {
    const svg = await run(plotImages([[1, 0, 0, 0.2, 2, -1]], { shape: { height: 1, width: 2 }, range: [1, 0] }))
    const image = svg.querySelector('image')
    expect(cellsOf(image, 1, 2)).toEqual([
      [
        [0, 255, 255],
        [204, 0, 255],
      ],
    ])
    // Every PNG ends with these twelve bytes.
    const file = Buffer.from(image?.getAttribute('href')?.split(',')[1] ?? '', 'base64')
    expect(file.subarray(-12).toString('hex')).toBe('0000000049454e44ae426082')
  })

  it('marks the highlighted captions', async () => {
    const svg = await run(plotImages([[0], [1]], { captions: ['a', 'b'], highlight: [1] }))
    expect(Array.from(svg.querySelectorAll('text[fill]'), ({ textContent }) => textContent)).toEqual(['b'])
  })

  it('refuses what it would misread', async () => {
    await expect(run(plotImages([[1, 2]]))).rejects.toThrow('each has 2 numbers, which make no square')
    await expect(run(plotImages([[1, 2]], { shape: { height: 2, width: 2 } }))).rejects.toThrow('2 × 2 × 1 is 4')
    await expect(run(plotImages([1, 2, 3, 4] as never))).rejects.toThrow('Wrap a single image in a list')
    await expect(run(plotImages([[1]], { captions: [] }))).rejects.toThrow('0 captions for 1 image')
  })
})

describe('plotGrid', () => {
  const curve = (width: number) => plotTraining({ history: [0, 1] }, { width, height: 200 })

  it('lays out verbs and results, and leaves the results whole', async () => {
    const done = await run(curve(300))
    const before = done.outerHTML
    const svg = await run(plotGrid([done, curve(400), curve(350)], { columns: 2 }))
    expect(svg.getAttribute('viewBox')).toBe('0 0 750 400')
    expect(labelled(svg, 'objective')).toHaveLength(3)
    expect(done.outerHTML).toBe(before)
  })

  it("passes on a plot's failure, and refuses what is no plot", async () => {
    await expect(run(plotGrid([curve(1)]))).rejects.toThrow('plotTraining.width')
    await expect(run(plotGrid([curve(300), '<svg/>' as never]))).rejects.toThrow('plotGrid, plot 1: expected a plot')
  })
})

describe('the file', () => {
  afterEach(() => void vi.unstubAllGlobals())

  const figureWith = (text: string) => {
    const names = { title: text, xLabel: text, yLabel: text }
    const plots = [
      plotFit(standard, data, { ...names, points: 2 }),
      plotCalibration(standard, data, names),
      plotTraining({ history: [1] }, names),
      plotKernel([[1]], names),
      plotImages([[1]], { title: text, captions: [text], size: 400 }),
    ]
    return run(plotGrid(plots, { title: text }))
  }

  it.for([
    [`a<b & "c" 'd' </svg> ]]>`, `a<b & "c" 'd' </svg> ]]>`],
    ['<script>&amp;<!-- \u00a0😀', '<script>&amp;<!-- \u00a0😀'],
    ['\0\x1b\ud800', '\ufffd\ufffd\ufffd'],
  ])('is well-formed, and keeps %j as text', async ([given, shown]) => {
    const file = (await figureWith(given)).outerHTML
    expect(elementsOfXml(file)).toEqual(elementsOfXml((await figureWith('plain')).outerHTML))
    const { documentElement } = new DOMParser().parseFromString(file, 'image/svg+xml') as unknown as Document
    expect(documentElement.getAttribute('xmlns')).toBe('http://www.w3.org/2000/svg')
    expect(textsIn(documentElement).filter((text) => text === shown)).toHaveLength(15)
  })

  it("belongs to the page's document where there is one", async () => {
    const page = new DOMParser().parseFromString('<html></html>', 'text/html')
    vi.stubGlobal('document', page)
    expect((await figureWith('plain')).ownerDocument === (page as unknown)).toBe(true)
  })
})
