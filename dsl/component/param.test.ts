import { describe, expect, it } from 'vitest'
import { faultAt, faultsOf, untyped } from '../faults.support.js'
import { Kernel, Mean, Param, Prior } from '../index.js'

const inRealPlace = (value: Param) => faultsOf(Mean.constant({ value }))

it('each constructor sets the constraint, and whether a fit may move it', () => {
  expect(Param.positive(2)).toMatchObject({ value: 2, constraint: 'positive', trainable: true })
  expect(Param.real([-1, 2])).toMatchObject({ value: [-1, 2], constraint: 'real', trainable: true })
  expect(Param.fixed([[0]])).toMatchObject({ value: [[0]], trainable: false })
  expect(Param.deferred('positive')).toMatchObject({ value: undefined, constraint: 'positive', trainable: true })
})

it('a parameter keeps its own copy of its value and its bounds', () => {
  const value = [[1, 2]]
  const bounds: [number, number] = [0, 3]
  const param = Param.real(value, { bounds })
  value[0][0] = bounds[1] = 9
  expect(param).toMatchObject({ value: [[1, 2]], bounds: [0, 3] })
})

it('a bare number or typed array is trainable, with the constraint of its place', () => {
  const { lengthscale } = Kernel.rbf({ lengthscale: Float32Array.of(2, 3) }).args
  expect(lengthscale).toMatchObject({ value: [2, 3], constraint: 'positive', trainable: true })
  expect(Mean.constant({ value: 2 }).args.value).toMatchObject({ value: 2, constraint: 'real', trainable: true })
})

it("a default in a definition passes on its place's constraint, bounds, prior and fixedness", () => {
  const prior = Prior.gamma()
  const params = { bounded: Param.positive(1, { bounds: [0, 5], prior }), still: Param.fixed(1), mixed: [1, -1] }
  const { args } = Mean.define({ name: 'mine', params, value: () => 0 })({ bounded: 2, still: 3, mixed: [4, 5] })
  expect(args).toMatchObject({
    bounded: { value: 2, constraint: 'positive', bounds: [0, 5], prior },
    still: { value: 3, trainable: false },
    mixed: { value: [4, 5], constraint: 'real' },
  })
})

describe('a fault', () => {
  it.each<[unknown, string]>([
    [NaN, 'NaN'],
    [[1, Infinity], '[1, Infinity]'],
    [[], '[]'],
    [[[1, 2], [3]], '[[…], […]]'],
    ['1', '"1"'],
    [1n, '1n'],
    [null, 'null'],
    [Kernel.rbf(), 'a kernel'],
  ])('in the value quotes what came (%#)', (value, quoted) => {
    const expected = [faultAt('mean.value', `expected a finite number or an array of them, got ${quoted}`)]
    expect(inRealPlace(Param.real(untyped(value)))).toEqual(expected)
    expect(inRealPlace(untyped(value))).toEqual(expected)
  })

  it.each<[unknown, string, string, string?]>([
    [{ name: '' }, '.name', 'expected a name'],
    [{ bounds: [2, 0] }, '.bounds', 'lower below upper'],
    [{ bounds: [1, 1] }, '.bounds', 'lower below upper'],
    [{ bounds: [0, NaN] }, '.bounds', 'lower below upper'],
    [{ bounds: [0] }, '.bounds', 'lower below upper'],
    [{ bounds: ['0', '2'] }, '.bounds', 'lower below upper'],
    [{ bound: [0, 2] }, '.bound', 'no such option', 'Write bounds'],
    [{ prior: Prior.normal }, '.prior', 'expected a prior', 'call it'],
    [{ prior: Prior.normal({ deviation: 0 }) }, '.prior.deviation', 'a number above 0'],
    ['level', '', 'expected an options object'],
  ])('in the options has their path (%#)', (options, step, problem, remedy) => {
    expect(inRealPlace(Param.real(1, untyped(options)))).toEqual([faultAt(`mean.value${step}`, problem, remedy)])
  })

  it('is found in a fixed value with bounds or a prior, which would have no effect', () => {
    const faults = inRealPlace(Param.fixed(1, untyped({ bounds: [0, 2], prior: Prior.normal() })))
    expect(faults).toEqual(['bounds', 'prior'].map((key) => faultAt(`mean.value.${key}`, 'no such option')))
  })
})
