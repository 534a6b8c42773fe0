import type { EvaluateLoss, Loss } from './line-search.js'

export type LossFunction = (point: Float64Array) => Loss

/** Σ 100·(xᵢ₊₁ − xᵢ²)² + (1 − xᵢ)², which is 0 where every coordinate is 1. */
export const rosenbrock: LossFunction = (point) => {
  const gradient = new Float64Array(point.length)
  let loss = 0
  for (let place = 0; place + 1 < point.length; place++) {
    const [valley, along] = [point[place + 1] - point[place] ** 2, 1 - point[place]]
    loss += 100 * valley ** 2 + along ** 2
    gradient[place] -= 400 * point[place] * valley + 2 * along
    gradient[place + 1] += 200 * valley
  }
  return { point, loss, gradient }
}

/** ½·Σ curvatureᵢ·xᵢ² */
export const bowl =
  (...curvatures: number[]): LossFunction =>
  (point) => ({
    point,
    loss: point.reduce((total, value, place) => total + 0.5 * curvatures[place] * value ** 2, 0),
    gradient: point.map((value, place) => curvatures[place] * value),
  })

/** An evaluation that fails outside the allowed region, and the points that it was asked about. */
export const recorded = (
  loss: LossFunction,
  allowed: (point: Float64Array) => boolean = () => true,
): { evaluate: EvaluateLoss; asked: Float64Array[] } => {
  const asked: Float64Array[] = []
  const evaluate: EvaluateLoss = async (point) => {
    asked.push(point)
    return allowed(point) ? loss(point) : undefined
  }
  return { evaluate, asked }
}
