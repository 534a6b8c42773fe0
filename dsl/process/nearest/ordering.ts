import type { Pausable } from '../../pausable.js'

/** A point's coordinates, in which distance says how alike the kernel finds two points. */
export type Place = readonly number[]

/**
 * The numbers of some places, from coarse to fine, so that every beginning of the order covers the region evenly, as
 * the max–min order does (Guinness, 2018). A box gives up the place nearest its centre, and is then halved across its
 * longest side. A place comes the earlier, the farther it lies from those that the boxes around it gave up.
 */
export function* coarseToFine(places: readonly Place[]): Pausable<Int32Array> {
  const order = Int32Array.from(places.keys())
  const gaps = new Float64Array(places.length).fill(Number.MAX_VALUE)
  const swap = (first: number, second: number): void => {
    const kept = order[first]
    order[first] = order[second]
    order[second] = kept
  }
  const boxes = places.length > 1 ? [[0, places.length]] : []
  for (let box = boxes.pop(); box; box = boxes.pop()) {
    const [from, to] = box
    if (to - from > 256) yield
    const { centre, sides } = boxOf(places, order.subarray(from, to))
    const longest = sides.indexOf(Math.max(...sides))
    let [nearest, least] = [from, Infinity]
    for (let place = from; place < to; place++) {
      const distance = squaredDistance(places[order[place]], centre)
      if (distance < least) [nearest, least] = [place, distance]
    }
    swap(from, nearest)
    let middle = from + 1
    for (let place = middle; place < to; place++) {
      const one = order[place]
      gaps[one] = Math.min(gaps[one], squaredDistance(places[one], places[order[from]]))
      if (places[one][longest] < centre[longest]) swap(place, middle++)
    }
    // Repeats of one place cannot be halved.
    if (sides[longest] === 0) continue
    for (const half of [
      [from + 1, middle],
      [middle, to],
    ])
      if (half[1] - half[0] > 1) boxes.push(half)
  }
  yield
  return order.sort((first, second) => gaps[second] - gaps[first] || first - second)
}

/** Over the axes of `second`. The k-d tree passes as `first` an array that it reuses, which is as long as the widest place that it has met. */
export const squaredDistance = (first: Place, second: Place): number => {
  let total = 0
  for (let axis = 0; axis < second.length; axis++) total += (first[axis] - second[axis]) ** 2
  return total
}

/** The least box that holds the chosen places. */
const boxOf = (places: readonly Place[], chosen: Int32Array): { centre: number[]; sides: number[] } => {
  const [lower, upper] = [[...places[chosen[0]]], [...places[chosen[0]]]]
  for (const one of chosen) {
    for (let axis = 0; axis < lower.length; axis++) {
      lower[axis] = Math.min(lower[axis], places[one][axis])
      upper[axis] = Math.max(upper[axis], places[one][axis])
    }
  }
  return {
    centre: lower.map((low, axis) => (low + upper[axis]) / 2),
    sides: lower.map((low, axis) => upper[axis] - low),
  }
}
