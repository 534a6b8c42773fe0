import { dataFor } from '../checks/data.js'
import { type Data, joinData } from '../data/dataset.js'
import { type Fitted, fittedFrom, type ModelOrFitted, stateOf } from '../model/fitted.js'
import { conditionOn } from '../posterior/conditioning.js'
import { readOptions, type Verb, verb, type VerbOptions } from '../runtime/verb.js'

const conditioningVerb =
  (name: string, keepEarlier: boolean) =>
  <Outputs extends number, Traits extends string>(
    model: ModelOrFitted<Outputs, Traits>,
    data: Data,
    options?: VerbOptions,
  ): Verb<Fitted<Outputs, Traits>> =>
    verb(name, async () => {
      const before = stateOf(name, model)
      const { environment } = readOptions(name, {}, options, before)
      const given = dataFor(before, data)
      const all = keepEarlier && before.conditioning ? joinData(before.conditioning.data, given) : given
      return fittedFrom(await conditionOn(before, all, environment))
    })

/** The same parameters, given these data in place of any earlier ones. No rows gives the prior. */
export const condition = conditioningVerb('condition', false)

/** The same parameters, given these data as well as the earlier ones. */
export const observe = conditioningVerb('observe', true)
