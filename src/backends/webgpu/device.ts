/// <reference types="@webgpu/types" />
import { failure, isStochosError } from '../../../dsl/errors.js'
import { range } from '../../../dsl/tensor/shape.js'

/** WebGPU's flags. In Node they are no globals. */
export const usage = { mapRead: 1, copyFrom: 4, copyTo: 8, uniform: 64, storage: 128 } as const
const computeStage = 4

const mostPipelines = 2048
/** A multiple of the memory plan's alignment. */
const bufferAlignment = 256

/** A GPU device with the pipelines that it has compiled, and what has gone wrong on it. */
export class Device {
  /** The largest buffer that a shader can see, and whose numbers 32-bit arithmetic can address. */
  readonly bufferBytes: number
  private readonly layouts: GPUBindGroupLayout[] = []
  private readonly pipelines = new Map<string, Promise<GPUComputePipeline>>()
  private loss: string | undefined

  constructor(
    readonly gpu: GPUDevice,
    /** What to do once it is lost. */
    private readonly remedy: string,
  ) {
    const { maxBufferSize, maxStorageBufferBindingSize } = gpu.limits
    const largest = Math.min(maxBufferSize, maxStorageBufferBindingSize, 2 ** 33)
    this.bufferBytes = largest - (largest % bufferAlignment)
    void gpu.lost.then(({ message, reason }) => (this.loss = message.split('\n')[0].replace(/\.$/, '') || reason))
  }

  get isLost(): boolean {
    return this.loss !== undefined
  }

  /** The bindings of a program with so many buffers: a dispatch's words, and then those. */
  layoutFor(buffers: number): GPUBindGroupLayout {
    return (this.layouts[buffers] ??= this.gpu.createBindGroupLayout({
      entries: range(1 + buffers).map((binding) => ({
        binding,
        visibility: computeStage,
        buffer: { type: binding === 0 ? 'uniform' : 'storage' },
      })),
    }))
  }

  /** Programs of other sizes have many shaders in common, so the most recent pipelines are kept. */
  pipelineFor(code: string, label: string, buffers: number): Promise<GPUComputePipeline> {
    const { gpu, pipelines } = this
    const key = buffers + code
    const pipeline =
      pipelines.get(key) ??
      gpu.createComputePipelineAsync({
        label,
        layout: gpu.createPipelineLayout({ bindGroupLayouts: [this.layoutFor(buffers)] }),
        compute: { module: gpu.createShaderModule({ code }) },
      })
    pipelines.delete(key)
    pipelines.set(key, pipeline)
    for (const oldest of pipelines.keys()) {
      if (pipelines.size <= mostPipelines) break
      pipelines.delete(oldest)
    }
    return pipeline
  }

  /**
   * WebGPU throws nothing when a command is refused or the device is lost, and its results would then be zeros.
   * This waits for some work, and turns both into errors. Only the calls that `work` makes before it first waits are watched.
   */
  async checked<Result>(work: () => Promise<Result>): Promise<Result> {
    const { gpu } = this
    gpu.pushErrorScope('validation')
    gpu.pushErrorScope('out-of-memory')
    const outcomes = await Promise.allSettled([work(), gpu.popErrorScope(), gpu.popErrorScope()])
    const [result, memory, validation] = outcomes
    const [shortage, refusal] = [memory, validation].map((scope) => (scope.status === 'fulfilled' ? scope.value : null))
    if (result.status === 'fulfilled' && !shortage && !refusal && !this.isLost) return result.value
    const reason: Error | undefined = result.status === 'rejected' ? result.reason : undefined
    if (isStochosError(reason)) throw reason
    // The news of a loss may come a moment after the work that it ended.
    await new Promise((resolve) => setTimeout(resolve, 20))
    const [problem, remedy] = this.isLost
      ? [`the device was lost (${this.loss})`, this.remedy]
      : shortage
        ? ['the GPU has too little free memory for this problem', 'Use a smaller batch or fewer points, or cpu()']
        : [`the device refused this program (${(refusal ?? reason)?.message})`, 'Use cpu(), and report this as a fault']
    throw failure('BackendError', { place: 'webgpu()', problem, remedy })
  }
}
