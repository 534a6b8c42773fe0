import { numberWhere, optional, positiveNumber, satisfying, type ValuesOf, wholeNumber } from '../component/setting.js'
import { failure } from '../errors.js'
import * as T from '../tensor/index.js'
import { quote } from '../wording.js'
import { define, type Optimizer } from './optimizer.js'

/** From the share of the steps that is done, in [0, 1), the factor on the rate. */
export type Schedule = (progress: number) => number

const schedules = {
  constant: () => 1,
  linear: (progress) => 1 - progress,
  cosine: (progress) => 0.5 + 0.5 * Math.cos(Math.PI * progress),
} satisfies Record<string, Schedule>

export interface AdamOptions {
  /** Default 0.01. */
  readonly rate?: number
  /** Default 'constant'. 'linear' and 'cosine' fall to 0 over the fit. */
  readonly schedule?: keyof typeof schedules | Schedule
  /** Steps over which the rate first rises from 0. Default 0. */
  readonly warmup?: number
  /** The largest Euclidean norm of the whole gradient. Default: no limit. */
  readonly clip?: number
  /** The decay of the running mean of the gradient. Default 0.9. */
  readonly beta1?: number
  /** The decay of the running mean of its square. Default 0.999. */
  readonly beta2?: number
  /** Default 1e-8. */
  readonly epsilon?: number
}

const decay = numberWhere('a number from 0 to below 1', (value) => value >= 0 && value < 1)

const settings = {
  rate: optional(positiveNumber, 0.01),
  schedule: optional(
    satisfying<NonNullable<AdamOptions['schedule']>>(
      `a function or one of ${Object.keys(schedules).join(', ')}`,
      (value) => typeof value === 'function' || Object.keys(schedules).includes(value as string),
    ),
    'constant',
  ),
  warmup: optional(wholeNumber(0), 0),
  clip: optional(positiveNumber),
  beta1: optional(decay, 0.9),
  beta2: optional(decay, 0.999),
  epsilon: optional(positiveNumber, 1e-8),
}

export type AdamSettings = ValuesOf<typeof settings>

const factorAt = (schedule: AdamSettings['schedule'], progress: number): number => {
  const factor = (typeof schedule === 'function' ? schedule : schedules[schedule])(progress)
  if (Number.isFinite(factor) && factor >= 0) return factor
  throw failure('OptionError', {
    place: 'optimizer.schedule',
    problem: `it returned ${quote(factor)} at ${progress}`,
    remedy: 'Return a number, 0 or more',
  })
}

/** Adam (Kingma and Ba, 2015). Its whole step runs on the backend. */
export const adam: (options?: AdamOptions) => Optimizer = define({
  name: 'adam',
  settings,
  // Checkpoints hold the state under these names.
  state: ['mean gradient', 'mean squared gradient'],
  // The bias corrections at step t, counted from 1: rate/(1 − β₁ᵗ) and 1/√(1 − β₂ᵗ).
  coefficients: ({ step, steps }, { rate, schedule, warmup, beta1, beta2 }) => {
    const scheduled = rate * factorAt(schedule, step / steps) * Math.min(1, (step + 1) / Math.max(1, warmup))
    return { rate: scheduled / (1 - beta1 ** (step + 1)), correction: 1 / Math.sqrt(1 - beta2 ** (step + 1)) }
  },
  update: ({ point, gradient, gradientNorm, state, coefficients }, { clip, beta1, beta2, epsilon }) => {
    const clipped = T.mul(gradient, clip === undefined ? 1 : T.div(clip, T.maximum(gradientNorm, clip)))
    const mean = T.add(T.mul(beta1, state['mean gradient']), T.mul(1 - beta1, clipped))
    const meanSquare = T.add(T.mul(beta2, state['mean squared gradient']), T.mul(1 - beta2, T.square(clipped)))
    const scale = T.add(T.mul(T.sqrt(meanSquare), coefficients.correction), epsilon)
    return {
      point: T.add(point, T.div(T.mul(coefficients.rate, mean), scale)),
      state: { 'mean gradient': mean, 'mean squared gradient': meanSquare },
    }
  },
})
