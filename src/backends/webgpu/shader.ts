/** The threads of every workgroup, which is the default limit. One size for all lets any loops share a dispatch. */
export const threads = 256

/** What a job asks of a device, as an estimate: operations, and the numbers that it reads or writes. */
export interface Cost {
  readonly flops: number
  readonly numbers: number
  /** The operations that one thread does in turn, if those may take longer than all the rest. */
  readonly serial?: number
}

export interface Launch {
  /** Names the job in a profile. */
  readonly kind: 'loops' | 'scatter' | 'product' | 'cholesky' | 'solve' | 'scan' | 'counter'
  /** Workgroups. The body knows its own as `group`, and its thread as `thread`. */
  readonly groups: number
  readonly cost: Cost
  /** The length of `partials`, an array of floats that a workgroup shares: at most 4,096. */
  readonly partials?: number
  /** Further functions and workgroup variables. */
  readonly declarations?: string
  /** What the buffers are arrays of. Default f32. */
  readonly element?: 'u32' | 'atomic<u32>'
}

/** Work for some workgroups. Equal code shares a pipeline, so addresses and all else that may differ are in `words`. */
export interface Job extends Launch {
  readonly body: string
  /** The job's uniform numbers. A negative one wraps, as its arithmetic on addresses does. */
  readonly words: readonly number[]
}

/** Jobs that do not depend on each other, and so may run at once. */
export type Round = readonly Job[]

/** Items in order. A part that is repeated is listed once, so the size of a schedule does not depend on the length of a scan. */
export type Schedule<Item> = readonly (Item | Repeated<Item>)[]

export interface Repeated<Item> {
  readonly times: number
  readonly schedule: Schedule<Item>
}

/**
 * The code of a job under construction. A program's few buffers are each bound once, as `memory0` and so on, so no shader
 * can pass the limit on bindings, and no two writable bindings can alias.
 */
export class Shader {
  private readonly words: number[] = []

  /** An expression for a whole number that is not built into the code. */
  given(value: number): string {
    const place = this.words.push(value) - 1
    return `given${place >> 2}.${'xyzw'[place & 3]}`
  }

  flag(holds: boolean = false): string {
    return `(${this.given(Number(holds))} == 1)`
  }

  launch(launch: Launch, body: string): Job {
    const vectors = Math.ceil(this.words.length / 4)
    const reads = Array.from({ length: vectors }, (_, place) => `let given${place} = given[words + ${place}];`)
    return { ...launch, body: [...reads, body].join('\n'), words: this.words }
  }

  /** Runs the body once for each `item` below `count`. */
  forEach(count: number, launch: Omit<Launch, 'groups'>, body: string): Job {
    return this.launch(
      { ...launch, groups: Math.ceil(count / threads) },
      `let item = group * ${threads}u + thread;\nif (item >= ${this.given(count)}) { return; }\n${body}`,
    )
  }
}
