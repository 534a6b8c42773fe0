import type { CompiledParameter } from 'stochos'
import { type Draws, drawsFrom, hashed, mapRecord, type Table } from './numbers.js'

export type Declared = Readonly<Record<string, CompiledParameter>>

/** All the numbers that one trial of a law depends on. */
export interface Case {
  /** Tables whose names start with 'context' have the same rows, and so have `x`, `y` and `mask`. */
  readonly inputs: Readonly<Record<string, Table>>
  readonly parameters: Readonly<Record<string, Float64Array>>
  /** The subject's own parameters, with their ranges. */
  readonly declared: Declared
  /** For the law's own choices, and for the subject's random draws. */
  readonly seed: number
  /** It is being shrunk, so its shape may never come again and is not worth compiling. */
  readonly shrinking?: boolean
}

export const withInputs = (one: Case, inputs: Case['inputs']): Case => ({
  ...one,
  inputs: { ...one.inputs, ...inputs },
})

/** Works something out once for each case, however many laws ask. */
export const onceEach = <Result>(work: (one: Case) => Result): ((one: Case) => Result) => {
  const known = new WeakMap<Case, Result>()
  return (one) => {
    const result = known.get(one) ?? work(one)
    known.set(one, result)
    return result
  }
}

/** A step in the coordinates in which the range has no ends; a step of 2 is a factor of e² = 7.4. */
const moved = (value: number, [lower, upper]: CompiledParameter['range'], step: number): number => {
  if (lower === -Infinity && upper === Infinity) return value + 0.5 * step * Math.max(1, Math.abs(value))
  const gap = (bound: number): number => Math.abs(value - bound) || 0.1 * Math.min(1, upper - lower)
  if (upper === Infinity) return lower + gap(lower) * Math.exp(step)
  if (lower === -Infinity) return upper - gap(upper) * Math.exp(step)
  return lower + (upper - lower) / (1 + (gap(upper) / gap(lower)) * Math.exp(-2 * step))
}

/** The trainable parameters, moved within their ranges: not at all in one case of four, a little in one, far in two. */
const varied = (declared: Declared, draws: Draws): Case['parameters'] => {
  const reach = [0, 0.5, 2, 2][draws.below(4)]
  return mapRecord(declared, ({ param, value, range }) => {
    // The effects of many weights add up as the root of their number.
    const own = reach * Math.min(1, 4 / Math.sqrt(value.length))
    return param.trainable && reach > 0 ? value.map((entry) => moved(entry, range, own * draws.signed())) : value
  })
}

/** The case with this number, of a check with this seed. */
export const caseOf = (inputs: Case['inputs'], declared: Declared, seed: number, index: number): Case => {
  const own = Math.floor(hashed(seed, index) * 2 ** 24)
  return { inputs, declared, parameters: varied(declared, drawsFrom(~own)), seed: own }
}
