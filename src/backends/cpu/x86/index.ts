import { failure } from '../../../../dsl/errors.js'
import { lookup } from '../../../../dsl/lookup.js'
import { avx2, avx512, type Target } from '../../../compiler/target.js'
import type { Printer } from '../printer.js'
import { entryParameters, printEntry } from './entry.js'
import { type ExecutableMemory, loadExecutableMemory, type MappedCode } from './executable-memory.js'
import { loadFeatures } from './features.js'
import { link } from './link.js'

const refusal = (problem: string): Error =>
  failure('BackendError', { place: 'cpu()', problem, remedy: 'Use cpu({ native: false })' })

/** Unmaps the code of a program that was dropped without being disposed. */
const unreachable = new FinalizationRegistry<MappedCode>((mapped) => mapped.release())

/** The C library's sine, the entry and the pieces take less stack than this. */
const otherStackBytes = 2 ** 16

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
      const { bytes, starts, stackBytes } = await link(jobs.flat(), (name) => lookup(functions, name), target, library)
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
          let piece = 0
          return {
            modules: [],
            native,
            jobs: jobs.map((pieces) => pieces.map(() => [['native', mapped.address + starts[piece++]]])),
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
