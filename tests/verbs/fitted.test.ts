import { describe, expect, it } from 'vitest'
import {
  condition,
  evaluate,
  fit,
  freeze,
  gram,
  Kernel,
  learned,
  Network,
  Param,
  parameters,
  predict,
  run,
} from '../../src/index.js'
import { expectClose } from '../support/expectations.support.js'
import { gp, newPoints, noRows, wave } from '../support/problems.support.js'
import { matrixOf, rbf } from '../support/textbook.support.js'

const lengthscale = Param.positive(0.8, { name: 'lengthscale' })
const trend = Kernel.rbf({ lengthscale, variance: Param.fixed(1.5) })
const regression = gp(Kernel.sum(trend, Kernel.linear({ variance: [2] })))
const fitted = await run(fit(regression, wave, { steps: 3 }))
const fittedLengthscale = parameters(fitted).lengthscale as number

describe('parameters', () => {
  it('gives every value in its shape, by name or else by path, the fixed ones too', () => {
    expect(parameters(regression)).toEqual({
      'process.kernel.parts[0].variance': 1.5,
      lengthscale: 0.8,
      'process.kernel.parts[1].variance': [2],
      'likelihood.variance': 0.1,
    })
  })

  it('shows that a fit moved all but the fixed ones', () => {
    const [before, after] = [regression, fitted].map(parameters)
    expect(Object.keys(after)).toEqual(Object.keys(before))
    const unmoved = Object.keys(before).filter((name) => String(before[name]) === String(after[name]))
    expect(unmoved).toEqual(['process.kernel.parts[0].variance'])
  })

  it('lists weights once they have been drawn', async () => {
    const deep = gp(Kernel.warp(Network.affine({ outputs: 3 }))(Kernel.rbf()))
    const name = 'process.kernel.by.weights'
    expect(parameters(deep)[name]).toBeUndefined()
    const drawn = parameters(await run(condition(deep, { x: [[0, 1]], y: [1] })))
    expect(drawn[name]).toEqual(Array(2).fill(Array(3).fill(expect.any(Number))))
  })

  it('gives copies', () => {
    const name = 'process.kernel.parts[1].variance'
    ;(parameters(regression)[name] as number[]).fill(9)
    expect(parameters(regression)[name]).toEqual([2])
  })
})

describe('learned', () => {
  it('gives a parameter or a kernel with its fitted values', async () => {
    expect([learned(fitted, lengthscale).value, lengthscale.value]).toEqual([fittedLengthscale, 0.8])
    expectClose(await run(gram(learned(fitted, trend), newPoints)), matrixOf(rbf(fittedLengthscale, 1.5), newPoints))
  })

  it('still knows the written parts after further verbs', async () => {
    const later = await run(fit(await run(condition(fitted, noRows)), wave, { steps: 2 }))
    expect(parameters(later).lengthscale).not.toBe(fittedLengthscale)
    expect(learned(later, lengthscale).value).toBe(parameters(later).lengthscale)
  })

  it('carries drawn weights into a new model, whatever its seed', async () => {
    const deep = Kernel.warp(Network.mlp({ hidden: [2], outputs: 1 }))(Kernel.rbf())
    const trained = await run(fit(gp(deep, Param.fixed(0.1)), wave, { steps: 2, seed: 1 }))
    const rebuilt = await run(condition(gp(learned(trained, deep)), wave, { seed: 2 }))
    expectClose(await run(predict(rebuilt, newPoints)), await run(predict(trained, newPoints)))
  })

  it('keeps ties between the parts that it gives', async () => {
    const both = Kernel.sum(learned(fitted, trend), Kernel.matern12({ lengthscale: learned(fitted, lengthscale) }))
    expect(Object.keys(parameters(gp(both))).filter((name) => name.includes('lengthscale'))).toEqual(['lengthscale'])
  })

  it('refuses a part that is equal but not the same', () => {
    const twin = Kernel.rbf({ lengthscale, variance: Param.fixed(1.5) })
    expect(() => learned(fitted, twin)).toThrow(/learned: this rbf kernel is not a part of the fitted model/)
  })
})

describe('freeze', () => {
  it('holds a learned part still while the rest is fitted', async () => {
    const extended = gp(Kernel.sum(freeze(learned(fitted, trend)), Kernel.constant()))
    const trainable = Object.keys((await run(evaluate(extended, wave))).gradient)
    expect(trainable).toEqual(['process.kernel.parts[1].variance', 'likelihood.variance'])
    const refitted = await run(fit(extended, wave, { steps: 3 }))
    expect(refitted.value).toBeGreaterThan(refitted.history[0])
    expect(parameters(refitted).lengthscale).toBe(fittedLengthscale)
  })

  it('leaves the original trainable', async () => {
    expect((await run(evaluate(freeze(regression), wave))).gradient).toEqual({})
    expect((await run(evaluate(regression, wave))).gradient).toHaveProperty('lengthscale')
  })

  it('holds weights at their drawn values', async () => {
    const frozen = gp(freeze(Kernel.warp(Network.affine({ outputs: 1 }))(Kernel.rbf())))
    const { 'likelihood.variance': _noise, ...drawn } = parameters(await run(condition(frozen, wave)))
    expect(drawn).toHaveProperty(['process.kernel.by.weights'])
    expect(parameters(await run(fit(frozen, wave, { steps: 3 })))).toMatchObject(drawn)
  })
})
