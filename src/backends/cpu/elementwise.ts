import type { Elementwise } from '../../../dsl/tensor/node.js'
import type { Instruction, Store } from '../../compiler/plan.js'
import { laneFunctions } from '../math/index.js'
import type { FunctionWriter, Vector } from './function-writer.js'

/** A value of a loop body, with what is known of it that makes a later operation cheaper. */
export interface Value {
  readonly vector: Vector
  /** For a comparison: all ones where it holds. */
  readonly mask?: Vector
  /** The number in every lane, if that is known. */
  readonly number?: number
  /** The value is `vector` times this, and is left for the one sum that reads it to multiply. */
  readonly factor?: Vector
}

const operators = {
  neg: 'negate',
  abs: 'abs',
  sqrt: 'sqrt',
  floor: 'floor',
  sub: 'subtract',
  mul: 'multiply',
  div: 'divide',
  maximum: 'maximum',
  minimum: 'minimum',
} as const
const comparisons = { less: 'less', lessEqual: 'lessOrEqual', equal: 'equal' } as const

const isKey = <Table extends object>(table: Table, key: PropertyKey): key is keyof Table => key in table

export const numberValue = (code: FunctionWriter, value: number): Value => ({
  vector: code.constant(value),
  number: value,
})

/** Which instructions are products that nothing reads but one addition at their own level, or one store that sums. */
export const findAddends = (
  body: readonly Instruction[],
  levels: readonly unknown[],
  stores: readonly Pick<Store, 'value' | 'combine'>[],
): boolean[] => {
  /** Any other read counts twice. */
  const reads = body.map(() => 0)
  body.forEach((line, place) => {
    if (line.kind !== 'apply') return
    line.operands.forEach(
      (operand) => (reads[operand] += line.apply === 'add' && levels[operand] === levels[place] ? 1 : 2),
    )
  })
  stores.forEach(({ value, combine }) => (reads[value] += combine === 'sum' ? 1 : 2))
  return body.map(
    (line, place) => reads[place] === 1 && line.kind === 'apply' && (line.apply === 'mul' || line.apply === 'square'),
  )
}

export const vectorOf = (code: FunctionWriter, { vector, factor }: Value): Vector =>
  factor ? code.multiply(vector, factor) : vector

const add = (code: FunctionWriter, first: Value, second: Value): Vector => {
  if (second.factor) return code.multiplyAdd(second.vector, second.factor, vectorOf(code, first))
  return first.factor
    ? code.multiplyAdd(first.vector, first.factor, second.vector)
    : code.add(first.vector, second.vector)
}

const select = (code: FunctionWriter, [condition, whenTrue, whenFalse]: readonly Value[]): Vector => {
  const mask = condition.mask ?? code.notEqual(condition.vector, 0)
  if (Object.is(whenFalse.number, 0)) return code.and(whenTrue.vector, mask)
  if (Object.is(whenTrue.number, 0)) return code.andNot(whenFalse.vector, mask)
  return code.select(mask, whenTrue.vector, whenFalse.vector)
}

/** Against a number, a plain bound does for the maximum or the minimum. Adding 0 makes the maximum of −0 and 0 be 0. */
const bounded = (code: FunctionWriter, isMaximum: boolean, operands: readonly Value[]): Vector | undefined => {
  const place = operands.findIndex(({ number }) => number || (isMaximum && Object.is(number, 0)))
  if (place < 0) return undefined
  const bound = (isMaximum ? code.atLeast : code.atMost)(operands[1 - place].vector, operands[place].vector)
  return operands[place].number === 0 ? code.add(bound, 0) : bound
}

export const writeElementwise = (code: FunctionWriter, apply: Elementwise, operands: readonly Value[]): Value => {
  const vectors = operands.map(({ vector }) => vector)
  const bound = apply === 'maximum' || apply === 'minimum' ? bounded(code, apply === 'maximum', operands) : undefined
  if (bound) return { vector: bound }
  if (isKey(operators, apply)) {
    const operator: (...given: Vector[]) => Vector = code[operators[apply]]
    return { vector: operator(...vectors) }
  }
  if (isKey(comparisons, apply)) {
    const mask = code[comparisons[apply]](vectors[0], vectors[1])
    return { vector: code.and(mask, 1), mask }
  }
  if (apply === 'add') return { vector: add(code, operands[0], operands[1]) }
  if (apply === 'square') return { vector: code.multiply(vectors[0], vectors[0]) }
  return { vector: apply === 'where' ? select(code, operands) : laneFunctions[apply](code, ...vectors) }
}

/** One instruction of a body, from the values of those before it. An addend is left for its sum to multiply. */
export const writeApplied = (
  code: FunctionWriter,
  { apply, operands }: Extract<Instruction, { kind: 'apply' }>,
  values: readonly Value[],
  isAddend: boolean,
): Value => {
  const given = operands.map((operand) => values[operand])
  return isAddend
    ? { vector: given[0].vector, factor: given[given.length - 1].vector }
    : writeElementwise(code, apply, given)
}
