import { drawsFor } from '../../src/draws.js'

export const range = <Value>(count: number, at: (place: number) => Value): Value[] =>
  Array.from({ length: count }, (_, place) => at(place))

export const rmse = (found: readonly number[], truth: readonly number[]): number =>
  Math.sqrt(found.reduce((total, value, place) => total + (value - truth[place]) ** 2, 0) / found.length)

export const seeded = (seed: number) => drawsFor(seed, 'test data')

/** A function at some points, with seeded Gaussian noise of this deviation. */
export const observed = <X>(x: X[], truth: (point: X) => number, deviation: number, seed = 1) => {
  const draws = seeded(seed)
  return { x, y: x.map((point) => truth(point) + deviation * draws.normal()) }
}
