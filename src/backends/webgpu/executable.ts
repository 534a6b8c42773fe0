/// <reference types="@webgpu/types" />
import { lookup } from '../../../dsl/lookup.js'
import type { Storage } from '../../compiler/plan.js'
import type { Program } from '../../compiler/program.js'
import { type Executable, requireMemory } from '../backend.js'
import { type Device, usage } from './device.js'
import { numberBytes, place, print } from './print.js'
import type { Dispatch } from './shader.js'

/** The default of `minUniformBufferOffsetAlignment`, in words. No device asks for more. */
const wordAlignment = 64

/** The most runs whose outputs wait on the device, and the room for them if that is more than one run's. */
const mostQueued = 64
const queueBytes = 2 ** 16

type Outputs = Record<string, Float64Array>

/** The words of all dispatches in one array, and the bytes of it that each has. */
const packWords = (
  dispatches: readonly Dispatch[],
): { words: Uint32Array<ArrayBuffer>; parts: { offset: number; size: number }[] } => {
  let end = 0
  const parts = dispatches.map(({ words }) => {
    const length = wordAlignment * Math.ceil(words.length / wordAlignment)
    return { offset: numberBytes * ((end += length) - length), size: numberBytes * length }
  })
  const words = new Uint32Array(Math.max(1, end))
  dispatches.forEach((dispatch, place) => words.set(dispatch.words, parts[place].offset / numberBytes))
  return { words, parts }
}

/** Builds all that a run needs: its buffers, pipelines and bind groups. A run then only records one command buffer. */
export const compile = async (device: Device, program: Program): Promise<Executable> => {
  const { gpu } = device
  const placed = place(program)
  const { plan, addressOf } = placed
  requireMemory('webgpu()', placed.bytes, device.limitBytes, program)
  const outputBytes = [...plan.outputs.values()].reduce((total, { size }) => total + size * numberBytes, numberBytes)
  // Outputs that are the same tensor share their storage, and so may be larger than the whole plan.
  requireMemory('webgpu()', outputBytes, device.limitBytes, program)
  const capacity = Math.max(1, Math.min(mostQueued, Math.floor(queueBytes / outputBytes)))
  const dispatches = print(placed)
  const { words, parts } = packWords(dispatches)

  const buffers = new Set<GPUBuffer>()
  const allocate = (size: number, flags: number): GPUBuffer => {
    const buffer = gpu.createBuffer({ size, usage: flags | usage.copyTo })
    buffers.add(buffer)
    return buffer
  }
  const dispose = (): void => buffers.forEach((buffer) => buffer.destroy())
  const upload = (buffer: GPUBuffer, storage: Storage, data: Float64Array): void => {
    if (storage.size > 0) gpu.queue.writeBuffer(buffer, addressOf(storage) * numberBytes, new Float32Array(data))
  }

  const build = async () => {
    const memory = allocate(placed.bytes, usage.storage | usage.copyFrom)
    const [uniforms, results] = [
      allocate(words.byteLength, usage.uniform),
      allocate(capacity * outputBytes, usage.mapRead),
    ]
    gpu.queue.writeBuffer(uniforms, 0, words)
    for (const [storage, data] of plan.constants) upload(memory, storage, data)
    const bindings = parts.map((part) =>
      gpu.createBindGroup({
        layout: device.layout,
        entries: [{ buffer: memory }, { buffer: uniforms, ...part }].map((resource, binding) => ({
          binding,
          resource,
        })),
      }),
    )
    const pipelines = await Promise.all(dispatches.map(({ code }) => device.pipelineFor(code)))
    return { memory, results, bindings, pipelines }
  }
  const { memory, results, bindings, pipelines } = await device.checked(build).catch((error: unknown) => {
    dispose()
    throw error
  })

  const copyOut = (encoder: GPUCommandEncoder, storage: Storage, target: GPUBuffer, offset: number): void =>
    encoder.copyBufferToBuffer(memory, addressOf(storage) * numberBytes, target, offset, storage.size * numberBytes)

  /** Whether each run that has been sent was accepted. */
  let queued: Promise<unknown>[] = []
  const record = async (slot: number): Promise<void> => {
    const encoder = gpu.createCommandEncoder()
    // Each dispatch sees all that the earlier ones wrote.
    const pass = encoder.beginComputePass()
    dispatches.forEach(({ groups }, place) => {
      if (pipelines[place] !== pipelines[place - 1]) pass.setPipeline(pipelines[place])
      pass.setBindGroup(0, bindings[place])
      pass.dispatchWorkgroups(...groups)
    })
    pass.end()
    let offset = slot * outputBytes
    for (const storage of plan.outputs.values()) {
      copyOut(encoder, storage, results, offset)
      offset += storage.size * numberBytes
    }
    gpu.queue.submit([encoder.finish()])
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
      const all = sent.map((_, slot) => {
        let end = (slot * outputBytes) / numberBytes
        return Object.fromEntries(
          [...plan.outputs].map(([name, { size }]) => [name, new Float64Array(numbers.subarray(end, (end += size)))]),
        )
      })
      results.unmap()
      return all
    })
    return (await Promise.all([mapped, ...sent]))[0] as Outputs[]
  }

  const read = async (storage: Storage): Promise<Float64Array> => {
    const buffer = gpu.createBuffer({
      size: Math.max(1, storage.size) * numberBytes,
      usage: usage.mapRead | usage.copyTo,
    })
    try {
      const encoder = gpu.createCommandEncoder()
      copyOut(encoder, storage, buffer, 0)
      gpu.queue.submit([encoder.finish()])
      await buffer.mapAsync(usage.mapRead)
      return new Float64Array(new Float32Array(buffer.getMappedRange(), 0, storage.size))
    } finally {
      buffer.destroy()
    }
  }

  return {
    bytes: placed.bytes + words.byteLength + capacity * outputBytes,
    get isSpoilt() {
      return device.isLost || queued.length > 0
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
