/// <reference types="@webgpu/types" />
import { afterEach, describe, expect, it, vi } from 'vitest'
import { range } from '../../../dsl/tensor/shape.js'
import {
  evaluate,
  fit,
  gram,
  Kernel,
  Likelihood,
  load,
  model,
  Optimizer,
  parameters,
  predict,
} from '../../../src/index.js'
import { Process, run, save } from '../../../src/index.js'
import { expectClose, expectFailure, singleRounding, untyped } from '../../support/expectations.support.js'
import { cacheLimits } from '../../../src/runtime/cache.js'
import * as T from '../../../dsl/tensor/index.js'
import { Device } from '../../../src/backends/webgpu/device.js'
import { compile } from '../../../src/backends/webgpu/executable.js'
import { positiveDefinite } from '../conformance/cases.support.js'
import { execute, expectAgreement, graphOf } from '../conformance/harness.support.js'
import { absence } from './available.support.js'
import { webgpu } from '../../../src/backends/webgpu/index.js'

afterEach(() => {
  vi.restoreAllMocks()
  vi.unstubAllGlobals()
})

const x = range(40).map((row) => range(6).map((column) => Math.sin(row * (column + 1))))
const data = { x, y: x.map(([first, second]) => first * second) }
const exact = model(Process.gp(Kernel.rbf()), Likelihood.gaussian({ variance: 0.5 }))
const sparse = model(Process.sparse(Kernel.rbf(), { inducing: 3 }), Likelihood.gaussian(), { standardize: true })

/** A backend that has never started. */
const unstarted = async () => {
  vi.resetModules()
  return (await import('../../../src/backends/webgpu/index.js')).webgpu()
}

describe('without a device', () => {
  it('refuses float64', () =>
    expectFailure(fit(exact, data, { backend: webgpu(), precision: 'float64' }), 'BackendError', 'no float64', 'cpu()'))

  it('refuses an option that is no device', () =>
    expectFailure(fit(exact, data, { backend: webgpu({ device: untyped('gpu') }) }), 'OptionError', 'webgpu.device'))

  it('says that there is no adapter, and looks again the next time', async () => {
    const requestAdapter = vi.fn(async () => null)
    vi.stubGlobal('navigator', { gpu: { requestAdapter } })
    const backend = await unstarted()
    await expect(backend.adapter()).rejects.toThrow('found no adapter')
    await expect(backend.adapter()).rejects.toMatchObject({ _tag: 'BackendError' })
    expect(requestAdapter).toHaveBeenCalledTimes(2)
  })
})

