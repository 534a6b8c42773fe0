// npm run bench:gpu [-- WORKLOAD…] [--shrink N] [--seconds S]: steps at GPU sizes on webgpu(). docs/webgpu.md has the method.
import { parseArgs } from 'node:util'
import { Optimizer, type Progress } from 'stochos'
import { webgpu } from 'stochos/webgpu'
import { gpuWorkloads } from './workloads.js'

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { shrink: { type: 'string', default: '1' }, seconds: { type: 'string', default: '5' } },
})
const [shrink, seconds] = [Number(values.shrink), Number(values.seconds)]
const names = Object.keys(gpuWorkloads)
if (positionals.some((name) => !names.includes(name)) || !(shrink >= 1 && seconds >= 0)) {
  console.error(`Choose workloads from ${names.join(', ')}; --shrink takes a number from 1, and --seconds one from 0.`)
  process.exit(1)
}

const backend = webgpu()
const adapter = await backend.adapter()
console.log(adapter)
if (adapter.software) console.log('This adapter is software: its times say nothing about a GPU.')

const leastSteps = 2
const rows: Record<string, object> = {}
for (const name of positionals.length > 0 ? positionals : names) {
  const { size: fullSize, rate, make } = gpuWorkloads[name]
  const size = Math.ceil(fullSize / shrink)
  const problem = make(size)

  // Several steps are reported in one go, and only the time of the last is its own.
  const marks: Progress[] = []
  const controller = new AbortController()
  let latest: Progress | undefined
  const mark = (): void => {
    if (latest && latest !== marks.at(-1)) marks.push(latest)
    if (marks.length > leastSteps && marks[marks.length - 1].elapsedMs - marks[0].elapsedMs > 1000 * seconds)
      controller.abort()
  }
  const onProgress = (progress: Progress): void => {
    latest = progress
    queueMicrotask(mark)
  }
  const optimizer = Optimizer.adam({ rate })
  await problem.fit({ backend, optimizer, steps: 1e6, onProgress, signal: controller.signal })
  if (!controller.signal.aborted) throw new Error(`The fit of ${name} ended before it had been timed.`)
  // The first fifth warms up.
  const [from, to] = [marks[Math.floor(marks.length / 5)], marks[marks.length - 1]]
  rows[name] = {
    size,
    'ms a step': Number(((to.elapsedMs - from.elapsedMs) / (to.step - from.step)).toPrecision(3)),
    'ms to compile and start': Math.round(marks[0].elapsedMs),
    objective: Number(to.value.toPrecision(5)),
  }
}
console.table(rows)
