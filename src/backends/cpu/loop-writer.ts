import { lookup } from '../../../dsl/lookup.js'
import { range } from '../../../dsl/tensor/shape.js'
import { reductions } from '../../compiler/arithmetic.js'
import { affinesOf } from '../../compiler/coalesce.js'
import type { Access, Affine, Instruction, Loop, Store } from '../../compiler/plan.js'
import { numberValue, type Value, vectorOf, writeApplied, writeElementwise } from './elementwise.js'
import type { Counter, FunctionWriter, Integer, PlaceOf, Vector } from './function-writer.js'
import { shapeLoop } from './loop-shape.js'

/** Some positions along the first axis of a loop. */
export interface Chunk {
  readonly start: Integer
  readonly length: Integer
}

/** One vector of a group: which it is, and how many of its lanes are real. */
interface Slot {
  readonly index: number
  readonly count: number
}

/** Accesses with equal strides and shifts share one pointer, which holds the shift and the bytes walked so far. */
interface Walk {
  readonly strides: readonly number[]
  readonly shift: Integer
  pointer: Integer
}

const monoidOf = ({ combine = 'sum' }: Store): (typeof reductions)['sum'] => reductions[combine]

/** Writes a fused loop, or one chunk of it, with the last axis in vectors. Each instruction sits in the outermost loop that it can. */
export const writeLoop = (code: FunctionWriter, loop: Loop, placeOf: PlaceOf, chunk?: Chunk): void => {
  const { lanes, width, integer } = code
  const { extents, body, stores } = loop
  const inner = extents.length - 1
  const { levels, isAddend, group, totalledFrom, complete } = shapeLoop(loop, lanes, !chunk && !loop.belowDiagonal)
  const values: Value[] = []
  const totals = new Map<Store, Vector[]>()

  const walks: Walk[] = []
  const walkOf = new Map<Affine, Walk>()
  affinesOf(loop).forEach((at: Affine | Access) => {
    const shift = 'storage' in at ? placeOf(at.storage).shift : 0
    const known = walks.find(
      (walk) => walk.shift === shift && walk.strides.every((by, axis) => by === at.strides[axis]),
    )
    walkOf.set(at, known ?? walks[walks.push({ strides: at.strides, shift, pointer: shift }) - 1])
  })
  /** The steps along each axis. Those of a chunk, and of a row up to the diagonal, are known only when it runs. */
  const lengths = extents.map((extent, axis): Integer => (chunk && axis === 0 ? chunk.length : extent))
  const row = loop.belowDiagonal ? code.counter(chunk?.start ?? 0) : undefined
  if (row) lengths[1] = row

  const pointerOf = (at: Affine): Integer => lookup(walkOf, at).pointer
  const offsetOf = (at: Affine, { index }: Slot): number => at.offset + index * lanes * at.strides[inner]
  const addressOf = (at: Access, slot: Slot): number => placeOf(at.storage).address + offsetOf(at, slot) * width
  const load = (at: Access, slot: Slot): Vector =>
    code.load(addressOf(at, slot), pointerOf(at), at.strides[inner], slot.count)

  const compute = (line: Instruction, place: number, slot: Slot): Value => {
    switch (line.kind) {
      case 'number':
        return numberValue(code, line.value)
      case 'load':
        return { vector: load(line.at, slot) }
      case 'position': {
        const walked = code.fromInteger(integer.divide(pointerOf(line.at), width))
        const byLane = code.vector((lane) => offsetOf(line.at, slot) + lane * line.at.strides[inner])
        return { vector: code.add(walked, byLane) }
      }
      case 'apply':
        return writeApplied(code, line, values, isAddend[place])
    }
  }

  const computeLevel = (level: number, slot: Slot): void => {
    for (let place = 0; place < body.length; place++)
      if (levels[place] === level) values[place] = compute(body[place], place, slot)
  }

  const combined = (store: Store, vector: Vector, value: Value): Vector =>
    writeElementwise(code, monoidOf(store).apply, [{ vector }, value]).vector
  const save = (store: Store, slot: Slot, value: Value): void => {
    const { at, combine } = store
    const vector = combine && !complete.has(store) ? combined(store, load(at, slot), value) : value.vector
    code.save(addressOf(at, slot), pointerOf(at), at.strides[inner], slot.count, vector)
  }

  const slotsOf = (length: number): Slot[] =>
    range(Math.ceil(length / lanes)).map((index) => ({ index, count: Math.min(lanes, length - index * lanes) }))

  const writeVector = (slot: Slot): void => {
    computeLevel(inner, slot)
    stores.forEach((store) => {
      const value = values[store.value]
      const variables = totals.get(store)
      if (!variables) return save(store, slot, value)
      const total = variables[slot.index % variables.length]
      // The lanes past the end must add nothing, unless they are never stored.
      const term =
        slot.count === lanes || store.at.strides[inner] !== 0
          ? value
          : { vector: code.select(code.firstLanes(slot.count), vectorOf(code, value), monoidOf(store).identity) }
      code.set(total, combined(store, total, term))
    })
  }

  const startTotals = (store: Store): void => {
    // Several totals hide the latency of an addition, as long as they fit into registers.
    const count = store.at.strides[inner] !== 0 ? group : Math.min(group, Math.ceil(4 / totalledFrom.size))
    const variables = range(count).map(() => code.variable(monoidOf(store).identity))
    totals.set(store, variables)
  }

  const saveTotals = (store: Store): void => {
    const variables = lookup(totals, store)
    if (store.at.strides[inner] !== 0)
      return slotsOf(extents[inner]).forEach((slot) => save(store, slot, { vector: variables[slot.index] }))
    const combine = (total: Vector, vector: Vector): Vector => combined(store, total, { vector })
    save(store, { index: 0, count: 1 }, { vector: code.fold(variables.reduce(combine), combine) })
  }

  const writeGroup = (size: number): void => code.together(slotsOf(size).map((slot) => () => writeVector(slot)))

  const writeInnermost = (advance: (steps: Integer) => void): void => {
    const length = lengths[inner]
    const whole = group * lanes
    const repeat = (times: Integer, size: number): void =>
      code.repeat(times, () => {
        writeGroup(size)
        advance(size)
      })
    repeat(integer.divide(length, whole), whole)
    if (typeof length === 'number') return writeGroup(length % whole)
    if (group > 1) repeat(integer.divide(integer.remainder(length, whole), lanes), lanes)
    repeat(integer.remainder(length, lanes), 1)
  }

  const walkAxis = (axis: number): void => {
    const moving = walks.filter(({ strides }) => strides[axis] !== 0)
    const before = moving.map(({ pointer }) => pointer)
    moving.forEach((walk) => (walk.pointer = code.counter(walk.pointer)))
    const advance = (steps: Integer): void =>
      moving.forEach(({ pointer, strides }) => code.advance(pointer as Counter, strides[axis] * width, steps))
    if (axis === 0 && chunk) advance(chunk.start)
    if (axis === inner) writeInnermost(advance)
    else {
      code.repeat(lengths[axis], () => {
        writeAxis(axis + 1)
        advance(1)
        if (axis === 0 && row) code.advance(row, 1)
      })
    }
    moving.forEach((walk, place) => (walk.pointer = before[place]))
  }

  const writeAxis = (axis: number): void => {
    computeLevel(axis - 1, { index: 0, count: lanes })
    const totalled = stores.filter((store) => totalledFrom.get(store) === axis)
    totalled.forEach(startTotals)
    const length = lengths[axis]
    if (axis === inner && typeof length === 'number' && length <= group * lanes) writeGroup(length)
    else walkAxis(axis)
    totalled.forEach(saveTotals)
  }

  stores.forEach((store) => {
    const { address, shift } = placeOf(store.at.storage)
    if (store.combine && !store.continues && !complete.has(store))
      code.fill(address, store.at.storage.size, monoidOf(store).identity, shift)
  })
  writeAxis(0)
}