describe.skipIf(absence)('with a device', () => {
  let dawn: GPU | undefined
  const entryPoint = async () => (dawn ??= (await import('webgpu')).create([]))
  /** It has WebGPU's default limits. */
  const newDevice = async () => ((await (await entryPoint()).requestAdapter()) as GPUAdapter).requestDevice()

  /** Records the calls of a native method, which cannot be spied on in place. */
  const watch = (target, method) => {
    const spy = vi.fn(target[method].bind(target))
    Object.defineProperty(target, method, { value: spy })
    return spy
  }

  it('tells its adapter, and whether that is software', async () => {
    const device = await newDevice()
    const { vendor, architecture, software, limitBytes } = await webgpu({ device }).adapter()
    expect([vendor, limitBytes]).toEqual([device.adapterInfo.vendor, 2 ** 27])
    expect(software).toBe(architecture === 'swiftshader' || device.adapterInfo.isFallbackAdapter)
  })

  it('refuses a program that is larger than a binding may be', async () => {
    const backend = webgpu({ device: await newDevice() })
    const error = await expectFailure(
      gram(Kernel.rbf(), range(6000), undefined, { backend }),
      'MemoryError',
      'webgpu()',
    )
    expect(error.limitBytes).toBe(2 ** 27)
  })

  describe('of small buffers, with short submissions', () => {
    const smallDevice = async (bytes) => {
      const device = await newDevice()
      const limits = { maxBufferSize: bytes, maxStorageBufferBindingSize: bytes, maxStorageBuffersPerShaderStage: 8 }
      const { queue } = device
      return Object.defineProperties(device, { limits: { value: limits }, queue: { value: queue } })
    }
    const backendOn = (device, mostWork) => {
      const opened = new Device(device, 'Request another')
      return { ...webgpu(), compile: (program) => compile(opened, program, mostWork) }
    }
    // Each matrix takes 39 kB, so a buffer of 45 kB holds one.
    const routines = graphOf([[100, 100], [200]], (x, y) => {
      const factor = T.cholesky(positiveDefinite(x))
      const scattered = T.scatterAdd(y, T.floor(T.mul(T.abs(y), 99)), 100)
      return [
        T.solveTriangular(factor, scattered),
        T.mean(T.matmul(T.choleskyInverse(factor), x), 0),
        T.mean(T.gather(x, T.floor(T.mul(T.abs(T.slice(y, 0, 50)), 99))), 1),
      ]
    })

    it('spreads a program over buffers and its work over submissions, with the same results', async () => {
      const device = await smallDevice(45_056)
      const [createBuffer, submit] = [watch(device, 'createBuffer'), watch(device.queue, 'submit')]
      await expectAgreement(backendOn(device, 1e6), 'float32', routines)
      const storages = createBuffer.mock.calls.map(([wanted]) => wanted).filter(({ usage }) => usage & 128)
      expect(storages.length).toBeGreaterThan(2)
      expect(storages.filter(({ size }) => size > 45_056)).toEqual([])
      expect(submit.mock.calls.length).toBeGreaterThan(5)
    })

    it('spreads scans over buffers and submissions, with the same results', async () => {
      const device = await smallDevice(45_056)
      const submit = watch(device.queue, 'submit')
      const decay = (state, row) => [T.add(T.mul(0.5, state), row), state] as const
      const graph = graphOf([[10_000], [20, 500]], (narrow, wide) => [
        T.slice(T.scan(decay, 0, narrow)[1], 9900, 10_000),
        T.mean(T.scan(decay, T.zeros([500]), wide)[1], 0),
      ])
      await expectAgreement(backendOn(device, 1e6), 'float32', graph)
      expect(submit.mock.calls.length).toBeGreaterThan(3)
    })

    it('refuses a program that needs more buffers than a shader can see', async () => {
      const many = graphOf(
        range(9).map(() => [100, 100]),
        (...all) => T.sum(all.reduce((total, x) => T.add(total, x))),
      )
      await expect(execute(backendOn(await smallDevice(45_056)), 'float32', many)).rejects.toMatchObject({
        _tag: 'MemoryError',
        limitBytes: 8 * 45_056,
      })
    })

    it.each([0, 3])(
      'returns no numbers if submission %i ends early, with no error from the device',
      async (dropped) => {
        const device = await smallDevice(2 ** 20)
        const submit = device.queue.submit.bind(device.queue)
        let count = 0
        Object.defineProperty(device.queue, 'submit', { value: (commands) => count++ === dropped || submit(commands) })
        await expect(execute(backendOn(device, 1e6), 'float32', routines)).rejects.toThrow(
          'stopped a command before its end',
        )
      },
    )
  })

  it('takes float32 by default, and its models load onto cpu()', async () => {
    const fitted = await run(fit(exact, data, { backend: webgpu(), steps: 3 }))
    expect(fitted.history.map(Math.fround)).toEqual(fitted.history)
    expectClose(await run(predict(await run(load(save(fitted))), x)), await run(predict(fitted, x)), singleRounding)
  })

  it('sends one command buffer and the numbers of the rows for a step, builds nothing, and seldom waits', async () => {
    const device = await newDevice()
    const { queue } = device
    Object.defineProperty(device, 'queue', { value: queue })
    const [submit, write] = ['submit', 'writeBuffer'].map((method) => watch(queue, method))
    const builds = ['createComputePipelineAsync', 'createBindGroup'].map((method) => watch(device, method))
    let waits = 0
    const createBuffer = device.createBuffer.bind(device)
    const counting = (descriptor) => {
      const buffer = createBuffer(descriptor)
      const mapAsync = buffer.mapAsync.bind(buffer)
      return Object.defineProperty(buffer, 'mapAsync', { value: (mode) => (waits++, mapAsync(mode)) })
    }
    Object.defineProperty(device, 'createBuffer', { value: counting })
    // With the clock stopped, each queue is twice as long as the last: 1, 2, 4, … steps.
    vi.spyOn(performance, 'now').mockReturnValue(0)
    const tallies = new Map<number, number[]>()
    const onProgress = ({ step }) => {
      const numbers = write.mock.calls.reduce((total, call) => total + call[2].length, 0)
      tallies.set(step, [
        submit.mock.calls.flat(2).length,
        numbers,
        waits,
        ...builds.map(({ mock }) => mock.calls.length),
      ])
    }
    await run(fit(sparse, data, { backend: webgpu({ device }), steps: 62, batchSize: 8, onProgress }))
    const added = tallies.get(62)?.map((count, place) => count - (tallies.get(6)?.[place] ?? 0))
    // A step is given 8 rows, 8 weights, a scale and 4 rates.
    expect(added).toEqual([56, 56 * 21, 3, 0, 0])
  })

  it('destroys the buffers of the programs that leave the cache', async () => {
    const device = await newDevice()
    const live = new Set<GPUBuffer>()
    const createBuffer = device.createBuffer.bind(device)
    const tracking = (descriptor) => {
      const buffer = createBuffer(descriptor)
      const destroy = buffer.destroy.bind(buffer)
      live.add(buffer)
      return Object.defineProperty(buffer, 'destroy', { value: () => (live.delete(buffer), destroy()) })
    }
    Object.defineProperty(device, 'createBuffer', { value: tracking })
    const backend = webgpu({ device })
    await run(fit(sparse, data, { backend, steps: 3 }))
    const earlier = [...live]
    for (const count of range(cacheLimits.programs))
      await run(gram(Kernel.constant(), range(count + 1), [0], { backend }))
    expect(earlier).toHaveLength(3)
    expect([live.size, earlier.filter((buffer) => live.has(buffer))]).toEqual([3 * cacheLimits.programs, []])
  })

  it.each([
    ['Adam', sparse, Optimizer.adam({ rate: 0.05 })],
    ['L-BFGS', exact, Optimizer.lbfgs()],
  ])('keeps the last parameters of a fit by %s when the device is lost', async (_, subject, optimizer) => {
    const device = await newDevice()
    const options = { backend: webgpu({ device }), optimizer, steps: 50 }
    // Adam's parameters are copied once a second, so with this clock they are after every step.
    let clock = 0
    vi.spyOn(performance, 'now').mockImplementation(() => (clock += 2000))
    const onProgress = ({ step }) => void (step === 2 && device.destroy())
    const { fitted } = await expectFailure(
      fit(subject, data, { ...options, onProgress }),
      'BackendError',
      'was lost',
      'fitted',
    )
    if (!fitted) return expect.fail('the error has no model')
    const uninterrupted = await run(fit(subject, data, { ...options, backend: webgpu(), steps: 2 }))
    expect(parameters(fitted)).toEqual(parameters(uninterrupted))
    expectClose(await run(predict(fitted, x)), await run(predict(uninterrupted, x)), singleRounding)
    // The default search would also look at fresh starts.
    const resumed = await run(fit(fitted, data, { optimizer, steps: 1 }))
    expectClose(resumed.history[0], uninterrupted.history[2], singleRounding)
    await expectFailure(
      evaluate(subject, data, { backend: options.backend }),
      'BackendError',
      'was lost',
      'webgpu({ device })',
    )
  })

  it('opens a new device after it has lost its own', async () => {
    const devices: GPUDevice[] = []
    const requestDevice = async () => devices[devices.push(await newDevice()) - 1]
    vi.stubGlobal('navigator', { gpu: { requestAdapter: async () => ({ limits: {}, requestDevice }) } })
    const backend = await unstarted()
    const stochos = await import('../../../src/index.js')
    const covariances = () => stochos.run(stochos.gram(stochos.Kernel.linear(), [1, 2], [3], { backend }))
    const before = await covariances()
    devices[0].destroy()
    await devices[0].lost
    expect([await covariances(), devices.length]).toEqual([before, 2])
  })

  it('reports a command that the device refuses, and does not return zeros', async () => {
    const device = await newDevice()
    const createBuffer = device.createBuffer.bind(device)
    Object.defineProperty(device, 'createBuffer', { value: (wanted) => createBuffer({ ...wanted, size: 4 }) })
    await expectFailure(
      gram(Kernel.rbf(), [0, 1], undefined, { backend: webgpu({ device }) }),
      'BackendError',
      'refused',
    )
  })
})
