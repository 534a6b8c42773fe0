import { failure } from '../../dsl/errors.js'
import { fromNested, type Nested } from '../../dsl/tensor/number-array.js'
import type { Bounds, Param } from '../../dsl/component/param.js'
import { sameShape, type Shape, showShape, sizeOf } from '../../dsl/tensor/shape.js'
import { quote } from '../../dsl/wording.js'

export interface CompiledParameter {
  readonly param: Param
  readonly shape: Shape
  /** Row-major. It is drawn from the seed if the parameter has none. */
  readonly value: Float64Array
  /** All that its constraint and its bounds allow. */
  readonly range: Bounds
}

/** Nested lists of the right shape, or the same numbers in one row-major list. */
export type Numbers = Nested | Float64Array | Float32Array

export const readNumbers = (place: string, given: unknown, shape: Shape): Float64Array => {
  if (given instanceof Float64Array && given.length === sizeOf(shape)) return new Float64Array(given)
  const array = fromNested(given)
  if (array && (sameShape(array.shape, shape) || sameShape(array.shape, [sizeOf(shape)]))) return array.data
  const problem = `expected shape ${showShape(shape)}, got ${array ? `shape ${showShape(array.shape)}` : quote(given)}`
  throw failure('DataError', { place, problem, remedy: 'Give that shape, or compile again for another' })
}

export const readParameter = (
  name: string,
  given: unknown,
  known: Readonly<Record<string, CompiledParameter>>,
): Float64Array => {
  const place = `call.parameters, ${name}`
  if (!Object.hasOwn(known, name)) {
    const names = Object.keys(known)
    const remedy =
      names.length > 0
        ? `Name one of: ${names.join(', ')}`
        : "Leave it out. A fitted model's parameters are constants: to vary them, compile its `model`"
    throw failure('OptionError', { place, problem: 'there is no such parameter', remedy })
  }
  const { shape, range, param } = known[name]
  const values = readNumbers(place, given, shape)
  const least = param.constraint === 'positive' ? Math.max(range[0], Number.MIN_VALUE) : range[0]
  const outside = values.find((value) => !(Number.isFinite(value) && value >= least && value <= range[1]))
  if (outside === undefined) return values
  const problem = `${outside} lies outside its range ${quote(range)}`
  throw failure('OptionError', { place, problem, remedy: 'Give a finite value inside it' })
}
