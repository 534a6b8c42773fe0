import { mathFor } from './math.js'

/** One launch of a shader. Equal code shares a pipeline, so addresses and all else that may differ are in `words`. */
export interface Dispatch {
  readonly code: string
  /** The shader's uniform numbers. A negative one wraps, as its arithmetic on addresses does. */
  readonly words: readonly number[]
  readonly groups: readonly [x: number, y: number]
}

/** The default limit on the workgroups along one dimension of a dispatch. */
const mostGroups = 65_535

/** The threads of a workgroup that share nothing. */
const plainThreads = 128

export interface Launch {
  /** Workgroups. The body knows its own as `group`. */
  readonly groups: number
  /** In each workgroup, at most 256. The body knows its own as `thread`. */
  readonly threads: number
  /** Arrays of floats that a workgroup shares, with their lengths: at most 4,096 numbers in all. */
  readonly shared?: Readonly<Record<string, number>>
  /** What `memory` is an array of. Default f32. */
  readonly element?: 'u32' | 'atomic<u32>'
}

/**
 * A compute shader under construction. All of a program's storage is the one binding `memory`, so no shader can pass
 * the limit on bindings, and no two writable bindings can alias.
 */
export class Shader {
  /** The first word is a zero that the driver's compiler cannot know: see `opaque`. */
  private readonly words: number[] = [0]

  /** An expression for a whole number that is not built into the code. */
  given(value: number): string {
    const place = this.words.push(value) - 1
    return `given[${place >> 2}].${'xyzw'[place & 3]}`
  }

  flag(holds: boolean = false): string {
    return `(${this.given(Number(holds))} == 1)`
  }

  launch({ groups, threads, shared = {}, element }: Launch, body: string): Dispatch {
    const count = this.given(groups)
    const arrays = Object.entries(shared).map(([name, length]) => `var<workgroup> ${name}: array<f32, ${length}>;`)
    const code = `
@group(0) @binding(0) var<storage, read_write> memory: array<${element ?? 'f32'}>;
@group(0) @binding(1) var<uniform> given: array<vec4u, ${Math.ceil(this.words.length / 4)}>;
${arrays.join('\n')}
${mathFor(body)}
@compute @workgroup_size(${threads})
fn main(@builtin(workgroup_id) id: vec3u, @builtin(num_workgroups) grid: vec3u, @builtin(local_invocation_index) thread: u32) {
  let group = id.x + id.y * grid.x;
  if (group >= ${count}) { return; }
  ${body}
}`
    const rows = Math.ceil(groups / mostGroups)
    return { code, words: this.words, groups: [Math.ceil(groups / rows), rows] }
  }

  /** Runs the body once for each `item` below `count`. */
  forEach(count: number, body: string, element?: Launch['element']): Dispatch {
    return this.launch(
      { groups: Math.ceil(count / plainThreads), threads: plainThreads, element },
      `let item = group * ${plainThreads}u + thread;\nif (item >= ${this.given(count)}) { return; }\n${body}`,
    )
  }
}
