import { range } from '../../../dsl/tensor/shape.js'
import type { Storage } from '../../compiler/plan.js'
import type { Target } from '../../compiler/target.js'
import type { Precision } from '../../precision.js'
import type { Operand } from '../math/lanes.js'
import { LaneWriter } from './lane-writer.js'
import type { Integer, IntegerOperation, Line, Register, Vector, WrittenFunction } from './lines.js'

export type { Integer, Vector, WrittenFunction } from './lines.js'

/** An integer variable. */
export type Counter = Register<'integer'>

/** Where a storage lies: `shift` bytes past `address`. Storages that are given the same shift can share a pointer. */
export type PlaceOf = (storage: Storage) => { readonly address: number; readonly shift: Integer }

const folds: Readonly<Record<IntegerOperation, (left: number, right: number) => number>> = {
  add: (left, right) => left + right,
  subtract: (left, right) => left - right,
  multiply: (left, right) => left * right,
  divide: (left, right) => Math.floor(left / right),
  remainder: (left, right) => left % right,
  minimum: Math.min,
  less: (left, right) => Number(left < right),
}
const identities: Partial<Record<IntegerOperation, number>> = { add: 0, subtract: 0, multiply: 1, divide: 1 }

/**
 * One function of some integers, written line by line for any printer. Memory is reached at a fixed `address` plus a
 * `pointer`, both in bytes from the start of the program's memory. Neither may be negative, and nothing checks their sum.
 */
export class FunctionWriter extends LaneWriter {
  /** A pointer to the thread's scratch area. */
  readonly scratch: Integer = this.register('integer')
  readonly parameters: readonly Integer[]

  constructor(target: Target, precision: Precision, parameters: number = 0) {
    super(target, precision)
    this.parameters = range(parameters).map(() => this.register('integer'))
  }

  private integerOperator(operation: IntegerOperation): (left: Integer, right: Integer) => Integer {
    return (first, second) => {
      if (typeof first === 'number' && typeof second === 'number') return folds[operation](first, second)
      const swaps = typeof first === 'number' && (operation === 'add' || operation === 'multiply')
      const left = swaps ? second : first
      const right = swaps ? first : second
      if (operation === 'multiply' && right === 0) return 0
      if (right === identities[operation] && !(left as Counter).isVariable) return left
      return this.write(`integer.${operation}`, this.register('integer'), [left, right])
    }
  }

  /** Unsigned arithmetic, done now if it can be. A divisor is never 0, and `less` gives 1 or 0. */
  readonly integer = {
    add: this.integerOperator('add'),
    subtract: this.integerOperator('subtract'),
    multiply: this.integerOperator('multiply'),
    divide: this.integerOperator('divide'),
    remainder: this.integerOperator('remainder'),
    minimum: this.integerOperator('minimum'),
    less: this.integerOperator('less'),
  } as const

  /** The integer, below 2³¹, as a number in every lane. */
  fromInteger(value: Integer): Vector {
    return typeof value === 'number'
      ? this.constant(value)
      : this.write('fromInteger', this.register('vector'), [value])
  }

  /** A vector variable. As an operand it gives what it holds at that line. */
  variable(first: Operand<Vector>): Vector {
    return this.write('copy', this.register('vector', true), [this.constant(first)])
  }

  counter(first: Integer): Counter {
    return this.write('copy', this.register('integer', true), [first])
  }

  set(variable: Vector, value: Operand<Vector>): void
  set(variable: Counter, value: Integer): void
  set(variable: Register, value: Register | number): void {
    this.write('copy', variable, [variable.kind === 'vector' ? this.constant(value as Vector) : value])
  }

  /** What a variable holds now. */
  copy(variable: Vector): Vector {
    return this.write('copy', this.register('vector'), [variable])
  }

  /** Adds steps·bytes to a counter. */
  advance(counter: Counter, bytes: Integer, steps: Integer = 1): void {
    const by = steps === 1 ? bytes : this.integer.multiply(steps, bytes)
    if (by !== 0) this.write('integer.add', counter, [counter, by])
  }

  /** Runs the body unless the condition is 0. */
  when(condition: Integer, body: () => void): void {
    if (typeof condition === 'number') return condition === 0 ? undefined : body()
    this.write('when', undefined, [condition])
    body()
    this.write('end', undefined, [])
  }

