import { lookup } from '../../dsl/lookup.js'
import type { Elementwise, Reduction } from '../../dsl/tensor/node.js'
import { type Shape, showShape } from '../../dsl/tensor/shape.js'
import { showNumber } from './program.js'

/** A flat array of the program's precision. The memory plan gives it an address. */
export interface Storage {
  readonly id: number
  readonly size: number
}

/** offset + Σ strides[axis]·position[axis], in numbers. */
export interface Affine {
  readonly offset: number
  readonly strides: readonly number[]
}

export interface Access extends Affine {
  readonly storage: Storage
}

/** One value of a loop's body. Operands are places of earlier instructions. */
export type Instruction =
  | { readonly kind: 'number'; readonly value: number }
  | { readonly kind: 'position'; readonly at: Affine }
  | { readonly kind: 'load'; readonly at: Access }
  | { readonly kind: 'apply'; readonly apply: Elementwise; readonly operands: readonly number[] }

/** With `combine`, the store reduces over its axes of stride 0, from the identity, into the whole of its storage. */
export interface Store {
  readonly at: Access
  readonly value: number
  readonly combine?: Reduction
  /** The reduction goes on from what an earlier loop left in the storage. */
  readonly continues?: boolean
}

/**
 * A fused loop: at each position, in any order, compute the body and then do the stores.
 * A store may share its address with a load that has the same access, and with nothing else.
 */
export interface Loop {
  readonly kind: 'loop'
  readonly extents: Shape
  readonly body: readonly Instruction[]
  readonly stores: readonly Store[]
  /**
   * The first two axes are equally long, and only the positions where the second is less than the first are visited.
   * The next step is the loop along the diagonal.
   */
  readonly belowDiagonal?: boolean
}

/** A half of a square matrix, with the diagonal. */
export type Triangle = 'lower' | 'upper'

/** Work that a routine may skip: an operand of `matmul` is zero outside its triangle, and a result is unread outside its own. */
export interface Triangles {
  readonly left?: Triangle
  readonly right?: Triangle
  readonly result?: Triangle
}

/** A strided window on a storage, with one stride for each axis of its shape. */
export interface View extends Access {
  readonly shape: Shape
}

/**
 * A primitive that does not fuse. The operands of `matmul` have any strides. All other views are contiguous, until
 * scheduling for a processor, after which only each row of a matrix is.
 * `cholesky`, `choleskyInverse` and `solve` may be given their last operand's address for their result.
 */
export interface Routine {
  readonly kind: 'routine'
  readonly operation:
    | { readonly kind: 'matmul' | 'cholesky' | 'choleskyInverse' }
    | { readonly kind: 'solve'; readonly transposed: boolean }
    | { readonly kind: 'gather' | 'scatterAdd'; readonly axis: number }
  readonly operands: readonly View[]
  readonly result: View
  readonly triangles?: Triangles
}

/**
 * A scan with a small step, as straight-line code that each member of the batch runs on its own. Accesses have one stride
 * along the steps, and then one for each axis of the batch. The body has no `position`, and no store has `combine`.
 */
export interface Scan {
  readonly kind: 'scan'
  readonly length: number
  readonly reverse: boolean
  readonly batch: Shape
  readonly body: readonly Instruction[]
  /** One for each number of the state. `current` is its load from `at`, which holds `next` after a step, and may be kept in a register. */
  readonly states: readonly { readonly at: Access; readonly current: number; readonly next: number }[]
  readonly stores: readonly Store[]
}

/** A scan with a large step. For each row: copy `reads` into their rows, run `step` with its updates, and copy out `writes`. */
export interface Repeat {
  readonly kind: 'repeat'
  readonly length: number
  readonly reverse: boolean
  /** One number, in which a backend may keep the row. */
  readonly counter: Storage
  readonly reads: readonly { readonly whole: Storage; readonly row: Storage }[]
  /** Its inputs are the rows that are read, and storages of the outer plan: the states and the invariants. */
  readonly step: Plan
  readonly writes: Repeat['reads']
}

export type Step = Loop | Routine | Scan | Repeat

/** A program as steps on storages, in a form that belongs to no backend. */
export interface Plan {
  readonly steps: readonly Step[]
  readonly inputs: ReadonlyMap<string, Storage>
  readonly constants: ReadonlyMap<Storage, Float64Array>
  readonly outputs: ReadonlyMap<string, Storage>
  /** Copied over the input of each name once all steps have run. */
  readonly updates: ReadonlyMap<string, Storage>
}

/** The storages that are read after the last step. */
export const resultsOf = ({ outputs, updates }: Plan): Storage[] => [...outputs.values(), ...updates.values()]

/** The storages that are filled before the first step, or read after the last. All others are intermediate. */
export const endsOf = (plan: Plan): Storage[] => [...plan.inputs.values(), ...plan.constants.keys(), ...resultsOf(plan)]

export type Allocate = (size: number) => Storage

/** A source of storages that the plan does not have yet. */
export const allocatorFor = (plan: Plan): Allocate => {
  let last = 0
  const note = ({ id }: Storage): void => void (last = Math.max(last, id))
  plan.steps.forEach((step) => writesOf(step).forEach(note))
  endsOf(plan).forEach(note)
  return (size) => ({ id: ++last, size })
}

export const wholeOf = (storage: Storage): Access => ({ storage, offset: 0, strides: [1] })

export const copyLoop = (source: Storage, target: Storage): Loop => ({
  kind: 'loop',
  extents: [target.size],
  body: [{ kind: 'load', at: wholeOf(source) }],
  stores: [{ at: wholeOf(target), value: 0 }],
})

