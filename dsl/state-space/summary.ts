// What a state-space process keeps of its data: the rows in the order of their times, and the filter's last estimate.
import { placed } from '../gaussian/extension.js'
import { guarded } from '../tensor/factorize.js'
import * as T from '../tensor/index.js'
import type { Tensor } from '../tensor/node.js'
import { sizeOf } from '../tensor/shape.js'
import { mapTensors, tensorsOf } from '../tensor/vmap.js'
import { type Estimate, filter, ifDefinite, priorAt, withJitter } from './filter.js'
import { countOf, concatenated, orderOf, picked, type Row, rowsAt, unobserved, zipped } from './rows.js'
import { unpacked } from './state.js'
import type { System } from './system.js'

type Summary = Readonly<Record<string, Tensor>>

/** Rows in ascending order. Padding follows the real ones, at the last time. */
const inOrder = (rows: Row): Row => {
  const last = T.max(T.where(rows.mask, rows.time, T.min(rows.time)))
  const time = T.where(rows.mask, rows.time, last)
  return picked({ ...rows, time }, orderOf(rows.time, rows.mask))
}

/** The rows with any jitter, and the estimate that follows them, as one flat tensor. */
const filtered = (system: System, epoch: Tensor, start: Estimate, given: Row): [Row, Tensor] => {
  const rows = withJitter(system, epoch, given)
  const [last, { variance }] = filter(system, start, rows)
  const flat = T.concat(tensorsOf(last).map((part) => T.reshape(part, [sizeOf(part.shape)])))
  const checked = (value: Tensor): Tensor => ifDefinite(value, system, epoch, rows, variance)
  return [{ ...rows, noise: checked(rows.noise) }, checked(flat)]
}

/** Rows that were added later are kept apart, under keys with this prefix, so that adding one copies none of the first. */
const later = 'later '

const rowsUnder = (prefix: string, summary: Summary): Row => {
  const [time, value, noise, mask, derivative] = ['time', 'value', 'noise', 'mask', 'derivative'].map(
    (key) => summary[prefix + key],
  )
  return { time, value, noise, mask, ...(derivative && { derivative }) }
}

export const rowsIn = (summary: Summary): Row =>
  summary[`${later}time`] ? concatenated(rowsUnder('', summary), rowsUnder(later, summary)) : rowsUnder('', summary)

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

/** The room for later rows: all the capacity that the first ones can have left, if up to 1/32 of those, or 40, are padding. */
const roomFor = (capacity: number, first: number): number => capacity - first + Math.ceil(first / 32) + 40

/**
 * The summary with further rows, which the filter takes from its last estimate. The program fails if one is earlier than
 * that, or if they have no room.
 */
export const extendedSummary = (system: System, summary: Summary, added: Row, capacity: number): Summary => {
  const [start, sorted] = [lastEstimateIn(system, summary), inOrder(added)]
  const [rows, last] = filtered(system, summary.epoch, start, sorted)
  const size = roomFor(capacity, countOf(rowsUnder('', summary)))
  const earlier = summary[`${later}time`]
    ? rowsAt(rowsUnder(later, summary), T.iota(size))
    : unobserved({ time: T.zeros([size]) })
  const placement = { start: T.sum(earlier.mask), count: T.sum(rows.mask), size }
  const all = zipped(earlier, rows, (first, second) => placed(first, second, placement))
  const fields = Object.entries({ ...all, time: T.where(all.mask, all.time, T.max(rows.time)) })
  const fits = T.mul(
    T.lessEqual(start.time, T.at(rows.time, 0)),
    T.lessEqual(T.add(placement.start, placement.count), size),
  )
  return {
    ...summary,
    ...Object.fromEntries(fields.map(([key, field]) => [later + key, field])),
    last: guarded(last, fits, 'the place of the added rows', 'Condition on all the rows at once'),
  }
}
