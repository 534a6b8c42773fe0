import { isParam } from '../../dsl/component/component.js'
import { validate } from '../../dsl/component/tree.js'
import type { Training } from '../../dsl/model.js'
import { digest } from './container.js'
import type { Environment } from '../runtime/session.js'
import type { State } from '../model/fitted.js'
import type { Material } from '../checks/data.js'
import type { Variable } from '../trace/trace.js'

/**
 * What tells one fit from another. A stream is known by its first batch. It takes only what the caller gave: starting
 * values that stochos computes, such as k-means centres, may differ in their last bits on another release or runtime.
 */
export const identityOf = async (
  { model }: State,
  variables: readonly Variable[],
  { objective, optimizer, steps, batchSize }: Required<Training>,
  material: Material,
  { seed, precision }: Environment,
): Promise<Record<string, string>> => {
  const arrays = Object.values(material.whole?.dataset ?? (await material.batchAt(0)).feeds).flatMap(
    (array) => array ?? [],
  )
  const parts = [...validate(model, '')].map(([part, path]) => [
    path,
    isParam(part) ? [part.trainable, part.value] : part.name,
  ])
  return {
    model: digest([parts, model.standardize, variables.map(({ start }) => start.shape)], []),
    data: digest(
      [material.batches, arrays.map(({ shape }) => shape)],
      arrays.map(({ data }) => data),
    ),
    options: JSON.stringify({
      objective: [objective.name, objective.args],
      optimizer: [optimizer.name, optimizer.values],
      steps,
      batchSize,
      seed,
      precision,
    }),
  }
}
