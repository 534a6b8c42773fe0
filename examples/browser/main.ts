// The page: it keeps the points, and draws each posterior as it comes. `npm run browser` serves it.
import { cpu, predict, run } from 'stochos'
import { webgpu } from 'stochos/webgpu'
import { type Points, posteriors } from './posteriors.js'

const find = <Found extends Element>(selector: string): Found => document.querySelector(selector) as Found
const [modelChoice, backendChoice] = ['#model', '#backend'].map(find<HTMLSelectElement>)
const [picture, plane, status] = [find<SVGSVGElement>('svg'), find<SVGGElement>('svg > g'), find('#status')]

const grid = Array.from({ length: 111 }, (_, place) => -2.2 + 0.04 * place)
let points: Points = { x: [-1.4, -0.9, -0.3, 0.4, 1.3], y: [-0.4, 0.3, 0.5, -0.3, 0.2] }

const drawPosterior = (mean: readonly number[], variance: readonly number[]): void => {
  const along = (deviations: number): string[] =>
    mean.map((centre, place) => `${grid[place]},${centre + deviations * Math.sqrt(variance[place])}`)
  find('#mean').setAttribute('points', along(0).join(' '))
  find('#band').setAttribute('points', [...along(1.96), ...along(-1.96).reverse()].join(' '))
}

/** Counts the changes, so that work for an earlier state can end. */
let changes = 0

const follow = async (change: number): Promise<void> => {
  if (change !== changes) return
  const onGpu = backendChoice.value === 'webgpu()'
  const backend = onGpu ? webgpu() : cpu()
  const adapter = onGpu ? await webgpu().adapter() : undefined
  const where = adapter
    ? `webgpu() (${adapter.vendor} ${adapter.architecture}${adapter.software ? ', software' : ''})`
    : 'cpu()'
  const title = `${modelChoice.value} on ${where}, ${points.x.length} points`
  let last: string | undefined
  for await (const { fitted, note } of posteriors[modelChoice.value](points, backend)) {
    const { mean, variance } = await run(predict(fitted, grid, { paths: 30 }))
    if (change !== changes) return
    drawPosterior(mean, variance)
    status.textContent = `${title}: ${(last = note)}…`
  }
  if (!last) drawPosterior([], [])
  status.textContent = `${title}: ${last ?? 'add one to train on'}.`
}

let work = Promise.resolve()
const update = (): void => {
  const change = ++changes
  find('#points').innerHTML = points.x.map((x, row) => `<circle cx="${x}" cy="${points.y[row]}" r="0.025" />`).join('')
  status.textContent = 'Working…'
  work = work.then(() => follow(change)).catch((error: Error) => void (status.textContent = error.message))
}

picture.addEventListener('click', ({ clientX, clientY }) => {
  const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(plane.getScreenCTM()?.inverse())
  points = { x: [...points.x, x], y: [...points.y, y] }
  update()
})
find('#clear').addEventListener('click', () => {
  points = { x: [], y: [] }
  update()
})
for (const choice of [modelChoice, backendChoice]) choice.addEventListener('change', update)
update()
