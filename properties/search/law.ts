import type { Precision } from 'stochos'
import type { Case } from './case.js'
import type { LawName } from '../law-names.js'
import { allFinite, difference, largest, shown } from './numbers.js'
import { type Measurement, toleranceFor } from './rounding.js'

export interface Violation {
  readonly problem: string
  readonly eigenvalue?: number
}

export type Verdict = 'held' | 'passed over' | Violation

export interface Law {
  readonly name: LawName
  readonly remedy: string
  readonly cases: readonly Case[]
  test(one: Case): Promise<Verdict>
}

/**
 * Holds two measurements equal up to rounding. `what` completes "… by 0.5". Values that are not finite on the left are
 * left to the law of finite values. The `conditioning` is that of both sides, unless given.
 */
export const agree = async (
  what: string,
  [left, right]: readonly [Measurement, Measurement],
  precision: Precision,
  conditioning: readonly Measurement[] = [left, right],
): Promise<Verdict> => {
  if (!allFinite(left.values)) return 'passed over'
  if (!allFinite(right.values)) return { problem: `${what}, to ${largest(right.values)}` }
  const error = largest(difference(left.values, right.values))
  const tolerance = await toleranceFor(error, conditioning, precision)
  if (error <= tolerance) return 'held'
  return { problem: `${what} by ${shown(error)}, where rounding explains ${tolerance.toExponential(0)}` }
}

/** The first violation among some tests, which run in turn. */
export const firstViolation = async (tests: readonly (() => Promise<Verdict>)[]): Promise<Verdict> => {
  let overall: Verdict = 'passed over'
  for (const test of tests) {
    const verdict = await test()
    if (typeof verdict === 'object') return verdict
    if (verdict === 'held') overall = verdict
  }
  return overall
}
