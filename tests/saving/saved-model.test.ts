import { readdirSync, readFileSync } from 'node:fs'
import { describe, expect, it } from 'vitest'
import {
  condition,
  cpu,
  fit,
  Kernel,
  Likelihood,
  load,
  Mean,
  model,
  Models,
  observe,
  parameters,
  predict,
  Process,
  reference,
  run,
  sample,
  save,
  Spec,
  Tensor,
} from '../../src/index.js'
import { expectClose, expectFailure, rounding, singleRounding, untyped } from '../support/expectations.support.js'
import { gp, noRows, wave } from '../support/problems.support.js'
import { askedAt, families } from './families.support.js'

const toleranceFor = ({ model }) => (model.precision === 'float32' ? singleRounding : rounding)

describe.each(Object.keys(families))('a saved %s', (name) => {
  it('predicts and samples bit for bit as before, and to rounding on another backend', async () => {
    const fitted = await families[name]()
    const loaded = await run(load(save(fitted)))
    expect(parameters(loaded)).toEqual(parameters(fitted))
    expect(save(loaded)).toEqual(save(fitted))
    const before = await run(predict(fitted, askedAt))
    expect(await run(predict(loaded, askedAt))).toEqual(before)
    expect(await run(sample(loaded, askedAt))).toEqual(await run(sample(fitted, askedAt)))
    const elsewhere = await run(load(save(fitted), { backend: reference() }))
    expectClose(await run(predict(elsewhere, askedAt)), before, toleranceFor(fitted))
  })
})

// These files were written by the release of their format, and are never written again.
describe('the files of format version 1', () => {
  const read = (name: string) => readFileSync(new URL(`fixtures/version-1/${name}`, import.meta.url))
  const predictions = JSON.parse(String(read('predictions.json')))

  it('cover every family', () => {
    const files = readdirSync(new URL('fixtures/version-1', import.meta.url))
    expect(Object.keys(families).filter((name) => !files.includes(`${name}.safetensors`))).toEqual([])
  })

  it.each(Object.keys(predictions))('%s opens, and predicts as it did', async (name) => {
    const loaded = await run(load(read(`${name}.safetensors`), { backend: reference() }))
    expectClose(await run(predict(loaded, askedAt)), predictions[name], toleranceFor(loaded))
  })

  it('the spec opens, with its values', async () => {
    const decoded = await run(Spec.decode(String(read('spec.json'))))
    expect(parameters(decoded)).toEqual(parameters(await run(load(read('exact-gp.safetensors')))))
  })
})

describe('a loaded model', () => {
  it('keeps its data, so that more can be observed', async () => {
    const fitted = await run(condition(gp(Kernel.rbf(), 0.1, { standardize: true }), wave))
    const after = async (start) => run(predict(await run(observe(start, { x: [5], y: [2] })), [4]))
    expect(await after(await run(load(save(fitted))))).toEqual(await after(fitted))
  })

  it('keeps its jitter, its backend and its notes', async () => {
    const exact = gp(Kernel.rbf())
    const fitted = await run(condition(exact, wave, { backend: cpu({ blas: false }) }))
    const loaded = await run(
      load(
        save(
          { ...fitted, state: { ...fitted.state, jitter: [{ matrix: 'the covariance of the data', relative: 1e-7 }] } },
          { notes: { y: 'CO₂' } },
        ),
      ),
    )
    expect([loaded.jitter[0].relative, loaded.state.environment?.backend.name, loaded.notes]).toEqual([
      1e-7,
      'cpu({ blas: false })',
      { y: 'CO₂' },
    ])
    expect((await run(load(save(loaded)))).notes).toEqual({ y: 'CO₂' })
  })

  it.each([cpu(), cpu({ native: false }), cpu({ blas: false, native: true })])(
    'opens on $name again',
    async (backend) => {
      const loaded = await run(load(save(await run(condition(gp(Kernel.rbf()), wave, { backend })))))
      expect(loaded.state.environment?.backend).toBe(backend)
    },
  )

  it('may have met no data', async () => {
    const prior = await run(load(save(await run(condition(gp(Kernel.linear()), noRows)))))
    expectClose((await run(predict(prior, [[3, 4]], { latent: true }))).variance, [25])
  })

  it("needs the constructors of a user's own parts", async () => {
    const slope = Mean.define({
      name: 'slope',
      params: { rate: 2 },
      value: (point, { rate }) => Tensor.mul(rate, point),
    })
    const fitted = await run(
      fit(model(Process.gp(Kernel.rbf(), { mean: slope() }), Likelihood.gaussian()), wave, { steps: 2 }),
    )
    await expectFailure(load(save(fitted)), 'ModelError', 'process.mean.kind', 'custom Mean.slope', 'definitions')
    expect(await run(predict(await run(load(save(fitted), { definitions: [slope] })), [9]))).toEqual(
      await run(predict(fitted, [9])),
    )
  })

  it('is checked against what it should be like', async () => {
    const bytes = save(await run(condition(gp(Kernel.rbf()), wave)))
    await expectFailure(
      load(bytes, { like: Models.svgp({ inputs: 1, outputs: 2 }) }),
      'ModelError',
      'outputs: 1',
      'outputs: 2',
    )
  })
})

