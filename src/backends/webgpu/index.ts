/// <reference types="@webgpu/types" />
import { optional, readSettings, satisfying, within } from '../../../dsl/component/setting.js'
import { failure, type Fault, refuse } from '../../../dsl/errors.js'
import type { Precision } from '../../precision.js'
import type { Backend } from '../backend.js'
import { requestDevice } from './adapter.js'
import { Device } from './device.js'
import { compile } from './executable.js'

export interface WebgpuOptions {
  /** A `GPUDevice` of your own, to choose its adapter or to share it. Default: one on the fastest adapter. */
  readonly device?: { readonly limits: object; readonly lost: Promise<unknown> }
}

/** What a device runs on. A browser may leave the names empty. */
export interface AdapterInfo {
  readonly vendor: string
  readonly architecture: string
  readonly description: string
  /** It is a program on the CPU, such as SwiftShader, and far slower than `cpu()`. */
  readonly software: boolean
  /** The largest buffer, and so the largest tensor. A program may have eight, or more if your own device allows it. */
  readonly limitBytes: number
}

export interface WebgpuBackend extends Backend {
  /** Starts the backend, and tells what it runs on. Rejects with a `BackendError` if it cannot start. */
  adapter(): Promise<AdapterInfo>
}

const name = 'webgpu()'

const describe = ({ gpu: { adapterInfo }, bufferBytes: limitBytes }: Device): AdapterInfo => {
  const { vendor, architecture, device, description, isFallbackAdapter } = adapterInfo
  // Only some of the software adapters are marked as the fallback.
  const named = /swiftshader|llvmpipe|lavapipe|\bwarp\b|basic render/i.test(`${architecture} ${device} ${description}`)
  return { vendor, architecture, description, software: isFallbackAdapter || named, limitBytes }
}

const create = (own: GPUDevice | undefined, faults: readonly Fault[]): WebgpuBackend => {
  let opening: Promise<Device> | undefined
  const open = async (): Promise<Device> =>
    own
      ? new Device(own, 'Request another, and give it to webgpu({ device })')
      : new Device(
          await requestDevice(),
          'Try again, which opens a new one. If long steps made the driver reset it, use smaller batches',
        )

  /** The device, which is opened again after a failure or, unless it is the caller's, a loss. */
  const start = async (): Promise<Device> => {
    refuse('OptionError', within('webgpu', faults))
    const attempt = (opening ??= open())
    const device = await attempt.catch((error: unknown) => {
      if (opening === attempt) opening = undefined
      throw error
    })
    if (own || !device.isLost) return device
    if (opening === attempt) opening = open()
    return opening ?? start()
  }

  /** The precision is refused first, since no device would help. */
  const startFor = (precision: Precision): Promise<Device> => {
    if (precision === 'float32') return start()
    const remedy = 'Leave precision out, or use cpu() or tensorflow() for float64'
    throw failure('BackendError', { place: name, problem: 'WebGPU has no float64', remedy })
  }

  return {
    role: 'backend',
    name,
    precision: 'float32',
    parallel: true,
    compile: async (program) => compile(await startFor(program.precision), program),
    roomForData: async (precision) => (await startFor(precision)).bufferBytes / 4,
    adapter: async () => describe(await start()),
  }
}

const settings = {
  device: optional(
    satisfying<GPUDevice>(
      'a GPUDevice',
      (value) => typeof (value as GPUDevice | null)?.createComputePipeline === 'function',
    ),
  ),
}

/** Compiled programs are cached by backend, so one device must have one backend. */
const backends = new WeakMap<object, WebgpuBackend>()

/**
 * Runs fused loops and matrix routines as WGSL shaders, in float32. In Node it needs the package `webgpu`, which loads on first use.
 *
 * @example const fitted = await run(fit(co2, { x, y }, { backend: webgpu() }))
 */
export const webgpu = (options?: WebgpuOptions): WebgpuBackend => {
  const { values, faults } = readSettings(settings, options)
  if (faults.length > 0) return create(undefined, faults)
  const key = values.device ?? settings
  const backend = backends.get(key) ?? create(values.device, [])
  backends.set(key, backend)
  return backend
}
