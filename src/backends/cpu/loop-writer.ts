import { lookup } from '../../../dsl/lookup.js'
import { range, sizeOf } from '../../../dsl/tensor/shape.js'
import { reductions } from '../../compiler/arithmetic.js'
import { affinesOf } from '../../compiler/coalesce.js'
import type { Access, Affine, Instruction, Loop, Store } from '../../compiler/plan.js'
import { deferredProduct, numberValue, type Value, vectorOf, writeElementwise } from './elementwise.js'
import type { FunctionWriter, Integer, PlaceOf, Vector } from './function-writer.js'
import { innerCost, variesAlong } from '../../compiler/costs.js'

/** Some positions along the first axis of a loop. */
export interface Chunk {
  readonly start: Integer
  readonly length: Integer
}

/** How many vectors of the inner axis are computed side by side. Code for a small loop would cost more than it saves. */
const groupSize = (loop: Loop, lanes: number): number => {
  const [cost, vectors] = [innerCost(loop), Math.ceil(loop.extents[loop.extents.length - 1] / lanes)]
  if (cost * sizeOf(loop.extents) < 20_000) return 1
  if (vectors <= 8 && vectors * cost <= 250) return vectors
  return cost <= 45 ? 4 : cost <= 150 ? 2 : 1
}

/** The products that nothing reads but one addition. */
const addendsOf = ({ body, stores }: Loop, levels: readonly number[]): Set<number> => {
  const uses: boolean[][] = body.map(() => [])
  body.forEach((line, place) => {
    if (line.kind !== 'apply') return
    for (const operand of line.operands) uses[operand].push(line.apply === 'add' && levels[operand] === levels[place])
  })
  for (const { value, combine } of stores) uses[value].push(combine === 'sum')
  const multiplies = (line: Instruction): boolean =>
    line.kind === 'apply' && (line.apply === 'mul' || line.apply === 'square')
  return new Set(
    range(body.length).filter((place) => multiplies(body[place]) && uses[place].length === 1 && uses[place][0]),
  )
}

/**
 * Writes a fused loop, or one chunk of it, with the last axis in vectors. Reductions add to what their storage holds.
 * Each instruction sits in the outermost loop that it can, and accesses with equal strides and shifts share one pointer.
 */
