import { mapValues } from '../../dsl/lookup.js'
import { range, sameShape } from '../../dsl/tensor/shape.js'
import { coarse, paddedFeeds, paddedSize } from '../batches/padding.js'
import { scalingWith } from '../checks/data.js'
import { type Dataset, rowCount, selectRows } from '../data/dataset.js'
import { standardized } from '../data/scaling.js'
import type { ModelState } from '../model/state.js'
import { type Environment, requireFiniteInSlices, Session } from '../runtime/session.js'
import { traceOf } from '../trace/trace.js'
import { contextIn } from './conditioning.js'

/** Beyond this share of all the rows, further ones are no quicker to add than to summarise with the rest. */
const mostAdded = 1 / 4

/**
 * The model conditioned on `data`, which begin with the rows that it has, by its process's `extend`.
 * It is undefined wherever that would not give what `conditionOn` gives, or not sooner.
 */
export const extendTo = async (
  state: ModelState,
  data: Dataset,
  environment: Environment,
): Promise<ModelState | undefined> => {
  const { conditioning, jitter } = state
  if (!conditioning?.capacity || state.environment?.precision !== environment.precision) return undefined
  // The first gap in y turns each earlier row into one row for each output.
  if (data.output && !conditioning.data.output) return undefined
  const earlierRows = rowCount(conditioning.data)
  const addedRows = range(rowCount(data) - earlierRows).map((row) => earlierRows + row)
  if (addedRows.length === 0) return { ...state, environment }
  const capacity = rowCount(data) <= conditioning.capacity ? conditioning.capacity : paddedSize(data, coarse)
  const addedSize = 2 ** Math.ceil(Math.log2(addedRows.length))
  if (addedSize > Math.max(1, mostAdded * capacity)) return undefined

  const trace = traceOf(state, environment)
  const scaling = scalingWith(state, data, environment)
  const added = standardized(selectRows(data, addedRows), scaling)
  const { observed, noise, options } = contextIn(trace, paddedFeeds(added, addedSize), scaling)
  const inputOf = (name: string): string => `summary ${name}`
  const earlier = mapValues(conditioning.summary, (array, name) => trace.feed(inputOf(name), array))
  const extended = trace.behaviour.process.extend?.(earlier, observed, noise, { ...options, capacity })
  if (!extended) return undefined

  // A tensor that keeps its shape is updated in place, so that the program holds one factor and not two.
  // One that has not changed never enters the program.
  const entries = Object.entries(extended).filter(([name, tensor]) => tensor !== earlier[name])
  const inPlace = entries.filter(([name, { shape }]) => name in earlier && sameShape(earlier[name].shape, shape))
  const request = {
    outputs: Object.fromEntries(entries.filter((entry) => !inPlace.includes(entry))),
    updates: Object.fromEntries(inPlace.map(([name, tensor]) => [inputOf(name), tensor])),
    feeds: trace.feeds,
    jitter,
  }
  return Session.with(environment, request, async (session) => {
    // More jitter would belong on the earlier rows too.
    const { outputs, failed } = await session.attempt()
    if (failed) return undefined
    const summary = mapValues(extended, (_, name) => conditioning.summary[name])
    for (const [name, { shape }] of entries) {
      summary[name] = { shape, data: outputs[name] ?? (await session.read(inputOf(name))) }
      await requireFiniteInSlices(name, summary[name].data)
    }
    return { ...state, environment, conditioning: { data, summary, capacity } }
  })
}
