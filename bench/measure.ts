// Makes one measurement on the built package, in a process of its own, and prints it as one line of JSON.
import type { Backend, Progress } from 'stochos'
import { type Column, cpuColumns } from './backends.js'

export interface Request {
  readonly workload: string
  readonly backend: Column
  /** In place of the workload's own number. */
  readonly rows?: number
  /** Time a prediction at this many points, and not the steps. */
  readonly points?: number
  /** Stop soon after the first step, whose time alone is then meant. */
  readonly firstOnly?: boolean
}

export interface Measurement {
  /** The median for one step, or for one prediction. */
  readonly ms: number
  /** From before the import to the end of the first step. */
  readonly firstStepMs: number
  /** The most resident memory, above that of the idle process with its data. */
  readonly peakMiB: number
  /** What the last step still holds, beyond that and the library's one copy of the data. */
  readonly heldMiB: number
}

const warmRuns = 3
const leastRuns = 3
const leastMs = 2500
/** Short runs are timed in stretches of about this length, as JAX's are in tens. Steps that report together then count in full. */
const stretchMs = 5

const request: Request = JSON.parse(process.argv[2])
const started = performance.now()
const [{ cpu, Optimizer }, { predictionWorkloads }] = await Promise.all([import('stochos'), import('./workloads.js')])
const backend: Backend =
  request.backend === 'tensorflow'
    ? (await import('stochos/tensorflow')).tensorflow()
    : cpu(cpuColumns[request.backend])
const workload = predictionWorkloads[request.workload]
const problem = workload.make(request.rows ?? workload.rows)

const residentMiB = (): number => {
  if (request.rows) globalThis.gc?.()
  return process.memoryUsage.rss() / 2 ** 20
}
const idleMiB = residentMiB()

/** When each run ended. */
const ends: number[] = []
const isEnough = (): boolean =>
  request.firstOnly || (ends.length >= warmRuns + leastRuns && ends[ends.length - 1] - ends[warmRuns - 1] > leastMs)

// The schedule is asked for its rate just before each step, so its first call past the start marks the end of the first.
let firstStepMs = NaN
const schedule = (progress: number): number => {
  if (progress > 0) firstStepMs ||= performance.now() - started
  return 1
}
const optimizer = Optimizer.adam({ rate: workload.rate, schedule })

let heldMiB = 0
if (request.points === undefined) {
  const controller = new AbortController()
  const onProgress = ({ elapsedMs }: Progress): void => {
    ends.push(elapsedMs)
    if (!isEnough()) return
    heldMiB = residentMiB() - idleMiB - (8 * problem.numbers) / 2 ** 20
    controller.abort()
  }
  await problem.fit({ backend, optimizer, onProgress, signal: controller.signal, steps: 1e6 })
} else {
  const predict = await problem.predictor(await problem.fit({ backend, optimizer, steps: 1 }), request.points, backend)
  while (!isEnough()) {
    await predict()
    ends.push(performance.now())
  }
}

const times: number[] = []
for (let first = warmRuns - 1, last = warmRuns; last < ends.length; last++) {
  if (ends[last] - ends[first] < stretchMs) continue
  times.push((ends[last] - ends[first]) / (last - first))
  first = last
}
times.sort((first, second) => first - second)
const measurement: Measurement = {
  ms: times[Math.floor(times.length / 2)],
  firstStepMs,
  peakMiB: process.resourceUsage().maxRSS / 2 ** 10 - idleMiB,
  heldMiB,
}
console.log(JSON.stringify(measurement))
