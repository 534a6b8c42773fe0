import { range } from '../../../dsl/tensor/shape.js'
import { mathFor } from './math.js'
import { type Cost, type Job, type Round, type Schedule, threads } from './shader.js'

/** One launch of a shader. */
export interface Dispatch {
  readonly kind: Job['kind']
  readonly code: string
  /** The start of the shader's uniform array, which has `vectors` of four words. */
  readonly words: readonly number[]
  readonly vectors: number
  readonly groups: readonly [x: number, y: number]
  readonly cost: Cost
}

/** The default limit on the workgroups along one dimension of a dispatch. */
const mostGroups = 65_535
/** Shaders declare a uniform array of this length whatever they use of it, so that more of them have equal code. */
const usualVectors = 256
/** Drivers take more than linear time to compile a long shader. */
const mostCharacters = 40_000
/**
 * The work of one submission, in operations. A driver kills a command buffer after as little as 2 s, and an integrated
 * GPU that reaches 0.1 TFLOP/s does this much in 0.7 s.
 */
const mostWork = 2 ** 36
/** A GPU does about this many operations while it moves one number. */
const flopsPerNumber = 40
/** A GPU does about this many operations while one of its threads does one. */
const flopsPerSerial = 2 ** 12
/** A dispatch takes some microseconds however small it is, and a driver holds all those of a command buffer in memory. */
const mostDispatches = 2 ** 12

const workOf = ({ flops, numbers, serial = 0 }: Cost): number =>
  Math.max(flops + flopsPerNumber * numbers, flopsPerSerial * serial)

export const totalCost = (parts: readonly { readonly cost: Cost }[]): Cost => ({
  flops: parts.reduce((total, { cost }) => total + cost.flops, 0),
  numbers: parts.reduce((total, { cost }) => total + cost.numbers, 0),
  serial: parts.reduce((most, { cost }) => Math.max(most, cost.serial ?? 0), 0),
})

/** Cuts a list into runs that each fit, or have only one item. */
const runsOf = <Item>(items: readonly Item[], fits: (run: readonly Item[]) => boolean): Item[][] => {
  const runs: Item[][] = []
  for (const item of items) {
    const last = runs.at(-1)
    if (last && fits([...last, item])) last.push(item)
    else runs.push([item])
  }
  return runs
}

/** The workgroups of a job from its `firstGroup` on. */
interface Piece extends Job {
  readonly firstGroup: number
}

const piecesOf = (job: Job, limit: number): Piece[] => {
  const length = Math.ceil(job.groups / Math.max(1, Math.ceil(workOf(job.cost) / limit)))
  return range(Math.ceil(job.groups / length)).map((piece) => {
    const groups = Math.min(length, job.groups - piece * length)
    const [flops, numbers] = [job.cost.flops, job.cost.numbers].map((all) => (all * groups) / job.groups)
    return { ...job, groups, firstGroup: piece * length, cost: { ...job.cost, flops, numbers } }
  })
}

const vectorsOf = ({ words }: Job): number => Math.ceil(words.length / 4)
const bodiesOf = (jobs: readonly Job[]): string[] => [...new Set(jobs.map(({ body }) => body))]

/**
 * One shader for several jobs. Its uniform array holds a zero that the driver's compiler cannot know (see `opaque`) and
 * the number of workgroups; then for each job its last workgroup, the shift to its own numbering, the place of its
 * words and that of its body; and then those words.
 */
