import { isParam } from '../../dsl/component/component.js'
import { validate } from '../../dsl/component/tree.js'
import type { Training } from '../../dsl/model.js'
import { isBuiltIn, kindOf } from '../../dsl/spec/catalogue.js'
import type { NumberArray } from '../../dsl/tensor/number-array.js'
import type { BatchSource } from '../batches/batches.js'
import type { Dataset } from '../data/dataset.js'
import type { ModelState } from '../model/state.js'
import type { Environment } from '../runtime/session.js'
import type { TracedObjective } from '../trace/objective.js'
import { digest } from './container.js'

/**
 * Draws from a nearly singular covariance differ between instruction sets from about their seventh digit, so they count
 * only by their rounded sum of squares.
 */
const rounded = ({ shape, data }: NumberArray): NumberArray => ({
  shape,
  data: Float64Array.of(Number(data.reduce((total, value) => total + value * value, 0).toPrecision(4))),
})

/**
 * What tells one fit from another. A stream is known by its first batch. It takes only what the caller gave: initial
 * values that stochos computes, such as k-means centres, may differ in their last bits on another release or runtime.
 */
export const identityOf = async (
  { model }: ModelState,
  { trace: { variables } }: TracedObjective,
  { objective, optimizer, steps, batchSize, earlyStopping }: Required<Training>,
  batches: BatchSource,
  { seed, precision }: Environment,
  validation?: Dataset,
): Promise<Record<string, string>> => {
  const given = batches.kind === 'rows' ? batches.dataset : (await batches.batchAt(0)).feeds
  const isDrawn = batches.kind === 'tasks' && batches.source.sampler !== undefined
  const arrays = [isDrawn ? { ...given, y: rounded(given.y) } : given, validation ?? {}]
    .flatMap((set) => Object.values<NumberArray | undefined>({ ...set }))
    .flatMap((array) => array ?? [])
  const parts = [...validate(model, '')].map(([part, path]) => [
    path,
    isParam(part) ? [part.trainable, part.value] : part.name,
  ])
  return {
    model: digest([parts, model.standardize, variables.map(({ initial }) => initial.shape)], []),
    data: digest(
      [batches.count, arrays.map(({ shape }) => shape)],
      arrays.map(({ data }) => data),
    ),
    drawn: String(isDrawn),
    options: JSON.stringify({
      objective: [objective.name, objective.args],
      optimizer: [isBuiltIn(optimizer) ? optimizer.name : kindOf(optimizer), optimizer.values],
      steps,
      batchSize,
      ...(earlyStopping && { earlyStopping }),
      seed,
      precision,
    }),
  }
}

/** What else decides a fit that starts from the data: the values that were left out, and whether it looks at several starts. */
export const identityOfStarts = ({ model }: ModelState, hasRestarts: boolean): Record<string, string> => {
  const leftOut = [...validate(model, '')].flatMap(([part, path]) =>
    isParam(part) && part.origin === 'default' ? path : [],
  )
  return { starts: digest([leftOut, hasRestarts], []) }
}
