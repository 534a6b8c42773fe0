import assert from 'node:assert/strict'
import { lookup } from '../../../dsl/lookup.js'
import { input, node } from '../../../dsl/tensor/node.js'
import { range, type Shape, sizeOf } from '../../../dsl/tensor/shape.js'
import type { Backend } from '../../../src/backends/backend.js'
import { interpret } from '../../../src/backends/reference/interpret.js'
import { arithmetic, reductions } from '../../../src/compiler/arithmetic.js'
import type { Access, Affine, Loop, Routine, Step, Storage, View } from '../../../src/compiler/plan.js'
import { planFor } from '../../../src/compiler/planning.js'
import { type Schedule, schedule } from '../../../src/compiler/schedule.js'
import { simplify } from '../../../src/compiler/simplify.js'
import type { Part } from '../../../src/compiler/stages.js'
import type { Target } from '../../../src/compiler/target.js'

const forEachPosition = (extents: Shape, visit: (position: readonly number[]) => void): void => {
  const position = extents.map(() => 0)
  for (let left = sizeOf(extents); left > 0; left--) {
    visit(position)
    for (let axis = extents.length - 1; axis >= 0 && ++position[axis] === extents[axis]; axis--) position[axis] = 0
  }
}

const along = ({ offset, strides }: Affine, position: readonly number[]): number =>
  position.reduce((total, index, axis) => total + index * strides[axis], offset)

/** Runs a schedule without scans, in float64. It fails where two pieces of a stage touch a number that either writes. */
const runSchedule = ({ stages, addresses, blockBytes }: Schedule, memory: Float64Array): void => {
  const [readers, writers] = range(2).map(() => new Int32Array(memory.length))
  const several = -1
  /** Pieces are numbered from 1 through the whole run. */
  let [piece, firstOfStage] = [0, 0]
  const isOther = (who: number): boolean => who >= firstOfStage && who !== piece

  const runPart = ({ steps, block, rows }: Part): void => {
    const startOf = (storage: Storage): number =>
      (lookup(addresses, storage) + block * (blockBytes.get(storage) ?? 0)) / 8
    const read = (place: number): number => {
      assert(!isOther(writers[place]), 'a piece reads what another writes')
      readers[place] =
        isOther(readers[place]) || readers[place] === several * firstOfStage ? several * firstOfStage : piece
      return memory[place]
    }
    const write = (place: number, value: number): void => {
      const isShared = isOther(writers[place]) || isOther(readers[place]) || readers[place] === several * firstOfStage
      assert(!isShared && place < memory.length, 'a piece writes what is not its own')
      writers[place] = piece
      memory[place] = value
    }
    const placeOf = (at: Access, position: readonly number[]): number => startOf(at.storage) + along(at, position)

    const runLoop = ({ extents, body, stores, belowDiagonal }: Loop): void => {
      for (const { at, combine, continues } of stores)
        if (combine && !continues)
          range(at.storage.size).forEach((index) => write(startOf(at.storage) + index, reductions[combine].identity))
      const values = body.map(() => 0)
      forEachPosition(extents, (position) => {
        if (belowDiagonal && position[1] >= position[0]) return
        if (rows && (position[0] < rows[0] || position[0] >= rows[0] + rows[1])) return
        body.forEach((line, place) => {
          if (line.kind === 'apply')
            values[place] = arithmetic[line.apply](...line.operands.map((operand) => values[operand]))
          else
            values[place] =
              line.kind === 'number'
                ? line.value
                : line.kind === 'load'
                  ? read(placeOf(line.at, position))
                  : along(line.at, position)
        })
        for (const { at, value, combine } of stores) {
          const place = placeOf(at, position)
          write(place, combine ? arithmetic[reductions[combine].apply](read(place), values[value]) : values[value])
        }
      })
    }

    const runRoutine = ({ operation, operands, result }: Routine): void => {
      const numbersOf = (view: View): Float64Array => {
        const numbers: number[] = []
        forEachPosition(view.shape, (position) => numbers.push(read(placeOf(view, position))))
        return Float64Array.from(numbers)
      }
      const feeds = new Map(operands.map((view, place) => [`${place}`, numbersOf(view)]))
      const inputs = operands.map(({ shape }, place) => input(`${place}`, shape))
      const [numbers] = interpret([node(operation, inputs, result.shape)], feeds)
      let index = 0
      forEachPosition(result.shape, (position) => write(placeOf(result, position), numbers[index++]))
    }

    steps.forEach((step: Step) =>
      step.kind === 'loop' ? runLoop(step) : step.kind === 'routine' ? runRoutine(step) : assert.fail('a scan'),
    )
  }

  for (const stage of stages) {
    firstOfStage = piece + 1
    for (const parts of 'kind' in stage ? [[{ steps: [stage], block: 0 }]] : stage) {
      piece++
      parts.forEach(runPart)
    }
  }
}

/** A backend that interprets the schedule for a target, in memory that starts as NaN. It shows each schedule to `inspect`. */
export const scheduleInterpreter = (
  target: Target,
  inspect: (scheduled: Schedule) => void,
): Pick<Backend, 'compile'> => ({
  compile: async (program) => {
    const scheduled = schedule(planFor(simplify(program), target), target, 'float64')
    inspect(scheduled)
    const { addresses, inputs, constants, outputs, updates } = scheduled
    const memory = new Float64Array(scheduled.bytes / 8).fill(NaN)
    const numbersOf = (storage: Storage): Float64Array =>
      memory.subarray(lookup(addresses, storage) / 8).subarray(0, storage.size)
    constants.forEach((data, storage) => numbersOf(storage).set(data))
    return {
      bytes: scheduled.bytes,
      write: (name, data) => void (inputs.has(name) && numbersOf(lookup(inputs, name)).set(data)),
      run: async () => {
        runSchedule(scheduled, memory)
        updates.forEach((storage, name) => numbersOf(lookup(inputs, name)).set(numbersOf(storage)))
        return Object.fromEntries([...outputs].map(([name, storage]) => [name, numbersOf(storage).slice()]))
      },
      read: async (name) => numbersOf(lookup(inputs, name)).slice(),
      dispose: () => undefined,
    }
  },
})
