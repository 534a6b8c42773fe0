import { range } from '../../../dsl/tensor/shape.js'
import { arrayOf, type Precision } from '../../precision.js'
import type { LaneFunction } from '../math/lanes.js'
import { FunctionWriter, type WrittenFunction } from './function-writer.js'
import type { Call } from './jobs.js'
import { bindPiece } from './threads/bind.js'
import { newMemory } from './memory.js'
import type { Printer } from './printer.js'
import { webAssemblyPrinter } from './wasm/index.js'
import { loadNativePrinters } from './x86/index.js'

/** All that can run here. */
export const printers: readonly Printer[] = [webAssemblyPrinter, ...(await loadNativePrinters())]

export const printersAndPrecisions = printers.flatMap((printer) =>
  (['float64', 'float32'] as const).map((precision) => ({ printer, precision, name: printer.instructionSet })),
)

/** Loads functions on a new memory, with their own room after `bytes`. `run` makes the calls. */
export const load = async (
  printer: Printer,
  written: readonly WrittenFunction[],
  calls: readonly Call[],
  bytes: number,
  scratch: number = 0,
): Promise<{ buffer: ArrayBuffer; run: () => void }> => {
  const printed = await printer.print(written, [[calls]], bytes)
  const memory = newMemory(bytes + printed.ownBytes)
  const { functions, jobs } = await printed.load(memory, scratch)
  return { buffer: memory.buffer, run: bindPiece(functions, jobs[0][0]) }
}

/** Applies a compiled function to equally long columns, one for each operand. */
export type Evaluate = (...columns: (readonly number[])[]) => number[]

const columnBytes = 2 ** 20

/** Compiles one function into a loop over vectors. Memory holds the columns, of which the result replaces the first, and the count of vectors. */
export const compile = async (
  write: LaneFunction,
  printer: Printer,
  precision: Precision,
  arity = 1,
): Promise<Evaluate> => {
  const code = new FunctionWriter(printer.target, precision)
  const [pointer, countAddress] = [code.counter(0), arity * columnBytes]
  code.repeat(code.loadInteger(countAddress, 0), () => {
    const operands = range(arity).map((column) => code.load(column * columnBytes, pointer))
    code.save(0, pointer, 1, code.lanes, write(code, ...operands))
    code.advance(pointer, code.target.vectorBytes)
  })
  const { buffer, run } = await load(printer, [code.finish('run')], [['run']], countAddress + 64)
  return (...columns) => {
    const { length } = columns[0]
    const view = (column: number) => new arrayOf[precision](buffer, column * columnBytes, length)
    columns.forEach((values, column) => view(column).set(values))
    new Uint32Array(buffer, countAddress, 1)[0] = Math.ceil(length / code.lanes)
    run()
    return Array.from(view(0))
  }
}
