import { readFileSync } from 'node:fs'
import { parse } from 'csv-parse/sync'
import { readData, stop } from './study.js'
import type { Estimate } from './tables.js'

export const sets = ['boston', 'energy', 'concrete', 'wine-red', 'power', 'protein', 'naval', 'kin8nm'] as const

export interface Rows {
  readonly x: number[][]
  readonly y: number[]
}

/** One split of `NAME.csv`, whose last column is the target. `NAME.splits.json` has the test rows of each split, from 0. */
export const readSplit = (folder: string | undefined, name: string, split: number): { train: Rows; test: Rows } => {
  const read = (file: string): string => readData(folder, file)
  const rows: number[][] = parse(read(`${name}.csv`), {
    from: 2,
    cast: true,
    bom: true,
    skip_empty_lines: true,
  }) as never
  const { test }: { test: number[][] } = JSON.parse(read(`${name}.splits.json`))
  const held = new Set(test[split] ?? stop(`--splits: ${name}.splits.json has only ${test.length}.`))
  const part = (isHeld: boolean): Rows => {
    const own = rows.filter((_, row) => held.has(row) === isHeld)
    return { x: own.map((row) => row.slice(0, -1)), y: own.map((row) => row[row.length - 1]) }
  }
  return { train: part(false), test: part(true) }
}

/** Over 20 splits, from the result files of Ortega, Rodríguez Santana and Hernández-Lobato (2023). */
const table = parse<Record<string, string>>(readFileSync(new URL('published-uci.csv', import.meta.url)), {
  columns: true,
})

export const published = (set: string, score: string, model: string): Estimate => {
  const row = table.find((one) => one.set === set && one.score === score)
  return [Number(row?.[model]), Number(row?.[`${model} error`])]
}
