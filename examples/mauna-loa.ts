// Fits the textbook model of Rasmussen and Williams (2006, section 5.4.3) to the years before 2010, and forecasts the rest.
import {
  cpu,
  fit,
  Kernel,
  Likelihood,
  Mean,
  model,
  Param,
  parameters,
  predict,
  Process,
  progressBar,
  run,
  score,
} from 'stochos'
import { savePlot } from 'stochos/files'
import { plotFit } from 'stochos/plot'
import { readCo2 } from './support/co2.js'

const record = readCo2()
const [earlier, later] = [record.filter(({ year }) => year < 2010), record.filter(({ year }) => year >= 2010)]
const dataOf = (rows: typeof record) => ({ x: rows.map(({ year }) => year), y: rows.map(({ ppm }) => ppm) })

const named = (name: string, value: number) => Param.positive(value, { name })
const scales = (part: string, lengthscale: number, variance: number) => ({
  lengthscale: named(`${part} lengthscale`, lengthscale),
  variance: named(`${part} variance`, variance),
})
const yearly = Kernel.periodic({
  lengthscale: named('season smoothness', 1),
  period: Param.fixed(1, { name: 'season period' }),
  variance: Param.fixed(1, { name: 'season scale' }),
})
const kernel = Kernel.sum(
  Kernel.rbf(scales('trend', 50, 2500)),
  Kernel.product(Kernel.rbf(scales('season decay', 100, 4)), yearly),
  Kernel.rationalQuadratic({ ...scales('irregularity', 1, 0.25), alpha: named('irregularity alpha', 1) }),
  Kernel.rbf(scales('weather', 0.1, 0.01)),
)
const level = Param.fixed(earlier.reduce((total, { ppm }) => total + ppm, 0) / earlier.length, { name: 'mean' })
const co2 = model(
  Process.gp(kernel, { mean: Mean.constant({ value: level }) }),
  Likelihood.gaussian({ variance: named('noise variance', 0.01) }),
)

console.log(
  `Fitting ${earlier.length} months on cpu(): loops in ${await cpu().instructionSet()}, matrices in ${await cpu().linearAlgebra()}`,
)
const fitted = await run(fit(co2, dataOf(earlier), { onProgress: progressBar() }))
console.log(
  `\nLog marginal likelihood: ${fitted.history[0].toFixed(3)} at the start, ${fitted.value.toFixed(3)} at the end\n`,
)
for (const [name, value] of Object.entries(parameters(fitted)))
  console.log(`  ${name.padEnd(26)}${Number(value).toPrecision(4)}`)

const { rmse, nll, crps } = await run(score(fitted, dataOf(later)))
const [low, high] = (await run(predict(fitted, dataOf(later).x, { quantiles: [0.025, 0.975] }))).quantiles
const inside = later.filter(({ ppm }, row) => low[row] <= ppm && ppm <= high[row])
console.log(
  `\nOn the ${later.length} later months: RMSE ${rmse.toFixed(2)} ppm, NLL ${nll.toFixed(2)}, CRPS ${crps.toFixed(2)} ppm.`,
)
console.log(
  `The 95% band holds ${Math.round((100 * inside.length) / later.length)}% of them: this kernel underestimates the later rise.`,
)

const figure = plotFit(fitted, dataOf(earlier), {
  title: 'Fitted from 1958 to 2009: the forecast and its 95% band',
  yLabel: 'CO₂ at Mauna Loa (ppm)',
  heldOut: dataOf(later),
  range: [1990, 2030],
  points: 40 * 24 + 1,
  width: 900,
  height: 430,
})
await run(savePlot(figure, 'output/mauna-loa.svg'))
console.log('Wrote output/mauna-loa.svg')
