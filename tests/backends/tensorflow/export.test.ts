import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { afterAll, describe, expect, it } from 'vitest'
import { input } from '../../../dsl/tensor/node.js'
import {
  condition,
  fit,
  Implicit,
  Likelihood,
  model,
  Models,
  Process,
  type Fitted,
  Kernel,
  predict,
  run,
  Tensor,
} from '../../../src/index.js'
import { expectClose, expectFailure, singleRounding, untyped } from '../../support/expectations.support.js'
import { gp, inPairs, noRows, smooth, twoOutputKernel, wave } from '../../support/problems.support.js'
import { pointsInput } from '../../../src/prediction/serving.js'
import { evenlySpaced } from '../../support/textbook.support.js'
import { absence } from './available.support.js'
import { type Binding, loadBinding, packageName } from '../../../src/backends/tensorflow/binding.js'
import { type ExportOptions, exportSavedModel } from '../../../src/tensorflow/index.js'
import { modelFile, typeCodes } from '../../../src/backends/tensorflow/saved-model.js'
import { servingModel } from '../../../src/tensorflow/serving-graph.js'
import { leastSlicedSize } from '../../../src/backends/tensorflow/sliced-reduction.js'

const scratch = mkdtempSync(join(tmpdir(), 'stochos-test-'))
afterAll(() => rmSync(scratch, { recursive: true }))

const years = { x: wave.x.map((value) => 2000 + 10 * value), y: wave.y.map((value) => 350 + 20 * value) }
const standardized = (): Promise<Fitted> => run(condition(smooth({ standardize: true }), years))

const exported = async (fitted: Fitted<number>, options?: ExportOptions): Promise<string> => {
  const folder = join(mkdtempSync(join(scratch, 'model-')), 'name', '1')
  await run(exportSavedModel(fitted, folder, options))
  return folder
}

/** Loads a float64 model and asks it once. The binding passes no float64, so the bits are cast on either side. */
const ask = (folder: string, points: readonly number[][], columns: number = 1) => {
  const binding = loadBinding() as Binding & { executeOp; TF_ATTR_TYPE }
  const bitcast = (tensor: number, from: number, to: number): number => {
    const types = Object.entries({ T: from, type: to }).map(([name, value]) => ({
      name,
      value,
      type: binding.TF_ATTR_TYPE,
    }))
    return binding.executeOp('Bitcast', types, [tensor], 1)[0].id
  }
  const { int32, float64 } = typeCodes
  const words = new Int32Array(Float64Array.from([0, ...points.flat()]).buffer).subarray(2)
  const x = bitcast(binding.createTensor([points.length, columns, 2], int32, words), int32, float64)
  const session = binding.loadSavedModel(folder, 'serve')
  try {
    const [mean, variance] = binding
      .runSavedModel(session, [x], 'x:0', 'outputs/0:0,outputs/1:0')
      .map(({ id }) => [...new Float64Array(binding.tensorDataSync(bitcast(id, float64, int32)).buffer)])
    return { mean, variance }
  } finally {
    binding.deleteSavedModel(session)
  }
}

const column = (values: readonly number[]): number[][] => values.map((value) => [value])

/** A kernel that factorises a matrix whenever it is evaluated: [[1, c], [c, 1]], with c from the two points. */
const factorizing = (correlation: (x: Tensor, y: Tensor) => Tensor) =>
  Kernel.define({
    name: 'factorizing',
    value: (x, y) => {
      const matrix = Tensor.where(Tensor.eye(2), 1, correlation(x, y))
      return Tensor.mul(Tensor.dot(x, y), Tensor.max(Tensor.factorize(matrix, { name: 'the inner matrix' })))
    },
  })()

