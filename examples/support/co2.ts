import { readFileSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import { parse } from 'csv-parse/sync'

/** Monthly CO₂ at Mauna Loa in ppm, from the Scripps CO₂ Program, as the package vega-datasets ships it. */
export const co2File = fileURLToPath(
  new URL('../../node_modules/vega-datasets/data/co2-concentration.csv', import.meta.url),
)

export const readCo2 = (): { year: number; ppm: number }[] =>
  parse<{ Date: string; CO2: string }>(readFileSync(co2File), { columns: true }).map((row) => {
    const date = new Date(row.Date)
    return { year: date.getUTCFullYear() + date.getUTCMonth() / 12, ppm: Number(row.CO2) }
  })
