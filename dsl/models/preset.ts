import {
  oneOf,
  optional,
  readSettings,
  satisfying,
  type Setting,
  type Settings,
  type ValuesOf,
  within,
} from '../component/setting.js'
import { rbf } from '../kernel/index.js'
import { gaussian } from '../likelihood/gaussian.js'
import { type Model, model } from '../model.js'
import { gp } from '../process/gp.js'

/** A preset never throws: with faulty options it is a stand-in that holds the faults. */
export const preset =
  <S extends Settings>(name: string, settings: S, build: (values: ValuesOf<S>) => Model<number>) =>
  (options: unknown): never => {
    const { values, faults } = readSettings(settings, options)
    // Not enumerable, so that no model that is made from this one inherits it.
    if (faults.length === 0)
      return Object.defineProperty(build(values), 'choosesKernel', {
        value: values.kernel === undefined,
        configurable: true,
      }) as never
    return { ...model(gp(rbf()), gaussian()), faults: within(`Models.${name}`, faults) } as never
  }

/** An option that the part that receives it will check. */
export const passedOn = <Value>(): Setting<Value | undefined, false> =>
  optional(satisfying<Value>('anything', () => true))

export const recipeSetting = optional(oneOf('short', 'published'), 'short')
