import { lookup } from '../../dsl/lookup.js'
import type { Elementwise } from '../../dsl/tensor/node.js'
import { sameShape, sizeOf, stridesOf } from '../../dsl/tensor/shape.js'
import { arrayOf, type Precision } from '../precision.js'
import { arithmetic } from './arithmetic.js'
import { type Affine, type Loop, neededIn, type Plan, type Storage, writesOf } from './plan.js'

/** These are correctly rounded on every backend, so folding them changes no bit. */
const exact = new Set<Elementwise>([
  'neg',
  'abs',
  'floor',
  'add',
  'sub',
  'mul',
  'maximum',
  'minimum',
  'less',
  'lessEqual',
  'equal',
  'where',
])

/** The most values that are computed for one program: about a millisecond of a first step. */
const mostValues = 2 ** 15

/** offset + Σ strides·position at each position, in row-major order. */
const walk = ({ offset, strides }: Affine, extents: readonly number[]): Int32Array => {
  const places = new Int32Array(sizeOf(extents))
  places[0] = offset
  for (let axis = extents.length - 1, done = 1; axis >= 0; done *= extents[axis--])
    for (let place = done; place < done * extents[axis]; place++) places[place] = places[place - done] + strides[axis]
  return places
}

const evaluate = (
  { extents, body, stores: [store] }: Loop,
  constants: Plan['constants'],
  precision: Precision,
): Float64Array => {
  const size = sizeOf(extents)
  const values = body.map(() => new arrayOf[precision](size))
  body.forEach((line, place) => {
    const into = values[place]
    if (line.kind === 'number') into.fill(line.value)
    else if (line.kind === 'position') into.set(walk(line.at, extents))
    else if (line.kind === 'load') {
      const [data, places] = [lookup(constants, line.at.storage), walk(line.at, extents)]
      for (let index = 0; index < size; index++) into[index] = data[places[index]]
    } else {
      const [first, second = first, third = first] = line.operands.map((operand) => values[operand])
      const apply = arithmetic[line.apply]
      for (let index = 0; index < size; index++) into[index] = apply(first[index], second[index], third[index])
    }
  })
  return Float64Array.from(values[store.value])
}

/** Computes the small loops that read no input, such as the indices and masks of a triangle. It comes before fusion. */
export const foldConstants = (plan: Plan, precision: Precision): Plan => {
  const constants = new Map(plan.constants)
  // A scan writes over the start of its state, and an update's storage may be its state's.
  const written = new Set<Storage>(plan.updates.values())
  for (const step of plan.steps)
    if (step.kind === 'scan' || step.kind === 'repeat') writesOf(step).forEach((storage) => written.add(storage))
  let room = mostValues
  const steps = plan.steps.filter((step) => {
    if (step.kind !== 'loop') return true
    const [{ at, combine }] = step.stores
    const values = at.storage.size * Math.max(4, step.body.length)
    const fillsInOrder =
      !combine && sizeOf(step.extents) === at.storage.size && sameShape(at.strides, stridesOf(step.extents))
    if (!fillsInOrder || values > room || written.has(at.storage)) return true
    const isKnown = step.body.every((line) =>
      line.kind === 'load' ? constants.has(line.at.storage) : line.kind !== 'apply' || exact.has(line.apply),
    )
    if (!isKnown) return true
    room -= values
    constants.set(at.storage, evaluate(step, constants, precision))
    return false
  })
  const read = neededIn({ ...plan, steps })
  return { ...plan, steps, constants: new Map([...constants].filter(([storage]) => read.has(storage))) }
}
