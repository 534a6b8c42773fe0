import { spawnSync } from 'node:child_process'
import { describe, expect, it } from 'vitest'
import { condition, cpu, evaluate, fit, Kernel, Optimizer, Param, run } from '../../../src/index.js'
import { expectClose, expectFailure, untyped } from '../../support/expectations.support.js'
import { correlated, gp, pair, smooth, wave } from '../../support/problems.support.js'
import { evenlySpaced } from '../../support/textbook.support.js'
import { precisions } from '../conformance/harness.support.js'
import { scans } from '../scans.support.js'
import { fitsForManyRows } from '../webgpu/fits.support.js'
import { absence, variants } from './available.support.js'
import { loadBinding } from '../../../src/backends/tensorflow/binding.js'
import { tensorflow } from '../../../src/tensorflow/index.js'

// Not through the console, which the reporter may keep to itself.
if (absence)
  process.stderr.write(
    `\nSkipped: every test that runs on TensorFlow. .ci/install-tensorflow adds them.\n${absence}\n\n`,
  )

it('is the same backend for the same options', () => {
  expect(tensorflow({ device: 'auto', xla: false })).toBe(tensorflow())
  expect(tensorflow({ device: 'cpu', xla: true })).toBe(tensorflow({ xla: true, device: 'cpu' }))
  expect(new Set([{}, { xla: true }, { device: 'cpu' } as const].map(tensorflow)).size).toBe(3)
})

it('refuses wrong options when it is used', async () => {
  const backend = tensorflow(untyped({ device: 'cuda', XLA: true }))
  await expectFailure(evaluate(smooth(), wave, { backend }), 'OptionError', 'tensorflow.device', 'tensorflow.XLA')
})

describe.skipIf(absence)('tensorflow()', () => {
  it('takes the GPU if there is one, and insists on it when asked to', async () => {
    const hasGpu = loadBinding().isUsingGpuDevice()
    expect(await tensorflow().device()).toBe(hasGpu ? 'gpu' : 'cpu')
    expect(await tensorflow({ device: 'cpu' }).device()).toBe('cpu')
    const insisting = evaluate(smooth(), wave, { backend: tensorflow({ device: 'gpu' }) })
    if (hasGpu) expectClose(await run(insisting), await run(evaluate(smooth(), wave)))
    else await expectFailure(insisting, 'BackendError', 'no GPU', 'stochos-build-tensorflow')
  })

  it('never runs without XLA when asked for it', () => {
    // Only TensorFlow's log tells that XLA has compiled, so this takes a process of its own.
    const program = `import { gram, Kernel, run } from './src/index.js'
      import { tensorflow } from './src/tensorflow/index.js'
      await run(gram(Kernel.rbf(), [0, 1], [2], { backend: tensorflow({ xla: true }) }))`
    const env = { ...process.env, TF_CPP_MIN_LOG_LEVEL: '0', TF_XLA_FLAGS: undefined }
    const node = ['--import=tsx', '--input-type=module', '--eval', program]
    const { status, stderr } = spawnSync(process.execPath, node, { env, encoding: 'utf8' })
    expect(stderr).toContain(status === 0 ? 'Compiled cluster using XLA' : 'has no XLA compiler for the device. Leave')
  })

  it('refuses a problem larger than the memory of the host', async () => {
    const x = evenlySpaced(2 ** 20, 0, 3)
    const tooLarge = evaluate(smooth(), { x, y: x }, { backend: tensorflow({ device: 'cpu' }) })
    const { neededBytes, limitBytes } = await expectFailure(tooLarge, 'MemoryError', 'subset')
    expect(neededBytes).toBeGreaterThanOrEqual(8 * x.length ** 2)
    expect(limitBytes).toBeLessThan(neededBytes)
  })
})

describe.skipIf(absence).each(await variants())('$name, like cpu(),', (backend) => {
  it.each(precisions)('reports the jitter that repeated inputs need in %s', async (precision) => {
    const exact = gp(Kernel.rbf(), Param.fixed(0))
    const data = { x: [0, 1, 1, 2], y: [0, 1, 1, 0] }
    const { jitter } = await run(condition(exact, data, { backend: cpu(), precision }))
    expect(jitter).toHaveLength(1)
    expect((await run(condition(exact, data, { backend, precision }))).jitter).toEqual(jitter)
  })

  it.each(precisions)('refuses a matrix that is not positive definite in %s', async (precision) => {
    const { message } = await expectFailure(fit(correlated(2), pair, { precision }), 'FactorizationError')
    await expectFailure(fit(correlated(2), pair, { backend, precision }), 'FactorizationError', message)
  })

  it.each([...scans(backend, 20_000, 100), ...fitsForManyRows(backend)])('%s', (_, check) => check(), 600_000)

  it('takes the same steps of Adam', async () => {
    const options = { optimizer: Optimizer.adam({ rate: 0.05 }), steps: 30 }
    const { history } = await run(fit(smooth(), wave, options))
    expectClose((await run(fit(smooth(), wave, { ...options, backend }))).history, history)
  })
})
