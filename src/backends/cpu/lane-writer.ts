import { range } from '../../../dsl/tensor/shape.js'
import { showNumber } from '../../compiler/program.js'
import { lanesOf, type Target } from '../../compiler/target.js'
import { arrayOf, bytesPerNumber, type Precision } from '../../precision.js'
import { formats, type Lanes, type Operand } from '../math/lanes.js'
import type { Line, Operation, Register, Vector } from './lines.js'

type Unary = (value: Operand<Vector>) => Vector
type Binary = (left: Operand<Vector>, right: Operand<Vector>) => Vector
type Given = Lanes<Vector>

const none: readonly number[] = []

/** The vector arithmetic of a function that is being written. Each operation appends a line. */
export class LaneWriter implements Lanes<Vector> {
  /** Bytes in a number. */
  readonly width: number
  readonly lanes: number
  readonly laneBits: 32 | 64
  readonly fractionBits: number
  readonly exponentBias: number
  readonly smallestNormal: number
  readonly rounder: number
  protected readonly registers: Register[] = []
  protected lines: Line[] = []
  private readonly constants = new Map<string | number, Vector>()

  constructor(
    readonly target: Target,
    readonly precision: Precision,
  ) {
    this.width = bytesPerNumber[precision]
    this.lanes = lanesOf(target, precision)
    const format = formats[precision]
    this.laneBits = format.laneBits
    this.fractionBits = format.fractionBits
    this.exponentBias = format.exponentBias
    this.smallestNormal = format.smallestNormal
    this.rounder = format.rounder
  }

  protected register<Kind extends Register['kind']>(
    kind: Kind,
    isVariable: boolean = false,
    constant?: Register['constant'],
  ): Register<Kind> {
    const register = { kind, id: this.registers.length, isVariable, constant }
    this.registers.push(register)
    return register
  }

  protected write<Result extends Register | undefined>(
    operation: Operation,
    result: Result,
    operands: Line['operands'],
    numbers: readonly number[] = none,
    callee?: string,
  ): Result {
    this.lines.push({ operation, result, operands, numbers, callee })
    return result
  }

  private pooled(key: string | number, lanes: () => ArrayBufferView): Vector {
    const known = this.constants.get(key)
    if (known) return known
    const vector = this.register('vector', false, { key: `${this.precision} ${key}`, lanes })
    this.constants.set(key, vector)
    return vector
  }

  /** A number in every lane. A vector is left as it is. */
  constant(value: Operand<Vector>): Vector {
    if (typeof value !== 'number') return value
    return this.pooled(Object.is(value, -0) ? '-0' : value, () => new arrayOf[this.precision](this.lanes).fill(value))
  }

  /** A constant vector with a number for each lane. */
  vector(lane: (index: number) => number): Vector {
    const values = range(this.lanes).map(lane)
    return this.pooled(values.map(showNumber).join(), () => new arrayOf[this.precision](values))
  }

  readonly word: Given['word'] = (pattern) =>
    this.pooled(`word ${pattern}`, () => new Uint32Array(this.target.vectorBytes / 4).fill(pattern))

  readonly bits: Given['bits'] = (pattern) =>
    this.width === 4
      ? this.word(Number(pattern))
      : this.pooled(`bits ${pattern}`, () => new BigUint64Array(this.lanes).fill(pattern))

  /** A mask of the first `count` lanes. */
  firstLanes(count: number): Vector {
    return this.pooled(`first ${count}`, () => new Uint8Array(this.target.vectorBytes).fill(255, 0, count * this.width))
  }

  private apply(operation: Operation, operands: readonly Operand<Vector>[], numbers?: readonly number[]): Vector {
    const vectors = operands.map((operand) => this.constant(operand))
    return this.write(operation, this.register('vector'), vectors, numbers)
  }

  private operator(operation: Operation): (...operands: Operand<Vector>[]) => Vector {
    return (...operands) => this.apply(operation, operands)
  }

  readonly add: Binary = this.operator('add')
  readonly subtract: Binary = this.operator('subtract')
  readonly multiply: Binary = this.operator('multiply')
  readonly divide: Binary = this.operator('divide')
  readonly multiplyAdd: Given['multiplyAdd'] = this.operator('multiplyAdd')
  readonly negatedMultiplyAdd: Given['multiplyAdd'] = this.operator('negatedMultiplyAdd')
  readonly sqrt: Unary = this.operator('sqrt')
  readonly floor: Unary = this.operator('floor')
  /** As `Math.max`: NaN if either is, and 0 is more than −0. */
  readonly maximum: Binary = this.operator('maximum')
  readonly minimum: Binary = this.operator('minimum')
  readonly atMost: Binary = this.operator('atMost')
  readonly atLeast: Binary = this.operator('atLeast')
  readonly equal: Binary = this.operator('equal')
  /** Holds if either is NaN. */
  readonly notEqual: Binary = this.operator('notEqual')
  readonly less: Binary = this.operator('less')
  readonly lessOrEqual: Binary = this.operator('lessOrEqual')
  readonly select: Given['select'] = this.operator('select')
  readonly and: Binary = this.operator('and')
  readonly andNot: Binary = this.operator('andNot')
  readonly or: Binary = this.operator('or')
  readonly xor: Binary = this.operator('xor')
  readonly addBits: Binary = this.operator('addBits')
  readonly subtractBits: Binary = this.operator('subtractBits')
  readonly addWords: Binary = this.operator('addWords')
  readonly shiftLeft: Given['shiftLeft'] = (value, count) => this.apply('shiftLeft', [value], [count])
  readonly shiftRight: Given['shiftRight'] = (value, count) => this.apply('shiftRight', [value], [count])
  readonly rotateWords: Given['rotateWords'] = (value, count) => this.apply('rotateWords', [value], [count])
  readonly toWords: Unary = (whole) => (this.width === 8 ? this.add(whole, 2 ** 52) : this.apply('toWords', [whole]))
  readonly negate: Unary = (value) => this.xor(value, -0)
  readonly abs: Unary = (value) => this.and(value, this.bits((1n << BigInt(this.laneBits - 1)) - 1n))
  readonly signBit: Unary = (value) => this.and(value, -0)
  /** A mask of ones, read as a float, is NaN. */
  readonly nanWhere: Given['nanWhere'] = (mask, elsewhere) => this.or(elsewhere, mask)
  readonly ofLargeAngle: Given['ofLargeAngle'] = (name, ...operands) => this.apply(name, operands)

  /** Each lane is the one that `source` names. Those of `second` are numbered after those of `first`. */
  shuffle(source: (lane: number) => number, first: Vector, second?: Vector): Vector {
    return this.apply('shuffle', second ? [first, second] : [first], range(this.lanes).map(source))
  }

  /** Combines all the lanes, and gives the result in each. */
  fold(vector: Vector, combine: (first: Vector, second: Vector) => Vector): Vector {
    for (let distance = this.lanes / 2; distance >= 1; distance /= 2) {
      const swapped = this.shuffle((lane) => lane ^ distance, vector)
      vector = combine(vector, swapped)
    }
    return vector
  }
}
