/// <reference types="@webgpu/types" />
import { failure, isStochosError } from '../../../dsl/errors.js'

/** WebGPU's flags. In Node they are no globals. */
export const usage = { mapRead: 1, copyFrom: 4, copyTo: 8, uniform: 64, storage: 128 } as const
const computeStage = 4

const mostPipelines = 2048

/** A GPU device with the pipelines that it has compiled, and what has gone wrong on it. */
export class Device {
  readonly layout: GPUBindGroupLayout
  /** The largest buffer that a shader can see, and whose numbers 32-bit arithmetic can address. */
  readonly limitBytes: number
  private readonly pipelineLayout: GPUPipelineLayout
  private readonly pipelines = new Map<string, Promise<GPUComputePipeline>>()
  private loss: string | undefined

  constructor(
    readonly gpu: GPUDevice,
    /** What to do once it is lost. */
    private readonly remedy: string,
  ) {
    this.limitBytes = Math.min(gpu.limits.maxBufferSize, gpu.limits.maxStorageBufferBindingSize, 2 ** 33)
    this.layout = gpu.createBindGroupLayout({
      entries: (['storage', 'uniform'] as const).map((type, binding) => ({
        binding,
        visibility: computeStage,
        buffer: { type },
      })),
    })
    this.pipelineLayout = gpu.createPipelineLayout({ bindGroupLayouts: [this.layout] })
    void gpu.lost.then(({ message, reason }) => (this.loss = message.split('\n')[0].replace(/\.$/, '') || reason))
  }

  get isLost(): boolean {
    return this.loss !== undefined
  }

  /** Programs of other sizes have many shaders in common, so the most recent pipelines are kept. */
  pipelineFor(code: string): Promise<GPUComputePipeline> {
    const { gpu, pipelines, pipelineLayout: layout } = this
    const pipeline =
      pipelines.get(code) ??
      gpu.createComputePipelineAsync({ layout, compute: { module: gpu.createShaderModule({ code }) } })
    pipelines.delete(code)
    pipelines.set(code, pipeline)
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
