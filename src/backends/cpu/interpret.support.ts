import { range } from '../../../dsl/tensor/shape.js'
import { arrayOf, bytesPerNumber } from '../../precision.js'
import type { Line, Operation, Register, WrittenFunction } from './lines.js'

/** A mask holds as NaN, which is what its bits are, and fails as 0. */
const mask = (holds: boolean): number => (holds ? NaN : 0)

const laneWise: Partial<Record<Operation, (...operands: number[]) => number>> = {
  add: (a, b) => a + b,
  subtract: (a, b) => a - b,
  multiply: (a, b) => a * b,
  divide: (a, b) => a / b,
  multiplyAdd: (a, b, c) => a * b + c,
  negatedMultiplyAdd: (a, b, c) => c - a * b,
  floor: Math.floor,
  maximum: Math.max,
  minimum: Math.min,
  atMost: (a, b) => (b < a ? b : a),
  less: (a, b) => mask(a < b),
  select: (given, whereSet, elsewhere) => (Number.isNaN(given) ? whereSet : elsewhere),
}

const onIntegers: Partial<Record<Operation, (left: number, right: number) => number>> = {
  'integer.add': (a, b) => a + b,
  'integer.subtract': (a, b) => a - b,
  'integer.multiply': Math.imul,
  'integer.divide': (a, b) => a / b,
  'integer.remainder': (a, b) => a % b,
  'integer.minimum': Math.min,
  'integer.less': (a, b) => Number(a < b),
}

/** Runs a function's lines one by one, as printers must. It has the operations that are exact on small whole numbers. */
export const interpret = (
  functions: readonly WrittenFunction[],
  name: string,
  given: readonly number[],
  buffer: ArrayBuffer,
  lanes: number,
): void => {
  const { lines, precision } = functions.find((each) => each.name === name) as WrittenFunction
  const [width, numbers, words] = [bytesPerNumber[precision], new arrayOf[precision](buffer), new Uint32Array(buffer)]
  /** An integer is a list of one. */
  const values = given.map((value) => [value])
  const valueOf = (operand: Register | number): number[] =>
    typeof operand === 'number'
      ? [operand >>> 0]
      : (values[operand.id] ??= Array.from(operand.constant?.lanes() as Float64Array))

  const evaluate = ({ operation, operands, numbers: built, callee = '' }: Line): number[] | undefined => {
    const inputs = operands.map(valueOf)
    const [first = [], second] = inputs
    const start = (built[0] + first[0]) / width
    const [byLane, whole] = [laneWise[operation], onIntegers[operation]]
    if (byLane) return range(lanes).map((lane) => byLane(...inputs.map((vector) => vector[lane])))
    if (whole) return [whole(first[0], second[0]) >>> 0]
    if (operation === 'copy') return first
    if (operation === 'shuffle') return built.map((lane) => inputs.flat()[lane])
    if (operation === 'fromInteger') return range(lanes).map(() => first[0])
    if (operation === 'load') return range(lanes).map((lane) => numbers[start + (lane < built[1] ? lane : 0)])
    if (operation === 'loadLane') return second.with(built[1], numbers[start])
    if (operation === 'loadInteger') return [words[(start * width) / 4]]
    if (operation === 'saveInteger') words[(start * width) / 4] = second[0]
    else if (operation === 'save')
      for (const at of range(built[2])) numbers[start + at * built[1]] = second[built[3] + at]
    else if (operation === 'call') interpret(functions, callee, [given[0], ...inputs.flat()], buffer, lanes)
    else throw new Error(`No rule for ${operation}`)
    return undefined
  }

  /** Runs or skips the lines from `place` to the end of their block, and gives the place of that end. */
  const runBlock = (place: number, isSkipped: boolean): number => {
    for (; place < lines.length && lines[place].operation !== 'end'; place++) {
      const { operation, operands, result } = lines[place]
      if (operation === 'repeat' || operation === 'when') {
        const count = isSkipped ? 0 : valueOf(operands[0])[0]
        for (let turn = operation === 'when' ? Math.min(1, count) : count; turn > 0; turn--) runBlock(place + 1, false)
        place = runBlock(place + 1, true)
      } else if (!isSkipped) {
        const value = evaluate(lines[place])
        if (result && value) values[result.id] = value
      }
    }
    return place
  }
  runBlock(0, false)
}