  /** The line of `repeat` has a counter of the turns that are left, and the number 1 if that may start at 0. */
  repeat(times: Integer, body: () => void): void {
    if (times === 0 || times === 1) return this.when(times, body)
    const remaining = this.counter(times)
    this.write('repeat', undefined, [remaining], [Number(typeof times !== 'number')])
    body()
    this.write('end', undefined, [remaining])
  }

  /** Calls another function of the program by name. */
  call(name: string, ...values: Integer[]): void {
    this.write('call', undefined, values, [], name)
  }

  /**
   * Interleaves runs of lines with no blocks, so that the processor works on one while another waits. They must be
   * independent, except that each may `set` a common variable to one operation on it.
   */
  together(writers: readonly (() => void)[]): void {
    if (writers.length === 1) return writers[0]()
    const before = this.lines
    const runs = writers.map((write) => {
      this.lines = []
      write()
      return this.lines.reverse()
    })
    this.lines = before
    while (runs.some(({ length }) => length > 0)) {
      for (let each = 0; each < runs.length; each++) {
        const run = runs[each]
        if (run.length > 0) before.push(run.pop() as Line)
        if (run.length > 0 && run[run.length - 1].result?.isVariable) before.push(run.pop() as Line)
      }
    }
  }

  /**
   * Loads `count` lanes that lie `stride` numbers apart, and reads nothing else. The other lanes repeat some of these, to
   * be as harmless as they are. The line of `load` has the address and a count of neighbours, of which 1 is a broadcast.
   */
  load(address: number, pointer: Integer, stride: number = 1, count: number = this.lanes): Vector {
    let vector = this.write('load', this.register('vector'), [pointer], [address, stride === 1 ? count : 1])
    for (let lane = 1; stride !== 0 && stride !== 1 && lane < count; lane++)
      vector = this.loadLane(address + lane * stride * this.width, pointer, lane, vector)
    return vector
  }

  /** The vector with one lane replaced. */
  loadLane(address: number, pointer: Integer, lane: number, vector: Vector): Vector {
    return this.write('loadLane', this.register('vector'), [pointer, vector], [address, lane])
  }

  /** Stores `count` lanes from `first` on, `stride` numbers apart, and writes nothing else. */
  save(address: number, pointer: Integer, stride: number, count: number, vector: Vector, first: number = 0): void {
    this.write('save', undefined, [pointer, vector], [address, stride, count, first])
  }

  /** A hint that these bytes are needed soon. They may lie anywhere. */
  prefetch(address: number, pointer: Integer): void {
    this.write('prefetch', undefined, [pointer], [address])
  }

  loadInteger(address: number, pointer: Integer): Integer {
    return this.write('loadInteger', this.register('integer'), [pointer], [address])
  }

  saveInteger(address: number, pointer: Integer, value: Integer): void {
    this.write('saveInteger', undefined, [pointer, value], [address])
  }

  /** Loads a whole number as a position below `extent`. Any other number, NaN included, gives some such position too. */
  loadPosition(address: number, pointer: Integer, extent: number): Integer {
    return this.integer.minimum(this.write('loadWhole', this.register('integer'), [pointer], [address]), extent - 1)
  }

  /** Sets every number of a storage, which lies `shift` bytes past the address. Storages are padded to whole vectors. */
  fill(address: number, size: number, value: number, shift: Integer = 0): void {
    const { lanes, target } = this
    const [vectors, together] = [Math.ceil(size / lanes), 4]
    const pointer = vectors > together ? this.counter(shift) : undefined
    const saveSome = (count: number): void =>
      range(count).forEach((index) =>
        this.save(address + index * target.vectorBytes, pointer ?? shift, 1, lanes, this.constant(value)),
      )
    if (!pointer) return saveSome(vectors)
    this.repeat(Math.floor(vectors / together), () => {
      saveSome(together)
      this.advance(pointer, together * target.vectorBytes)
    })
    saveSome(vectors % together)
  }

  finish(name: string): WrittenFunction {
    const { precision, registers, lines } = this
    return { name, precision, registers, parameters: this.parameters.length, lines }
  }
}
