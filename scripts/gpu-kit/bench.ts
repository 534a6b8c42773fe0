// npm run bench:gpu [-- WORKLOAD…] [--shrink N] [--seconds S] [--profile] [--json FILE]: steps at GPU sizes on webgpu().
// docs/webgpu.md has the method.
import { writeFileSync } from 'node:fs'
import { parseArgs } from 'node:util'
import { type Backend, Optimizer, type Progress } from 'stochos'
import { webgpu } from 'stochos/webgpu'
import { numberBytes } from '../../src/backends/webgpu/address.js'
import { totalCost } from '../../src/backends/webgpu/dispatch.js'
import { place } from '../../src/backends/webgpu/place.js'
import { print } from '../../src/backends/webgpu/print.js'
import type { Program } from '../../src/compiler/program.js'
import { type TimedDispatch, timingDevice } from './timing-device.js'
import { gpuWorkloads, type Problem } from '../../bench/workloads.js'

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    shrink: { type: 'string', default: '1' },
    seconds: { type: 'string', default: '5' },
    profile: { type: 'boolean', default: false },
    json: { type: 'string' },
  },
})
const [shrink, seconds] = [Number(values.shrink), Number(values.seconds)]
const names = Object.keys(gpuWorkloads)
if (positionals.some((name) => !names.includes(name)) || !(shrink >= 1 && seconds >= 0)) {
  console.error(`Choose workloads from ${names.join(', ')}; --shrink takes a number from 1, and --seconds one from 0.`)
  process.exit(1)
}

const timing = values.profile ? await timingDevice() : undefined
const gpu = webgpu({ device: timing?.device })
const adapter = await gpu.adapter()
console.log(adapter)
if (adapter.software) console.log('This adapter is software: its times say nothing about a GPU.')

/** The program of a step, and the numbers that the host has sent so far. */
const seen: { step?: Program; sent: number } = { sent: 0 }
const backend: Backend = {
  ...gpu,
  compile: async (program) => {
    if (Object.keys(program.updates).length > 0) seen.step = program
    const executable = await gpu.compile(program)
    const write = (name: string, data: Float64Array): void => {
      seen.sent += data.length
      executable.write(name, data)
    }
    return Object.create(executable, { write: { value: write } })
  },
}

type Mark = Progress & { readonly sent: number; readonly dispatched: number }
const leastSteps = 2

/** Fits for `seconds`, and gives the progress at the end of each queue of steps, whose time alone is its own. */
const timeSteps = async (problem: Problem, rate: number): Promise<Mark[]> => {
  const marks: Mark[] = []
  const controller = new AbortController()
  let latest: Mark | undefined
  const mark = (): void => {
    if (latest && latest !== marks.at(-1)) marks.push(latest)
    if (marks.length > leastSteps && marks[marks.length - 1].elapsedMs - marks[0].elapsedMs > 1000 * seconds)
      controller.abort()
  }
  const onProgress = (progress: Progress): void => {
    latest = { ...progress, sent: seen.sent, dispatched: timing?.count() ?? 0 }
    queueMicrotask(mark)
  }
  await problem.fit({ backend, optimizer: Optimizer.adam({ rate }), steps: 1e6, onProgress, signal: controller.signal })
  if (!controller.signal.aborted) throw new Error('The fit ended before it had been timed.')
  return marks
}

const rounded = (value: number, digits: number = 3): number => Number(value.toPrecision(digits))

const msByKind = (timed: readonly TimedDispatch[]): Record<string, number> => {
  const totals = new Map<string, number>()
  for (const { kind, microseconds } of timed) totals.set(kind, (totals.get(kind) ?? 0) + microseconds)
  return Object.fromEntries([...totals].map(([kind, total]) => [kind, rounded(total / 1000)]))
}

const steps: Record<string, object> = {}
const kinds: Record<string, object> = {}
const timedDispatches: Record<string, TimedDispatch[]> = {}
for (const name of positionals.length > 0 ? positionals : names) {
  const { size: fullSize, rate, make } = gpuWorkloads[name]
  const size = Math.ceil(fullSize / shrink)
  const marks = await timeSteps(make(size), rate)
  // The first fifth warms up.
  const [from, to] = [marks[Math.floor(marks.length / 5)], marks[marks.length - 1]]
  const submissions = seen.step ? [...print(place(seen.step, adapter.limitBytes)).submissions()] : []
  const dispatches = submissions.flatMap((submission) => submission.dispatches)
  const { flops, numbers } = totalCost(dispatches)
  steps[name] = {
    size,
    'ms a step': rounded((to.elapsedMs - from.elapsedMs) / (to.step - from.step)),
    'ms to compile and start': Math.round(marks[0].elapsedMs),
    objective: rounded(to.value, 5),
    dispatches: dispatches.length,
    GFLOP: rounded(flops / 1e9),
    'MB moved': rounded((numbers * numberBytes) / 1e6),
    'kB sent': rounded(((to.sent - from.sent) * numberBytes) / (to.step - from.step) / 1e3),
  }
  if (timing) {
    timedDispatches[name] = await timing.timesOf(to.dispatched - dispatches.length, to.dispatched)
    kinds[name] = msByKind(timedDispatches[name])
  }
  if (values.json) writeFileSync(values.json, JSON.stringify({ adapter, steps, msByKind: kinds, timedDispatches }))
}
console.table(steps)
if (timing) {
  console.log('The ms of a step in each kind of dispatch:')
  console.table(kinds)
}
