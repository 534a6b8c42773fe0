import {
  type Backend,
  compile,
  type Compiled,
  type Component,
  isStochosError,
  reference,
  run,
  Tensor,
  type Tracing,
  type VerbOptions,
} from 'stochos'
import { type Case, type Declared, onceEach } from './case.js'
import { joined, range } from './numbers.js'

export type Environment = Required<VerbOptions>

/** A matrix that a subject gave for one case. */
export interface Reading {
  readonly values: Float64Array
  readonly width: number
  /** Of the sum of the values times `weightAt`, by the names of inputs and parameters. Empty unless asked for. */
  readonly gradient: Readonly<Record<'inputs' | 'parameters', Readonly<Record<string, Float64Array>>>>
}

/** Reads a subject at a case; on the given backend, or else on whichever is cheapest. */
export type Probe = (one: Case, backend?: Backend) => Promise<Reading>

/** Unequal weights, so that errors in two entries of a matrix do not cancel in its gradient. */
export const weightAt = (row: number, column: number): number => 1 + ((3 * row + 5 * column + row * column) % 8) / 8

/** What a part is inside a definition. */
export type BehaviourOf<Part> = Part extends Component<string, infer Behaviour> ? Behaviour : never

export type Build<Behaviour> = (tracing: Tracing<Behaviour>) => Tensor

type Shapes = Readonly<Record<string, readonly number[]>>

const prefixed = (prefix: string, tensors: Record<string, Tensor>): Record<string, Tensor> =>
  Object.fromEntries(Object.entries(tensors).map(([name, tensor]) => [prefix + name, tensor]))

const withGradient = <Behaviour>(values: Tensor, tracing: Tracing<Behaviour>): Record<string, Tensor> => {
  const [rows, columns] = values.shape
  const weights = Tensor.constant(range(rows).map((row) => range(columns).map((column) => weightAt(row, column))))
  const { inputs, parameters } = tracing.gradient(Tensor.sum(Tensor.mul(weights, values)))
  return { values, ...prefixed('inputs ', inputs), ...prefixed('parameters ', parameters) }
}

/** Calls a program with a case's numbers. A program that has no context may not read every weight. */
const readerOf = (program: Compiled, tables: readonly string[]): ((one: Case) => Promise<Reading>) => {
  const weights = Object.keys(program.parameters)
  const slopes = Object.keys(program.shapes).flatMap((key) => {
    const [, kind, name] = /^(inputs|parameters) (.*)$/s.exec(key) ?? []
    return kind ? [{ key, kind: kind as keyof Reading['gradient'], name }] : []
  })
  return async (one) => {
    const inputs: Record<string, Float64Array> = {}
    const parameters: Record<string, Float64Array> = {}
    for (const name of tables) inputs[name] = joined(one.inputs[name])
    for (const name of weights) if (name in one.parameters) parameters[name] = one.parameters[name]
    const { outputs } = await run(program.call(inputs, { parameters, round: one.seed }))
    const gradient: Record<keyof Reading['gradient'], Record<string, Float64Array>> = { inputs: {}, parameters: {} }
    for (const { key, kind, name } of slopes) gradient[kind][name] = outputs[key]
    return { values: outputs.values, width: program.shapes.values[1], gradient }
  }
}

/** A probe of the matrix that `build` makes. It compiles once for each shape, and leaves out tables with no rows. */
export const probeOf = <Behaviour>(
  part: Component<string, Behaviour>,
  build: Build<Behaviour>,
  environment: Environment,
  { gradient = false }: { readonly gradient?: boolean } = {},
): Probe => {
  const readers = new Map<string, Promise<ReturnType<typeof readerOf>>>()
  const outputs = (tracing: Tracing<Behaviour>): Record<string, Tensor> =>
    gradient ? withGradient(build(tracing), tracing) : { values: build(tracing) }

  const compileFor = async ({ inputs: tables }: Case, names: readonly string[], backend: Backend) => {
    const inputs = Object.fromEntries(names.map((name) => [name, [tables[name].length, tables[name][0].length]]))
    return readerOf(await run(compile({ part, inputs, outputs }, { ...environment, backend })), names)
  }
  const read = async (one: Case, backend?: Backend): Promise<Reading> => {
    const names = Object.keys(one.inputs).filter((name) => one.inputs[name].length > 0)
    const shapes = names.map((name) => `${name} ${one.inputs[name].length} ${one.inputs[name][0].length}`).join()
    const own = environment.backend
    const chosen = backend ?? (one.shrinking && !readers.has(own.name + shapes) ? reference() : own)
    const reader = readers.get(chosen.name + shapes) ?? compileFor(one, names, chosen)
    readers.set(chosen.name + shapes, reader)
    return (await reader)(one)
  }
  return remembering(read)
}

/** Laws share their cases, and so they share these readings. */
export const remembering = (probe: Probe): Probe => {
  const usual = onceEach(probe)
  return (one, backend) => (backend ? probe(one, backend) : usual(one))
}

/** A log-density may be near 0 and yet be a difference of terms near 1. A further column of 1 gives tolerances that scale. */
export const besideOne =
  <Behaviour>(build: Build<Behaviour>): Build<Behaviour> =>
  (tracing) => {
    const values = build(tracing)
    return Tensor.concat([values, Tensor.broadcast(1, [values.shape[0], 1])], 1)
  }

/** The parameters that `build` reads. It only traces, so it is also how a check learns what kind of subject it has. */
export const parametersOf = async <Behaviour>(
  part: Component<string, Behaviour>,
  inputs: Shapes,
  build: Build<Behaviour>,
  { seed }: Environment,
): Promise<Declared> => {
  const outputs = (tracing: Tracing<Behaviour>): Record<string, Tensor> => ({ values: build(tracing) })
  return (await run(compile({ part, inputs, outputs }, { backend: reference(), seed }))).parameters
}

const mostColumns = 1024

/**
 * The parameters for each number of columns: for all that were `given`; else for those of the `usual` that the subject
 * takes; else for the least that it takes. If there is none, its own error says why.
 */
export const widthsOf = async (
  parametersAt: (columns: number) => Promise<Declared>,
  given: readonly number[] | undefined,
  usual: readonly number[],
): Promise<Map<number, Declared>> => {
  const found = new Map<number, Declared>()
  const refusals: unknown[] = []
  const attempt = async (columns: number): Promise<void> => {
    try {
      found.set(columns, await parametersAt(columns))
    } catch (error) {
      if (given || !isStochosError(error) || !['ModelError', 'ShapeError'].includes(error._tag)) throw error
      refusals.push(error)
    }
  }
  for (const columns of given ?? usual) await attempt(columns)
  for (let columns = 1; found.size === 0 && columns <= mostColumns; columns++) await attempt(columns)
  if (found.size === 0) throw refusals[0]
  return found
}