export const loadsOf = ({ body }: Loop | Scan): Access[] => {
  const loads: Access[] = []
  body.forEach((line) => line.kind === 'load' && loads.push(line.at))
  return loads
}

/** Which instructions of a scan give another value at each step. */
export const changesIn = ({ body, states }: Scan): boolean[] => {
  const changes = body.map((line) => line.kind === 'load' && line.at.strides[0] !== 0)
  for (const { current } of states) changes[current] = true
  body.forEach((line, place) => {
    if (line.kind === 'apply') changes[place] = line.operands.some((operand) => changes[operand])
  })
  return changes
}

export const readsOf = (step: Step): Storage[] => {
  if (step.kind === 'repeat') return [...step.reads.map(({ whole }) => whole), ...step.step.inputs.values()]
  return (step.kind === 'routine' ? step.operands : loadsOf(step)).map(({ storage }) => storage)
}

/** Those of a repeated step include all that it needs while it runs. */
export const writesOf = (step: Step): Storage[] => {
  switch (step.kind) {
    case 'routine':
      return [step.result.storage]
    case 'loop':
      return step.stores.map(({ at }) => at.storage)
    case 'scan':
      return [...new Set([...step.states, ...step.stores].map(({ at }) => at.storage))]
    case 'repeat': {
      const { steps, inputs, updates } = step.step
      const states = [...updates.keys()].map((name) => lookup(inputs, name))
      const rows = [...step.reads.map(({ row }) => row), ...step.writes.map(({ whole }) => whole)]
      return [step.counter, ...states, ...rows, ...steps.flatMap(writesOf)]
    }
  }
}

export const touchedBy = (step: Step): Storage[] => readsOf(step).concat(writesOf(step))

/** The storages that some step reads, and the results. */
export const neededIn = (plan: Plan): Set<Storage> => {
  const needed = new Set(resultsOf(plan))
  plan.steps.forEach((step) => readsOf(step).forEach((storage) => needed.add(storage)))
  return needed
}

/** The same step, with a pass applied to the plan that it repeats, if it has one. */
export const withinRepeat = (step: Step, pass: (plan: Plan) => Plan): Step =>
  step.kind === 'repeat' ? { ...step, step: pass(step.step) } : step

/** The operand whose memory a routine can work in. */
export const overwrittenBy = (step: Step): Storage | undefined => {
  if (step.kind !== 'routine' || !['cholesky', 'choleskyInverse', 'solve'].includes(step.operation.kind))
    return undefined
  const [last, ...others] = readsOf(step).reverse()
  return others.includes(last) ? undefined : last
}

const showAffine = ({ offset, strides }: Affine): string => {
  let text = ''
  for (let axis = 0; axis < strides.length; axis++)
    if (strides[axis] !== 0) text += `${strides[axis] === 1 ? '' : strides[axis]}i${axis}+`
  return offset === 0 && text ? text.slice(0, -1) : text + offset
}

export const showAccess = (access: Access): string => `@${access.storage.id}[${showAffine(access)}]`

export const showInstruction = (line: Instruction): string => {
  switch (line.kind) {
    case 'number':
      return showNumber(line.value)
    case 'position':
      return `position ${showAffine(line.at)}`
    case 'load':
      return showAccess(line.at)
    case 'apply':
      return `${line.apply} v${line.operands.join(' v')}`
  }
}

const showTriangles = ({ triangles = {} }: Routine): string[] =>
  Object.entries(triangles).flatMap(([part, triangle]) => (triangle ? `(${triangle} ${part})` : []))

const showBody = ({ body, stores }: Loop | Scan): string[] => [
  ...body.map((line, place) => `  v${place} = ${showInstruction(line)}`),
  ...stores.map(({ at, value, combine }) => `  ${showAccess(at)} ${combine ?? ''}= v${value}`),
]

const showSteps = ({ length, reverse }: Scan | Repeat): string => `${length} steps${reverse ? ' in reverse' : ''}`

export const showStep = (step: Step): string[] => {
  switch (step.kind) {
    case 'routine': {
      const operands = [...step.operands.map(showAccess), ...showTriangles(step)].join(' ')
      return [`@${step.result.storage.id} ${showShape(step.result.shape)} = ${step.operation.kind} ${operands}`]
    }
    case 'loop':
      return [`loop ${showShape(step.extents)}${step.belowDiagonal ? ' below the diagonal' : ''}`, ...showBody(step)]
    case 'scan':
      return [
        `scan ${showShape(step.batch)} of ${showSteps(step)}`,
        ...showBody(step),
        ...step.states.map(({ at, next }) => `  ${showAccess(at)} = v${next}`),
      ]
    case 'repeat':
      return [
        `repeat for ${showSteps(step)}`,
        ...step.reads.map(({ whole, row }) => `  @${row.id} = row of @${whole.id}`),
        ...showPlan(step.step)
          .split('\n')
          .map((line) => `  ${line}`),
        ...step.writes.map(({ whole, row }) => `  row of @${whole.id} = @${row.id}`),
      ]
  }
}

export const showPlan = (plan: Plan): string => {
  const list = (verb: string, storages: Plan['inputs']): string[] =>
    [...storages].map(([name, { id }]) => `${verb} ${JSON.stringify(name)} @${id}`)
  const ends = [...list('output', plan.outputs), ...list('update', plan.updates)]
  return [...list('input', plan.inputs), ...plan.steps.flatMap(showStep), ...ends].join('\n')
}
