import { describe, expect, it } from 'vitest'
import { rangeOf, unconstrain } from './constraint.js'
import { faultAt, faultsOf } from '../faults.support.js'
import { freeze, Kernel, Likelihood, Mean, Param, Prior } from '../index.js'

describe.each<[string, Param, [number, number], number, number]>([
  ['real', Param.real(1), [-Infinity, Infinity], -3, -3],
  ['positive', Param.positive(1), [0, Infinity], 5, Math.log(5)],
  ['bounded below', Param.real(3, { bounds: [2, Infinity] }), [2, Infinity], 5, Math.log(3)],
  ['bounded above', Param.real(1, { bounds: [-Infinity, 2] }), [-Infinity, 2], -5, Math.log(7)],
  ['bounded', Param.real(1, { bounds: [-1, 3] }), [-1, 3], 2, Math.log(0.75 / 0.25)],
  ['positive and bounded', Param.positive(1, { bounds: [-1, 4] }), [0, 4], 1, Math.log(0.25 / 0.75)],
])('a parameter that is %s', (_, param, range, value, free) => {
  it('has its range', () => expect(rangeOf(param)).toEqual(range))

  // Two logarithms near 1, each good to 2⁻⁵².
  it('shows the optimiser its value, a logarithm or a logit', () =>
    expect(unconstrain(param, value)).toBeCloseTo(free, 14))
})

it('a value on a bound starts a little inside, at a finite number', () => {
  const param = Param.real(0, { bounds: [0, 4] })
  const [low, high] = [0, 4].map((value) => 4 / (1 + Math.exp(-unconstrain(param, value))))
  for (const gap of [low, 4 - high]) {
    expect(gap).toBeGreaterThan(0)
    expect(gap).toBeLessThan(0.01)
  }
})

describe('a place that must be positive', () => {
  it.each<[number | number[] | Param, string, string]>([
    [0, 'expected a positive value, got 0', 'above 0'],
    [[1, -2], 'expected a positive value, got [1, -2]', 'above 0'],
    [Param.fixed(0), 'expected a positive value', 'above 0'],
    [Param.fixed(-1), 'expected a positive value', 'above 0'],
    [Param.real(1), 'a fit could make it negative', 'Param.positive'],
    [Param.real(1, { bounds: [-1, 2] }), 'a fit could make it negative', 'Param.positive'],
    [Param.positive(3, { bounds: [1, 2] }), '3 lies outside its bounds [1, 2]', 'between them'],
    [Param.positive([1.5, 0.5], { bounds: [1, 2] }), 'lies outside its bounds', 'between them'],
  ])('refuses what could leave it (%#)', (lengthscale, problem, remedy) => {
    expect(faultsOf(Kernel.rbf({ lengthscale }))).toEqual([faultAt('kernel.lengthscale', problem, remedy)])
  })

  it.each([
    Param.fixed(1),
    Param.real(1, { bounds: [0, 2] }),
    Param.positive(2, { bounds: [1, 2] }),
    freeze(Param.real(1)),
  ])('takes what cannot (%#)', (lengthscale) => expect(faultsOf(Kernel.rbf({ lengthscale }))).toEqual([]))
})

it('a variance may be 0 if it is fixed, and never negative', () => {
  const faultsFor = (variance: number | Param) => faultsOf(Likelihood.gaussian({ variance }))
  expect(faultsFor(Param.fixed(0))).toEqual([])
  expect(faultsFor(0)).toEqual([faultAt('likelihood.variance', 'got 0', 'Param.fixed(0)')])
  expect(faultsFor(Param.fixed(-1))).toEqual([faultAt('likelihood.variance', 'got -1')])
})

it('a positive parameter must be positive in any place', () => {
  expect(faultsOf(Mean.constant({ value: Param.positive(-1) }))).toEqual([faultAt('mean.value', 'a positive value')])
})

it.each([Prior.gamma(), Prior.logNormal()])('a $name prior needs a parameter that stays positive', (prior) => {
  const faultsFor = (value: Param) => faultsOf(Mean.constant({ value }))
  expect(faultsFor(Param.real(1, { prior }))).toEqual([faultAt('mean.value', 'positive values only', 'Param.positive')])
  expect(faultsFor(Param.real(1, { prior, bounds: [0, 2] }))).toEqual([])
  expect(faultsFor(Param.positive(1, { prior }))).toEqual([])
})
