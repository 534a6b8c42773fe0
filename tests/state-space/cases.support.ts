import type { Param } from '../../src/index.js'
import { Kernel, Likelihood, Mean, model, Process } from '../../src/index.js'
import { range } from '../../dsl/tensor/shape.js'

/** Uneven, unsorted and partly repeated times between 0 and 10. */
export const times = range(23).map((row) => ((row % 19) * 6.180339887) % 10)
export const values = times.map((time, row) => Math.sin(time) + 0.2 * time + 0.3 * Math.cos(7 * row))
export const data = { x: times, y: values }

/** Before, among, on and after the times, unsorted and with a repeat. */
export const asked = [4.4, -1.5, times[3], 12, 0, 7.25, 4.4, Math.max(...times), 10.5]
export const later = [12, Math.max(...times), 10.5, 12]

export const kernels: Record<string, () => Kernel> = {
  matern12: () => Kernel.matern12({ variance: 1.5, lengthscale: 2 }),
  matern32: () => Kernel.matern32({ variance: 1.5, lengthscale: [2] }),
  matern52: () => Kernel.matern52({ variance: 0.7, lengthscale: 3 }),
  'a constant, a line and white': () => Kernel.sum(Kernel.constant(), Kernel.linear(), Kernel.white({ variance: 0.2 })),
  'Brownian motions that begin among the times': () =>
    Kernel.sum(Kernel.brownian({ origin: 1 }), Kernel.integratedBrownian({ origin: 2, variance: 0.3 })),
  'oscillators that are under-, critically and over-damped': () =>
    Kernel.sum(...[0.2, 1, 3].map((damping) => Kernel.oscillator({ period: 4, damping }))),
  'a changing season': () =>
    Kernel.product(Kernel.periodic({ period: 2.3, lengthscale: 1.2 }), Kernel.matern12({ lengthscale: 9 })),
  'a product of Matérns': () =>
    Kernel.product(Kernel.matern32({ lengthscale: 9 }), Kernel.matern12({ lengthscale: 4 })),
  'a scaled product of sums': () =>
    Kernel.scale(0.5)(
      Kernel.product(
        Kernel.sum(Kernel.brownian({ origin: -2 }), Kernel.linear({ variance: 0.1 })),
        Kernel.sum(Kernel.matern12(), Kernel.constant()),
      ),
    ),
  'a change point': () =>
    Kernel.changePoint(Kernel.matern32(), Kernel.select([0])(Kernel.matern12()), { location: 5, width: 0.5 }),
}

/** The same kernel as a state-space process and as the dense GP, which is the reference. */
export const pairOf = (
  kernel: Kernel,
  noise: number | Param = 0.1,
  mean: Mean = Mean.linear({ slope: [0.1], intercept: 0.2 }),
) => {
  const likelihood = Likelihood.gaussian({ variance: noise })
  return [
    model(Process.stateSpace(kernel, { mean }), likelihood),
    model(Process.gp(kernel, { mean }), likelihood),
  ] as const
}
