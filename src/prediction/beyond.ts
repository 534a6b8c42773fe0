import type { Process } from '../../dsl/process/process.js'
import type { NumberArray } from '../../dsl/tensor/number-array.js'
import type { PointSet } from '../data/dataset.js'
import type { ModelState } from '../model/state.js'

const maxima = new WeakMap<NumberArray, Float64Array>()

/** The largest number in each column, found once for a data set. */
const maximaOf = (x: NumberArray): Float64Array => {
  const known = maxima.get(x)
  if (known) return known
  const [{ data }, columns] = [x, x.shape[1]]
  const found = new Float64Array(columns).fill(-Infinity)
  for (let place = 0; place < data.length; place++)
    found[place % columns] = Math.max(found[place % columns], data[place])
  maxima.set(x, found)
  return found
}

/** The evaluation option `beyondContext`, for a process that takes it. */
export const isBeyondContext = ({ model, conditioning }: ModelState, { x }: PointSet): boolean | undefined => {
  if (!conditioning || !(model.args.process as Process<number>).takesBeyondContext) return undefined
  const largest = maximaOf(conditioning.data.x)
  return x.data.every((value, place) => value >= largest[place % largest.length])
}
