import { failure } from '../../../../dsl/errors.js'
import { lookup } from '../../../../dsl/lookup.js'
import { avx2, avx512, type Target } from '../../../compiler/target.js'
import { roundUp } from '../memory.js'
import type { Printer } from '../printer.js'
import { entryParameters } from './entry.js'
import { type ExecutableMemory, loadExecutableMemory, pageBytes } from './executable-memory.js'
import { loadFeatures } from './features.js'
import { type Library, link } from './link.js'

const refusal = (problem: string): Error =>
  failure('BackendError', { place: 'cpu()', problem, remedy: 'Use cpu({ native: false })' })

/** The C library's sine, the entry and the pieces take less stack than this. */
const otherStackBytes = 2 ** 16

const printerOf = (
  instructionSet: Printer['instructionSet'],
  target: Target,
  executable: ExecutableMemory,
  library: Library,
): Printer => ({
  instructionSet,
  target,
  // Each piece becomes a function, so that it takes one foreign call.
  print: async (written, jobs, freeAddress) => {
    const functions = new Map(written.map((each) => [each.name, each]))
    const { bytes, entry, starts, stackBytes } = await link(
      jobs.flat(),
      (name) => lookup(functions, name),
      target,
      library,
    )
    if (stackBytes + otherStackBytes > executable.stackBytes)
      throw refusal(`a loop of this program keeps ${stackBytes} bytes of values at once, more than the stack holds`)
    const start = roundUp(freeAddress, pageBytes)
    return {
      ownBytes: start + roundUp(bytes.length, pageBytes) - freeAddress,
      load: async (memory, scratch) => {
        const mapped = executable.map(bytes, memory, start)
        if (!mapped) throw refusal('the system has refused memory for machine code')
        const native = { enter: mapped.address + entry, base: executable.addressOf(memory) }
        const enter = executable.bind(native.enter, entryParameters)
        let piece = 0
        return {
          modules: [],
          native,
          jobs: jobs.map((pieces) => pieces.map(() => [['native', mapped.address + starts[piece++]]])),
          functions: { native: (address) => void enter(address, native.base, scratch) },
          release: mapped.release,
        }
      },
    }
  },
})

const load = async (): Promise<Printer[]> => {
  const [executable, features] = [await loadExecutableMemory(), await loadFeatures()]
  if (!executable || !features?.avx2) return []
  const library = { sin: executable.symbol('sin'), cos: executable.symbol('cos') }
  if (!library.sin || !library.cos) return []
  const narrow = printerOf('AVX2', avx2, executable, library)
  return features.avx512 ? [printerOf('AVX-512', avx512, executable, library), narrow] : [narrow]
}

let loaded: Promise<Printer[]> | undefined

/** The printers whose machine code this process can run, the widest first. */
export const loadNativePrinters = (): Promise<readonly Printer[]> => (loaded ??= load())
