import { type Component, defineComponent, isComponent } from '../../dsl/component/component.js'
import {
  callable,
  isOptions,
  optional,
  readSettings,
  required,
  satisfying,
  wholeNumber,
  within,
} from '../../dsl/component/setting.js'
import { rangeOf } from '../../dsl/constraint.js'
import { failure, refuse } from '../../dsl/errors.js'
import { mapValues } from '../../dsl/lookup.js'
import { fromNested, type Nested } from '../../dsl/number-array.js'
import type { Bounds, Param } from '../../dsl/param.js'
import type { Given } from '../../dsl/process/process.js'
import { isTensor, type Tensor } from '../../dsl/tensor/node.js'
import type { Random } from '../../dsl/tensor/random.js'
import { checkShape, sameShape, type Shape, showShape, sizeOf } from '../../dsl/tensor/shape.js'
import { quote } from '../../dsl/wording.js'
import { differentiate } from '../../dsl/tensor/differentiate.js'
import { sessionQueue } from '../runtime/queue.js'
import type { Jitter } from '../runtime/session.js'
import { readOptions, type Verb, verb, type VerbOptions } from '../runtime/verb.js'
import { Trace } from '../trace/trace.js'

/** What a function has at hand while it builds its tensors. */
export interface Tracing<Behaviour, Input extends string = string> {
  /** The part as a definition would receive it: a kernel is a function of two points, a process a record of methods. */
  readonly part: Behaviour
  readonly inputs: Readonly<Record<Input, Tensor>>
  readonly random: Random
  /** The circumstances of a question to a process. */
  given(known: Pick<Given, 'purpose'> & Partial<Given>): Given
  /** The gradient of one number by each input, and by each trainable parameter. */
  gradient(value: Tensor): { inputs: Record<Input, Tensor>; parameters: Record<string, Tensor> }
}

export interface FunctionDefinition<Behaviour, Input extends string, Output extends string> {
  /** A kernel, a process, a model or any other part, whose parameters the function depends on. */
  readonly part?: Component<string, Behaviour>
  /** The shape of each input. */
  readonly inputs?: Readonly<Record<Input, Shape>>
  readonly outputs: (tracing: Tracing<Behaviour, Input>) => Readonly<Record<Output, Tensor>>
}

export interface CompiledParameter {
  readonly param: Param
  readonly shape: Shape
  /** Row-major. It is drawn from the seed if the parameter has none. */
  readonly value: Float64Array
  /** All that its constraint and its bounds allow. */
  readonly range: Bounds
}

/** Nested lists of the right shape, or the same numbers in one row-major list. */
type Numbers = Nested | Float64Array | Float32Array

export interface CallOptions {
  /** By name, in place of the part's own values. */
  readonly parameters?: Readonly<Record<string, Numbers>>
  /** Each round has noise of its own. Default 0. */
  readonly round?: number
}

/** A tensor function that is ready to run. It needs no freeing. */
export interface Compiled<Input extends string = string, Output extends string = string> {
  readonly parameters: Readonly<Record<string, CompiledParameter>>
  readonly shapes: Readonly<Record<Output, Shape>>
  /** Each output in row-major order, as it came out: unlike other verbs, this one passes NaN and infinity on. */
  call(
    inputs: Readonly<Record<Input, Numbers>>,
    options?: CallOptions,
  ): Verb<{ readonly outputs: Record<Output, Float64Array>; readonly jitter: readonly Jitter[] }>
}

const byName = <Value>(what: string) => satisfying<Readonly<Record<string, Value>>>(`${what} by name`, isOptions)

const definitionSettings = {
  part: optional(satisfying<Component>('a model or a part of one', isComponent)),
  inputs: optional(byName<Shape>('shapes'), {}),
  outputs: required(callable()),
}

const callSettings = { parameters: optional(byName<Numbers>('values'), {}), round: optional(wholeNumber(0), 0) }

const noPart = defineComponent('function', { name: 'function' }, () => ({}))()

