import { range } from '../../../dsl/tensor/shape.js'
import { webAssembly } from '../../compiler/target.js'
import { arrayOf, type Precision } from '../../precision.js'
import type { LaneFunction } from '../math/lanes.js'
import { FunctionWriter } from './function-writer.js'
import { compileFunctions, instantiate } from './instance.js'
import { printWebAssembly } from './wasm/print.js'

/** Applies a compiled function to equally long columns, one for each operand. */
export type Evaluate = (...columns: (readonly number[])[]) => number[]

const columnBytes = 2 ** 20

/** Compiles one function into a loop over vectors. Memory holds the columns, and the result replaces the first. */
export const compile = async (write: LaneFunction, precision: Precision, arity = 1): Promise<Evaluate> => {
  const code = new FunctionWriter(webAssembly, precision, 1)
  const pointer = code.counter(0)
  code.repeat(code.parameters[0], () => {
    const operands = range(arity).map((column) => code.load(column * columnBytes, pointer))
    code.save(0, pointer, 1, code.lanes, write(code, ...operands))
    code.advance(pointer, code.target.vectorBytes)
  })
  const memory = new WebAssembly.Memory({ initial: (arity * columnBytes) / 2 ** 16 })
  const module = await compileFunctions(printWebAssembly(code.finish('run')), false)
  const { run } = await instantiate([module], memory, 0, undefined)
  return (...columns) => {
    const { length } = columns[0]
    const view = (column: number) => new arrayOf[precision](memory.buffer, column * columnBytes, length)
    columns.forEach((values, column) => view(column).set(values))
    run(Math.ceil(length / code.lanes))
    return Array.from(view(0))
  }
}
