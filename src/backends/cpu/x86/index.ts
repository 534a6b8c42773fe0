import { failure } from '../../../../dsl/errors.js'
import { lookup } from '../../../../dsl/lookup.js'
import { avx2, avx512, type Target } from '../../../compiler/target.js'
import { FunctionWriter } from '../function-writer.js'
import type { Piece } from '../jobs.js'
import type { Printer } from '../printer.js'
import { entryParameters, printEntry } from './entry.js'
import { type ExecutableMemory, loadExecutableMemory, type MappedCode } from './executable-memory.js'
import { loadFeatures } from './features.js'
import { link } from './link.js'

const refusal = (problem: string): Error =>
  failure('BackendError', { place: 'cpu()', problem, remedy: 'Use cpu({ native: false })' })

/** Unmaps the code of a program that was dropped without being disposed. */
const unreachable = new FinalizationRegistry<MappedCode>((mapped) => mapped.release())

/** The C library's sine, and the return addresses around the printed frames, take less stack than this. */
const otherStackBytes = 2 ** 16

const writeCalls = (code: FunctionWriter, piece: Piece): void => {
  for (let place = 0; place < piece.length; place++) {
    const [name, ...values] = piece[place]
    if (name !== 'repeat') code.call(name, ...values)
    else {
      const repeated = piece.slice(place + 1, (place += values[1]) + 1)
      code.repeat(values[0], () => writeCalls(code, repeated))
    }
  }
}

const printersIn = (memory: ExecutableMemory, sets: readonly (readonly [Printer['instructionSet'], Target])[]) => {
  const library = { sin: memory.symbol('sin'), cos: memory.symbol('cos') }
  const entry = library.sin && library.cos ? memory.map(printEntry()) : undefined
  if (!entry) return []
  const enter = memory.bind(entry.address, entryParameters)

  return sets.map(([instructionSet, target]): Printer => ({
    instructionSet,
    target,
    // Each piece becomes a function, so that it takes one foreign call.
    print: async (written, jobs) => {
      const functions = new Map(written.map((each) => [each.name, each]))
      const functionFor = (piece: Piece): string => {
        if (piece.length === 1 && piece[0].length === 1) return piece[0][0]
        const [code, name] = [new FunctionWriter(target, 'float64'), `piece ${functions.size}`]
        writeCalls(code, piece)
        functions.set(name, code.finish(name))
        return name
      }
      const names = jobs.map((pieces) => pieces.map(functionFor))
      const { bytes, offsets, stackBytes } = await link(
        names.flat(),
        (name) => lookup(functions, name),
        target,
        library,
      )
      if (stackBytes + otherStackBytes > memory.stackBytes)
        throw refusal(`a loop of this program keeps ${stackBytes} bytes of values at once, more than the stack holds`)
      return {
        constantBytes: 0,
        load: async (own, scratch) => {
          const mapped = memory.map(bytes)
          if (!mapped) throw refusal('the system has refused memory for machine code')
          const native = { enter: entry.address, base: memory.addressOf(own) }
          // Machine code has only the addresses of itself and of the memory, so what calls it must hold both.
          const holder = { native, own }
          unreachable.register(native, mapped)
          return {
            modules: [],
            native,
            jobs: names.map((job) => job.map((name) => [['native', mapped.address + lookup(offsets, name)]])),
            functions: { native: (address) => void enter(address, holder.native.base, scratch) },
            release: mapped.release,
          }
        },
      }
    },
  }))
}

const load = async (): Promise<Printer[]> => {
  const [memory, features] = [await loadExecutableMemory(), await loadFeatures()]
  if (!memory || !features?.avx2) return []
  return printersIn(memory, [...(features.avx512 ? [['AVX-512', avx512] as const] : []), ['AVX2', avx2]])
}

let loaded: Promise<Printer[]> | undefined

/** The printers whose machine code this process can run, the widest first. */
export const loadNativePrinters = (): Promise<readonly Printer[]> => (loaded ??= load())
