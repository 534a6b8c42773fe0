import { matern12, matern32, sum } from '../kernel/index.js'
import { gaussian } from '../likelihood/gaussian.js'
import type { gaussianNoise } from '../likelihood/likelihood.js'
import { constant } from '../mean.js'
import { type Model, model } from '../model.js'
import { nearest } from '../process/nearest/nearest.js'
import type { closedForm, sequential } from '../process/process.js'
import { noisePriors, weakly } from './gp.js'
import { tablePreset } from './preset.js'

/** The medians are multiples of the variance of y, and of the columns' spread. Only on few rows do the priors matter. */
const term = (variance: number, lengthscale: number): Parameters<typeof matern12>[0] => ({
  variance: weakly(1, { to: 'variance', median: variance, deviation: 2 }),
  lengthscale: { ...weakly(1, { to: 'lengthscale', median: lengthscale, deviation: 2 }), perColumn: true },
})

/**
 * The model to try first on a map, or on any large data set of a few columns: `Process.nearest` with a learned level and
 * two kernels, a rough Matérn 1/2 and a smoother Matérn 3/2. Each has a lengthscale for each column, so one can follow the
 * broad pattern and the other the detail. Its parameters are in the data's units.
 *
 * @example await run(fit(Models.field(), { x: places, y: temperatures }))
 */
export const field: () => Model<1, typeof closedForm | typeof sequential | typeof gaussianNoise> = tablePreset(
  'field',
  {},
  () =>
    model(
      nearest(sum(matern12(term(1, 2)), matern32(term(1, 0.5))), { mean: constant() }),
      gaussian({ variance: weakly(0.1, { ...noisePriors.variance, median: 0.05, deviation: 2 }) }),
    ),
) as () => never
