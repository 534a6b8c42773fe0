/// <reference types="@webgpu/types" />
import { failure } from '../../../dsl/errors.js'
import { lookup } from '../../../dsl/lookup.js'
import type { Storage } from '../../compiler/plan.js'
import type { Program } from '../../compiler/program.js'
import type { Executable } from '../backend.js'
import { requireMemory } from '../memory-limit.js'
import { bufferOf, byteOffsetOf, numberBytes } from './address.js'
import { type Device, usage } from './device.js'
import type { Dispatch } from './dispatch.js'
import { fromDevice, toDevice } from './numbers.js'
import { place } from './place.js'
import { print } from './print.js'

/** The default of `minUniformBufferOffsetAlignment`, in words. No device asks for more. */
const wordAlignment = 64

/** The most runs whose outputs wait on the device, and the room for them if that is more than one run's. */
const mostQueued = 64
const queueBytes = 2 ** 16

type Outputs = Record<string, Float64Array>

/** The words of all dispatches in one array, and the bytes of it that each is bound to, which may overlap. */
const packWords = (
  dispatches: readonly Dispatch[],
): { words: Uint32Array<ArrayBuffer>; parts: { offset: number; size: number }[] } => {
  let end = 0
  const parts = dispatches.map(({ words, vectors }) => {
    const length = wordAlignment * Math.ceil(words.length / wordAlignment)
    return { offset: numberBytes * ((end += length) - length), size: numberBytes * 4 * vectors }
  })
  const words = new Uint32Array(
    parts.reduce((most, { offset, size }) => Math.max(most, offset + size), 0) / numberBytes,
  )
  dispatches.forEach((dispatch, place) => words.set(dispatch.words, parts[place].offset / numberBytes))
  return { words, parts }
}

const unfinished = (): Error =>
  failure('BackendError', {
    place: 'webgpu()',
    problem: 'the driver stopped a command before its end, so the results are not valid',
    remedy: 'Try again with a smaller batch or fewer points, or use cpu()',
  })

