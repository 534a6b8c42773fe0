import type { Precision } from '../../../precision.js'

type ForeignFunction = (...parameters: number[]) => number

/** The part of koffi that is used here, so that this module compiles without the package. */
interface Koffi {
  config(settings?: { sync_stack_size: number }): { sync_stack_size: number }
  address(view: ArrayBufferView): bigint
  load(file: string): { func(prototype: string): ForeignFunction }
}

/** A system library's matrix product in one precision, with 32-bit integers. */
export interface SystemBlas {
  readonly file: string
  /** The C declaration of `gemm`, with which another thread binds it again. */
  readonly prototype: string
  readonly gemm: ForeignFunction
  /** Where a memory lies in the process. One that cannot grow never moves. */
  addressOf(memory: WebAssembly.Memory): number
  /** Where several threads may call `gemm` at once, a way to keep the library's own threads out of some work. */
  readonly withoutOwnThreads: ((work: () => void) => void) | undefined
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
const unixCandidates = [
  'libopenblas.so.0',
  'libopenblasp.so.0',
  'libopenblaso.so.0',
  'libopenblas.so.3',
  'libopenblas.so',
]

/** OpenBLAS's threaded routines keep large job tables on the stack, and expect the 8 MiB of a main thread. */
const stackBytes = 8 * 2 ** 20

const attempt = <Result>(action: () => Result): Result | undefined => {
  try {
    return action()
  } catch {
    return undefined
  }
}

const importKoffi = async (): Promise<Koffi | undefined> => {
  // A specifier that is not a literal hides the optional package from bundlers and the type checker.
  const specifier = ['koffi'].join('')
  try {
    const imported: { default: Koffi } = await import(/* @vite-ignore */ /* webpackIgnore: true */ specifier)
    return imported.default
  } catch {
    return undefined
  }
}

/** Only OpenBLAS on POSIX threads is both safe to call from several threads and obedient to a count of its own. */
const threadControlOf = (library: ReturnType<Koffi['load']>): SystemBlas['withoutOwnThreads'] => {
  if (library.func('int openblas_get_parallel()')() !== 1) return undefined
  const [count, setCount] = ['int openblas_get_num_threads()', 'void openblas_set_num_threads(int)'].map((prototype) =>
    library.func(prototype),
  )
  return (work) => {
    const before = count()
    setCount(1)
    try {
      work()
    } finally {
      setCount(before)
    }
  }
}

const bind = (koffi: Koffi, file: string, precision: Precision): SystemBlas => {
  const library = koffi.load(file)
  const [letter, real] = precision === 'float64' ? ['d', 'double'] : ['s', 'float']
  const matrix = 'uintptr_t, int'
  const prototype = `void cblas_${letter}gemm(int, int, int, int, int, int, ${real}, ${matrix}, ${matrix}, ${real}, ${matrix})`
  return {
    file,
    prototype,
    gemm: library.func(prototype),
    addressOf: ({ buffer }) => Number(koffi.address(new Uint8Array(buffer))),
    withoutOwnThreads: attempt(() => threadControlOf(library)),
  }
}

/** The first system library that loads, if there is one and the host can call it. */
export const loadSystemBlas = async (precision: Precision): Promise<SystemBlas | undefined> => {
  if (typeof process === 'undefined') return undefined
  const koffi = await importKoffi()
  if (!koffi) return undefined
  // koffi refuses new settings once any library is loaded.
  if (koffi.config().sync_stack_size < stackBytes) attempt(() => koffi.config({ sync_stack_size: stackBytes }))
  for (const file of candidates[process.platform] ?? unixCandidates) {
    const blas = attempt(() => bind(koffi, file, precision))
    if (blas) return blas
  }
  return undefined
}
