import type { Precision } from '../../../precision.js'
import { addressOf, attempt, type ForeignFunction, type Koffi, loadKoffi } from '../koffi.js'
import { threadLimiter, type WithoutOwnThreads } from './blas-threads.js'

export { stackBytes } from '../koffi.js'

/** A system library's matrix product in one precision, with 32-bit integers. */
export interface SystemBlas {
  readonly file: string
  /** The C declaration of `gemm`, with which another thread binds it again. */
  readonly prototype: string
  readonly gemm: ForeignFunction
  /** Where a memory lies in the process. One that cannot grow never moves. */
  addressOf(memory: WebAssembly.Memory): number
  /** Several threads may call `gemm` at once. A serial OpenBLAS has locks only if it was built with them. */
  readonly isThreadSafe: boolean
  /** Set where the library's own threads can be kept out of some work, so that ours can share it. */
  readonly withoutOwnThreads: WithoutOwnThreads | undefined
}

/** Optimised libraries only: plain `libblas` may be the reference implementation, which is slower than WebAssembly. */
const candidates: Readonly<Record<string, readonly string[]>> = {
  darwin: [
    '/System/Library/Frameworks/Accelerate.framework/Accelerate',
    '/opt/homebrew/opt/openblas/lib/libopenblas.dylib',
    '/usr/local/opt/openblas/lib/libopenblas.dylib',
    'libopenblas.dylib',
  ],
  win32: ['libopenblas.dll', 'openblas.dll'],
}
/** On Fedora and RHEL the plain name is the serial build, and the one with `p` is on POSIX threads. */
const unixCandidates = [
  'libopenblasp.so.0',
  'libopenblas.so.0',
  'libopenblaso.so.0',
  'libopenblas.so.3',
  'libopenblas.so',
]

/** The answers of `openblas_get_parallel`. Only the build on POSIX threads obeys a count of its own on every thread. */
const openBlasBuild = { serial: 0, posixThreads: 1 } as const

/** One for each library, whatever the precision. */
const limiters: Partial<Record<string, WithoutOwnThreads>> = {}

const bind = (koffi: Koffi, file: string, precision: Precision): SystemBlas => {
  const library = koffi.load(file)
  const [letter, real] = precision === 'float64' ? ['d', 'double'] : ['s', 'float']
  const matrix = 'uintptr_t, int'
  const prototype = `void cblas_${letter}gemm(int, int, int, int, int, int, ${real}, ${matrix}, ${matrix}, ${real}, ${matrix})`
  const build = attempt(() => library.func('int openblas_get_parallel()')())
  if (build === openBlasBuild.posixThreads) {
    const count = library.func('int openblas_get_num_threads()')
    limiters[file] ??= threadLimiter(file, count, library.func('void openblas_set_num_threads(int)'))
  }
  return {
    file,
    prototype,
    gemm: library.func(prototype),
    addressOf: (memory) => addressOf(koffi, memory),
    isThreadSafe: build !== openBlasBuild.serial,
    withoutOwnThreads: limiters[file],
  }
}

const find = async (precision: Precision): Promise<SystemBlas | undefined> => {
  const koffi = await loadKoffi()
  if (!koffi) return undefined
  for (const file of candidates[process.platform] ?? unixCandidates) {
    const blas = attempt(() => bind(koffi, file, precision))
    if (blas) return blas
  }
  return undefined
}

const found: Partial<Record<Precision, Promise<SystemBlas | undefined>>> = {}

/** The first system library that loads, if there is one and the host can call it. */
export const loadSystemBlas = (precision: Precision): Promise<SystemBlas | undefined> =>
  (found[precision] ??= find(precision))
