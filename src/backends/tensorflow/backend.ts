import { totalmem } from 'node:os'
import { boolean, oneOf, optional, readSettings, within } from '../../../dsl/component/setting.js'
import { failure, type Fault, refuse } from '../../../dsl/errors.js'
import type { Backend } from '../backend.js'
import { buildCommand, loadBinding, onLinux } from './binding.js'
import { compile, type Target } from './executable.js'

export interface TensorflowOptions {
  /** 'auto', the default, takes the GPU if TensorFlow has one. 'gpu' fails without one. */
  readonly device?: 'auto' | 'gpu' | 'cpu'
  /** Compile each program with XLA, which fuses its operations. Default false. */
  readonly xla?: boolean
}

export interface TensorflowBackend extends Backend {
  /** Where its programs run. Rejects with a `BackendError` if the backend cannot start. */
  device(): Promise<'gpu' | 'cpu'>
}

const settings = { device: optional(oneOf('auto', 'gpu', 'cpu'), 'auto'), xla: optional(boolean, false) }

const hostBytes = (): number => Math.min(totalmem(), process.constrainedMemory() || Infinity)

const create = (
  name: string,
  { device, xla }: Required<TensorflowOptions>,
  faults: readonly Fault[],
): TensorflowBackend => {
  const start = (): Target => {
    refuse('OptionError', within('tensorflow', faults))
    const binding = loadBinding()
    const onHost = device === 'cpu' || !binding.isUsingGpuDevice()
    if (device === 'gpu' && onHost) {
      throw failure('BackendError', {
        place: name,
        problem: `TensorFlow ${binding.TF_Version} has found no GPU`,
        remedy: `Check \`nvidia-smi\`, and set TF_CPP_MIN_LOG_LEVEL=0 to see which CUDA library is missing. ${onLinux(process, `For another CUDA, run ${buildCommand} built for it. `)}To run on the CPU, leave device out`,
      })
    }
    // The binding does not tell how much memory a GPU has, but a GPU refuses an allocation where a host kills the process.
    return { name, binding, onHost, xla, limitBytes: onHost ? hostBytes() : Infinity }
  }
  return {
    role: 'backend',
    name,
    parallel: true,
    compile: async (program) => compile(program, start()),
    device: async () => (start().onHost ? 'cpu' : 'gpu'),
  }
}

/** Compiled programs are cached by backend, so equal options must give the same one. */
const backends = new Map<string, TensorflowBackend>()

/**
 * Runs each program as one TensorFlow graph, through the package `@tensorflow/tfjs-node-gpu`, which loads on first use.
 *
 * @example const fitted = await run(fit(co2, { x, y }, { backend: tensorflow() }))
 */
export const tensorflow = (options?: TensorflowOptions): TensorflowBackend => {
  const { values, faults } = readSettings(settings, options)
  const chosen = [values.device !== 'auto' && `device: '${values.device}'`, values.xla && 'xla: true'].filter(Boolean)
  const name = chosen.length > 0 ? `tensorflow({ ${chosen.join(', ')} })` : 'tensorflow()'
  if (faults.length > 0) return create(name, values, faults)
  const backend = backends.get(name) ?? create(name, values, [])
  backends.set(name, backend)
  return backend
}
