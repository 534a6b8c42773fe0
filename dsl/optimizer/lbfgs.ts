import { numberWhere, optional, positiveNumber, type ValuesOf, wholeNumber } from '../component/setting.js'
import type { EvaluateLoss, Loss } from './line-search.js'
import { define, type Iterate, type Optimizer, type StopReason } from './optimizer.js'
import { descend } from './quasi-newton.js'

export interface LbfgsOptions {
  /** Further runs from random starts near the given one; the best is kept. Default 0. */
  readonly restarts?: number
  /** The standard deviation of a restart's shift to each unconstrained number, such as a log lengthscale. Default 1. */
  readonly spread?: number
  /** The steps that the curvature is estimated from. Default 20. */
  readonly memory?: number
  /** It has converged when steps gain less than this share of the objective. Default 1e-9 (1e-6 in float32). */
  readonly tolerance?: number
}

const settings = {
  restarts: optional(wholeNumber(0), 0),
  spread: optional(positiveNumber, 1),
  memory: optional(wholeNumber(1), 20),
  tolerance: optional(numberWhere('a number, 0 or more', (value) => value >= 0)),
}

export type LbfgsSettings = ValuesOf<typeof settings>

const defaultTolerance = { float64: 1e-9, float32: 1e-6 }

const negated = (values: Float64Array): Float64Array => values.map((value) => -value)

/** A fit maximises, and the method is written for a loss, as in the textbooks. */
const asLoss = ({ point, value, gradient }: Iterate): Loss => ({ point, loss: -value, gradient: negated(gradient) })

/** L-BFGS with a strong Wolfe line search, which backs off from points where the objective cannot be computed. */
export const lbfgs: (options?: LbfgsOptions) => Optimizer = define({
  name: 'lbfgs',
  settings,
  starts: ({ restarts }) => restarts + 1,
  async *search({ start, evaluate, steps, precision, draws }, { restarts, spread, memory, tolerance }) {
    const evaluateLoss: EvaluateLoss = (point) => evaluate(point).then((found) => found && asLoss(found))
    const descent = { steps, memory, tolerance: tolerance ?? defaultTolerance[precision] }
    let best: { value: number; stopReason?: StopReason } = start
    for (let restart = 0; restart <= restarts; restart++) {
      const from = restart === 0 ? start : await evaluate(start.point.map((value) => value + spread * draws.normal()))
      for await (const { reached, stopReason } of from ? descend(evaluateLoss, asLoss(from), descent) : []) {
        const value = -reached.loss
        if (value >= best.value) best = { value, stopReason }
        // The fit's reason to stop is that of its best start.
        yield {
          point: reached.point,
          value,
          stopReason: restart === restarts ? stopReason && best.stopReason : undefined,
        }
      }
    }
    return best.stopReason
  },
})
