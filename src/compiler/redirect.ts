import { sizeOf } from '../../dsl/tensor/shape.js'
import {
  type Access,
  type Loop,
  type Plan,
  readsOf,
  resultsOf,
  type Routine,
  type Step,
  type Storage,
  writesOf,
} from './plan.js'
import { footprintOf } from './spaces.js'
import { withContiguousRows } from './transposed-product.js'

/** A step that stores straight where a loop would move its result to, if it can. */
type Redirect = (writer: Step, mover: Loop, from: Access) => Step | undefined

/** Drops each loop that only moves the whole result of one other step, which nothing else reads. It comes before fusion. */
const redirecting =
  (redirect: Redirect) =>
  (plan: Plan): Plan => {
    const readers = new Map<Storage, number>()
    const count = (storage: Storage): unknown => readers.set(storage, (readers.get(storage) ?? 0) + 1)
    plan.steps.forEach((step) => readsOf(step).forEach(count))
    resultsOf(plan).forEach(count)
    const writers = new Map<Storage, number | undefined>()
    const steps: Step[] = []
    for (const step of plan.steps) {
      const line = step.kind === 'loop' && step.body.length === 1 ? step.body[0] : undefined
      let place: number | undefined
      if (step.kind === 'loop' && line?.kind === 'load' && readers.get(line.at.storage) === 1) {
        const movesAll = [sizeOf(step.extents), footprintOf(line.at, step.extents)].every(
          (size) => size === line.at.storage.size,
        )
        const writer = movesAll ? writers.get(line.at.storage) : undefined
        const direct = writer === undefined ? undefined : redirect(steps[writer], step, line.at)
        if (direct && writer !== undefined) steps[(place = writer)] = direct
      }
      place ??= steps.push(step) - 1
      for (const storage of writesOf(step)) writers.set(storage, writers.has(storage) ? undefined : place)
    }
    return { ...plan, steps }
  }

/** A sum of sums is one sum, which needs no storage between them, and may be over a symmetric square. */
export const mergeReductions = redirecting((writer, { stores: [total] }) => {
  if (writer.kind !== 'loop' || !total.combine || total.at.storage.size !== 1) return undefined
  const [store] = writer.stores
  if (store.combine !== total.combine) return undefined
  return { ...writer, stores: [{ ...store, at: { ...total.at, strides: writer.extents.map(() => 0) } }] }
})

/** A product whose result is only transposed, as attention's heads are, writes it in that order itself. */
export const transposeInProducts = redirecting(
  (writer, { extents, stores: [{ at, combine }] }, from): Routine | undefined => {
    if (writer.kind !== 'routine' || writer.operation.kind !== 'matmul' || combine) return undefined
    const { result } = writer
    const strides = result.shape.map((extent, axis) => {
      const moved = extents.findIndex(
        (length, place) => length === extent && from.strides[place] === result.strides[axis],
      )
      return extent === 1 ? 0 : at.strides[moved]
    })
    if (at.storage.size !== result.storage.size || strides.some((stride) => stride === undefined)) return undefined
    return withContiguousRows({ ...writer, result: { ...result, storage: at.storage, strides } })
  },
)
