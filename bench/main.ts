// npm run bench -- [steps] [predictions] [serving] [growth] [WORKLOAD…] [--backends A,B] [--peers COMMAND] [--python PYTHON]
// [--rounds N]. docs/performance.md has the method.
import { availableParallelism, cpus } from 'node:os'
import { parseArgs } from 'node:util'
import { cpu } from 'stochos'
import { tensorflow } from 'stochos/tensorflow'
import { type Column, cpuColumns } from './backends.js'
import { measure, measureOnePoint } from './processes.js'
import { print, type Table, tabulate } from './report.js'
import { measureServing } from './serving/load.js'
import { printSteps } from './steps.js'
import { predictionWorkloads, workloads } from './workloads.js'

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    backends: { type: 'string' },
    peers: { type: 'string' },
    python: { type: 'string' },
    rounds: { type: 'string', default: '1' },
  },
})

const requireAmong = (what: string, given: readonly string[], known: readonly string[]): void => {
  const unknown = given.find((name) => !known.includes(name))
  if (unknown === undefined) return
  console.error(`There is no ${what} ${unknown}. Choose from ${known.join(', ')}.`)
  process.exit(1)
}

const [allParts, allWorkloads] = [['steps', 'predictions', 'serving', 'growth'], Object.keys(predictionWorkloads)]
requireAmong('part or workload', positionals, [...allParts, ...allWorkloads])
const chosenOf = (all: string[]): string[] =>
  all.some((name) => positionals.includes(name)) ? all.filter((name) => positionals.includes(name)) : all
const [parts, chosen] = [chosenOf(allParts), chosenOf(allWorkloads)]
const exactGps = chosen.filter((workload) => workload.startsWith('gp-'))
const roundCount = Math.max(1, Number(values.rounds) || 1)

const wanted = values.backends?.split(',')
requireAmong('backend', wanted ?? [], [...Object.keys(cpuColumns), 'tensorflow'])
const isWanted = (column: string): boolean => wanted?.includes(column) ?? true

console.log(`${cpus()[0].model}, ${availableParallelism()} cores, Node ${process.version}`)
const backends: Column[] = []
for (const column of (Object.keys(cpuColumns) as (keyof typeof cpuColumns)[]).filter(isWanted)) {
  const backend = cpu(cpuColumns[column])
  const [code, library] = [await backend.instructionSet(), await backend.linearAlgebra()]
  const isAbsent = (column === 'native' && code === 'WebAssembly') || (column === 'blas' && library === code)
  console.log(`${column}: ${isAbsent ? 'it cannot run here' : `${code}, with matrix work in ${library}`}`)
  if (!isAbsent) backends.push(column)
}
if (isWanted('tensorflow')) {
  const device = await tensorflow()
    .device()
    .catch(() => undefined)
  console.log(`tensorflow: ${device ? JSON.stringify(device) : 'not installed'}`)
  if (device) backends.push('tensorflow')
}

const printPredictions = (python: string | undefined): void => {
  const table = tabulate(chosen, (workload) => {
    const rounds = Array.from({ length: roundCount }, (): Record<string, number> => ({
      ...tabulate(backends, (backend) => measure({ workload, backend, points: 1 }).ms),
      ...(python && exactGps.includes(workload) && measureOnePoint(python, workload)),
    }))
    return tabulate(Object.keys(rounds[0]), (column) => Math.min(...rounds.map((round) => round[column])))
  })
  print('Median ms to predict one point from a fitted model', table)
}

const printServing = async (): Promise<void> => {
  const table: Table<number> = {}
  for (const workload of exactGps)
    for (const [phase, figures] of Object.entries(await measureServing(workloads[workload])))
      table[`${workload}, ${phase}`] = figures
  print('The example service, with 64 clients that each ask for one point after another', table)
}

/** The smaller size of each pair. */
const growing: Readonly<Record<string, { rows: number } | { points: number }>> = {
  'gp-500': { rows: 500 },
  svgp: { rows: 100_000 },
  dvip: { rows: 100_000 },
  dknp: { points: 1000 },
}

const printGrowth = (): void => {
  const rows = chosen.flatMap((workload) =>
    Object.entries(growing[workload] ?? {}).flatMap(([unit, size]) =>
      [size, 10 * size].map((count) => {
        const { ms, heldMiB } = measure({ workload, backend: 'default', [unit]: count })
        return [
          `${workload.split('-')[0]}, ${count} ${unit}`,
          unit === 'rows' ? { 'ms a step': ms, 'MiB beside the data': heldMiB } : { 'ms to predict': ms },
        ]
      }),
    ),
  )
  print('Ten times the size, on cpu()', Object.fromEntries(rows))
}

const stepped = chosen.filter((workload) => workload in workloads)
if (parts.includes('steps')) await printSteps(stepped, backends, roundCount, values.peers)
if (parts.includes('predictions')) printPredictions(values.python)
if (parts.includes('serving')) await printServing()
if (parts.includes('growth')) printGrowth()