const readNumbers = (place: string, given: unknown, shape: Shape): Float64Array => {
  if (given instanceof Float64Array && given.length === sizeOf(shape)) return new Float64Array(given)
  const array = fromNested(given)
  if (array && (sameShape(array.shape, shape) || sameShape(array.shape, [sizeOf(shape)]))) return array.data
  const problem = `expected shape ${showShape(shape)}, got ${array ? `shape ${showShape(array.shape)}` : quote(given)}`
  throw failure('DataError', { place, problem, remedy: 'Give that shape, or compile again for another' })
}

const readParameter = (name: string, given: unknown, known: Compiled['parameters']): Float64Array => {
  const place = `call.parameters, ${name}`
  if (!Object.hasOwn(known, name)) {
    const remedy = `Name one of: ${Object.keys(known).join(', ')}`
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

const requireTensors = (outputs: unknown): void => {
  if (isOptions(outputs) && Object.values(outputs).every(isTensor)) return
  const problem = `expected tensors by name, got ${quote(outputs)}`
  throw failure('ModelError', { place: 'compile.outputs', problem, remedy: 'Return a record, such as { value }' })
}

/**
 * Compiles a function of tensors once, to be called with many inputs and parameter values.
 *
 * @example
 * const square = await run(compile({ inputs: { x: [2] }, outputs: ({ inputs }) => ({ y: Tensor.square(inputs.x) }) }))
 * const { outputs } = await run(square.call({ x: [3, 4] }))
 */
export const compile = <Output extends string, Behaviour = unknown, Input extends string = never>(
  definition: FunctionDefinition<Behaviour, Input, Output>,
  options?: VerbOptions,
): Verb<Compiled<Input, Output>> =>
  verb('compile', async () => {
    const { values, faults } = readSettings(definitionSettings, definition)
    refuse('OptionError', within('compile', faults))
    const { environment } = readOptions('compile', {}, options)
    const trace = new Trace(values.part ?? noPart, environment.seed)
    const inputs = mapValues(values.inputs, (shape, name) =>
      trace.feed(`input ${name}`, { shape, data: new Float64Array(sizeOf(checkShape('input', shape))) }),
    )
    const gradient: Tracing<Behaviour>['gradient'] = (value) => {
      const { trainable } = trace
      const found = differentiate(value, [...trainable.map(({ input }) => input), ...Object.values(inputs)])
      return {
        parameters: Object.fromEntries(trainable.map(({ name }, place) => [name, found[place]])),
        inputs: Object.fromEntries(Object.keys(inputs).map((name, place) => [name, found[trainable.length + place]])),
      }
    }
    const part = trace.behaviour as Behaviour
    const given: Tracing<Behaviour>['given'] = (known) => trace.given(known)
    const tracing: Tracing<Behaviour> = { part, inputs, random: trace.random, given, gradient }
    const outputs = definition.outputs(tracing)
    requireTensors(outputs)

    const { variables } = trace
    const parameters = Object.fromEntries(
      variables.map(({ name, param, start }) => [
        name,
        { param, shape: start.shape, value: start.data.slice(), range: rangeOf(param) },
      ]),
    )
    const slots = Object.entries(inputs).map(([name, { shape }]) => ({ name, shape, slot: `input ${name}` }))
    // Every call writes all inputs and parameters.
    const enqueue = sessionQueue(environment, { outputs, feeds: new Map() })
    // An empty job compiles the program, so that a backend's refusal comes from this verb.
    await enqueue(async () => undefined)

    const call: Compiled['call'] = (numbers, callOptions) =>
      verb('call', async () => {
        const read = readSettings(callSettings, callOptions)
        refuse('OptionError', within('call', read.faults))
        const fed = slots.map(({ name, shape }) => readNumbers(`call, ${name}`, numbers?.[name], shape))
        const replaced = new Map<string, Float64Array>()
        for (const [name, value] of Object.entries(read.values.parameters))
          replaced.set(name, readParameter(name, value, parameters))
        return enqueue(async (session) => {
          session.startRound(read.values.round, {})
          slots.forEach(({ slot }, place) => session.write(slot, fed[place]))
          for (const { name, slot, start } of variables) session.write(slot, replaced.get(name) ?? start.data)
          return { outputs: await session.run(), jitter: session.jitter }
        })
      })
    const compiled: Compiled = { parameters, shapes: mapValues<Tensor, Shape>(outputs, ({ shape }) => shape), call }
    return compiled as Compiled<Input, Output>
  })
