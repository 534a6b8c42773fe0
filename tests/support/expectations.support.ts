import { expect } from 'vitest'
import { type ErrorTag, run, type StochosError, type Verb } from '../../src/index.js'

/** Two float64 routes to one answer, through matrices whose condition number is below 1e4: 1e4·2⁻⁵², and room to accumulate. */
export const rounding = 1e-10

/** The same in float32, for condition numbers below 1e3: 1e3·2⁻²³. */
export const singleRounding = 1e-4

/** Central differences with a step of 1e-5 err by 1e-10 times a third derivative, and 1e5 times the value's rounding. */
export const differencing = 1e-6

/** L-BFGS stops when a step gains under 1e-9 of an objective near 10, and a gain g leaves a parameter about √g away. */
export const convergence = 1e-4

const leavesOf = (value: unknown, path: string): [string, unknown][] =>
  typeof value === 'object' && value !== null
    ? Object.entries(value).flatMap(([key, inner]) => leavesOf(inner, `${path}[${key}]`))
    : [[path, value]]

/** The same nesting, and every number within the tolerance, absolute or relative, whichever is larger. NaN never passes. */
export const expectClose = (actual: unknown, expected: unknown, tolerance: number = rounding): void => {
  const [found, wanted] = [actual, expected].map((value) => new Map(leavesOf(value, '')))
  expect([...found.keys()].sort()).toEqual([...wanted.keys()].sort())
  const misses = [...wanted].flatMap(([path, target]) => {
    const value = found.get(path)
    const close =
      typeof value === 'number' &&
      typeof target === 'number' &&
      (Number.isFinite(target)
        ? Math.abs(value - target) <= tolerance * Math.max(1, Math.abs(target))
        : value === target)
    return close ? [] : `${path} is ${value}, not ${target}`
  })
  expect(misses.slice(0, 5)).toEqual([])
}

/** The verb fails with this tag, a remedy for each fault, and a message that holds each of the phrases. */
export const expectFailure = async <Tag extends ErrorTag>(
  verb: Verb<unknown>,
  tag: Tag,
  ...phrases: string[]
): Promise<Extract<StochosError, { _tag: Tag }>> => {
  const error: StochosError = await run(verb).then(
    (result) => expect.fail(`expected a ${tag}, got ${JSON.stringify(result).slice(0, 200)}`),
    (thrown) => thrown,
  )
  expect(error).toBeInstanceOf(Error)
  expect(error._tag, error.message).toBe(tag)
  expect(error.faults.filter(({ place, problem, remedy }) => !(place && problem && remedy))).toEqual([])
  for (const phrase of phrases) expect(error.message).toContain(phrase)
  return error as Extract<StochosError, { _tag: Tag }>
}

/** A value as a JavaScript caller could pass it, past the type checker. */
export const untyped = (value: unknown): never => value as never
