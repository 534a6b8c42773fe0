import { type Shape, sizeOf } from '../../dsl/tensor/shape.js'
import { restride } from './coalesce.js'
import {
  type Access,
  allocatorFor,
  type Instruction,
  loadsOf,
  type Loop,
  type Plan,
  type Routine,
  type Step,
  wholeOf,
} from './plan.js'
import {
  readsOf,
  resultsOf,
  type Storage,
  type Store,
  type Triangle,
  type View,
  withinRepeat,
  writesOf,
} from './plan.js'
import {
  hasPositions,
  inRegion,
  isSquare,
  opposite,
  orientationOf,
  type Region,
  withoutDeadCode,
  zerosIn,
} from './regions.js'
import { noParity, paritiesOf, type Parity } from './symmetry.js'

const triangles = ['lower', 'upper'] as const

/** The triangle of the stored square that an access finds in this triangle of its own, and the reverse. */
const through = (at: Access, extents: Shape, triangle: Triangle): Triangle | undefined => {
  const orientation = isSquare(extents) ? orientationOf(at, extents) : undefined
  return orientation && (orientation === 'as stored' ? triangle : opposite[triangle])
}

/** The same for the last two axes of a routine's operand. */
const throughView = (view: View, triangle: Triangle): Triangle | undefined => {
  if (!isSquare(view.shape.slice(-2))) return undefined
  const last = (values: readonly number[]): number[] => [...values.slice(-2), ...values.slice(0, -2)]
  return through({ ...view, strides: last(view.strides) }, last(view.shape), triangle)
}

const sideOf = ({ shape }: View): number => shape[shape.length - 1]

/** What is known of a storage, seen as a square of this size. */
interface Structure {
  readonly size: number
  readonly parity: Parity
  /** It is zero outside this triangle. */
  readonly triangle?: Triangle
}

const paritiesIn = (loop: Loop, known: ReadonlyMap<Storage, Structure>): Parity[] => {
  const parityOf = (storage: Storage): Parity => {
    const structure = known.get(storage)
    return structure?.size === loop.extents[0] ? structure.parity : noParity
  }
  // Arithmetic on matrices that could be anything, as in the update of a weight, is not worth a proof.
  const isPlain = (line: Instruction): boolean =>
    line.kind === 'load'
      ? parityOf(line.at.storage).loose === 0 && (line.at.strides[0] > line.at.strides[1] || line.at.storage.size === 1)
      : line.kind !== 'position'
  const hasMatrix = loadsOf(loop).some(({ strides }) => strides[0] !== 0)
  return hasMatrix && loop.body.every(isPlain) ? loop.stores.map(() => noParity) : paritiesOf(loop, parityOf)
}

const structuresIn = (steps: readonly Step[]): Map<Storage, Structure> => {
  const known = new Map<Storage, Structure>()
  for (const step of steps) {
    if (step.kind === 'routine') {
      const [{ kind }, { result }] = [step.operation, step]
      if (kind !== 'cholesky' && kind !== 'choleskyInverse') continue
      const structure =
        kind === 'cholesky' ? ({ parity: noParity, triangle: 'lower' } as const) : { parity: { loose: 1, strict: 1 } }
      if (throughView(result, 'lower')) known.set(result.storage, { size: sideOf(result), ...structure })
    } else if (step.kind !== 'loop') {
      // A scan replaces the start that a loop left in the storage of a state.
      for (const storage of writesOf(step)) known.delete(storage)
    } else if (isSquare(step.extents)) {
      const { extents } = step
      const parities = paritiesIn(step, known)
      const zeros = { lower: zerosIn(step, 'lower'), upper: zerosIn(step, 'upper') }
      step.stores.forEach(({ at, combine }, place) => {
        const fillsAll = combine ? combine === 'sum' : sizeOf(extents) === at.storage.size
        if (!fillsAll || !orientationOf(at, extents)) return
        const filled = triangles.find((triangle) => zeros[opposite[triangle]][place])
        known.set(at.storage, {
          size: extents[0],
          parity: parities[place],
          triangle: filled && through(at, extents, filled),
        })
      })
    }
  }
  return known
}

/** What later steps read of each storage: all of it, or regions of it as a square of some size. */
class Reads {
  private readonly parts = new Map<Storage, Set<string> | 'all'>()

  add(storage: Storage, region?: Region, size?: number): void {
    const parts = this.parts.get(storage) ?? new Set<string>()
    this.parts.set(storage, region && parts !== 'all' ? parts.add(`${region} ${size}`) : 'all')
  }

  areWithin(storage: Storage, triangle: Triangle | undefined, size: number): boolean {
    const parts = this.parts.get(storage) ?? []
    if (triangle === undefined || parts === 'all') return false
    return [...parts].every((part) => part === `${triangle} ${size}` || part === `diagonal ${size}`)
  }
}

/** total = 2·below + diagonal */
const addUp = (total: Storage, below: Storage, diagonal: Storage): Loop => ({
  kind: 'loop',
  extents: [total.size],
  body: [
    { kind: 'load', at: wholeOf(below) },
    { kind: 'load', at: wholeOf(diagonal) },
    { kind: 'apply', apply: 'add', operands: [0, 0] },
    { kind: 'apply', apply: 'add', operands: [2, 1] },
  ],
  stores: [{ at: wholeOf(total), value: 3 }],
})

