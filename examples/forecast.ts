// Forecasts the last decade of the CO₂ record at Mauna Loa from the years before it, with a model that finds its own structure.
import { Data, forecaster, predict, progressBar, run, score } from 'stochos'
import { readCsv, savePlot } from 'stochos/files'
import { plotComponents, plotFit } from 'stochos/plot'
import { co2File } from './support/co2.js'

const record = await run(readCsv(co2File, { x: 'Date', y: 'CO2', dates: { Date: 'years' } }))
const heldOut = record.x.filter((year) => year >= 2010).length
const { train, test } = Data.split(record, { test: heldOut, time: record.x })

const fitted = await run(forecaster(train, { onProgress: progressBar({ label: 'forecaster' }) }))
console.log(`\n${fitted}\n`)

const { rmse } = await run(score(fitted, test))
const [low, high] = (await run(predict(fitted, test.x, { quantiles: [0.025, 0.975] }))).quantiles
const inside = test.y.filter((ppm, row) => low[row] <= ppm && ppm <= high[row]).length
console.log(`On the ${heldOut} later months, the RMSE is ${rmse.toFixed(2)} ppm.`)
console.log(`The 95% band holds ${Math.round((100 * inside) / heldOut)}% of them.`)

const forecast = plotFit(fitted, train, {
  title: 'Fitted to the years before 2010: the forecast and its 95% band',
  yLabel: 'CO₂ at Mauna Loa (ppm)',
  heldOut: test,
  range: [1990, 2022],
  points: 800,
  width: 900,
  height: 430,
})
await run(savePlot(forecast, 'output/forecast.svg'))
await run(savePlot(plotComponents(fitted, train, { range: [1958, 2022], width: 900 }), 'output/components.svg'))
console.log('Wrote output/forecast.svg and output/components.svg')
