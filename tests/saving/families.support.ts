import { pipe } from 'fp-ts/lib/function.js'
import {
  condition,
  fit,
  type Fitted,
  Implicit,
  Kernel,
  Likelihood,
  Mean,
  model,
  Models,
  Network,
  Param,
  Prior,
  Process,
  run,
  Tasks,
} from '../../src/index.js'

const x = [-1.7, -0.9, -0.2, 0.4, 1.3, 2.1]
const curve = { x, y: [-0.8, -1.1, 0.1, 0.3, 1.2, 0.5] }
const briefly = { steps: 3, seed: 7 }
const shared = Param.positive(0.7, { name: 'shared', prior: Prior.logNormal(), bounds: [0.01, Infinity] })
const small = { inputs: 1, width: 4, fourier: { count: 2, highest: 5 } }

const neural = async (subject: Parameters<typeof fit>[0]) =>
  run(
    condition(await run(fit(subject, Tasks.split([curve], { context: [1, 3] }), { ...briefly, batchSize: 2 })), curve),
  )

/** One small fitted model of each family. All take one input. */
export const families: Record<string, () => Promise<Fitted<number>>> = {
  'exact-gp': () => {
    const deep = pipe(Kernel.rbf({ lengthscale: shared }), Kernel.warp(Network.mlp({ hidden: [3], outputs: 2 })))
    const kernel = pipe(
      Kernel.sum(deep, Kernel.matern32({ lengthscale: shared })),
      Kernel.coregionalize({ outputs: 2 }),
    )
    const pair = model(Process.gp(kernel, { mean: Mean.linear() }), Likelihood.gaussian(), { standardize: true })
    const y = curve.y.map((value, row) => [value, row === 2 ? null : 10 - value])
    return run(fit(pair, { x, y, noise: x.map((_, row) => [row === 0 ? 0.5 : null, null]) }, briefly))
  },
  'moment-matched': () =>
    run(
      fit(
        model(Process.momentMatched(Implicit.randomFeatures({ features: 5 }), { functions: 4 }), Likelihood.gaussian()),
        curve,
        briefly,
      ),
    ),
  'sparse-counts': () => {
    const process = Process.sparse(Kernel.matern52(), { inducing: [-1, 0, 2], learnInducing: false })
    return run(fit(model(process, Likelihood.poisson(), { standardize: true }), { x, y: [0, 1, 4, 2, 0, 7] }, briefly))
  },
  dvip: () =>
    run(
      fit(
        Models.dvip({ inputs: 1, layers: 2, functions: 3, prior: () => Implicit.bayesianNetwork({ hidden: [2] }) }),
        curve,
        briefly,
      ),
    ),
  'deep-gp-classifier': () =>
    run(
      fit(
        Models.dgp({ inputs: 1, layers: 2, inducing: 3, likelihood: Likelihood.multiclass({ classes: 3 }) }),
        { x, y: [0, 0, 1, 2, 2, 1] },
        briefly,
      ),
    ),
  dknp: () => neural(Models.dknp({ ...small, heads: 2, rank: 2 })),
  np: () => neural(Models.np(small)),
  bnp: () => neural(Models.bnp(small)),
}

export const askedAt = [-2, 0.1, 1.5]
