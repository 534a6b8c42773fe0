// Tables are computed on the host, from the numbers that a session has been given, and reach its program as inputs.
import { asStochosError, failure } from '../../dsl/errors.js'
import { lookup } from '../../dsl/lookup.js'
import { mapPausing, type Pausable } from '../../dsl/pausable.js'
import { haveSameNumbers, type TableDefinition, tableOf } from '../../dsl/tables.js'
import { input, type Tensor, topologicalOrder } from '../../dsl/tensor/node.js'
import { isList } from '../../dsl/tensor/number-array.js'
import { range, showShape, sizeOf } from '../../dsl/tensor/shape.js'
import { quote } from '../../dsl/wording.js'
import { interpret } from '../backends/reference/interpret.js'
import { inputsOf, type Program, rootsOf } from '../compiler/program.js'
import { substitute } from '../compiler/substitute.js'

type Arrays = ReadonlyMap<string, Float64Array>

type Evaluate = (inputs: Arrays) => Pausable<Float64Array>

const tableInput = (place: number): string => `table ${place}`

/** A function of some inputs that keeps its last result for as long as they keep their numbers. */
const remembering = (names: readonly string[], evaluate: Evaluate): Evaluate => {
  let last: { readonly read: Float64Array[]; readonly result: Float64Array } | undefined
  return function* (inputs) {
    const read = names.map((name) => lookup(inputs, name))
    const kept = last?.read.every((data, place) => haveSameNumbers(data, read[place])) ? last.result : undefined
    last = { read, result: kept ?? (yield* evaluate(inputs)) }
    return last.result
  }
}

const isGenerator = (value: unknown): value is Pausable<ArrayLike<number>> =>
  Object.prototype.toString.call(value) === '[object Generator]'

/** Under `vmap` a table and its operands have gained leading axes, and each member is computed on its own. */
function* computed(
  { shape: whole }: Tensor,
  definition: TableDefinition,
  operands: Float64Array[],
): Pausable<Float64Array> {
  const { name, shape, from, compute } = definition
  const [count, size] = [sizeOf(whole.slice(0, whole.length - shape.length)), sizeOf(shape)]
  const result = new Float64Array(count * size)
  for (const member of range(count)) {
    const arrays = from.map(({ shape }, place) => {
      const [data, length] = [operands[place], sizeOf(shape)]
      return { shape, data: count === 1 ? data : data.subarray(member * length, (member + 1) * length) }
    })
    let numbers: ArrayLike<number>
    try {
      const work = compute(...arrays)
      numbers = isGenerator(work) ? yield* work : work
    } catch (thrown) {
      throw asStochosError(thrown, name)
    }
    if (!isList(numbers) || numbers.length !== size) {
      const problem = `its compute gave ${isList(numbers) ? `${numbers.length} numbers` : quote(numbers)}`
      const remedy = `Return a flat list of ${size}, for the shape ${showShape(shape)}`
      throw failure('ModelError', { place: name, problem, remedy })
    }
    result.set(numbers, member * size)
  }
  return result
}

/** The tables of a program. */
export interface Tables {
  /** The inputs that they are computed from. */
  readonly sources: ReadonlySet<string>
  /** Their numbers by input. A table whose sources are as they were at the last call has the same array. */
  valuesFor(sources: Arrays): Pausable<Map<string, Float64Array>>
}

/** The tables that a program reads, and the same program with plain inputs in their place. */
export const withoutTables = (program: Program): { program: Program; tables?: Tables } => {
  const found = topologicalOrder(rootsOf(program)).filter(tableOf)
  if (found.length === 0) return { program }
  const plain = (tensor: Tensor): Tensor | undefined =>
    tableOf(tensor) && input(tableInput(found.indexOf(tensor)), tensor.shape)
  const sources = new Set<string>()

  const evaluators = found.map((tensor) => {
    const definition = tableOf(tensor) as TableDefinition
    const operands = tensor.operands.map((original) => {
      const outputs = substitute({ operand: original }, plain)
      const { operand } = outputs
      const names = [...inputsOf({ ...program, outputs, updates: {} }).keys()]
      const evaluate: Evaluate = function* (inputs) {
        if (operand.operation.kind === 'input') return lookup(inputs, names[0])
        yield
        return interpret([operand], inputs)[0]
      }
      return { names, valueFor: remembering(names, evaluate) }
    })
    const names = [...new Set(operands.flatMap(({ names }) => names))]
    const trained = names.find((name) => name in program.updates)
    if (trained) {
      const [problem, remedy] = [`it depends on ${trained}, which each step changes`, 'Compute it from the data alone']
      throw failure('ModelError', { place: definition.name, problem, remedy })
    }
    for (const name of names) sources.add(name)
    return remembering(names, function* (inputs) {
      return yield* computed(tensor, definition, yield* mapPausing(operands, ({ valueFor }) => valueFor(inputs)))
    })
  })

  const valuesFor: Tables['valuesFor'] = function* (given) {
    const inputs = new Map(given)
    for (const [place, evaluate] of evaluators.entries()) inputs.set(tableInput(place), yield* evaluate(inputs))
    return new Map(found.map((_, place) => [tableInput(place), lookup(inputs, tableInput(place))]))
  }
  const [outputs, updates] = [program.outputs, program.updates].map((tensors) => substitute(tensors, plain))
  return { program: { ...program, outputs, updates }, tables: { sources, valuesFor } }
}