export const writeLoop = (code: FunctionWriter, loop: Loop, placeOf: PlaceOf, chunk?: Chunk): void => {
  const { lanes, width, integer } = code
  const { extents, body, stores } = loop
  const inner = extents.length - 1
  const variation = extents.map((_, axis) => variesAlong(loop, axis))
  const levels = body.map((_, place) => variation.findLastIndex((varies) => varies[place]))
  const addends = addendsOf(loop, levels)
  const group = groupSize(loop, lanes)
  const values: Value[] = []

  const shiftOf = (at: Affine | Access): Integer => ('storage' in at ? placeOf(at.storage).shift : 0)
  const patternOf = (at: Affine): string => {
    const shift = shiftOf(at)
    return `${at.strides} ${typeof shift === 'number' ? shift : `@${shift.id}`}`
  }
  const patterns = new Map(affinesOf(loop).map((at) => [patternOf(at), at]))
  /** For each pattern, the bytes walked so far. */
  let pointers = new Map([...patterns].map(([pattern, at]) => [pattern, shiftOf(at)]))
  /** The steps along each axis. Those of a chunk, and of a row up to the diagonal, are known only when it runs. */
  const lengths = extents.map((extent, axis): Integer => (chunk && axis === 0 ? chunk.length : extent))
  const row = loop.belowDiagonal ? code.counter(chunk?.start ?? 0) : undefined
  if (row) lengths[1] = row

  /** One vector of a group: which it is, and how many of its lanes are real. */
  type Slot = readonly [index: number, count: number]
  const pointerOf = (at: Affine): Integer => lookup(pointers, patternOf(at))
  const offsetOf = (at: Affine, index: number): number => at.offset + index * lanes * at.strides[inner]
  const place = (at: Access, [index, count]: Slot): [number, Integer, number, number] => [
    placeOf(at.storage).address + offsetOf(at, index) * width,
    pointerOf(at),
    at.strides[inner],
    count,
  ]

  const compute = (line: Instruction, slot: Slot, isAddend: boolean): Value => {
    switch (line.kind) {
      case 'number':
        return numberValue(code, line.value)
      case 'load':
        return { vector: code.load(...place(line.at, slot)) }
      case 'position': {
        const walked = code.fromInteger(integer.divide(pointerOf(line.at), width))
        const byLane = code.vector((lane) => offsetOf(line.at, slot[0]) + lane * line.at.strides[inner])
        return { vector: code.add(walked, byLane) }
      }
      case 'apply': {
        const operands = line.operands.map((operand) => values[operand])
        return isAddend ? deferredProduct(operands) : writeElementwise(code, line.apply, operands)
      }
    }
  }

  const computeLevel = (level: number, slot: Slot): void =>
    body.forEach((line, index) => {
      if (levels[index] === level) values[index] = compute(line, slot, addends.has(index))
    })

  const monoidOf = ({ combine = 'sum' }: Store): (typeof reductions)['sum'] => reductions[combine]
  const combined = (store: Store, vector: Vector, value: Value): Vector =>
    writeElementwise(code, monoidOf(store).apply, [{ vector }, value]).vector
  const save = (store: Store, slot: Slot, value: Value): void =>
    code.save(
      ...place(store.at, slot),
      store.combine ? combined(store, code.load(...place(store.at, slot)), value) : value.vector,
    )

  const slotsOf = (length: number): Slot[] =>
    range(Math.ceil(length / lanes)).map((index) => [index, Math.min(lanes, length - index * lanes)])
  /** The whole inner axis is one group, so totals can stay in registers along the axis before it. */
  const short = inner > 0 && typeof lengths[inner] === 'number' && extents[inner] <= group * lanes
  const totalledAlong = ({ at, combine }: Store): number | undefined =>
    !combine
      ? undefined
      : short && at.strides[inner - 1] === 0
        ? inner - 1
        : at.strides[inner] === 0
          ? inner
          : undefined
  const totals = new Map<Store, Vector[]>()

  const writeVector = (slot: Slot): void => {
    const [index, count] = slot
    computeLevel(inner, slot)
    for (const store of stores) {
      const value = values[store.value]
      const variables = totals.get(store)
      if (!variables) {
        save(store, slot, value)
        continue
      }
      const total = variables[index % variables.length]
      // The lanes past the end must add nothing, unless they are never stored.
      const term =
        count === lanes || store.at.strides[inner] !== 0
          ? value
          : { vector: code.select(code.firstLanes(count), vectorOf(code, value), monoidOf(store).identity) }
      code.set(total, combined(store, total, term))
    }
  }

  const saveTotals = (store: Store, variables: readonly Vector[]): void => {
    if (store.at.strides[inner] !== 0)
      return slotsOf(extents[inner]).forEach((slot) => save(store, slot, { vector: variables[slot[0]] }))
    const combine = (total: Vector, vector: Vector): Vector => combined(store, total, { vector })
    save(store, [0, 1], { vector: code.fold(variables.reduce(combine), combine) })
  }

  const writeInnermost = (advance: (steps: Integer) => void): void => {
    const [length, whole] = [lengths[inner], group * lanes]
    const writeGroup = (size: number): void => code.together(slotsOf(size).map((slot) => () => writeVector(slot)))
    const repeat = (times: Integer, size: number): void =>
      code.repeat(times, () => {
        writeGroup(size)
        advance(size)
      })
    if (typeof length === 'number') {
      repeat(Math.floor(length / whole), whole)
      return writeGroup(length % whole)
    }
    repeat(integer.divide(length, whole), whole)
    if (group > 1) repeat(integer.divide(integer.remainder(length, whole), lanes), lanes)
    repeat(integer.remainder(length, lanes), 1)
  }

  const writeAxis = (axis: number): void => {
    computeLevel(axis - 1, [0, lanes])
    const totalled = stores.filter((store) => totalledAlong(store) === axis)
    for (const store of totalled) {
      // Several totals hide the latency of an addition, as long as they fit into registers.
      const count = store.at.strides[inner] !== 0 ? group : Math.min(group, Math.ceil(4 / totalled.length))
      totals.set(
        store,
        range(count).map(() => code.variable(monoidOf(store).identity)),
      )
    }
    const outer = pointers
    const moving = [...patterns]
      .filter(([, at]) => at.strides[axis] !== 0)
      .map(([pattern, at]) => ({
        pattern,
        bytes: at.strides[axis] * width,
        counter: code.counter(lookup(outer, pattern)),
      }))
    pointers = new Map([...outer, ...moving.map(({ pattern, counter }) => [pattern, counter] as const)])
    const advance = (steps: Integer): void =>
      moving.forEach(({ counter, bytes }) => code.advance(counter, bytes, steps))
    if (axis === 0 && chunk) advance(chunk.start)
    if (axis === inner) writeInnermost(advance)
    else {
      code.repeat(lengths[axis], () => {
        writeAxis(axis + 1)
        advance(1)
        if (axis === 0 && row) code.advance(row, 1)
      })
    }
    pointers = outer
    for (const store of totalled) saveTotals(store, lookup(totals, store))
  }

  writeAxis(0)
}
