// The CPU time and peak memory of `readCsv` on a million rows, each file in a process of its own.
import { execFileSync } from 'node:child_process'
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'

const rows = 1_000_000
const inputsOf = (row: number): string[] => [1, 2, 3, 4].map((column) => (50 + 50 * Math.sin(row * column)).toFixed(3))

const files: Record<string, [header: string, line: (row: number) => string]> = {
  numbers: ['a,b,c,d,y', (row) => `${inputsOf(row)},${Math.cos(row).toFixed(6)}`],
  'quoted labels': ['"id","a","b","c","d","y"', (row) => `"${row}",${inputsOf(row)},"${row % 3 ? 'cat' : 'dog'}"`],
}

const measure = `
  import { run } from 'stochos'
  import { readCsv } from 'stochos/files'
  const { y } = await run(readCsv(process.argv[1], { x: ['a', 'b', 'c', 'd'], y: 'y' }))
  const { userCPUTime, systemCPUTime, maxRSS } = process.resourceUsage()
  console.log(y.length, 'rows,', ((userCPUTime + systemCPUTime) / 1e6).toFixed(1), 's of CPU,', maxRSS >> 10, 'MiB')`

const folder = mkdtempSync(join(tmpdir(), 'stochos-csv-'))
try {
  for (const [name, [header, line]] of Object.entries(files)) {
    const path = join(folder, 'rows.csv')
    writeFileSync(path, [header, ...Array.from({ length: rows }, (_, row) => line(row))].join('\n'))
    console.log(`${name}: ${execFileSync(process.execPath, ['--input-type=module', '-e', measure, path])}`.trim())
  }
} finally {
  rmSync(folder, { recursive: true })
}
