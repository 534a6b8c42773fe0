import type { Program } from '../compiler/program.js'
import type { Precision } from '../precision.js'

/** Runs that are started without waiting for the one before. Each sees the inputs as they were when it was sent. */
export interface RunQueue {
  /** The most runs that may be sent between two calls of `receive`. */
  readonly capacity: number
  send(): void
  /** The outputs of the runs sent since the last call, in order. */
  receive(): Promise<Record<string, Float64Array>[]>
}

/** A compiled program with its own memory, which holds its inputs and state between runs. One caller uses it at a time. */
export interface Executable {
  /** The memory that it holds, for the cache's budget. */
  readonly bytes: number
  /** How many such programs gain by running at once, within the threads and the memory that there are. Default 1. */
  readonly mostAtOnce?: number
  /**
   * Sets an input or a piece of state. A name that the program does not use is ignored. The array must not change before
   * the next run ends, or is sent to the `queue`.
   */
  write(name: string, data: Float64Array): void
  /** Runs once: applies the updates, and returns copies of the outputs. With `besideOthers`, independent work is waiting for the calling thread. */
  run(besideOthers?: boolean): Promise<Record<string, Float64Array>>
  /** Set where waiting for a run's outputs would leave a device idle. */
  readonly queue?: RunQueue
  /** It can be used no more, as after the loss of its device. */
  readonly isSpoilt?: boolean
  /** A copy of a piece of state. */
  read(name: string): Promise<Float64Array>
  dispose(): void
}

/** Where programs run. A backend knows primitives only: nothing of models, gradients, jitter or caching. */
export interface Backend {
  readonly role: 'backend'
  readonly name: string
  /** Set if it has only one precision, which verbs on it then take by default. */
  readonly precision?: Precision
  /** @internal The most memory for one program, if that is known without a device. */
  readonly limitBytes?: number
  /** @internal Set if each step of a scan is slow there, and a wide step hardly slower than a narrow one, as on a GPU. */
  readonly parallel?: boolean
  /** @internal */
  compile(program: Program): Promise<Executable>
  /** @internal Set if its memory is far from the host's: the bytes of data that are better kept there than sent in batches. */
  roomForData?(precision: Precision): Promise<number>
}
