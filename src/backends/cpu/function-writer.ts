import { range } from '../../../dsl/tensor/shape.js'
import { showNumber } from '../../compiler/program.js'
import { arrayOf, bytesPerNumber, type Precision } from '../../precision.js'
import type { ConstantPool } from './constant-pool.js'
import type { Vector, VectorCode } from './math/vector-code.js'

/** A count that is known now, or an i32 expression. */
export type Count = number | string

/** One WebAssembly function of some integers, written statement by statement. */
export class FunctionWriter implements VectorCode {
  /** Bytes in a number. */
  readonly width: number
  readonly lanes: number
  /** 'f64' or 'f32'. */
  readonly scalarType: string
  /** 'f64x2' or 'f32x4'. */
  readonly vectorType: string
  private readonly locals: string[] = []
  private statements: string[] = []

  constructor(
    readonly precision: Precision,
    private readonly pool: ConstantPool,
    private readonly parameters: number = 0,
  ) {
    this.width = bytesPerNumber[precision]
    this.lanes = 16 / this.width
    this.scalarType = `f${8 * this.width}`
    this.vectorType = `${this.scalarType}x${this.lanes}`
  }

  write(statement: string): void {
    this.statements.push(statement)
  }

  /** Declares a local with a first value, and returns its index. */
  variable(type: 'i32' | 'v128', value: string): number {
    const local = this.parameters + this.locals.push(type) - 1
    this.write(`(local.set ${local} ${value})`)
    return local
  }

  keep(value: Vector): Vector {
    return `(local.get ${this.variable('v128', value)})`
  }

  /** A constant vector with a number for each lane. */
  vector(lane: (index: number) => number): Vector {
    const values = range(this.lanes).map(lane)
    return this.pool.load(values.map(showNumber).join(), () => new arrayOf[this.precision](values))
  }

  constant(value: number): Vector {
    return this.pool.load(showNumber(value), () => new arrayOf[this.precision](this.lanes).fill(value))
  }

  bits(pattern: bigint, laneBits: 32 | 64): Vector {
    return this.pool.load(`${laneBits} bits ${pattern}`, () =>
      laneBits === 64 ? new BigUint64Array(2).fill(pattern) : new Uint32Array(4).fill(Number(pattern)),
    )
  }

  /** Adds steps·bytes to a local. */
  advance(local: number, bytes: number, steps: Count = 1): void {
    const by = typeof steps === 'number' ? `(i32.const ${steps * bytes})` : `(i32.mul ${steps} (i32.const ${bytes}))`
    this.write(`(local.set ${local} (i32.add (local.get ${local}) ${by}))`)
  }

  when(condition: string, body: () => void): void {
    this.write(`(if ${condition} (then`)
    body()
    this.write('))')
  }

  repeat(times: Count, body: () => void): void {
    if (times === 0 || times === 1) return times === 1 ? body() : undefined
    const remaining = this.variable('i32', typeof times === 'number' ? `(i32.const ${times})` : times)
    const loop = (): void => {
      this.write('(loop')
      body()
      this.write(`(br_if 0 (local.tee ${remaining} (i32.sub (local.get ${remaining}) (i32.const 1)))))`)
    }
    if (typeof times === 'number') loop()
    else this.when(`(local.get ${remaining})`, loop)
  }

  /** Interleaves independent runs of plain statements, so that the processor works on one while another waits. */
  together(writers: readonly (() => void)[]): void {
    const before = this.statements
    const runs = writers.map((write) => {
      this.statements = []
      write()
      return this.statements
    })
    this.statements = before
    for (let place = 0; runs.some((run) => place < run.length); place++) {
      for (const run of runs) if (place < run.length) this.write(run[place])
    }
  }

  /** Sets every number of a storage, which lies `shift` bytes past the address. Storages are padded to whole vectors. */
  fill(address: number, size: number, value: number, shift: string = '(i32.const 0)'): void {
    const pointer = this.variable('i32', shift)
    const vector = this.keep(this.constant(value))
    this.repeat(Math.ceil(size / this.lanes), () => {
      this.write(`(v128.store offset=${address} (local.get ${pointer}) ${vector})`)
      this.advance(pointer, 16)
    })
  }

  /** Loads `count` lanes that lie `stride` numbers apart. The rest repeat the first, to be as harmless as the real ones. */
  load(address: number, pointer: string, stride: number, count: number): Vector {
    if (stride === 1 && count === this.lanes) return `(v128.load offset=${address} ${pointer})`
    let vector = `(v128.load${8 * this.width}_splat offset=${address} ${pointer})`
    for (let lane = 1; stride !== 0 && lane < count; lane++)
      vector = `(v128.load${8 * this.width}_lane offset=${address + lane * stride * this.width} ${lane} ${pointer} ${vector})`
    return vector
  }

  save(address: number, pointer: string, stride: number, count: number, vector: Vector): void {
    if (stride === 1 && count === this.lanes) return this.write(`(v128.store offset=${address} ${pointer} ${vector})`)
    for (let lane = 0; lane < count; lane++)
      this.write(
        `(v128.store${8 * this.width}_lane offset=${address + lane * stride * this.width} ${lane} ${pointer} ${vector})`,
      )
  }

  finish(name: string): string {
    return `(func $${name} (export "${name}") (param${' i32'.repeat(this.parameters)}) (local ${this.locals.join(' ')})\n${this.statements.join('\n')})`
  }
}
