// What a state-space process keeps of its data: the rows in order, with their padding last, and the filter's last estimate.
import { placed } from '../gaussian/extension.js'
import * as T from '../tensor/index.js'
import type { Tensor } from '../tensor/node.js'
import { sizeOf } from '../tensor/shape.js'
import { mapTensors, tensorsOf } from '../tensor/vmap.js'
import { type Estimate, filter, guarded, ifSound, priorAt, withJitter } from './filter.js'
import { orderOf, picked, type Row, rowsAt, zipped } from './rows.js'
import { unpacked } from './state.js'
import type { System } from './system.js'

type Summary = Readonly<Record<string, Tensor>>

/** Rows in ascending order. Padding takes the last time, and so follows the real rows if it did before. */
const inOrder = (rows: Row): Row => {
  const last = T.max(T.where(rows.mask, rows.time, T.min(rows.time)))
  const time = T.where(rows.mask, rows.time, last)
  return picked({ ...rows, time }, orderOf(time))
}

/** The rows with any jitter, and the estimate that follows them, as one flat tensor. */
const filtered = (system: System, epoch: Tensor, start: Estimate, given: Row): [Row, Tensor] => {
  const rows = withJitter(system, epoch, given)
  const [last, { variance }] = filter(system, start, rows)
  const flat = T.concat(tensorsOf(last).map((part) => T.reshape(part, [sizeOf(part.shape)])))
  const checked = (value: Tensor): Tensor => ifSound(value, system, epoch, rows, variance)
  return [{ ...rows, noise: checked(rows.noise) }, checked(flat)]
}

export const rowsIn = ({ time, derivative, value, noise, mask }: Summary): Row => ({
  time,
  value,
  noise,
  mask,
  ...(derivative && { derivative }),
})

export const lastEstimateIn = (system: System, { last, epoch }: Summary): Estimate => {
  const like = priorAt(system, epoch)
  const parts = unpacked(
    last,
    tensorsOf(like).map(({ shape }) => sizeOf(shape)),
  ).values()
  return mapTensors(like, ({ shape }) => T.reshape(parts.next().value as Tensor, shape))
}

/** `systemAt` makes the system for an epoch. That is the first time, and the estimate means something only beside it. */
export const summaryOf = (systemAt: (epoch: Tensor) => System, given: Row): Summary => {
  const sorted = inOrder(given)
  const epoch = T.at(sorted.time, 0)
  const system = systemAt(epoch)
  const [rows, last] = filtered(system, epoch, priorAt(system, epoch), sorted)
  return { ...rows, epoch, last }
}

/** The summary with further rows, which the filter takes from its last estimate. The program fails if one is earlier than that. */
export const extendedSummary = (system: System, summary: Summary, added: Row, capacity: number): Summary => {
  const [start, sorted] = [lastEstimateIn(system, summary), inOrder(added)]
  const [rows, last] = filtered(system, summary.epoch, start, sorted)
  const placement = { start: T.sum(summary.mask), count: T.sum(rows.mask), size: capacity }
  const earlier = rowsIn(summary)
  const padded = capacity === earlier.time.shape[0] ? earlier : rowsAt(earlier, T.iota(capacity))
  const all = zipped(padded, rows, (first, second) => placed(first, second, placement))
  const isLater = T.lessEqual(start.time, T.at(rows.time, 0))
  return {
    ...all,
    time: T.where(all.mask, all.time, T.at(last, 0)),
    epoch: summary.epoch,
    last: guarded(last, isLater, 'the order of the added rows', 'Condition on all the rows at once'),
  }
}
