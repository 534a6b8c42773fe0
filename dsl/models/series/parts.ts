// The kernels and the mean that a forecaster's candidates need beside the Matérns. Each reads the first column alone.
import { finiteNumber, listOf, optional, positiveNumber, wholeNumber } from '../../component/setting.js'
import { randomSigns } from '../../kernel/feature.js'
import { define } from '../../kernel/kernel.js'
import * as Mean from '../../mean.js'
import { unchanging } from '../../state-space/block.js'
import * as T from '../../tensor/index.js'
import type { Tensor } from '../../tensor/node.js'

/** variance·(t − centre)(t′ − centre): straight lines that cross 0 at the centre, whose slope has this variance. */
export const line = define({
  name: 'line',
  params: { variance: 1 },
  settings: { centre: optional(finiteNumber, 0) },
  perColumn: [],
  differentiable: true,
  value: (x, y, { variance, centre }) => T.mul(variance, T.sub(T.at(x, 0), centre), T.sub(T.at(y, 0), centre)),
  feature: (x, { variance, centre }, { random }) =>
    T.mul(T.sqrt(variance), T.sub(T.at(x, 0), centre), randomSigns(random)),
  stateSpace: ({ variance, centre }) => unchanging(variance, (time) => [T.sub(time, centre)]),
})

/**
 * variance·Σⱼ shareⱼ·cos(2π·orderⱼ·(t − t′)/period): waves of a period and of its harmonics. Unlike `Kernel.periodic` it has no
 * level of its own, and spends no state on a harmonic that the data lack.
 */
export const harmonics = define({
  name: 'harmonics',
  params: { variance: 1, period: 1 },
  settings: { orders: optional(listOf(wholeNumber(1)), [1]), shares: optional(listOf(positiveNumber), [1]) },
  perColumn: [],
  stationary: true,
  differentiable: true,
  period: 'period',
  value: (x, y, { variance, period, orders, shares }) => {
    const angle = T.mul(T.sub(T.at(x, 0), T.at(y, 0)), T.div(2 * Math.PI, period))
    return T.mul(
      variance,
      orders.reduce(
        (total, order, place) => T.add(total, T.mul(shares[place], T.cos(T.mul(order, angle)))),
        T.constant(0),
      ),
    )
  },
  feature: (x, { variance, period, orders, shares }, { random }) => {
    const turns = T.div(T.at(x, 0), period)
    const phases = T.add(T.mul(T.constant([...orders]), T.sub(turns, T.floor(turns))), random.uniform([orders.length]))
    return T.dot(T.sqrt(T.mul(2, variance, T.constant([...shares]))), T.cos(T.mul(2 * Math.PI, phases)))
  },
  // A cosine and a sine for each order, whose coefficients are independent and never change.
  stateSpace: ({ variance, period, orders, shares }, { epoch }) =>
    unchanging(variance, (time) => {
      const turns = T.div(T.sub(time, epoch), period)
      const twice = (values: readonly number[]): Tensor => T.constant(values.flatMap((value) => [value, value]))
      const lags = T.constant(orders.flatMap(() => [0, 0.25]))
      const phases = T.sub(T.mul(twice(orders), T.sub(turns, T.floor(turns))), lags)
      return [T.mul(T.sqrt(twice(shares)), T.cos(T.mul(2 * Math.PI, phases)))]
    }),
})

/** A level that moves by each of the `sizes` at its time. */
export const steps = Mean.define({
  name: 'steps',
  params: { level: 0, times: [0], sizes: [0] },
  value: (point, { level, times, sizes }) => T.add(level, T.dot(sizes, T.lessEqual(times, T.at(point, 0)))),
})
