// A model's warp of y, on the host.
import { validate } from '../../dsl/component/tree.js'
import { flatWarping, warpedParts } from '../../dsl/likelihood/warped.js'
import { lookup } from '../../dsl/lookup.js'
import type { Model } from '../../dsl/model.js'
import { input } from '../../dsl/tensor/node.js'
import type { Warp } from '../../dsl/likelihood/warp/warp.js'
import { interpret } from '../backends/reference/interpret.js'
import { type Dataset, outputAt, type PointSet } from '../data/dataset.js'
import { latentScaling, type Scaling } from '../data/scaling.js'
import { drawsFor } from '../draws.js'
import { bindConstants } from './constants.js'
import type { ModelState } from './state.js'

export const warpOf = (model: Model<number>): Warp | undefined => warpedParts(model.args.likelihood)?.warp

/** The interpreter keeps every node's numbers, so it takes this many values at a time. */
const chunkSize = 2 ** 14

/** One of the functions of a warped model's warp, at the flat values of some points. */
export const applyWarp = (
  { model, seed = 0 }: ModelState,
  method: 'forward' | 'inverse' | 'logSlope',
  points: PointSet,
  values: Float64Array,
): Float64Array => {
  const paths = validate(model, '')
  const warp = bindConstants(warpOf(model) as Warp, paths, (param) => drawsFor(seed, lookup(paths, param)))
  const results = new Float64Array(values.length)
  for (let start = 0; start < values.length; start += chunkSize) {
    const chunk = values.subarray(start, start + chunkSize)
    const feeds = { values: chunk, output: chunk.map((_, place) => outputAt(points, start + place, model.targets)) }
    const warping = flatWarping((output) => warp(output, model.targets), input('output', [chunk.length]))
    const graph = warping[method](input('values', [chunk.length]))
    results.set(interpret([graph], new Map(Object.entries(feeds)))[0], start)
  }
  return results
}

/** The same problem with the warp moved from the model into the data, if the model has one. */
export const onWarpedScale = (state: ModelState, dataset: Dataset): [ModelState, Dataset] | undefined => {
  const { model, scaling } = state
  const likelihood = warpedParts(model.args.likelihood)?.of
  if (!likelihood) return undefined
  return [
    {
      ...state,
      model: { ...model, support: likelihood.support, args: { ...model.args, likelihood } },
      scaling: scaling && latentScaling(scaling),
    },
    { ...dataset, y: { ...dataset.y, data: applyWarp(state, 'forward', dataset, dataset.y.data) } },
  ]
}

/** A warped model's scaling, from that of the problem on the warped scale. A warp reads y as it was given. */
export const fromWarpedScale = ({ x, y }: Scaling, { standardize }: Model<number>): Scaling => ({
  x,
  y: y.map(() => ({ centre: 0, spread: 1 })),
  ...(standardize.y && { warped: y }),
})

/** y, from flat values in the model's units of f. */
export const unwarped = (state: ModelState, points: PointSet, values: Float64Array): Float64Array => {
  const units = state.scaling?.warped
  const located = values.map((value, place) => {
    const unit = units?.[outputAt(points, place, units.length)]
    return unit ? unit.centre + unit.spread * value : value
  })
  return applyWarp(state, 'inverse', points, located)
}
