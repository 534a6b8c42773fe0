import { lookup } from '../../../dsl/lookup.js'
import { type ScanOperation, type Tensor, topologicalOrder } from '../../../dsl/tensor/node.js'
import { parameterName } from '../../../dsl/tensor/scan-node.js'
import { range, type Shape, sizeOf } from '../../../dsl/tensor/shape.js'
import { arithmetic, reductions } from '../../compiler/arithmetic.js'
import type { Precision } from '../../precision.js'
import { factorLower, invertFromFactor, multiply, substitute } from './matrices.js'

const forEachPosition = (shape: Shape, visit: (position: number[], place: number) => void): void => {
  const position = shape.map(() => 0)
  for (let place = 0, size = sizeOf(shape); place < size; place++) {
    visit(position, place)
    for (let axis = shape.length - 1; axis >= 0 && ++position[axis] === shape[axis]; axis--) position[axis] = 0
  }
}

/** The row-major place of a position, with broadcasting. */
const placeOf = (position: readonly number[], shape: Shape): number =>
  shape.reduce(
    (place, extent, axis) => place * extent + (extent === 1 ? 0 : position[axis + position.length - shape.length]),
    0,
  )

const compute = (
  current: Tensor,
  values: readonly Float64Array[],
  inputs: ReadonlyMap<string, Float64Array>,
): Float64Array => {
  const { operation, operands, shape } = current
  const result = new Float64Array(sizeOf(shape))
  const read = (operand: number, position: readonly number[]): number =>
    values[operand][placeOf(position, operands[operand].shape)]
  const tabulate = (element: (position: number[]) => number): Float64Array => {
    forEachPosition(shape, (position, place) => (result[place] = element(position)))
    return result
  }
  const perMatrix = (routine: (...matrices: Float64Array[]) => Float64Array): Float64Array => {
    const count = sizeOf(shape.slice(0, -2))
    const part = (data: Float64Array, index: number): Float64Array =>
      data.subarray((index * data.length) / count, ((index + 1) * data.length) / count)
    for (const index of range(count)) part(result, index).set(routine(...values.map((data) => part(data, index))))
    return result
  }
  /** The position in the indexed array that belongs to a position in the gathered one. */
  const indexed = (position: number[], axis: number): number[] => {
    const rank = operands[1].shape.length
    return position.toSpliced(axis, rank, read(1, position.slice(axis, axis + rank)))
  }
  const [rows, columns] = shape.slice(-2)

  switch (operation.kind) {
    case 'input':
      return lookup(inputs, operation.name)
    case 'scalar':
      return result.fill(operation.value)
    case 'constant':
      return operation.data
    case 'iota':
      return tabulate(([position]) => position)
    case 'map':
      return tabulate((position) =>
        arithmetic[operation.apply](...operands.map((_, operand) => read(operand, position))),
      )
    case 'reduce': {
      const { apply, identity } = reductions[operation.combine]
      result.fill(identity)
      // What rounding takes from each sum (Neumaier), so that a long one is still a fit standard for other backends.
      const lost = new Float64Array(result.length)
      forEachPosition(operands[0].shape, (position, place) => {
        const target = placeOf(
          position.filter((_, axis) => !operation.axes.includes(axis)),
          shape,
        )
        const [total, term] = [result[target], values[0][place]]
        result[target] = arithmetic[apply](total, term)
        const [larger, smaller] = Math.abs(total) < Math.abs(term) ? [term, total] : [total, term]
        if (apply === 'add' && Number.isFinite(result[target])) lost[target] += larger - result[target] + smaller
      })
      return result.map((total, target) => (lost[target] === 0 ? total : total + lost[target]))
    }
    case 'reshape':
    case 'stopGradient':
    case 'customGradient':
    case 'guard':
      return values[0]
    case 'broadcast':
      return tabulate((position) => read(0, position))
    case 'transpose':
      return tabulate((position) =>
        read(
          0,
          position.map((_, axis) => position[operation.order.indexOf(axis)]),
        ),
      )
    case 'slice':
      return tabulate((position) => read(0, position.with(operation.axis, position[operation.axis] + operation.start)))
    case 'diagonal':
      return tabulate((position) => read(0, [...position, ...position.slice(-1)]))
    case 'concat':
      return tabulate((position) => {
        const { axis } = operation
        let [part, along] = [0, position[axis]]
        while (along >= operands[part].shape[axis]) along -= operands[part++].shape[axis]
        return read(part, position.with(axis, along))
      })
    case 'gather':
      return tabulate((position) => read(0, indexed(position, operation.axis)))
    case 'scatterAdd':
      forEachPosition(
        operands[0].shape,
        (position, place) => (result[placeOf(indexed(position, operation.axis), shape)] += values[0][place]),
      )
      return result
    case 'matmul':
      return perMatrix((left, right) => multiply(left, right, rows, operands[0].shape[shape.length - 1], columns))
    case 'cholesky':
      return perMatrix((matrix) => factorLower(matrix, rows))
    case 'solve':
      return perMatrix((factor, right) => substitute(factor, right, rows, operation.transposed))
    case 'choleskyInverse':
      return perMatrix((factor) => invertFromFactor(factor, rows))
    case 'scan':
    case 'result':
      return result
  }
}

const runScan = (scan: ScanOperation, operands: readonly Float64Array[], precision: Precision): Float64Array[] => {
  const { length, parameters, results, states, sequences } = scan
  const members = sizeOf(scan.batch)
  const row = (data: Float64Array, { shape }: Tensor, index: number): Float64Array =>
    data.subarray(index * sizeOf(shape), (index + 1) * sizeOf(shape))
  const whole = results.map(
    ({ shape }, place) => new Float64Array(members * (place < states ? 1 : length) * sizeOf(shape)),
  )
  for (const member of range(members)) {
    let state = range(states).map((place) => row(operands[place], parameters[place], member))
    for (const step of scan.reverse ? range(length).reverse() : range(length)) {
      const index = member * length + step
      const given = parameters.map(
        (parameter, place) =>
          state[place] ?? row(operands[place], parameter, place < states + sequences ? index : member),
      )
      const values = interpret(results, new Map(given.map((data, place) => [parameterName(place), data])), precision)
      state = values.slice(0, states)
      for (const place of range(results.length).slice(states))
        row(whole[place], results[place], index).set(values[place])
    }
    state.forEach((data, place) => row(whole[place], results[place], member).set(data))
  }
  return whole
}

/** Evaluates a graph as written, node by node. In float32, each node is computed in float64 and then rounded. */
export const interpret = (
  roots: readonly Tensor[],
  inputs: ReadonlyMap<string, Float64Array> = new Map(),
  precision: Precision = 'float64',
): Float64Array[] => {
  const values = new Map<Tensor, Float64Array>()
  const scans = new Map<Tensor, readonly Float64Array[]>()
  for (const current of topologicalOrder(roots)) {
    const { operation, operands } = current
    const given = operands.map((operand) => lookup(values, operand))
    if (operation.kind === 'scan') scans.set(current, runScan(operation, given, precision))
    const exact =
      operation.kind === 'result' ? lookup(scans, operands[0])[operation.place] : compute(current, given, inputs)
    values.set(current, precision === 'float32' ? exact.map(Math.fround) : exact)
  }
  return roots.map((root) => lookup(values, root).slice())
}
