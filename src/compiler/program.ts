import { lookup } from '../../dsl/lookup.js'
import { type Operation, type ScanOperation, type Tensor, topologicalOrder } from '../../dsl/tensor/node.js'
import { parameterName } from '../../dsl/tensor/scan-node.js'
import { type Shape, showShape } from '../../dsl/tensor/shape.js'
import type { Precision } from '../precision.js'

/** What a backend compiles. Its inputs are the `input` nodes that its tensors reach. */
export interface Program {
  readonly precision: Precision
  /** Returned by every run. */
  readonly outputs: Readonly<Record<string, Tensor>>
  /** State: after every run, the input of each name holds this value. All are computed from the old state. */
  readonly updates: Readonly<Record<string, Tensor>>
}

export const rootsOf = ({ outputs, updates }: Program): Tensor[] => [
  ...Object.values(outputs),
  ...Object.values(updates),
]

/** The shape of every input, by name. State counts even where nothing reads it. */
export const inputsOf = (program: Program): Map<string, Shape> => {
  const inputs = new Map(Object.entries(program.updates).map(([name, { shape }]) => [name, shape]))
  for (const { operation, shape } of topologicalOrder(rootsOf(program))) {
    if (operation.kind === 'input') inputs.set(operation.name, shape)
  }
  return inputs
}

export const showNumber = (value: number): string => (Object.is(value, -0) ? '-0' : String(value))

/** The step of a scan as a program: its states are updates, and its outputs are named by their places. */
export const stepProgram = ({ results, states }: ScanOperation): Program => ({
  precision: 'float64',
  outputs: Object.fromEntries(results.slice(states).map((output, place) => [place, output])),
  updates: Object.fromEntries(results.slice(0, states).map((next, place) => [parameterName(place), next])),
})

const showScan = (scan: ScanOperation): string => {
  const { length, reverse, batch, sequences } = scan
  const step = showProgram(stepProgram(scan)).split('\n').slice(1)
  const heading = `scan of ${length} steps${reverse ? ' in reverse' : ''}, batch ${showShape(batch)}, ${sequences} sequences`
  return `${heading} {\n  ${step.join('\n  ')}\n}`
}

/** An operation with all that distinguishes it: two nodes with equal text, shape and operands are the same value. */
export const showOperation = (operation: Operation): string => {
  switch (operation.kind) {
    case 'input':
      return `input ${JSON.stringify(operation.name)}`
    case 'scalar':
      return showNumber(operation.value)
    case 'constant':
      return `constant {${Array.from(operation.data, showNumber).join(', ')}}`
    case 'map':
      return operation.apply
    case 'reduce':
      return `${operation.combine} over ${showShape(operation.axes)}`
    case 'transpose':
      return `transpose to ${showShape(operation.order)}`
    case 'slice':
      return `slice axis ${operation.axis} from ${operation.start}`
    case 'concat':
    case 'gather':
    case 'scatterAdd':
      return `${operation.kind} axis ${operation.axis}`
    case 'solve':
      return operation.transposed ? 'solve transposed' : 'solve'
    case 'scan':
      return showScan(operation)
    case 'result':
      return `result ${operation.place} of`
    default:
      return operation.kind
  }
}

/** A program as text, one node to a line. The text identifies the program, so it is also its key in the cache. */
export const showProgram = (program: Program): string => {
  const names = new Map<Tensor, string>()
  const lines: string[] = []
  for (const current of topologicalOrder(rootsOf(program))) {
    const operation = showOperation(current.operation)
    names.set(current, current.operation.kind === 'scalar' ? operation : `%${lines.length}`)
    if (current.operation.kind === 'scalar') continue
    const operands = current.operands.map((operand) => ` ${lookup(names, operand)}`).join('')
    lines.push(`%${lines.length} ${showShape(current.shape)} = ${operation}${operands}`)
  }
  const list = (verb: string, tensors: Program['outputs']): string[] =>
    Object.entries(tensors).map(([name, tensor]) => `${verb} ${JSON.stringify(name)} = ${lookup(names, tensor)}`)
  return [program.precision, ...lines, ...list('output', program.outputs), ...list('update', program.updates)].join(
    '\n',
  )
}
