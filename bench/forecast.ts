// Scores `forecaster`, with no options, on each CSV file of a folder. A file has the columns time, value and part ('train' or 'test').
// With --backtest it reads the training rows alone, and forecasts a ninth of them from four origins.
import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { parseArgs } from 'node:util'
import { parse } from 'csv-parse/sync'
import { backtest, forecaster, run } from 'stochos'

/** The test RMSE of statsmodels' ETS model with the best AICc, given the period of the monthly series. */
const ets: Readonly<Record<string, number>> = {
  airline: 25.13,
  births: 45.2,
  calls: 34.03,
  gas: 4203,
  solar: 0.401,
  temperature: 4.626,
  wheat: 70.08,
}

const { values, positionals } = parseArgs({ options: { backtest: { type: 'boolean' } }, allowPositionals: true })
const [folder] = positionals
if (!folder) throw new Error('Usage: tsx bench/forecast.ts <folder of series> [--backtest]')

const meanOf = (numbers: readonly number[]): number => numbers.reduce((total, one) => total + one, 0) / numbers.length
const baseline = values.backtest ? 'naive' : 'ETS'
const [ratios, coverages] = [[] as number[], [] as number[]]

console.log(
  `| Series | Rows | RMSE | ÷ ${baseline} | In the 95% band | Seconds | CPU seconds |\n|${' --- |'.repeat(7)}`,
)
for (const file of readdirSync(folder).filter((name) => name.endsWith('.csv'))) {
  const name = file.slice(0, -'.csv'.length)
  const all = parse<Record<'time' | 'value' | 'part', string>>(readFileSync(join(folder, file)), { columns: true })
  const rows = values.backtest ? all.filter(({ part }) => part === 'train') : all
  const data = { x: rows.map(({ time }) => Number(time)), y: rows.map(({ value }) => Number(value)) }
  const later = data.x.filter((_, row) => rows[row].part === 'test')
  const cuts = values.backtest
    ? { horizon: Math.round(rows.length / 9), origins: 4 }
    : { horizon: later.length, origins: [Math.min(...later)] }

  const [started, used] = [performance.now(), process.cpuUsage()]
  const { mean } = await run(backtest(forecaster, data, cuts))
  const { user, system } = process.cpuUsage(used)
  const ratio = mean.rmse / (values.backtest ? mean.naiveRmse : ets[name])
  if (Number.isFinite(ratio)) ratios.push(ratio)
  coverages.push(mean.coverage)
  const seconds = [(performance.now() - started) / 1e3, (user + system) / 1e6].map((value) => value.toFixed(1))
  const cells = [name, rows.length, mean.rmse.toPrecision(4), ratio.toFixed(2), `${Math.round(100 * mean.coverage)}%`]
  console.log(`| ${[...cells, ...seconds].join(' | ')} |`)
}
console.log(`\nGeometric mean of RMSE ÷ ${baseline}: ${Math.exp(meanOf(ratios.map(Math.log))).toFixed(3)}`)
console.log(`Mean share in the 95% band: ${(100 * meanOf(coverages)).toFixed(1)}%`)
