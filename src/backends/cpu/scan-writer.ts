import { lookup } from '../../../dsl/lookup.js'
import { range, sizeOf } from '../../../dsl/tensor/shape.js'
import { costOf } from '../../compiler/materialize.js'
import { type Access, changesIn, type Repeat, type Scan, type Storage } from '../../compiler/plan.js'
import { type Value, writeElementwise } from './elementwise.js'
import type { FunctionWriter } from './function-writer.js'
import type { Vector } from './math/vector-code.js'

/** The parameters of a scan's function: the first row and the number of steps, then the first vector of members and their number. */
const [firstRow, steps, firstVector, vectors] = range(4).map((place) => `(local.get ${place})`)

/** Estimated work for one step, in additions. */
export const stepCost = ({ body, stores }: Scan): number =>
  body.reduce((total, line) => total + (line.kind === 'apply' ? costOf(line.apply) : 1), stores.length)

/**
 * Writes some steps of a scan, with its states in registers and one member of the batch in each lane. A lane past the last
 * member repeats that member, and so stores the same numbers in the same place.
 */
export const writeScan = (code: FunctionWriter, scan: Scan, addresses: ReadonlyMap<Storage, number>): void => {
  const { body, states, stores, batch } = scan
  const { width } = code
  const members = sizeOf(batch)
  const lanes = range(Math.min(code.lanes, members))
  const accesses = [...body.filter((line) => line.kind === 'load'), ...stores].map(({ at }) => at)
  const patterns = new Map(accesses.map(({ strides }) => [strides.join(), strides]))
  const changes = changesIn(scan)

  const vector = code.variable('i32', firstVector)
  code.repeat(vectors, () => {
    const memberIn = lanes.map((lane) => {
      const [member, last] = [
        `(i32.add (i32.mul (local.get ${vector}) (i32.const ${code.lanes})) (i32.const ${lane}))`,
        `(i32.const ${members - 1})`,
      ]
      return `(local.get ${code.variable('i32', `(select ${member} ${last} (i32.lt_u ${member} ${last}))`)})`
    })
    const startOf = ([alongSteps, ...alongBatch]: readonly number[], member: string): string =>
      alongBatch.reduce(
        (start, stride, axis) => {
          const position = `(i32.rem_u (i32.div_u ${member} (i32.const ${sizeOf(batch.slice(axis + 1))})) (i32.const ${batch[axis]}))`
          return `(i32.add ${start} (i32.mul ${position} (i32.const ${stride * width})))`
        },
        `(i32.mul ${firstRow} (i32.const ${alongSteps * width}))`,
      )
    /** For each pattern of strides, a pointer for each lane, or one if the members share their numbers. */
    const pointers = new Map(
      [...patterns].map(([pattern, strides]) => {
        const own = strides.slice(1).some(Boolean) ? memberIn : memberIn.slice(0, 1)
        return [pattern, own.map((member) => code.variable('i32', startOf(strides, member)))]
      }),
    )
    const offsetOf = ({ storage, offset }: Access): string => `offset=${lookup(addresses, storage) + offset * width}`
    const load = (at: Access): Vector =>
      lookup(pointers, at.strides.join()).reduce(
        (loaded, pointer, lane) =>
          lane === 0
            ? `(v128.load${8 * width}_splat ${offsetOf(at)} (local.get ${pointer}))`
            : `(v128.load${8 * width}_lane ${offsetOf(at)} ${lane} (local.get ${pointer}) ${loaded})`,
        '',
      )
    const save = (at: Access, value: Vector): void =>
      lookup(pointers, at.strides.join()).forEach((pointer, lane) =>
        code.write(`(v128.store${8 * width}_lane ${offsetOf(at)} ${lane} (local.get ${pointer}) ${value})`),
      )

    const values: Value[] = []
    const compute = (place: number): void => {
      const line = body[place]
      if (line.kind === 'number')
        values[place] = { vector: code.constant(line.value), isZero: Object.is(line.value, 0) }
      else if (line.kind === 'load') values[place] = { vector: code.keep(load(line.at)) }
      else if (line.kind === 'apply')
        values[place] = writeElementwise(
          code,
          line.apply,
          line.operands.map((operand) => values[operand]),
        )
    }
    const locals = states.map(({ at }) => code.variable('v128', load(at)))
    const storesOf = body.map((): Access[] => [])
    for (const { at, value } of stores) storesOf[value].push(at)
    for (const place of range(body.length)) if (!changes[place]) compute(place)
    code.repeat(steps, () => {
      // Each state is copied, since another may take its old value after it has been replaced.
      states.forEach(({ current }, state) => (values[current] = { vector: code.keep(`(local.get ${locals[state]})`) }))
      for (const place of range(body.length)) {
        if (!values[place]) compute(place)
        for (const at of storesOf[place]) save(at, values[place].vector)
      }
      states.forEach(({ next }, state) => code.write(`(local.set ${locals[state]} ${values[next].vector})`))
      for (const [pattern, [stride]] of patterns)
        if (stride !== 0)
          for (const pointer of lookup(pointers, pattern)) code.advance(pointer, stride * width, scan.reverse ? -1 : 1)
    })
    states.forEach(({ at }, state) => save(at, `(local.get ${locals[state]})`))
    code.advance(vector, 1)
  })
}

/** The parts of a repeated step that depend on its row, which is kept as an integer in the counter's storage. */
export const rowWriter = (
  { counter, length, reverse, reads, writes }: Repeat,
  addresses: ReadonlyMap<Storage, number>,
): Readonly<Record<'start' | 'read' | 'write', (code: FunctionWriter) => void>> => {
  const cell = `offset=${lookup(addresses, counter)} (i32.const 0)`
  const copy = (code: FunctionWriter, { whole, row }: Repeat['reads'][number], isRead: boolean): void => {
    const bytes = row.size * code.width
    const [inRow, inWhole] = ['(i32.const 0)', `(i32.mul (i32.load ${cell}) (i32.const ${bytes}))`].map((start) =>
      code.variable('i32', start),
    )
    const move = (type: string, unit: number, times: number): void =>
      code.repeat(times, () => {
        const ends = [
          `offset=${lookup(addresses, row)} (local.get ${inRow})`,
          `offset=${lookup(addresses, whole)} (local.get ${inWhole})`,
        ]
        const [target, source] = isRead ? ends : ends.reverse()
        code.write(`(${type}.store ${target} (${type}.load ${source}))`)
        for (const pointer of [inRow, inWhole]) code.advance(pointer, unit)
      })
    move('v128', 16, Math.floor(row.size / code.lanes))
    move(code.scalarType, code.width, row.size % code.lanes)
  }
  return {
    start: (code) => code.write(`(i32.store ${cell} (i32.const ${reverse ? length - 1 : 0}))`),
    read: (code) => reads.forEach((rows) => copy(code, rows, true)),
    write: (code) => {
      writes.forEach((rows) => copy(code, rows, false))
      code.write(`(i32.store ${cell} (i32.add (i32.load ${cell}) (i32.const ${reverse ? -1 : 1})))`)
    },
  }
}
