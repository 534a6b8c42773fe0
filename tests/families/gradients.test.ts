import { describe, expect, it } from 'vitest'
import type { Nested } from '../../dsl/tensor/number-array.js'
import { drawsFor } from '../../src/draws.js'
import { type Data, evaluate, type Model, Objective, run } from '../../src/index.js'
import { differencing, expectClose } from '../support/expectations.support.js'
import { dot } from './formulas.support.js'
import { changed, interpreted, mapNumbers, numbersIn, shaken } from './models.support.js'
import { families, likelihoods, named } from './cases.support.js'

const step = 1e-5

/** Each parameter is moved along a random direction of its own, so that a mistake in any one of its numbers shows. */
const expectGradients = async (subject: Model<number>, data: Data, objective?: Objective): Promise<void> => {
  const at = (await shaken(subject, data)).model
  const evaluated = (moved: Model<number>) => run(evaluate(moved, data, { objective, ...interpreted }))
  const [found, wanted]: Record<string, number>[] = [{}, {}]
  for (const [name, gradient] of Object.entries((await evaluated(at)).gradient)) {
    const draws = drawsFor(3, name)
    const direction = numbersIn(gradient).map(() => 0.5 + draws.uniform())
    const valueAt = async (distance: number): Promise<number> => {
      let place = 0
      const along = (value: Nested): Nested => mapNumbers(value, (start) => start + distance * direction[place++])
      return (await evaluated(changed(at, (own, { value = 0 }) => (own === name ? along(value) : undefined)))).value
    }
    found[name] = dot(numbersIn(gradient), direction)
    wanted[name] = ((await valueAt(step)) - (await valueAt(-step))) / (2 * step)
  }
  expectClose(found, wanted, differencing)
  expect(Object.keys(wanted).length).toBeGreaterThan(2)
  expect(Object.keys(wanted).filter((name) => wanted[name] === 0)).toEqual([])
}

describe('gradients equal finite differences', () => {
  it.each(families)('for %s', (_name, subject, data) => expectGradients(subject, data))

  it.each(likelihoods)('for the %s likelihood', (_name, subject, data) => expectGradients(subject, data))

  it.each(named('Bernoulli', 'multiclass', 'Poisson'))('for the α energy: %s', (_name, subject, data) =>
    expectGradients(subject, data, Objective.elbo({ alpha: 0.5 })),
  )

  it.each(named('a sparse GP', 'a VIP on random features'))('for the collapsed bound of %s', (_name, subject, data) =>
    expectGradients(subject, data, Objective.collapsed()),
  )
})
