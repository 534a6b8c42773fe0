// Models.field() with no options, on the satellite temperatures of Heaton and others (2019).
// Usage: npm run bench:field -- satellite.csv [picture.svg]. The file's columns are longitude, latitude, temperature and part.
import { readFileSync } from 'node:fs'
import { parse } from 'csv-parse/sync'
import { Data, fit, Models, predict, run, score } from 'stochos'
import { savePlot } from 'stochos/files'
import { plotSurface } from 'stochos/plot'
import { timed } from './timed.js'

const [path, picture] = process.argv.slice(2)
if (!path) throw new Error('Give the path of the file: npm run bench:field -- satellite.csv')

const records: Record<string, string>[] = parse(readFileSync(path), { columns: true })
const [train, test] = ['train', 'test'].map((name) =>
  Data.fromRecords(
    records.filter(({ part }) => part === name),
    { x: ['longitude', 'latitude'], y: 'temperature' },
  ),
)

const fitted = await timed(`fit to ${train.x.length} cells`, () => run(fit(Models.field(), train)))
const { quantiles } = await timed(`predict ${test.x.length} cells`, () =>
  run(predict(fitted, test.x, { quantiles: [0.025, 0.975] })),
)
const held = test.y.filter((y, cell) => Number(y) >= quantiles[0][cell] && Number(y) <= quantiles[1][cell]).length
const { rmse, crps } = await run(score(fitted, test))

console.log(String(fitted))
console.log(
  `RMSE ${rmse.toFixed(3)}, CRPS ${crps?.toFixed(3)}, ${((100 * held) / test.y.length).toFixed(1)}% in the 95% band`,
)
console.log(`Peak memory ${process.resourceUsage().maxRSS >> 10} MiB`)
if (picture) await run(savePlot(plotSurface(fitted, train), picture))
