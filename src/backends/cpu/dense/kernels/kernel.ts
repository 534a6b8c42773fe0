import type { Matrix } from '../../../../compiler/matrix.js'
import { lanesOf, type Target } from '../../../../compiler/target.js'
import { bytesPerNumber, type Precision } from '../../../../precision.js'
import { FunctionWriter, type Integer, type WrittenFunction } from '../../function-writer.js'
import type { Call } from '../../jobs.js'

/** A matrix whose address counts from the thread's scratch area, or from a pointer of the function that is being written. */
export interface Operand extends Matrix {
  readonly origin?: 'scratch' | Integer
}

/** Between rows and between columns, in numbers. */
export type Strides = readonly [row: number, column: number]

export const stridesOf = ({ rowStride, columnStride }: Matrix): Strides => [rowStride, columnStride]

/** Writes a function. The setting is built into it, and the counts and the pointers to its matrices are its parameters. */
export type Kernel<Setting> = (
  code: FunctionWriter,
  setting: Setting,
  counts: readonly Integer[],
  pointers: readonly Integer[],
) => void

/** Takes calls of kernels, which one thread is to make in order. */
export interface Caller {
  readonly target: Target
  readonly lanes: number
  /** Bytes in a number. */
  readonly width: number
  call<Setting>(
    kernel: Kernel<Setting>,
    setting: Setting,
    counts: readonly number[],
    matrices: readonly Operand[],
  ): void
}

/** The kernels of one program. Each is written when it is first called, once for each setting. */
export class Kernels {
  readonly functions: WrittenFunction[] = []
  readonly lanes: number
  readonly width: number
  private count = 0
  private readonly names = new Map<unknown, Map<string, string>>()

  constructor(
    readonly target: Target,
    readonly precision: Precision,
  ) {
    this.lanes = lanesOf(target, precision)
    this.width = bytesPerNumber[precision]
  }

  /** Appends to a piece. */
  into(calls: Call[]): Caller {
    return this.caller((kernel, setting, counts, matrices) => {
      const addresses = matrices.map(({ address }) => address * this.width)
      calls.push([this.nameOf(kernel, setting, counts, matrices), ...counts, ...addresses])
    })
  }

  /** Calls from a function that is being written, or with `inline` writes the kernels there, with their counts built in. */
  within(code: FunctionWriter, inline: boolean): Caller {
    return this.caller((kernel, setting, counts, matrices) => {
      const pointers = matrices.map(({ origin = 0, address }) =>
        code.integer.add(origin !== 'scratch' ? origin : inline ? code.scratch : 0, address * this.width),
      )
      if (inline) kernel(code, setting, counts, pointers)
      else code.call(this.nameOf(kernel, setting, counts, matrices), ...counts, ...pointers)
    })
  }

  private caller(call: Caller['call']): Caller {
    return { target: this.target, lanes: this.lanes, width: this.width, call }
  }

  private nameOf<Setting>(
    kernel: Kernel<Setting>,
    setting: Setting,
    counts: readonly number[],
    matrices: readonly Operand[],
  ): string {
    const inScratch = matrices.map(({ origin }) => origin === 'scratch')
    const key = JSON.stringify(setting) + inScratch.join()
    const names = this.names.get(kernel) ?? new Map<string, string>()
    const known = names.get(key)
    if (known) return known
    const name = `kernel${this.count++}`
    this.names.set(kernel, names.set(key, name))
    const code = new FunctionWriter(this.target, this.precision, counts.length + matrices.length)
    const pointers = code.parameters
      .slice(counts.length)
      .map((pointer, place) => (inScratch[place] ? code.integer.add(pointer, code.scratch) : pointer))
    kernel(code, setting, code.parameters.slice(0, counts.length), pointers)
    this.functions.push(code.finish(name))
    return name
  }
}

/** Repeats `body` with copies of the pointers, which move on by their steps, in bytes. */
export const walk = (
  code: FunctionWriter,
  times: Integer,
  from: readonly Integer[],
  steps: readonly Integer[],
  body: (pointers: readonly Integer[]) => void,
): void => {
  if (times === 0 || times === 1) return code.when(times, () => body(from))
  const counters = from.map((pointer, place) => (steps[place] === 0 ? undefined : code.counter(pointer)))
  code.repeat(times, () => {
    body(counters.map((counter, place) => counter ?? from[place]))
    counters.forEach((counter, place) => counter && code.advance(counter, steps[place]))
  })
}
