import type { Piece } from '../jobs.js'
import { roundUp } from '../memory.js'
import { at, type Encoder, general32, type Label, newLabel, rax, rbx, rcx, rsp, ymm } from './encode.js'
import { stackAlignment, wordAt } from './frame.js'
import { eax } from './machine.js'

/**
 * A piece is a table of calls, which is far quicker to write than code that makes them. These are the places of the words
 * of one call: its own length in bytes, or 0 after the last; where its function starts; how often to call it; its arguments.
 */
const fields = { bytes: 0, start: 4, times: 8, values: 12 } as const

const { bytes: copyBytes } = ymm[0]

/** The functions that some pieces call, and the most arguments of a call. */
export const surveyPieces = (pieces: readonly Piece[]): { names: Set<string>; mostValues: number } => {
  const names = new Set<string>()
  let mostValues = 0
  pieces.flat().forEach((call) => {
    if (call[0] !== 'repeat') names.add(call[0])
    mostValues = Math.max(mostValues, call.length - 1)
  })
  return { names, mostValues }
}

/** Makes the calls of the table at rbx, which is not empty. */
const printWalk = (code: Encoder, origin: Label, mostValues: number): void => {
  const copies = Math.ceil((4 * mostValues) / copyBytes)
  const own = 8 + copies * copyBytes
  const size = roundUp(own + 24, stackAlignment) - 8
  const [place, remaining] = [at(rsp, own), wordAt(own + 8)]
  const [next, again] = [newLabel(), newLabel()]
  const ecx = general32[rcx.number]
  code.emit('mov', eax, at(rsp, 8))
  code.emit('sub', rsp, size)
  code.emit('mov', wordAt(0), eax)
  code.place(next)
  for (let copy = 0; copy < copies; copy++) {
    code.emit('vmovups', ymm[0], at(rbx, fields.values + copy * copyBytes))
    code.emit('vmovups', at(rsp, 4 + copy * copyBytes), ymm[0])
  }
  code.emit('mov', eax, at(rbx, fields.times))
  code.emit('mov', remaining, eax)
  code.emit('mov', place, rbx)
  code.place(again)
  code.emit('lea', rax, at(origin))
  code.emit('mov', ecx, at(rbx, fields.start))
  code.emit('add', rax, rcx)
  code.emit('call', rax)
  code.emit('mov', rbx, place)
  code.emit('sub', remaining, 1)
  code.emit('jne', again)
  code.emit('mov', ecx, at(rbx, fields.bytes))
  code.emit('add', rbx, rcx)
  code.emit('cmp', at(rbx, fields.bytes, undefined, 1, 4), 0)
  code.emit('jne', next)
  code.emit('add', rsp, size)
  code.emit('ret')
}

/** Appends a function for each piece, after the functions that it calls, and gives where each starts. */
export const printPieces = (
  code: Encoder,
  pieces: readonly Piece[],
  mostValues: number,
  startOf: (name: string) => number,
): number[] => {
  const [origin, walk, table] = [{ ...newLabel(), offset: 0 }, newLabel(), newLabel()]
  const words: number[] = []

  const print = (piece: Piece): number => {
    const own: number[] = []
    for (let place = 0; place < piece.length; place++) {
      const call = piece[place]
      if (call[0] !== 'repeat') {
        own.push(fields.values + 4 * (call.length - 1), startOf(call[0]), 1)
        for (let each = 1; each < call.length; each++) own.push(call[each] as number)
        continue
      }
      const repeated = piece.slice(place + 1, (place += call[2]) + 1)
      if (call[1] > 0) own.push(fields.values, print(repeated), call[1])
    }
    const start = code.length
    if (own.length === 0) code.emit('ret')
    else {
      code.emit('lea', rbx, at(table, 4 * words.length))
      code.emit('jmp', walk)
      own.forEach((word) => words.push(word))
      words.push(0)
    }
    return start
  }

  code.place(walk)
  printWalk(code, origin, mostValues)
  const starts = pieces.map(print)
  code.align(4)
  code.place(table)
  code.data(new Uint8Array(Uint32Array.from(words).buffer))
  // The copy of the last call's arguments reads past them.
  code.data(new Uint8Array(4 * mostValues + copyBytes))
  return starts
}
