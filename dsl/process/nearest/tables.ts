// The lists of neighbours, as tensors of the numbers of values, with −1 where there are too few.
import type { Kernel } from '../../kernel/kernel.js'
import type { Pausable } from '../../pausable.js'
import type { Located } from '../../points.js'
import { haveSameNumbers, table } from '../../tables.js'
import * as T from '../../tensor/index.js'
import type { Tensor } from '../../tensor/node.js'
import type { NumberArray } from '../../tensor/number-array.js'
import { range } from '../../tensor/shape.js'
import { placesOf } from './metric.js'
import { interleaved, Neighbours } from './search.js'

/** The data of a nearest-neighbour GP, with a row for each value. It is also the process's summary. */
export type Values = Located & {
  readonly y: Tensor
  readonly noise: Tensor
  readonly mask: Tensor
  /** [columns], from `columnWeights`. */
  readonly weights: Tensor
}

interface Search {
  readonly kernel: Kernel<number>
  readonly outputs: Float64Array
  readonly weights: Float64Array
  readonly neighbours: Neighbours
}

/** One data set's search serves every minibatch, chunk and kind of query, and lasts as long as the array of its x does. */
const searches = new WeakMap<Float64Array, Search>()

function* searchIn(
  kernel: Kernel<number>,
  x: NumberArray,
  outputs: NumberArray,
  weights: NumberArray,
): Pausable<Neighbours> {
  const known = searches.get(x.data)
  // Each program has its own arrays of outputs and weights.
  const isKnown =
    known?.kernel === kernel &&
    haveSameNumbers(known.outputs, outputs.data) &&
    haveSameNumbers(known.weights, weights.data)
  const neighbours = isKnown
    ? known.neighbours
    : yield* Neighbours.among(placesOf(kernel, x, weights), outputs.data, kernel.outputs)
  searches.set(x.data, { kernel, outputs: outputs.data, weights: weights.data, neighbours })
  return neighbours
}

const searchedBy = ({ x, output, mask, weights }: Values): Tensor[] => [x, T.where(mask, output, -1), weights]

/** The list of each item, end to end. */
function* listsOf<Item>(
  items: ArrayLike<Item>,
  size: number,
  search: (item: Item) => Pausable<Int32Array>,
): Pausable<Int32Array> {
  const all = new Int32Array(items.length * size)
  for (let row = 0; row < items.length; row++) {
    if (row % 16 === 15) yield
    all.set(yield* search(items[row]), row * size)
  }
  return all
}

/** For each of the `chosen` values, the nearest that come before it: `each` for each output. */
export const earlierNeighbours = (kernel: Kernel<number>, data: Values, chosen: Tensor, each: number): Tensor => {
  const size = Math.max(1, Math.min(each * kernel.outputs, data.y.shape[0] - 1))
  return table({
    name: 'the neighbours of the rows',
    shape: [chosen.shape[0], size],
    from: [...searchedBy(data), chosen],
    *compute(x, outputs, weights, values) {
      const search = yield* searchIn(kernel, x, outputs, weights)
      return yield* listsOf(values.data, size, (value) => search.earlier(value, each, size))
    },
  })
}

/** For each point, the values around it: `each` for each output. */
export const neighboursAround = (kernel: Kernel<number>, data: Values, points: Tensor, each: number): Tensor => {
  const size = Math.min(each * kernel.outputs, data.y.shape[0])
  return table({
    name: 'the neighbours of the points',
    shape: [points.shape[0], size],
    from: [...searchedBy(data), points],
    *compute(x, outputs, weights, asked) {
      const search = yield* searchIn(kernel, x, outputs, weights)
      return yield* listsOf(placesOf(kernel, asked, weights), size, (place) => search.around(place, each, size))
    },
  })
}

/** Up to `size` of the values in some lists of neighbours, each once, with every list's nearest first. */
export const sharedNeighbours = (lists: Tensor, size: number): Tensor =>
  table({
    name: 'the neighbours that the points share',
    shape: [size],
    from: [lists],
    compute: ({ shape: [rows, width], data }) =>
      interleaved(
        range(rows).map((row) => data.subarray(row * width, (row + 1) * width)),
        size,
      ),
  })