/** What is done for a store in place of visiting the upper triangle. */
type Shortcut = 'nothing' | 'count the lower twice' | 'visit only the diagonal'

/** A loop below the diagonal, one along it, and the sums of the two. */
const halve = (loop: Loop, shortcuts: readonly Shortcut[], allocate: (size: number) => Storage): Loop[] => {
  const [below, diagonal, totals]: [Store[], Store[], Loop[]] = [[], [], []]
  loop.stores.forEach((store, place) => {
    const doubled = shortcuts[place] === 'count the lower twice'
    const total = store.at.storage
    const part = (): Store => (doubled ? { ...store, at: { ...store.at, storage: allocate(total.size) } } : store)
    const [first, second] = [part(), part()]
    if (shortcuts[place] !== 'visit only the diagonal') below.push(first)
    diagonal.push(shortcuts[place] === 'nothing' ? { ...second, continues: true } : second)
    if (doubled) totals.push(addUp(total, first.at.storage, second.at.storage))
  })
  return [
    ...(below.length > 0
      ? [{ ...inRegion(withoutDeadCode({ ...loop, stores: below }), 'lower'), belowDiagonal: true }]
      : []),
    restride(inRegion({ ...loop, stores: diagonal }, 'diagonal'), loop.extents.slice(1), ([row, column, ...rest]) => [
      row + column,
      ...rest,
    ]),
    ...totals,
  ]
}

/**
 * Skips the half of a square that is unread, zero, or the mirror image of the other half. That halves the work on a
 * kernel matrix, on its gradient, and on a product with a triangular factor, whatever the kernel or the model.
 * With 'routines', every loop stays whole.
 */
export const useTriangles = (plan: Plan, scope: 'all steps' | 'routines' = 'all steps'): Plan => {
  const known = structuresIn(plan.steps)
  const allocate = allocatorFor(plan)
  const reads = new Reads()
  resultsOf(plan).forEach((storage) => reads.add(storage))

  const visitRoutine = (routine: Routine): Routine => {
    const { operation, operands, result } = routine
    const readsFactor = ['cholesky', 'choleskyInverse', 'solve'].includes(operation.kind)
    operands.forEach((view, place) =>
      reads.add(view.storage, readsFactor && place === 0 ? throughView(view, 'lower') : undefined, sideOf(view)),
    )
    if (operation.kind === 'solve' || 'axis' in operation) return routine
    const [left, right] = operands.map((view) => {
      const structure = operation.kind === 'matmul' ? known.get(view.storage) : undefined
      return structure?.triangle && structure.size === sideOf(view) ? throughView(view, structure.triangle) : undefined
    })
    const needed = triangles.find((triangle) =>
      reads.areWithin(result.storage, throughView(result, triangle), sideOf(result)),
    )
    return { ...routine, triangles: { left, right, result: needed } }
  }

  const shortcutsFor = (loop: Loop): (Shortcut | undefined)[] => {
    const parities = paritiesIn(loop, known)
    const [zeroBelow, zeroAbove] = triangles.map((triangle) => zerosIn(loop, triangle))
    return loop.stores.map(({ at, combine }, place) => {
      if (reads.areWithin(at.storage, through(at, loop.extents, 'lower'), loop.extents[0])) return 'nothing'
      if (combine !== 'sum') return undefined
      if (zeroBelow[place] && zeroAbove[place]) return 'visit only the diagonal'
      return parities[place].loose === 1 && at.strides[0] === 0 && at.strides[1] === 0
        ? 'count the lower twice'
        : undefined
    })
  }

  const noteLoads = (loop: Loop, region?: Region): void => {
    for (const at of loadsOf(region ? inRegion(loop, region) : loop)) {
      const side = Math.sqrt(at.storage.size)
      const found = region && through(at, loop.extents, region === 'diagonal' ? 'lower' : region)
      if (found) reads.add(at.storage, region === 'diagonal' ? region : found, loop.extents[0])
      else
        reads.add(
          at.storage,
          at.offset % (side + 1) === 0 && at.strides.every((stride) => stride % (side + 1) === 0)
            ? 'diagonal'
            : undefined,
          side,
        )
    }
  }

  const visitLoop = (loop: Loop): Loop[] => {
    if (!isSquare(loop.extents)) {
      noteLoads(loop)
      return [loop]
    }
    const shortcuts = shortcutsFor(loop)
    const halves = scope === 'all steps' && shortcuts.every((shortcut) => shortcut !== undefined)
    if (halves) for (const region of ['lower', 'diagonal'] as const) noteLoads(loop, region)
    else if (hasPositions(loop)) for (const region of ['lower', 'diagonal', 'upper'] as const) noteLoads(loop, region)
    else noteLoads(loop)
    return halves ? halve(loop, shortcuts, allocate) : [loop]
  }

  const visit = (step: Step): Step[] => {
    if (step.kind === 'loop') return visitLoop(step)
    if (step.kind === 'routine') return [visitRoutine(step)]
    for (const storage of readsOf(step)) reads.add(storage)
    return [withinRepeat(step, (inner) => useTriangles(inner, scope))]
  }

  const visited = plan.steps.toReversed().map(visit)
  return { ...plan, steps: visited.reverse().flat() }
}
