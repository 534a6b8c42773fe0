import { defineVerb, type Implicit, Setting, Tensor, type Verb } from 'stochos'
import type { Report } from '../report.js'
import { type Case, withInputs } from '../search/case.js'
import type { Law } from '../search/law.js'
import { allFinite, difference, largest, range } from '../search/numbers.js'
import {
  type BehaviourOf,
  type Build,
  type Probe,
  probeOf,
  type Reading,
  parametersOf,
  widthsOf,
} from '../search/probe.js'
import { reportOn } from '../search/search.js'
import { agreement, finiteness, gradients, inBothPrecisions } from './numerics.js'
import {
  casesOf,
  filled,
  liesIn,
  ordinary,
  type PointCheckOptions,
  pointSettings,
  type Range,
  shareOf,
} from './options.js'

const [functions, points] = [8, 6]

/** A row for each function. */
const drawn: Build<BehaviourOf<Implicit>> = ({ part, inputs, random }) => {
  const values = random.repeat(functions, (own) => Tensor.vmap((point) => part(point, own))(inputs.x))
  return Tensor.reshape(values, [functions, values.shape[1] * values.shape[2]])
}

const rounds = 32

/** Readings with other seeds and at other points too, until one satisfies the test. */
const somewhere = async (
  probe: Probe,
  one: Case,
  near: Range,
  test: (reading: Reading, at: Case) => Promise<boolean>,
): Promise<boolean> => {
  for (const round of range(rounds)) {
    const x = round === 0 ? one.inputs.x : filled(one.inputs.x.slice(0, 1), points, near, round)
    const at = { ...withInputs(one, { x }), seed: one.seed + round }
    if (await test(await probe(at), at)) return true
  }
  return false
}

const randomness = (probe: Probe, cases: readonly Case[], near: Range): Law => ({
  name: 'randomness',
  remedy: 'Draw from `random` in its third argument; Math.random runs once, when the expression is built',
  cases,
  test: async (one) => {
    const varies = async ({ values, width }: Reading): Promise<boolean> =>
      values.some((value, place) => value !== values[place % width])
    return (await somewhere(probe, one, near, varies))
      ? 'held'
      : { problem: 'All the functions that it draws are equal' }
  },
})

/** A hard step has a gradient of 0 wherever it has one, so finite differences agree, and yet no fit can move the step. */
const learnable = (probe: Probe, cases: readonly Case[], near: Range): Law => ({
  name: 'learnable parameters',
  remedy: 'Put a sigmoid in place of a comparison or a floor, or make the parameter Param.fixed',
  cases,
  test: async (one) => {
    for (const name of Object.keys((await probe(one)).gradient.parameters)) {
      if (await somewhere(probe, one, near, async ({ gradient }) => largest(gradient.parameters[name]) !== 0)) continue
      const [lower, upper] = one.declared[name].range
      const moved = one.parameters[name].map((value) => {
        const reach = Math.max(1, Math.abs(value))
        return upper - value > value - lower
          ? value + Math.min(reach, (upper - value) / 2)
          : value - Math.min(reach, (value - lower) / 2)
      })
      const matters = async ({ values }: Reading, at: Case): Promise<boolean> => {
        const change = difference(
          (await probe({ ...at, parameters: { ...at.parameters, [name]: moved } })).values,
          values,
        )
        return allFinite(change) && largest(change) > 0
      }
      if (await somewhere(probe, one, near, matters))
        return { problem: `The functions depend on ${name}, and their gradient by it is always 0` }
    }
    return 'held'
  },
})

/**
 * Holds an implicit prior to what a VIP needs of it: random, finite functions, with gradients that reach every parameter.
 * That a function is the same at all points follows from how it is defined. It takes 32 cases by default, in 1 and 3 columns.
 *
 * @example await assertLaws(checkImplicit(Implicit.bayesianNetwork()))
 */
export const checkImplicit: (prior: Implicit, options?: PointCheckOptions) => Verb<Report> = defineVerb({
  name: 'checkImplicit',
  subject: Setting.implicit,
  settings: pointSettings,
  work: async (prior, { cases: count = 32, range: limits, except, columns, ...environment }) => {
    const [{ seed }, near] = [environment, ordinary(limits)]
    const widths = await widthsOf(
      (width) => parametersOf(prior, { x: [1, width] }, drawn, environment),
      columns,
      [1, 3],
    )
    const cases = casesOf({ widths, seed, range: near }, count, points, (x, index) => ({
      x: filled(x, points, near, seed + index),
    }))
    const [probe, precise] = inBothPrecisions(environment, (where) => probeOf(prior, drawn, where, { gradient: true }))
    const few = shareOf(cases, 1 / 16)
    const laws = [
      randomness(probe, few, near),
      learnable(probe, few, near),
      finiteness(probe, cases),
      gradients(precise, shareOf(cases, 1 / 2)),
      ...agreement(probe, few, environment),
    ]
    return reportOn(laws, {
      subject: prior,
      seed,
      columns: [...widths.keys()],
      except,
      admits: (one) => liesIn(near, one),
    })
  },
})