/** Builds all that a run needs: its buffers, pipelines and bind groups. A run then only records its command buffers. */
export const compile = async (device: Device, program: Program, mostWork?: number): Promise<Executable> => {
  const { gpu } = device
  const placed = place(program, device.bufferBytes)
  const { plan, addressOf } = placed
  requireMemory('one buffer of webgpu()', Math.max(...placed.buffers), device.bufferBytes, program)
  // A gap at the end of a buffer counts, since the limit is on the number of buffers.
  const spanBytes = (placed.buffers.length - 1) * device.bufferBytes + placed.buffers[placed.buffers.length - 1]
  requireMemory('webgpu()', spanBytes, device.bufferBytes * gpu.limits.maxStorageBuffersPerShaderStage, program)
  // A run's outputs come after a copy of the counter.
  const outputBytes = [...plan.outputs.values()].reduce((total, { size }) => total + size * numberBytes, numberBytes)
  // Outputs that are the same tensor share their storage, and so may be larger than the whole plan.
  requireMemory('one buffer of webgpu()', outputBytes, device.bufferBytes, program)
  const capacity = Math.max(1, Math.min(mostQueued, Math.floor(queueBytes / outputBytes)))
  const { dispatches, submissions } = print(placed, mostWork)
  const { words, parts } = packWords(dispatches)

  const buffers = new Set<GPUBuffer>()
  const allocate = (size: number, flags: number): GPUBuffer => {
    const buffer = gpu.createBuffer({ size, usage: flags | usage.copyTo })
    buffers.add(buffer)
    return buffer
  }
  const dispose = (): void => buffers.forEach((buffer) => buffer.destroy())
  const upload = (memory: readonly GPUBuffer[], storage: Storage, data: Float64Array): void => {
    const address = addressOf(storage)
    if (storage.size > 0) gpu.queue.writeBuffer(memory[bufferOf(address)], byteOffsetOf(address), toDevice(data))
  }

  const build = async () => {
    const memory = placed.buffers.map((size) => allocate(size, usage.storage | usage.copyFrom))
    const [uniforms, results] = [
      allocate(words.byteLength, usage.uniform),
      allocate(capacity * outputBytes, usage.mapRead),
    ]
    gpu.queue.writeBuffer(uniforms, 0, words)
    for (const [storage, data] of plan.constants) upload(memory, storage, data)
    const bindings = parts.map((part) =>
      gpu.createBindGroup({
        layout: device.layoutFor(memory.length),
        entries: [{ buffer: uniforms, ...part }, ...memory.map((buffer) => ({ buffer }))].map((resource, binding) => ({
          binding,
          resource,
        })),
      }),
    )
    const pipelines = await Promise.all(
      dispatches.map(({ code, kind }) => device.pipelineFor(code, kind, memory.length)),
    )
    const launches = new Map(
      dispatches.map((dispatch, place) => [dispatch, [pipelines[place], bindings[place]] as const]),
    )
    return { memory, results, launches }
  }
  const { memory, results, launches } = await device.checked(build).catch((error: unknown) => {
    dispose()
    throw error
  })

  const copyOut = (
    encoder: GPUCommandEncoder,
    address: number,
    size: number,
    target: GPUBuffer,
    offset: number,
  ): void =>
    encoder.copyBufferToBuffer(memory[bufferOf(address)], byteOffsetOf(address), target, offset, size * numberBytes)

  const copyOutputs = (encoder: GPUCommandEncoder, start: number): void => {
    let offset = start + numberBytes
    for (const storage of plan.outputs.values()) {
      copyOut(encoder, addressOf(storage), storage.size, results, offset)
      offset += storage.size * numberBytes
    }
    copyOut(encoder, placed.counter, 1, results, start)
  }

  /** Whether each run that has been sent was accepted. */
  let queued: Promise<unknown>[] = []
  /** The submissions whose outputs have been asked for, and whether one of them did not run to its end. */
  let [submitted, isCutShort] = [0, false]
  let submissionsInRun = 0
  const record = async (slot: number): Promise<void> => {
    submissionsInRun = 0
    for (const submission of submissions()) {
      const encoder = gpu.createCommandEncoder()
      // Each dispatch sees all that the earlier ones wrote.
      const pass = encoder.beginComputePass()
      let current: GPUComputePipeline | undefined
      for (const dispatch of submission.dispatches) {
        const [pipeline, binding] = lookup(launches, dispatch)
        if (pipeline !== current) pass.setPipeline((current = pipeline))
        pass.setBindGroup(0, binding)
        pass.dispatchWorkgroups(...dispatch.groups)
      }
      pass.end()
      if (submission.isLast) copyOutputs(encoder, slot * outputBytes)
      gpu.queue.submit([encoder.finish()])
      submissionsInRun++
    }
  }
  const send = (): void => {
    const accepted = device.checked(() => record(queued.length))
    // A refusal is reported by `receive`.
    accepted.catch(() => undefined)
    queued.push(accepted)
  }

  const receive = async (): Promise<Outputs[]> => {
    const sent = queued
    queued = []
    const mapped = device.checked(async () => {
      await results.mapAsync(usage.mapRead)
      const numbers = new Float32Array(results.getMappedRange())
      const counts = new Uint32Array(numbers.buffer)
      const all = sent.map((_, slot) => {
        let end = (slot * outputBytes) / numberBytes
        // On Metal, a command buffer that the driver has killed can count as finished, with no error.
        submitted = (submitted + submissionsInRun) >>> 0
        if (counts[end++] !== submitted) isCutShort = true
        return Object.fromEntries(
          [...plan.outputs].map(([name, { size }]) => [name, fromDevice(numbers.subarray(end, (end += size)))]),
        )
      })
      results.unmap()
      return all
    })
    const [all] = await Promise.all([mapped, ...sent])
    if (isCutShort) throw unfinished()
    return all as Outputs[]
  }

  const read = async (storage: Storage): Promise<Float64Array> => {
    const buffer = gpu.createBuffer({
      size: Math.max(1, storage.size) * numberBytes,
      usage: usage.mapRead | usage.copyTo,
    })
    try {
      const encoder = gpu.createCommandEncoder()
      copyOut(encoder, addressOf(storage), storage.size, buffer, 0)
      gpu.queue.submit([encoder.finish()])
      await buffer.mapAsync(usage.mapRead)
      return fromDevice(new Float32Array(buffer.getMappedRange(), 0, storage.size))
    } finally {
      buffer.destroy()
    }
  }

  return {
    bytes: placed.buffers.reduce((total, size) => total + size, words.byteLength + capacity * outputBytes),
    get isSpoilt() {
      return device.isLost || isCutShort || queued.length > 0
    },
    write: (name, data) => {
      const storage = plan.inputs.get(name)
      if (storage) upload(memory, storage, data)
    },
    run: async () => {
      send()
      return (await receive())[0]
    },
    queue: { capacity, send, receive },
    read: (name) => device.checked(() => read(lookup(plan.inputs, name))),
    dispose,
  }
}
