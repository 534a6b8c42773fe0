import { lookup } from '../../../dsl/lookup.js'
import { range, sizeOf } from '../../../dsl/tensor/shape.js'
import { costOf } from '../../compiler/materialize.js'
import { type Access, changesIn, type Repeat, type Scan } from '../../compiler/plan.js'
import { findAddends, numberValue, type Value, writeApplied } from './elementwise.js'
import type { FunctionWriter, Integer, PlaceOf, Vector } from './function-writer.js'
import { walkRow } from './indexing-writer.js'

/** Estimated work for one step, in additions. */
export const stepCost = ({ body, stores }: Scan): number =>
  body.reduce((total, line) => total + (line.kind === 'apply' ? costOf(line.apply) : 1), stores.length)

/**
 * Writes some steps of a scan, with its states in registers and one member of the batch in each lane. A lane past the last
 * member repeats that member, and so stores the same numbers in the same place. The function's parameters are the first
 * row and the number of steps, then the first vector of members and their number. No storage is shifted.
 */
export const writeScan = (code: FunctionWriter, scan: Scan, placeOf: PlaceOf): void => {
  const { body, states, stores, batch } = scan
  const { width } = code
  const { add, multiply, divide, remainder, minimum } = code.integer
  const [firstRow, steps, firstVector, vectors] = code.parameters
  const members = sizeOf(batch)
  const lanes = range(Math.min(code.lanes, members))
  const accesses = [...body.filter((line) => line.kind === 'load'), ...stores].map(({ at }) => at)
  const patterns = new Map(accesses.map(({ strides }) => [strides.join(), strides]))
  const changes = changesIn(scan)
  const isAddend = findAddends(body, changes, [...stores, ...states.map(({ next }) => ({ value: next }))])

  const vector = code.counter(firstVector)
  code.repeat(vectors, () => {
    const positionsIn = lanes.map((lane) => {
      const member = minimum(add(multiply(vector, code.lanes), lane), members - 1)
      return batch.map((extent, axis) => remainder(divide(member, sizeOf(batch.slice(axis + 1))), extent))
    })
    const startOf = ([alongSteps, ...alongBatch]: readonly number[], positions: readonly Integer[]): Integer =>
      alongBatch.reduce<Integer>(
        (start, stride, axis) => add(start, multiply(positions[axis], stride * width)),
        multiply(firstRow, alongSteps * width),
      )
    /** For each pattern of strides, a pointer for each lane, or one if the members share their numbers. */
    const pointers = new Map(
      [...patterns].map(([pattern, strides]) => {
        const own = strides.slice(1).some(Boolean) ? positionsIn : positionsIn.slice(0, 1)
        return [pattern, own.map((positions) => code.counter(startOf(strides, positions)))]
      }),
    )
    const addressOf = ({ storage, offset }: Access): number => placeOf(storage).address + offset * width
    const load = (at: Access): Vector => {
      const [first, ...others] = lookup(pointers, at.strides.join())
      return others.reduce(
        (loaded, pointer, before) => code.loadLane(addressOf(at), pointer, before + 1, loaded),
        code.load(addressOf(at), first, 0),
      )
    }
    const save = (at: Access, value: Vector): void =>
      lookup(pointers, at.strides.join()).forEach((pointer, lane) =>
        code.save(addressOf(at), pointer, 1, 1, value, lane),
      )

    const values: Value[] = []
    const compute = (place: number): void => {
      const line = body[place]
      if (line.kind === 'number') values[place] = numberValue(code, line.value)
      else if (line.kind === 'load') values[place] = { vector: load(line.at) }
      else if (line.kind === 'apply') values[place] = writeApplied(code, line, values, isAddend[place])
    }
    const variables = states.map(({ at }) => code.variable(load(at)))
    const storesOf = body.map((): Access[] => [])
    for (const { at, value } of stores) storesOf[value].push(at)
    for (const place of range(body.length)) if (!changes[place]) compute(place)
    code.repeat(steps, () => {
      // A state is copied if another takes its old value, which may have been replaced by then.
      const nexts = new Set(states.map(({ next }) => next))
      states.forEach(({ current }, state) => {
        values[current] = { vector: nexts.has(current) ? code.copy(variables[state]) : variables[state] }
      })
      for (const place of range(body.length)) {
        if (!values[place]) compute(place)
        for (const at of storesOf[place]) save(at, values[place].vector)
      }
      states.forEach(({ next }, state) => code.set(variables[state], values[next].vector))
      for (const [pattern, [stride]] of patterns)
        for (const pointer of lookup(pointers, pattern)) code.advance(pointer, stride * width, scan.reverse ? -1 : 1)
    })
    states.forEach(({ at }, state) => save(at, variables[state]))
    code.advance(vector, 1)
  })
}

/** The parts of a repeated step that depend on its row, which is kept as an integer in the counter's storage. */
export const rowWriter = (
  { counter, length, reverse, reads, writes }: Repeat,
  placeOf: PlaceOf,
): Readonly<Record<'start' | 'read' | 'write', (code: FunctionWriter) => void>> => {
  const cell = placeOf(counter).address
  const copy = (code: FunctionWriter, { whole, row }: Repeat['reads'][number], isRead: boolean): void => {
    const inRow = code.counter(0)
    const inWhole = code.counter(code.integer.multiply(code.loadInteger(cell, 0), row.size * code.width))
    const ends = [[placeOf(row).address, inRow] as const, [placeOf(whole).address, inWhole] as const]
    const [target, source] = isRead ? ends : ends.reverse()
    walkRow(code, row.size, [inRow, inWhole], (count) => code.save(...target, 1, count, code.load(...source, 1, count)))
  }
  return {
    start: (code) => code.saveInteger(cell, 0, reverse ? length - 1 : 0),
    read: (code) => reads.forEach((rows) => copy(code, rows, true)),
    write: (code) => {
      writes.forEach((rows) => copy(code, rows, false))
      code.saveInteger(cell, 0, code.integer.add(code.loadInteger(cell, 0), reverse ? -1 : 1))
    },
  }
}
