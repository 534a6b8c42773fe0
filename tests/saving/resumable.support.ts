import { fit, type FitOptions, Kernel, Likelihood, model, Models, Optimizer, Process, Tasks } from '../../src/index.js'

const x = Array.from({ length: 25 }, (_, row) => row / 5)
export const data = { x, y: x.map((value, row) => Math.sin(value) + 0.1 * (-1) ** row) }

type Options = Omit<FitOptions, 'objective'>

/** Fits that use all that a checkpoint must keep: minibatches, draws, a schedule, restarts and a stream. */
export const resumable = {
  adam: (options: Options, kernel = () => Kernel.rbf(), likelihood?: Likelihood) => {
    const stack = Models.dgp({ inputs: 1, layers: 2, inducing: 3, kernel, likelihood })
    return fit(stack, data, { steps: 12, batchSize: 10, optimizer: Optimizer.adam({ schedule: 'cosine' }), ...options })
  },
  lbfgs: (options: Options, kernel = () => Kernel.rbf(), likelihood = Likelihood.gaussian()) =>
    fit(model(Process.gp(kernel()), likelihood), data, {
      steps: 6,
      optimizer: Optimizer.lbfgs({ restarts: 1 }),
      ...options,
    }),
  'the default search': (options: Options) =>
    fit(model(Process.gp(Kernel.rbf()), Likelihood.gaussian()), data, options),
  tasks: (options: Options) =>
    fit(Models.np({ inputs: 1, width: 4 }), Tasks.draw(Models.curves({ kind: 'rbf' }), { total: 8 }), {
      steps: 12,
      batchSize: 2,
      ...options,
    }),
}
