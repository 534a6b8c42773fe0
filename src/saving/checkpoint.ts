import { isOptions, optional, satisfying } from '../../dsl/component/setting.js'
import type { Warning } from '../model/warning.js'
import type { Snapshot, Snapshots } from '../training/training-run.js'
import { fileError, type Format, pack, unpack } from './container.js'

const format: Format = { name: 'stochos checkpoint', version: 1 }

/** Where a fit keeps its progress. `checkpointFile`, from 'stochos/files', makes one for a path. */
export interface Checkpoint {
  /** The least time between two writes. */
  readonly everySeconds: number
  /** The bytes last written, if there are any. */
  read(): Promise<Uint8Array | undefined>
  /** It must leave either the old bytes or the new ones, whenever it is interrupted. */
  write(bytes: Uint8Array): Promise<void>
}

export const checkpointSetting = optional(
  satisfying<Checkpoint>(
    "a checkpoint, such as checkpointFile(path) from 'stochos/files'",
    (value) =>
      isOptions(value) &&
      typeof value.read === 'function' &&
      typeof value.write === 'function' &&
      Number(value.everySeconds) >= 0,
  ),
)

/** A checkpoint, and what it held when the fit began. */
export interface OpenCheckpoint {
  readonly checkpoint: Checkpoint
  readonly found?: ReturnType<typeof unpack>
  /** The fit began from the defaults, as all did in release 0.1.0, and must go on that way. */
  readonly beganAsWritten: boolean
  /** Set if it held a fit: whether that drew its tasks in its own program. */
  readonly resumed?: { readonly drawsInProgram: boolean }
}

/** Part of the identity of a fit that draws its tasks in its own program. */
export const drawsInProgram = { tasks: 'drawn in the program' }

export const openCheckpoint = async (checkpoint: Checkpoint): Promise<OpenCheckpoint> => {
  const bytes = await checkpoint.read()
  const found = bytes && unpack('fit.checkpoint', format, bytes)
  const resumed = found && { drawsInProgram: found.metadata.tasks === drawsInProgram.tasks }
  return { checkpoint, found, resumed, beganAsWritten: !!found && found.metadata.starts === undefined }
}

export interface CheckpointWriter extends Snapshots {
  /** One if the last write failed. */
  warnings(): Warning[]
}

const notWritten = (thrown: unknown): Warning => ({
  code: 'checkpoint-failed',
  message: `The last checkpoint could not be written: ${String(thrown).replace(/\.?$/, '.')} The fit is unharmed, but the checkpoint is of an earlier step. Save this model to keep it.`,
})

/** `identity` names each thing that decides the fit's result. A checkpoint of any other fit is refused, and left as it is. */
export const snapshotsIn = (
  { checkpoint, found }: OpenCheckpoint,
  identity: Readonly<Record<string, string>>,
): CheckpointWriter => {
  // A checkpoint that does not say whether its tasks were drawn hashed every bit of them, which no later release can repeat.
  const unchecked = ['drawn', ...(identity.drawn === 'true' && found?.metadata.drawn === undefined ? ['data'] : [])]
  const unequal = Object.keys(identity).filter(
    (key) => found && !unchecked.includes(key) && found.metadata[key] !== identity[key],
  )
  // The starts follow from the model and the options, so they are named only if nothing else differs.
  const differing = unequal.length > 1 ? unequal.filter((key) => key !== 'starts') : unequal
  if (found && differing.length > 0) {
    const problem = `it belongs to a fit that differs in its ${differing.join(' and ')}`
    const [own, given] = [found.metadata, identity].map(({ options }) => JSON.parse(options ?? '{}'))
    const others = Object.entries(own).flatMap(([name, value]) =>
      JSON.stringify(value) === JSON.stringify(given[name]) ? [] : `${name} ${JSON.stringify(value)}`,
    )
    const hint = others.length > 0 ? `, which had ${others.join(' and ')},` : ''
    throw fileError(
      'fit.checkpoint',
      problem,
      `Repeat that call${hint} to resume it; for a new fit, delete it or name another`,
    )
  }
  const resumed: Snapshot | undefined = found && {
    jitter: JSON.parse(found.metadata.jitter),
    arrays: new Map([...found.tensors].map(([name, { data }]) => [name, data])),
  }
  let written = performance.now()
  let hasProgress = found !== undefined
  let warnings: Warning[] = []
  return {
    resumed,
    warnings: () => warnings,
    isDue: () => performance.now() - written >= 1000 * checkpoint.everySeconds,
    keep: async ({ jitter, arrays }) => {
      const tensors = new Map(
        [...arrays].flatMap(([name, data]) =>
          data.length > 0 ? [[name, { shape: [data.length], data }] as const] : [],
        ),
      )
      try {
        await checkpoint.write(pack(format, { metadata: { ...identity, jitter: JSON.stringify(jitter) }, tensors }))
        warnings = []
      } catch (thrown) {
        // The write at the start tests the place, while there is nothing to lose. A later one is tried again when next due.
        if (!hasProgress) throw thrown
        warnings = [notWritten(thrown)]
      }
      hasProgress = true
      written = performance.now()
    },
  }
}
