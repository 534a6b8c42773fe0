import { addScaled, dot, lineSearch, type EvaluateLoss, type Loss } from './line-search.js'
import type { StopReason } from './optimizer.js'

/** One step, and the change that it made in the gradient. */
interface Curvature {
  readonly step: Float64Array
  readonly change: Float64Array
}

/** −H·gradient, by the two-loop recursion (Nocedal, 1980), with H the inverse Hessian that the pairs imply. */
const directionFrom = (gradient: Float64Array, pairs: readonly Curvature[]): Float64Array => {
  const newestFirst = pairs.toReversed()
  let direction: Float64Array = gradient.map((value) => -value)
  const weights = newestFirst.map(({ step, change }) => {
    const weight = dot(step, direction) / dot(step, change)
    direction = addScaled(direction, -weight, change)
    return weight
  })
  const [newest] = newestFirst
  const scale = newest ? dot(newest.step, newest.change) / dot(newest.change, newest.change) : 1
  direction = direction.map((value) => scale * value)
  pairs.forEach(({ step, change }, place) => {
    direction = addScaled(
      direction,
      weights[pairs.length - 1 - place] - dot(change, direction) / dot(step, change),
      step,
    )
  })
  return direction
}

const largest = (values: Float64Array): number => values.reduce((most, value) => Math.max(most, Math.abs(value)), 0)

export interface Descent {
  readonly steps: number
  readonly memory: number
  readonly tolerance: number
}

/** L-BFGS. It yields the point after each step, the last with the reason to stop. The loss never rises. */
export async function* descend(
  evaluate: EvaluateLoss,
  start: Loss,
  { steps, memory, tolerance }: Descent,
): AsyncGenerator<{ reached: Loss; stopReason?: StopReason }> {
  let reached = start
  let pairs: Curvature[] = []
  let smallGains = 0
  const advance = (): Promise<Loss | undefined> => {
    const direction = directionFrom(reached.gradient, pairs)
    // With no curvature known yet, the first trial moves no number by more than 1.
    const length = pairs.length > 0 ? 1 : 1 / Math.max(1e-3, largest(direction))
    return lineSearch(evaluate, reached, direction, length, 0.01 * tolerance * Math.max(1, Math.abs(reached.loss)))
  }

  for (let step = 1; step <= steps; step++) {
    const scale = Math.max(1, Math.abs(reached.loss))
    let next = largest(reached.gradient) > 0 ? await advance() : undefined
    if (!next && pairs.length > 0) {
      pairs = []
      next = await advance()
    }
    if (!next) {
      // Near a minimum a gradient g is worth about g², so below this the rest is lost in rounding.
      const flat = smallGains > 0 || largest(reached.gradient) <= Math.sqrt(tolerance) * scale
      return yield { reached, stopReason: flat ? 'converged' : 'stalled' }
    }
    const pair = {
      step: addScaled(next.point, -1, reached.point),
      change: addScaled(next.gradient, -1, reached.gradient),
    }
    if (dot(pair.step, pair.change) > 1e-10 * Math.sqrt(dot(pair.step, pair.step) * dot(pair.change, pair.change)))
      pairs = [...pairs, pair].slice(-memory)
    // One small gain can be a poor direction in a curved valley, so it takes two in a row.
    smallGains = reached.loss - next.loss <= tolerance * scale ? smallGains + 1 : 0
    reached = next
    if (smallGains === 2) return yield { reached, stopReason: 'converged' }
    yield { reached, stopReason: step === steps ? 'step limit' : undefined }
  }
}
