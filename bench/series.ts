// npm run bench:series -- [ROWS]: a whole fit of a long series with no numbers typed, and a prediction at every time.
import { fit, Kernel, Likelihood, model, predict, Process, run } from 'stochos'
import { timed } from './timed.js'
import { series } from './workloads.js'

const rows = Number(process.argv[2] ?? 1e6)
const data = series(rows)
const subject = model(Process.stateSpace(Kernel.matern32()), Likelihood.gaussian())

const fitted = await timed(`fit to ${rows} rows`, () => run(fit(subject, data)))
const { mean } = await timed('predict them all', () => run(predict(fitted, data.x)))
const squares = mean.reduce((total, value, row) => total + (value - Math.sin(data.x[row] / 20)) ** 2, 0)

console.log(String(fitted))
console.log(`RMSE from the true function ${Math.sqrt(squares / rows).toFixed(3)}`)
console.log(`Peak memory ${process.resourceUsage().maxRSS >> 10} MiB`)
