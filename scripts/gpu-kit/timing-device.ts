/// <reference types="@webgpu/types" />

export interface TimedDispatch {
  readonly kind: string
  readonly groups: number
  readonly microseconds: number
}

/** The most timestamps that WebGPU allows in a set. */
const mostTimestamps = 4096
const usage = { mapRead: 1, copyFrom: 4, copyTo: 8, queryResolve: 512 }

/** Dawn ends when its entry point is collected. */
let dawn: GPU | undefined

export interface TimingDevice {
  readonly device: GPUDevice
  /** The number of dispatches so far. */
  count(): number
  /** The times of some dispatches among the latest 2,048. */
  timesOf(start: number, end: number): Promise<TimedDispatch[]>
}

/** A device that gives each dispatch a pass of its own between two timestamps, so that a step takes longer on it. */
export const timingDevice = async (): Promise<TimingDevice> => {
  // Dawn otherwise rounds timestamps to 65 µs.
  dawn ??= (await import('webgpu')).create(['disable-dawn-features=timestamp_quantization'])
  const adapter = await dawn.requestAdapter({ powerPreference: 'high-performance' })
  if (!adapter?.features.has('timestamp-query'))
    throw new Error('There is no adapter with timestamps: leave --profile out.')
  const { maxBufferSize, maxStorageBufferBindingSize } = adapter.limits
  const device = await adapter.requestDevice({
    requiredFeatures: ['timestamp-query'],
    requiredLimits: { maxBufferSize, maxStorageBufferBindingSize },
  })
  const querySet = device.createQuerySet({ type: 'timestamp', count: mostTimestamps })
  const recorded: { kind: string; groups: number; timestamp: number }[] = []
  const createCommandEncoder = device.createCommandEncoder.bind(device)

  const timedPasses = (beginComputePass: GPUCommandEncoder['beginComputePass']): Partial<GPUComputePassEncoder> => {
    let pipeline: GPUComputePipeline
    let bindings: GPUBindGroup
    return {
      setPipeline: (next) => void (pipeline = next),
      setBindGroup: (_index: number, next: GPUBindGroup) => void (bindings = next),
      dispatchWorkgroups: (x, y = 1) => {
        const timestamp = (2 * recorded.length) % mostTimestamps
        const pass = beginComputePass({
          timestampWrites: { querySet, beginningOfPassWriteIndex: timestamp, endOfPassWriteIndex: timestamp + 1 },
        })
        pass.setPipeline(pipeline)
        pass.setBindGroup(0, bindings)
        pass.dispatchWorkgroups(x, y)
        pass.end()
        recorded.push({ kind: pipeline.label, groups: x * y, timestamp })
      },
      end: () => undefined,
    }
  }
  const timedEncoder = (): GPUCommandEncoder => {
    const encoder = createCommandEncoder()
    const begin = encoder.beginComputePass.bind(encoder)
    return Object.defineProperty(encoder, 'beginComputePass', { value: () => timedPasses(begin) })
  }
  Object.defineProperty(device, 'createCommandEncoder', { value: timedEncoder })

  const timesOf = async (start: number, end: number): Promise<TimedDispatch[]> => {
    const size = mostTimestamps * BigInt64Array.BYTES_PER_ELEMENT
    const resolved = device.createBuffer({ size, usage: usage.queryResolve | usage.copyFrom })
    const readable = device.createBuffer({ size, usage: usage.mapRead | usage.copyTo })
    const encoder = createCommandEncoder()
    encoder.resolveQuerySet(querySet, 0, mostTimestamps, resolved, 0)
    encoder.copyBufferToBuffer(resolved, 0, readable, 0, size)
    device.queue.submit([encoder.finish()])
    await readable.mapAsync(usage.mapRead)
    const nanoseconds = new BigInt64Array(readable.getMappedRange())
    return recorded.slice(start, end).map(({ kind, groups, timestamp }) => ({
      kind,
      groups,
      microseconds: Number(nanoseconds[timestamp + 1] - nanoseconds[timestamp]) / 1000,
    }))
  }
  return { device, count: () => recorded.length, timesOf }
}
