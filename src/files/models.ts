import { readFile } from 'node:fs/promises'
import { optional, readSettings, satisfying, within } from '../../dsl/component/setting.js'
import { refuse } from '../../dsl/errors.js'
import type { Fitted } from '../model/fitted.js'
import { type Verb, verb } from '../runtime/verb.js'
import type { Checkpoint } from '../saving/checkpoint.js'
import { type Loaded, loadFrom, type LoadOptions, save, type SaveOptions } from '../saving/saved-model.js'
import { failing, writeAtomically } from './atomic-write.js'

/** `save`, to a file, whose folder is made if need be. An earlier file is replaced only once the new one is whole. */
export const saveFile = (fitted: Fitted<number>, path: string, options?: SaveOptions): Verb<void> =>
  verb('saveFile', () => writeAtomically(path, save(fitted, options)))

/** `load`, from a file. */
export const loadFile = <Outputs extends number = 1, Traits extends string = string>(
  path: string,
  options?: LoadOptions<Outputs, Traits>,
): Verb<Loaded<Outputs, Traits>> =>
  verb('loadFile', async () => loadFrom(path, await readFile(path).catch(failing(path, 'Check the path')), options))

/**
 * For the option `checkpoint` of `fit`, which resumes from the file if it exists. `everySeconds` defaults to 60.
 *
 * @example fit(dvip, data, { checkpoint: checkpointFile('dvip.checkpoint') })
 */
export const checkpointFile = (path: string, options?: { readonly everySeconds?: number }): Checkpoint => {
  const everySeconds = optional(
    satisfying<number>('a number of seconds, 0 or more', (value) => typeof value === 'number' && value >= 0),
    60,
  )
  const { values, faults } = readSettings({ everySeconds }, options)
  refuse('OptionError', within('checkpointFile', faults))
  return {
    everySeconds: values.everySeconds,
    read: () =>
      readFile(path).catch((thrown) =>
        thrown.code === 'ENOENT' ? undefined : failing(path, 'Check the path')(thrown),
      ),
    write: (bytes) => writeAtomically(path, bytes),
  }
}
