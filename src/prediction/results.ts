import type { classifier, severalLatents } from '../../dsl/likelihood/likelihood.js'
import { toNested } from '../../dsl/tensor/number-array.js'
import type { Jitter } from '../runtime/session.js'

/** A value at each point: a number for one output, else a list with a number for each output. */
export type PerPoint<Outputs extends number> = number extends Outputs
  ? number[] | number[][]
  : Outputs extends 1
    ? number[]
    : number[][]

export const perPoint = (data: Float64Array, width: number): number[] | number[][] =>
  toNested({ shape: width === 1 ? [data.length] : [data.length / width, width], data }) as number[] | number[][]

/** `Yes` if a model is known to have the trait, else `No`. */
export type IfTrait<Traits extends string, Trait extends string, Yes, No> = string extends Traits
  ? No
  : Trait extends Traits
    ? Yes
    : No

export type IfClassifier<Traits extends string, Yes, No> = IfTrait<Traits, typeof classifier, Yes, No>

/** The columns of y. */
export type Targets<Outputs extends number, Traits extends string> = IfTrait<Traits, typeof severalLatents, 1, Outputs>

export interface WithJitter {
  /** The matrices that needed jitter. It is not enumerable. */
  readonly jitter: readonly Jitter[]
}

export const withJitter = <Result extends object>(result: Result, jitter: readonly Jitter[]): Result & WithJitter =>
  Object.defineProperty(result, 'jitter', { value: jitter }) as Result & WithJitter

/** The position of the largest number in each row. */
export const mostProbable = (probabilities: Float64Array, classes: number): Float64Array =>
  new Float64Array(probabilities.length / classes).map((_, row) => {
    const own = probabilities.subarray(row * classes, (row + 1) * classes)
    return own.indexOf(Math.max(...own))
  })
