import type { Repeat } from '../../compiler/plan.js'
import type { AddressOf } from './accesses.js'
import { memoryAt } from './address.js'
import { fromCount, toCount } from './numbers.js'
import { type Job, type Round, type Schedule, Shader } from './shader.js'

/**
 * Prints a scan with a large step, from the rounds of that `step` and the copies that update its states. Every turn has
 * the same dispatches, since the number of turns that have begun is kept on the device. One round ends each turn: it
 * stores the outputs, updates the states and fetches the next rows.
 */
export const printRepeat = (
  { length, reverse, counter, reads, writes }: Repeat,
  addressOf: AddressOf,
  step: Schedule<Round>,
  updates: Round,
): Schedule<Round> => {
  const jobOf = (items: number, print: (shader: Shader, cell: string) => string): Job => {
    const shader = new Shader()
    const cell = `${memoryAt(addressOf(counter))}[${shader.given(addressOf(counter))}]`
    return shader.forEach(items, { kind: 'loops', cost: { flops: 0, numbers: 2 * items } }, print(shader, cell))
  }
  const copies = (all: Repeat['reads'], isRead: boolean): Job[] =>
    all
      .filter(({ row }) => row.size > 0)
      .map(({ whole, row }) =>
        jobOf(row.size, (shader, cell) => {
          const [ofWhole, ofRow] = [whole, row].map(addressOf)
          const inWhole = `${memoryAt(ofWhole)}[${shader.given(ofWhole)} + row * ${shader.given(row.size)} + item]`
          const inRow = `${memoryAt(ofRow)}[${shader.given(ofRow)} + item]`
          return `let turn = ${toCount(cell)}${isRead ? '' : ' - 1'};
            let turns = ${shader.given(length)};
            let row = ${reverse ? 'turns - 1 - turn' : 'turn'};
            if (turn < turns) { ${isRead ? `${inRow} = ${inWhole}` : `${inWhole} = ${inRow}`}; }`
        }),
      )

  const start = jobOf(1, (_, cell) => `${cell} = ${fromCount('0u')};`)
  const advance = jobOf(1, (_, cell) => `${cell} = ${fromCount(`${toCount(cell)} + 1`)};`)
  // The step does not read the counter, so the counter advances in any dispatch of loops that the step has.
  const host = step.findIndex((round) => !('times' in round) && round.some(({ kind }) => kind === 'loops'))
  const counted = host < 0 ? [...step, [advance]] : step.with(host, [...(step[host] as Round), advance])
  const fetch = copies(reads, true)
  return [[start], fetch, { times: length, schedule: [...counted, [...copies(writes, false), ...updates, ...fetch]] }]
}
