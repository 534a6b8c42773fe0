import type { ConditioningCheck } from '../../dsl/model.js'
import type { amortized, closedForm, Summarizing, variational } from '../../dsl/process/process.js'
import { dataFor } from '../checks/data.js'
import { type Data, joinData } from '../data/dataset.js'
import { requireSameCoding, withCodingOf, withMoreLabels } from '../model/coding.js'
import { type Fitted, fittedFrom, type ModelOrFitted, stateOf } from '../model/fitted.js'
import { conditionOn } from '../posterior/conditioning.js'
import { readOptions, type Verb, verb, type VerbOptions } from '../runtime/verb.js'
import { afterConditioning } from '../warnings/inputs.js'

/** A union of models has the traits of all its members, so this refuses only what is surely variational. */
type WhereVariational<Traits extends string> = [
  Extract<Traits, typeof closedForm | typeof amortized | Summarizing>,
] extends [never]
  ? 'a variational model cannot be conditioned on data: use fit, which goes on from a fitted model'
  : 'possible'

/** Trait by trait, since only a distributive type is checked against the constraint of generic traits. */
type Conditioning<Trait extends string, All extends string = Trait> = Trait extends string
  ? string extends Trait
    ? 'possible'
    : [Trait] extends [typeof variational]
      ? WhereVariational<All>
      : 'possible'
  : never

const conditioningVerb =
  (name: string, keepEarlier: boolean) =>
  <Outputs extends number, Traits extends string>(
    model: ModelOrFitted<Outputs, Traits> & NoInfer<ConditioningCheck<Conditioning<Traits>>>,
    data: Data,
    options?: VerbOptions,
  ): Verb<Fitted<Outputs, Traits>> =>
    verb(name, async () => {
      const before = stateOf(name, model)
      const { environment } = readOptions(name, {}, options, before)
      const named = (keepEarlier ? withMoreLabels : withCodingOf)(before, data)
      const given = dataFor(named, data)
      const all = keepEarlier && before.conditioning ? joinData(before.conditioning.data, given) : given
      if (keepEarlier) requireSameCoding(before, data)
      return fittedFrom({ ...(await conditionOn(named, all, environment)), warnings: afterConditioning(named, data) })
    })

/** The same parameters, given these data in place of any earlier ones. No rows gives the prior. */
export const condition = conditioningVerb('condition', false)

/** The same parameters, given these data as well as the earlier ones. */
export const observe = conditioningVerb('observe', true)
