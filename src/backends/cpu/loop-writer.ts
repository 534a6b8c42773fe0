import { lookup } from '../../../dsl/lookup.js'
import { range, sizeOf } from '../../../dsl/tensor/shape.js'
import { reductions } from '../../compiler/arithmetic.js'
import { affinesOf } from '../../compiler/coalesce.js'
import type { Access, Affine, Instruction, Loop, Storage, Store } from '../../compiler/plan.js'
import { inlineProduct, type Value, writeElementwise } from './elementwise.js'
import type { Count, FunctionWriter } from './function-writer.js'
import type { Vector } from './math/vector-code.js'
import { innerCost, variesAlong } from './vector-axis.js'

/** The parameters of a function that runs a chunk of a loop's first axis. */
export const chunk = { start: '(local.get 0)', length: '(local.get 1)', shift: '(local.get 2)' } as const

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
 * Writes a fused loop as nested WebAssembly loops, the last axis in vectors. Reductions add to what their storage holds.
 * Each instruction sits in the outermost loop that it can, and accesses with equal strides share one pointer.
 * With `shifted`, the function runs one `chunk`, and the storages in that set lie `shift` bytes past their address.
 */
export const writeLoop = (
  code: FunctionWriter,
  loop: Loop,
  addresses: ReadonlyMap<Storage, number>,
  shifted?: ReadonlySet<Storage>,
): void => {
  const { lanes, width, vectorType } = code
  const { extents, body, stores } = loop
  const inner = extents.length - 1
  const variation = extents.map((_, axis) => variesAlong(loop, axis))
  const levels = body.map((_, place) => variation.findLastIndex((varies) => varies[place]))
  const addends = addendsOf(loop, levels)
  const group = groupSize(loop, lanes)
  const values: Value[] = []

  const isShifted = (at: Affine | Access): boolean => 'storage' in at && shifted?.has(at.storage) === true
  const patternOf = (at: Affine): string => `${at.strides} ${isShifted(at)}`
  const patterns = new Map(affinesOf(loop).map((at) => [patternOf(at), at]))
  /** For each pattern of strides, the bytes walked so far. */
  let pointers = new Map([...patterns].map(([pattern, at]) => [pattern, isShifted(at) ? chunk.shift : '(i32.const 0)']))
  /** The steps along each axis. Those of a chunk, and of a row up to the diagonal, are known only when it runs. */
  const lengths: Count[] = shifted ? extents.map((extent, axis) => (axis === 0 ? chunk.length : extent)) : [...extents]
  const row = loop.belowDiagonal ? code.variable('i32', chunk.start) : undefined
  if (row !== undefined) lengths[1] = `(local.get ${row})`

  /** One vector of a group: which it is, and how many of its lanes are real. */
  type Slot = readonly [index: number, count: number]
  const pointerOf = (at: Affine): string => lookup(pointers, patternOf(at))
  const offsetOf = (at: Affine, index: number): number => at.offset + index * lanes * at.strides[inner]
  const place = (at: Access, [index, count]: Slot): [number, string, number, number] => [
    lookup(addresses, at.storage) + offsetOf(at, index) * width,
    pointerOf(at),
    at.strides[inner],
    count,
  ]

  const compute = (line: Instruction, slot: Slot, isAddend: boolean): Value => {
    switch (line.kind) {
      case 'number':
        return { vector: code.keep(code.constant(line.value)), isZero: Object.is(line.value, 0) }
      case 'load':
        return { vector: code.keep(code.load(...place(line.at, slot))) }
      case 'position': {
        const walked = `(${code.scalarType}.convert_i32_s (i32.shr_u ${pointerOf(line.at)} (i32.const ${Math.log2(width)})))`
        const byLane = code.vector((lane) => offsetOf(line.at, slot[0]) + lane * line.at.strides[inner])
        return { vector: code.keep(`(${vectorType}.add (${vectorType}.splat ${walked}) ${byLane})`) }
      }
      case 'apply': {
        const operands = line.operands.map((operand) => values[operand])
        return isAddend ? inlineProduct(code, operands) : writeElementwise(code, line.apply, operands)
      }
    }
  }

  const computeLevel = (level: number, slot: Slot): void =>
    body.forEach((line, index) => {
      if (levels[index] === level) values[index] = compute(line, slot, addends.has(index))
    })

  const monoidOf = ({ combine = 'sum' }: Store): (typeof reductions)['sum'] => reductions[combine]
  const combined = (store: Store, first: Vector, second: Vector): Vector =>
    writeElementwise(code, monoidOf(store).apply, [{ vector: first }, { vector: second }]).vector
  const save = (store: Store, slot: Slot, vector: Vector): void =>
    code.save(
      ...place(store.at, slot),
      store.combine ? combined(store, code.load(...place(store.at, slot)), vector) : vector,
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
  const totals = new Map<Store, number[]>()

  const writeVector = (slot: Slot): void => {
    const [index, count] = slot
    computeLevel(inner, slot)
    for (const store of stores) {
      const { vector } = values[store.value]
      const locals = totals.get(store)
      if (!locals) {
        save(store, slot, vector)
        continue
      }
      const total = locals[index % locals.length]
      const real = `(${vectorType}.lt ${code.vector((lane) => lane)} ${code.constant(count)})`
      const term =
        count === lanes ? vector : `(v128.bitselect ${vector} ${code.constant(monoidOf(store).identity)} ${real})`
      code.write(
        `(local.set ${total} (${vectorType}.${store.combine === 'sum' ? 'add' : 'max'} (local.get ${total}) ${term}))`,
      )
    }
  }

  const saveTotals = (store: Store, locals: readonly number[]): void => {
    const vectors = locals.map((local) => `(local.get ${local})`)
    if (store.at.strides[inner] !== 0)
      return slotsOf(extents[inner]).forEach((slot) => save(store, slot, vectors[slot[0]]))
    // Fold the upper half of the lanes onto the lower, until the first lane holds them all.
    let folded = vectors.reduce((total, vector) => combined(store, total, vector))
    for (let shift = 8; shift >= width; shift /= 2) {
      const order = range(16).map((byte) => byte ^ shift)
      folded = combined(store, folded, `(i8x16.shuffle ${order.join(' ')} ${folded} ${folded})`)
    }
    save(store, [0, 1], folded)
  }

  const writeInnermost = (advance: (steps: Count) => void): void => {
    const [length, whole] = [lengths[inner], group * lanes]
    const writeGroup = (size: number): void => code.together(slotsOf(size).map((slot) => () => writeVector(slot)))
    const repeat = (times: Count, size: number): void =>
      code.repeat(times, () => {
        writeGroup(size)
        advance(size)
      })
    if (typeof length === 'number') {
      repeat(Math.floor(length / whole), whole)
      return writeGroup(length % whole)
    }
    repeat(`(i32.div_u ${length} (i32.const ${whole}))`, whole)
    repeat(`(i32.rem_u ${length} (i32.const ${whole}))`, 1)
  }

  const writeAxis = (axis: number): void => {
    computeLevel(axis - 1, [0, lanes])
    const totalled = stores.filter((store) => totalledAlong(store) === axis)
    for (const store of totalled) {
      // Several totals hide the latency of an addition, as long as they fit into registers.
      const count = store.at.strides[inner] !== 0 ? group : Math.min(group, Math.ceil(4 / totalled.length))
      totals.set(
        store,
        range(count).map(() => code.variable('v128', code.constant(monoidOf(store).identity))),
      )
    }
    const outer = pointers
    const moving = [...patterns]
      .filter(([, at]) => at.strides[axis] !== 0)
      .map(([pattern, at]) => ({
        pattern,
        bytes: at.strides[axis] * width,
        local: code.variable('i32', lookup(outer, pattern)),
      }))
    pointers = new Map([...outer, ...moving.map(({ pattern, local }) => [pattern, `(local.get ${local})`] as const)])
    const advance = (steps: Count): void => moving.forEach(({ local, bytes }) => code.advance(local, bytes, steps))
    if (axis === 0 && shifted) advance(chunk.start)
    if (axis === inner) writeInnermost(advance)
    else {
      code.repeat(lengths[axis], () => {
        writeAxis(axis + 1)
        advance(1)
        if (axis === 0 && row !== undefined) code.advance(row, 1)
      })
    }
    pointers = outer
    for (const store of totalled) saveTotals(store, lookup(totals, store))
  }

  writeAxis(0)
}
