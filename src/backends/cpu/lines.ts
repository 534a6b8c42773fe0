import type { Precision } from '../../precision.js'

/** A value or a variable of one function. A printer decides where it is kept. */
export interface Register<Kind extends 'vector' | 'integer' = 'vector' | 'integer'> {
  readonly kind: Kind
  readonly id: number
  /** It may be set again. Any other register is set by one line, and read only within the block of that line. */
  readonly isVariable: boolean
  /** A constant vector, which no line sets. Equal keys mean equal bytes. */
  readonly constant?: { readonly key: string; readonly lanes: () => ArrayBufferView }
}

export type Vector = Register<'vector'>

/** An unsigned integer of 32 bits that wraps around: known now, or when the function runs. A pointer is one, in bytes. */
export type Integer = Register<'integer'> | number

export type BinaryOperation =
  | ('add' | 'subtract' | 'multiply' | 'divide' | 'maximum' | 'minimum' | 'atMost' | 'atLeast')
  | ('equal' | 'notEqual' | 'less' | 'lessOrEqual' | 'and' | 'andNot' | 'or' | 'xor')
  | ('addBits' | 'subtractBits' | 'addWords')

export type IntegerOperation = 'add' | 'subtract' | 'multiply' | 'divide' | 'remainder' | 'minimum' | 'less'

/** What a printer implements. The methods of `FunctionWriter` say what each means, and what its numbers are. */
export type Operation =
  | BinaryOperation
  | ('sqrt' | 'floor' | 'toWords' | 'multiplyAdd' | 'negatedMultiplyAdd' | 'select' | 'sin' | 'cos')
  | ('shiftLeft' | 'shiftRight' | 'rotateWords' | 'shuffle' | 'fromInteger')
  | ('load' | 'loadLane' | 'save' | 'prefetch' | 'loadInteger' | 'loadWhole' | 'saveInteger')
  | `integer.${IntegerOperation}`
  | ('copy' | 'repeat' | 'when' | 'end' | 'call')

/** One statement. `repeat` and `when` open a block, which `end` closes. */
export interface Line {
  readonly operation: Operation
  readonly result: Register | undefined
  readonly operands: readonly (Register | number)[]
  /** What is built into the instruction, such as an address or the count of a shift. */
  readonly numbers: readonly number[]
  /** The function that a `call` calls. */
  readonly callee?: string
}

/** A function of some integers, ready for a printer. */
export interface WrittenFunction {
  readonly name: string
  readonly precision: Precision
  /** By id. The first is the address of the thread's scratch area, and the parameters come next. */
  readonly registers: readonly Register[]
  readonly parameters: number
  readonly lines: readonly Line[]
}
