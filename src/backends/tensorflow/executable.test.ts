import { mkdtempSync, readdirSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { afterAll, afterEach, beforeAll, describe, expect, it, vi } from 'vitest'
import * as T from '../../../dsl/tensor/index.js'
import { input } from '../../../dsl/tensor/node.js'
import { type Backend, fit, gram, Kernel, Optimizer, predict, run } from '../../index.js'
import { expectFailure } from '../../../tests/support/expectations.support.js'
import { correlated, newPoints, smooth, wave } from '../../../tests/support/problems.support.js'
import { evenlySpaced } from '../../../tests/support/textbook.support.js'
import { cacheLimits } from '../../runtime/cache.js'
import { precisions } from '../../../tests/backends/conformance/harness.support.js'
import { absence } from '../../../tests/backends/tensorflow/available.support.js'
import { type Binding, loadBinding } from './binding.js'
import { compile, type Target } from './executable.js'
import { tensorflow } from '../../tensorflow/index.js'
import { openSession } from './native-session.js'
import { largestTraveller } from './step-graph.js'

describe.skipIf(absence)('a program in the runtime', () => {
  let binding: Binding
  let scratch: string
  beforeAll(() => {
    binding = loadBinding()
    scratch = mkdtempSync(join(tmpdir(), 'stochos-test-'))
    vi.stubEnv('TMPDIR', scratch)
  })
  afterEach(() => {
    expect(binding.getNumOfTensors()).toBe(0)
    expect(readdirSync(scratch)).toEqual([])
  })
  afterAll(() => {
    vi.unstubAllEnvs()
    rmSync(scratch, { recursive: true })
  })

  /** The real binding with no limit on memory, and a record of how many words each call is fed. */
  const counted = (): { target: Target; backend: Backend; calls: number[] } => {
    const calls: number[] = []
    const runSavedModel: Binding['runSavedModel'] = (session, tensors, ...names) => {
      calls.push(tensors.reduce((total, tensor) => total + binding.tensorDataSync(tensor).length, 0))
      return binding.runSavedModel(session, tensors, ...names)
    }
    const counting = Object.create(binding, { runSavedModel: { value: runSavedModel } })
    const target = { name: 'counted', binding: counting, onHost: false, xla: false, limitBytes: Infinity }
    return {
      target,
      calls,
      backend: { role: 'backend', name: 'counted', compile: async (program) => compile(program, target) },
    }
  }

  it('takes a step of Adam in one call', async () => {
    const { backend, calls } = counted()
    const totals: number[] = []
    const onProgress = () => void totals.push(calls.length)
    await run(fit(smooth(), wave, { backend, optimizer: Optimizer.adam(), steps: 6, onProgress }))
    expect(totals.slice(1).map((total, step) => total - totals[step])).toEqual([1, 1, 1, 1, 1])
  })

  it.each(precisions)('keeps state and large inputs, and sends only the small ones, in %s', async (precision) => {
    const { target, calls } = counted()
    const size = largestTraveller + 1
    const [table, total, rate] = [input('table', [size]), input('total', [size]), input('rate', [])]
    const executable = compile(
      { precision, outputs: { last: T.at(total, size - 1) }, updates: { total: T.add(total, T.mul(rate, table)) } },
      target,
    )
    const stepAt = async (value: number): Promise<number> => {
      executable.write('rate', Float64Array.of(value))
      return (await executable.run()).last[0]
    }
    const ones = new Float64Array(size).fill(1)
    executable.write('table', ones)
    executable.write('total', ones)
    ones.fill(10)
    expect(await stepAt(2)).toBe(1)
    calls.length = 0
    expect([await stepAt(3), await stepAt(4)]).toEqual([3, 6])
    expect(calls).toEqual(precision === 'float64' ? [2, 2] : [1, 1])
    executable.write('table', ones)
    await stepAt(5)
    expect(new Set(await executable.read('total'))).toEqual(new Set([60]))
    executable.dispose()
  })

  it('explains an allocation that fails, and is released afterwards', async () => {
    const before = binding.getNumOfSavedModels()
    // 2⁵⁷ bytes, more than any machine can address.
    const outputs = { total: T.sum(T.cholesky(T.broadcast(input('x', []), [2 ** 27, 2 ** 27]))) }
    const executable = compile({ precision: 'float64', outputs, updates: {} }, counted().target)
    await expect(executable.run()).rejects.toMatchObject({
      _tag: 'BackendError',
      message: expect.stringMatching(/ran out of memory.*float32/),
    })
    executable.dispose()
    expect(binding.getNumOfSavedModels()).toBe(before)
  })

  it('leaves nothing of a graph that does not load', () => {
    const before = binding.getNumOfSavedModels()
    expect(() => openSession(binding, Uint8Array.of(255), 'here')).toThrow(/^here: it could not run this program/)
    expect(binding.getNumOfSavedModels()).toBe(before)
  })

  it('leaves only the cached sessions after fits that end, fail and are cancelled', async () => {
    const backend = tensorflow()
    const before = binding.getNumOfSavedModels()
    const fail = (): never => {
      throw new Error('out of order')
    }
    for (const optimizer of [Optimizer.adam(), Optimizer.lbfgs()]) {
      const options = { backend, optimizer, steps: 3 }
      const controller = new AbortController()
      const aborting = { ...options, signal: controller.signal, onProgress: () => controller.abort() }
      await expectFailure(fit(smooth(), wave, { ...options, onProgress: fail }), 'UnexpectedError')
      await expectFailure(fit(correlated(2), wave, options), 'FactorizationError')
      expect((await run(fit(smooth(), wave, aborting))).stopReason).toBe('aborted')
      const fits = await Promise.all([1, 2].map(() => run(fit(smooth(), wave, options))))
      await run(predict(fits[0], newPoints))
    }
    // New programs push all of those out of the cache, so any session beyond its limit has leaked.
    for (let count = 1; count <= cacheLimits.programs; count++)
      await run(gram(Kernel.constant(), evenlySpaced(count + 1, 0, 1), [0], { backend }))
    expect(binding.getNumOfSavedModels() - before).toBe(cacheLimits.programs)
  })
})
