import { lookup } from '../../../../dsl/lookup.js'
import { range } from '../../../../dsl/tensor/shape.js'
import type { Target } from '../../../compiler/target.js'
import { dueTurn } from '../../../event-loop.js'
import type { Piece } from '../jobs.js'
import type { WrittenFunction } from '../lines.js'
import { at, Encoder, general64, type Label, type Memory, newLabel, rax, rsp, xmm, ymm, zmm } from './encode.js'
import { printEntry } from './entry.js'
import { stackAlignment } from './frame.js'
import type { Linker } from './machine.js'
import { printPieces, surveyPieces } from './pieces.js'
import { printFunction } from './print.js'

/** The addresses of the C library's functions. */
export type Library = Readonly<Record<'sin' | 'cos', number>>

/** The registers that a C function may change: rcx, rdx, rsi, rdi and r8 to r11. */
const volatiles = [1, 2, 6, 7, 8, 9, 10, 11].map((number) => general64[number])

/** Applies a C function to each number of the vector above the return address, and keeps every register but rax. */
const printLibraryCall = (code: Encoder, { vectorBytes, registers }: Target, address: number, width: number): void => {
  const saved = [...(vectorBytes === 64 ? zmm : ymm).slice(0, registers), ...volatiles]
  const size = (saved.length + 1) * stackAlignment - 8
  const moveOf = (place: number): 'vmovups' | 'mov' => (place < registers ? 'vmovups' : 'mov')
  code.emit('sub', rsp, size)
  saved.forEach((register, place) => code.emit(moveOf(place), at(rsp, place * stackAlignment), register))
  code.emit('vzeroupper')
  for (const lane of range(vectorBytes / width)) {
    const number = at(rsp, size + 8 + lane * width)
    if (width === 8) code.emit('vmovsd', xmm[0], number)
    else code.emit('vcvtss2sd', xmm[0], xmm[0], number)
    code.emit('mov', rax, BigInt(address))
    code.emit('call', rax)
    if (width === 4) code.emit('vcvtsd2ss', xmm[0], xmm[0], xmm[0])
    code.emit(width === 8 ? 'vmovsd' : 'vmovss', number, xmm[0])
  }
  saved.forEach((register, place) => code.emit(moveOf(place), register, at(rsp, place * stackAlignment)))
  code.emit('add', rsp, size)
  code.emit('ret')
}

export interface Linked {
  readonly bytes: Uint8Array
  /** Where the function that is called from outside starts. */
  readonly entry: number
  /** Where the function of each piece starts. */
  readonly starts: readonly number[]
  /** The most stack that the functions of a piece take. */
  readonly stackBytes: number
}

/** The machine code of some pieces and of all that they call, with its constants. It runs at any address. */
export const link = async (
  pieces: readonly Piece[],
  functionOf: (name: string) => WrittenFunction,
  target: Target,
  library: Library,
): Promise<Linked> => {
  const code = new Encoder()
  const constants = new Map<string, { memory: Memory; bytes: ArrayBufferView }>()
  const { names, mostValues } = surveyPieces(pieces)
  const labels = new Map([...names].map((name) => [name, newLabel()]))
  const routines = new Map<string, { label: Label; address: number; width: number }>()
  const known = <Entry>(entries: Map<string, Entry>, key: string, create: () => Entry): Entry =>
    entries.get(key) ?? (entries.set(key, create()).get(key) as Entry)
  const linker: Linker = {
    code,
    target,
    constant: (key, bytes) => known(constants, key, () => ({ memory: at(newLabel()), bytes: bytes() })).memory,
    functionAt: (name) => known(labels, name, newLabel),
    libraryAt: (name, width) =>
      known(routines, name + width, () => ({ label: newLabel(), address: library[name], width })).label,
  }

  const frames = new Map<string, { bytes: number; callees: string[] }>()
  // Printing a function adds those that it calls.
  for (const name of labels.keys()) {
    const written = functionOf(name)
    const callees = written.lines.filter(({ callee }) => callee).map(({ callee }) => callee as string)
    frames.set(name, { bytes: printFunction(linker, written), callees })
    await dueTurn()
  }
  for (const { label, address, width } of routines.values()) {
    code.place(label)
    printLibraryCall(code, target, address, width)
  }
  const entry = code.length
  printEntry(code)
  const starts = printPieces(code, pieces, mostValues, (name) => lookup(labels, name).offset)
  code.align(stackAlignment)
  for (const { memory, bytes } of constants.values()) {
    code.align(bytes.byteLength)
    code.place(memory.base as Label)
    code.data(new Uint8Array(bytes.buffer))
  }

  const depths = new Map<string, number>()
  const deepest = (callees: readonly string[]): number =>
    callees.reduce((most, name) => Math.max(most, depthOf(name)), 0)
  const depthOf = (name: string): number =>
    known(depths, name, () => lookup(frames, name).bytes + deepest(lookup(frames, name).callees))
  return { bytes: code.finish(), entry, starts, stackBytes: deepest([...names]) }
}