const dispatchOf = (pieces: readonly Piece[]): Dispatch => {
  const [{ kind, element = 'f32', declarations = '' }] = pieces
  const bodies = bodiesOf(pieces)
  let [groups, vectors] = [0, 1 + pieces.length]
  const table = pieces.flatMap((piece) => {
    const row = [groups + piece.groups - 1, piece.firstGroup - groups, vectors, bodies.indexOf(piece.body)]
    groups += piece.groups
    vectors += vectorsOf(piece)
    return row
  })
  const words = pieces.flatMap((piece) => range(4 * vectorsOf(piece)).map((place) => piece.words[place] ?? 0))
  const partials = Math.max(...pieces.map((piece) => piece.partials ?? 0))
  const length = Math.max(usualVectors, vectors)
  const buffers = [...new Set([declarations, ...bodies].join().match(/(?<=\bmemory)\d+/g))].map(Number)
  const code = `
@group(0) @binding(0) var<uniform> given: array<vec4u, ${length}>;
${buffers.map((buffer) => `@group(0) @binding(${buffer + 1}) var<storage, read_write> memory${buffer}: array<${element}>;`).join('\n')}
${partials > 0 ? `var<workgroup> partials: array<f32, ${partials}>;` : ''}
${declarations}
${mathFor(bodies.join('\n'))}
${bodies.map((body, place) => `fn job${place}(group: u32, thread: u32, words: u32) {\n${body}\n}`).join('\n')}
@compute @workgroup_size(${threads})
fn main(@builtin(workgroup_id) id: vec3u, @builtin(num_workgroups) grid: vec3u, @builtin(local_invocation_index) thread: u32) {
  let group = id.x + id.y * grid.x;
  if (group >= given[0].y) { return; }
  var row = 1u;
  while (group > given[row].x) { row++; }
  let job = given[row];
  switch (job.w) {
    ${bodies.map((_, place) => `${place ? `case ${place}u` : 'default'}: { job${place}(group + job.y, thread, job.z); }`).join('\n')}
  }
}`
  const rows = Math.ceil(groups / mostGroups)
  return {
    kind,
    code,
    words: [0, groups, 0, 0, ...table, ...words],
    vectors: length,
    groups: [Math.ceil(groups / rows), rows],
    cost: totalCost(pieces),
  }
}

/**
 * A device drains between dispatches, so a small job leaves most of it idle. All the loops of a round therefore share a
 * dispatch, and so do its other jobs of equal code. The largest come first, where a workgroup finds its own soonest.
 */
const dispatchesOf = (round: Round, limit: number): Dispatch[] => {
  const keyOf = ({ kind, body, declarations = '' }: Job): string => (kind === 'loops' ? kind : declarations + body)
  const fits = (pieces: readonly Piece[]): boolean =>
    workOf(totalCost(pieces)) <= limit &&
    pieces.reduce((total, piece) => total + 1 + vectorsOf(piece), 1) <= usualVectors &&
    bodiesOf(pieces).reduce((total, body) => total + body.length, 0) <= mostCharacters
  const pieces = round.toSorted((first, second) => second.groups - first.groups).flatMap((job) => piecesOf(job, limit))
  return [...new Set(pieces.map(keyOf))]
    .map((key) => pieces.filter((piece) => keyOf(piece) === key))
    .flatMap((alike) => runsOf(alike, fits).map(dispatchOf))
}

/** The dispatches of one run. */
export interface Commands {
  /** Each dispatch once, however often it runs. */
  readonly dispatches: readonly Dispatch[]
  /** The command buffers, in order. */
  submissions(): Iterable<{ readonly dispatches: readonly Dispatch[]; readonly isLast: boolean }>
}

const distinctIn = (schedule: Schedule<Dispatch>): Dispatch[] =>
  schedule.flatMap((item) => ('times' in item ? distinctIn(item.schedule) : item))

function* inOrder(schedule: Schedule<Dispatch>): Generator<Dispatch> {
  for (const item of schedule) {
    if (!('times' in item)) yield item
    else for (let turn = 0; turn < item.times; turn++) yield* inOrder(item.schedule)
  }
}

/** Each command buffer has at most `limit` work, and then the job `last`. */
export const commandsOf = (rounds: Schedule<Round>, last: Job, limit: number = mostWork): Commands => {
  const scheduleOf = (some: Schedule<Round>): Schedule<Dispatch> =>
    some.flatMap<Schedule<Dispatch>[number]>((item) =>
      'times' in item ? { ...item, schedule: scheduleOf(item.schedule) } : dispatchesOf(item, limit),
    )
  const [schedule, ending] = [scheduleOf(rounds), dispatchesOf([last], Infinity)]
  return {
    dispatches: [...distinctIn(schedule), ...ending],
    *submissions() {
      let dispatches: Dispatch[] = []
      let work = 0
      for (const dispatch of inOrder(schedule)) {
        if ((work > 0 && work + workOf(dispatch.cost) > limit) || dispatches.length === mostDispatches) {
          yield { dispatches: [...dispatches, ...ending], isLast: false }
          dispatches = []
          work = 0
        }
        dispatches.push(dispatch)
        work += workOf(dispatch.cost)
      }
      yield { dispatches: [...dispatches, ...ending], isLast: true }
    },
  }
}
