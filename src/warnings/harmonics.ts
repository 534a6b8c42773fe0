// A warning about a kernel that a process has cut off after some harmonics.
import { isComponent } from '../../dsl/component/component.js'
import { validate } from '../../dsl/component/tree.js'
import { harmonicsWithin, periodicLengthscalesIn, sharesLeftOut } from '../../dsl/kernel/harmonics.js'
import { lookup } from '../../dsl/lookup.js'
import type { Model } from '../../dsl/model.js'
import type { Warning } from '../model/warning.js'

const warnedShare = 1e-3

export const tooFewHarmonics = (model: Model<number>): Warning[] => {
  const paths = validate(model, '')
  return [...paths.keys()].filter(isComponent).flatMap(({ args: { kernel, harmonics } }) => {
    if (typeof harmonics !== 'number') return []
    return periodicLengthscalesIn(kernel).flatMap((lengthscale): Warning[] => {
      const share = sharesLeftOut(lengthscale)[harmonics]
      if (!(share > warnedShare)) return []
      const message = `At this ${lookup(paths, lengthscale)}, ${(100 * share).toFixed(1)}% of that kernel's variance lies beyond the process's ${harmonics} harmonics. The results are exact for the smoother kernel that is left. To follow finer detail within the period, give the process harmonics: ${harmonicsWithin(lengthscale, warnedShare)} or more.`
      return [{ code: 'few-harmonics', message }]
    })
  })
}
