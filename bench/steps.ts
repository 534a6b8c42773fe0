// The part `steps`: one step of each workload, and the time to the end of the first, beside the peers and the machine's peak.
import type { Column } from './backends.js'
import { bestOf, measure, measurePeak, measurePeer, type Timing } from './processes.js'
import { print, type Table, tabulate } from './report.js'
import { workloads } from './workloads.js'

interface Row {
  readonly ours: Record<string, Timing & { readonly peakMiB: number }>
  readonly theirs: Record<string, Timing>
}

/** A later round repeats only the peers that were within this factor of the fastest, in either time. */
const closeFactor = 1.2

/** The peer `lapack` is written by hand, and is no library. */
const librariesOf = ({ theirs }: Row): string[] => Object.keys(theirs).filter((peer) => peer !== 'lapack')

const fastestOf = (row: Row, key: keyof Timing): number =>
  Math.min(...librariesOf(row).map((peer) => row.theirs[peer][key]))

/** A shared machine's speed drifts, so all take turns, and each keeps its best round. */
const measureRow = (workload: string, columns: readonly Column[], rounds: number, command?: string): Row => {
  const row: Row = { ours: {}, theirs: {} }
  const isClose = (peer: string): boolean =>
    (['ms', 'firstStepMs'] as const).some((key) => row.theirs[peer][key] <= closeFactor * fastestOf(row, key))
  for (let round = 0; round < rounds; round++) {
    for (const backend of columns) {
      // Each peer has two processes in a round, so the first step has two here too.
      const { firstStepMs } = measure({ workload, backend, firstOnly: true })
      const whole = measure({ workload, backend })
      const now = { ...whole, firstStepMs: Math.min(firstStepMs, whole.firstStepMs) }
      const before = row.ours[backend] ?? now
      row.ours[backend] = { ...bestOf([before, now]), peakMiB: Math.max(before.peakMiB, now.peakMiB) }
    }
    if (!command) continue
    for (const peer of round === 0 ? workloads[workload].peers : librariesOf(row).filter(isClose)) {
      const now = measurePeer(command, workload, peer)
      row.theirs[peer] = bestOf([row.theirs[peer] ?? now, now])
    }
  }
  return row
}

export const printSteps = async (
  chosen: readonly string[],
  columns: readonly Column[],
  rounds: number,
  command: string | undefined,
): Promise<void> => {
  const peakBefore = await measurePeak()
  const rows = tabulate(chosen, (workload) => measureRow(workload, columns, rounds, command))
  const peak = Math.max(peakBefore, await measurePeak())
  const tableOf = (cell: (row: Row, column: Column, workload: string) => number, names = chosen): Table<number> =>
    tabulate(names, (workload) => tabulate(columns, (column) => cell(rows[workload], column, workload)))

  for (const [key, title] of [
    ['ms', 'Median ms for one step'],
    ['firstStepMs', 'ms from the import to the end of the first step'],
  ] as const) {
    const timesOf = (all: Record<string, Timing>): Record<string, number> =>
      tabulate(Object.keys(all), (column) => all[column][key])
    print(
      title,
      tabulate(chosen, (workload) => timesOf({ ...rows[workload].ours, ...rows[workload].theirs })),
    )
    if (command)
      print(
        "The fastest library's time divided by ours",
        tableOf((row, column) => fastestOf(row, key) / row.ours[column][key]),
      )
  }
  print(
    'Peak MiB above the idle process',
    tableOf(({ ours }, column) => ours[column].peakMiB),
  )

  const counted = chosen.filter((workload) => workloads[workload].work)
  if (peak === 0 || counted.length === 0) return
  const shareOf = ({ ours }: Row, column: Column, workload: string): number => {
    const { flops = 0, bits = 64 } = workloads[workload].work ?? {}
    return (100 * flops) / (ours[column].ms * 1e6) / ((peak * 64) / bits)
  }
  const shares = tableOf(shareOf, counted)
  print(
    `Per cent of the machine's peak, which is ${peak.toFixed(0)} GFLOP/s in float64 and twice that in float32`,
    tabulate(counted, (workload) => ({ MFLOP: (workloads[workload].work?.flops ?? 0) / 1e6, ...shares[workload] })),
  )
}