describe.skipIf(absence)('an exported model', () => {
  it("loads by its signature through the package's own loadSavedModel", async () => {
    const tf = createRequire(import.meta.url)(packageName)
    const fitted = await standardized()
    const served = await tf.node.loadSavedModel(await exported(fitted, { precision: 'float32' }))
    const x = [1980, 2001, 2013]
    const { mean, variance } = served.predict({ x: tf.tensor2d(column(x)) })
    expectClose(
      { mean: mean.arraySync(), variance: variance.arraySync() },
      await run(predict(fitted, x)),
      singleRounding,
    )
    served.dispose()
  })

  it('serves a state-space process, whose scans run within the loop over rows', async () => {
    const process = Process.stateSpace(Kernel.matern32())
    const fitted = await run(condition(model(process, Likelihood.gaussian({ variance: 0.1 })), wave))
    const folder = await exported(fitted, { chunkSize: 2 })
    for (const x of [[], [0.3], [2.5, -1, 0.7, 9, 1.1]])
      expectClose(ask(folder, column(x)), await run(predict(fitted, x)))
  })

  it('has whatever outputs it is given, of any name and rank', async () => {
    const x = input(pointsInput, [2, 2])
    const outputs = {
      x: Tensor.sum(x, 1),
      'outer product': Tensor.mul(Tensor.expandDims(x, 2), Tensor.expandDims(x, 1)),
    }
    const folder = mkdtempSync(join(scratch, 'model-'))
    writeFileSync(
      join(folder, modelFile),
      servingModel({ x, outputs, feeds: new Map() }, { precision: 'float32', seed: 0 }, []),
    )
    const tf = createRequire(import.meta.url)(packageName)
    const served = await tf.node.loadSavedModel(folder)
    const answer = served.predict({ x: tf.tensor2d(inPairs([1, 2, 3, 4, 5, 6])) })
    expect(answer.x.arraySync()).toEqual([3, 7, 11])
    expect(answer['outer product'].shape).toEqual([3, 2, 2])
    expect([...answer['outer product'].dataSync()]).toEqual([1, 2, 2, 4, 9, 12, 12, 16, 25, 30, 30, 36])
    served.dispose()
  })

  it.each([0, 1, 4, 5, 11])('predicts in the units of the data at %i rows, in chunks of 4', async (rows) => {
    const fitted = await standardized()
    const x = evenlySpaced(12, 1970, 2030).slice(0, rows)
    expectClose(ask(await exported(fitted, { chunkSize: 4 }), column(x)), await run(predict(fitted, x)))
  })

  it('leaves out the noise when latent', async () => {
    const fitted = await standardized()
    const expected = await run(predict(fitted, [2001], { latent: true }))
    expectClose(ask(await exported(fitted, { latent: true }), [[2001]]), expected)
  })

  it('gives each output its own units', async () => {
    const data = { x: years.x, y: years.y.map((value) => [value, -value / 100]) }
    const fitted = await run(condition(gp(twoOutputKernel, [0.1, 0.3], { standardize: true }), data))
    const x = [1990, 2001, 2013]
    const { mean, variance } = ask(await exported(fitted, { chunkSize: 2 }), column(x))
    expectClose({ mean: inPairs(mean), variance: inPairs(variance) }, await run(predict(fitted, x)))
  })

  it('takes many columns, with their reduction in slices', async () => {
    const pointAt = (row: number): number[] =>
      Array.from({ length: 8 }, (_, place) => place + Math.sin(row * (place + 1)))
    const x = evenlySpaced(256, 0, 255).map(pointAt)
    const fitted = await run(condition(smooth({ standardize: true }), { x, y: x.map(([first]) => first) }))
    const asked = evenlySpaced(600, 0, 300).map(pointAt)
    const folder = await exported(fitted, { chunkSize: leastSlicedSize / (256 * 8) })
    expectClose(ask(folder, asked, 8), await run(predict(fitted, asked)))
  })

  it('mixes the same paths through a stack as predict does', async () => {
    const stack = Process.stack(
      Process.vip(Implicit.bayesianNetwork(), { outputs: 2 }),
      Process.sparse(Kernel.rbf(), { inducing: 4 }),
    )
    const fitted = await run(fit(model(stack, Likelihood.gaussian(), { standardize: true }), years, { steps: 20 }))
    const x = [1990, 2001, 2013]
    expectClose(ask(await exported(fitted, { chunkSize: 2 }), column(x)), await run(predict(fitted, x)))
  })

  it("gives a classifier's probabilities", async () => {
    const classifier = Models.svgp({ inputs: 1, inducing: 4, likelihood: Likelihood.multiclass({ classes: 3 }) })
    const fitted = await run(fit(classifier, { x: wave.x, y: [0, 0, 1, 1, 1, 2, 2] }, { steps: 20 }))
    const tf = createRequire(import.meta.url)(packageName)
    const served = await tf.node.loadSavedModel(await exported(fitted, { precision: 'float32' }))
    const { probabilities } = served.predict({ x: tf.tensor2d(column([-1, 2])) })
    expectClose(probabilities.arraySync(), (await run(predict(fitted, [-1, 2]))).probabilities, singleRounding)
    served.dispose()
  })

  it('fails a request with too few columns', async () => {
    const folder = await exported(await run(condition(smooth(), { x: [[0, 1]], y: [1] })))
    expect(() => ask(folder, [[0], [1]])).toThrow('not compatible with expected shape [?,2]')
  })

  it('fails a request instead of answering NaN', async () => {
    const folder = await exported(await standardized())
    expect(() => ask(folder, [[2000], [NaN]])).toThrow(/the predicted (mean|variance)/)
  })

  it('carries the jitter that its factorisations need', async () => {
    const fitted = await run(condition(gp(factorizing(() => Tensor.constant(1))), wave))
    const folder = join(scratch, 'jittered')
    const { jitter } = await run(exportSavedModel(fitted, folder))
    expect(jitter).toEqual([{ matrix: 'the inner matrix', relative: 1e-12 }])
    expectClose(ask(folder, [[0.5]]), await run(predict(fitted, [0.5])))
  })

  it('fails a request for which a factorisation fails', async () => {
    const fitted = await run(condition(gp(factorizing((x, y) => Tensor.div(Tensor.dot(x, y), 10))), wave))
    const folder = await exported(fitted)
    expectClose(ask(folder, [[0.5]]), await run(predict(fitted, [0.5])))
    expect(() => ask(folder, [[100]])).toThrow('the inner matrix: it is not positive definite')
  })
})

describe('exportSavedModel refuses', () => {
  it('a model that is not fitted, or has met no data', async () => {
    await expectFailure(exportSavedModel(untyped(smooth()), scratch), 'ModelError', 'a fitted model')
    await expectFailure(exportSavedModel(await run(condition(smooth(), noRows)), scratch), 'ModelError', 'columns')
  })

  it('a folder that it cannot write, and wrong options', async () => {
    const fitted = await standardized()
    writeFileSync(join(scratch, 'file'), '')
    await expectFailure(exportSavedModel(fitted, join(scratch, 'file', '1')), 'OptionError', 'folder')
    await expectFailure(exportSavedModel(fitted, untyped({ latent: true })), 'OptionError', 'expected a path')
    await expectFailure(exportSavedModel(fitted, scratch, { chunkSize: 0 }), 'OptionError', 'chunkSize')
  })

  it('float32 for inputs that it cannot tell apart', async () => {
    const seconds = { x: wave.x.map((value) => 1.7e9 + value), y: wave.y }
    const fitted = await run(condition(smooth({ standardize: true }), seconds))
    await expectFailure(exportSavedModel(fitted, scratch, { precision: 'float32' }), 'DataError', 'float64')
  })
})