describe('a bad file', async () => {
  const bytes = save(await run(condition(gp(Kernel.rbf()), { x: [0, 1], y: [1, 2] })))
  const length = Number(new DataView(bytes.buffer).getBigUint64(0, true))
  const withHeader = (change: (header) => void) => {
    const header = JSON.parse(new TextDecoder().decode(bytes.subarray(8, 8 + length)))
    change(header)
    const text = new TextEncoder().encode(JSON.stringify(header))
    return Buffer.concat([
      new Uint8Array(BigUint64Array.of(BigInt(text.length)).buffer),
      text,
      bytes.subarray(8 + length),
    ])
  }

  it('is refused wherever it is cut', async () => {
    for (let end = 0; end < bytes.length; end += 7)
      await expectFailure(load(bytes.slice(0, end)), 'FileError', end < 9 ? 'only' : 'cut short')
  })

  it('is refused whichever byte has changed', async () => {
    for (let place = 0; place < bytes.length; place++)
      await expectFailure(load(bytes.with(place, bytes[place] ^ 1)), 'FileError')
  })

  it('is told from a newer one, and from files of other kinds', async () => {
    await expectFailure(
      load(withHeader((header) => (header.__metadata__.version = '2'))),
      'FileError',
      'version 2',
      'Upgrade',
    )
    await expectFailure(load(withHeader((header) => delete header.__metadata__)), 'FileError', 'other tensors')
    await expectFailure(load(new TextEncoder().encode('x,y\n1,2\n3,4\n')), 'FileError', 'not a safetensors file')
    await expectFailure(load(untyped('model.safetensors')), 'FileError', 'loadFile')
  })

  it('cannot claim more memory than it has', async () => {
    await expectFailure(load(withHeader((header) => (header['data/x'].shape = [2 ** 40, 1]))), 'FileError', 'data/x')
    await expectFailure(load(withHeader((header) => (header['data/x'].shape = [2 ** 40, 0]))), 'FileError', 'data/x')
    await expectFailure(load(withHeader((header) => (header.copy = header['data/x']))), 'FileError', 'neighbours')
    await expectFailure(load(bytes.with(7, 0x7f)), 'FileError', 'cut short')
  })

  it('is not one whose header is only laid out otherwise', async () => {
    await expect(run(load(withHeader(() => undefined)))).resolves.toHaveProperty('role', 'fitted model')
  })
})

describe('notes', () => {
  const cycle: unknown[] = []
  cycle.push(cycle)

  it.each<[string, unknown]>([
    ['NaN', { score: NaN }],
    ['a Map', new Map([[1, 2]])],
    ['a typed array', { x: new Float64Array(1) }],
    ['a Date', [new Date(0)]],
    ['a BigInt', { rows: 1n }],
    ['a function', { f: Math.sin }],
    ['a cycle', cycle],
  ])('are refused with %s, which would not come back', async (_title, notes) => {
    const fitted = await run(condition(gp(Kernel.rbf()), noRows))
    expect(() => save(fitted, { notes })).toThrow('save.notes: expected JSON data')
  })

  it('may repeat a value, and leave a field undefined', async () => {
    const names = ['a', null]
    const bytes = save(await run(condition(gp(Kernel.rbf()), noRows)), { notes: { x: names, y: names, z: undefined } })
    expect((await run(load(bytes))).notes).toEqual({ x: names, y: names })
  })
})
