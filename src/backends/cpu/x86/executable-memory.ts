import { addressOf, attempt, type ForeignFunction, type Koffi, loadKoffi, stackBytes } from '../koffi.js'
import { newMemory } from '../memory.js'

/** The unit of protection. */
export const pageBytes = 2 ** 12

/** Machine code in pages of a memory, which can be run and no longer written. It lasts as long as that memory. */
export interface MappedCode {
  readonly address: number
  /** Makes the pages plain memory again. No thread may be in the code, or call it afterwards. */
  release(): void
}

/** Runs machine code in this process, by the System V calling convention. */
export interface ExecutableMemory {
  /**
   * Puts code in whole pages from `start` on, or in a memory of its own. Undefined where the system refuses. Pages from
   * `mmap` would outlive a worker thread that ends, whereas a memory is freed with the last thread that holds it.
   */
  map(code: Uint8Array, memory?: WebAssembly.Memory, start?: number): MappedCode | undefined
  /** The code at an address, as a function without a result. `parameters` are C types, such as `int64_t`. */
  bind(address: number, parameters: readonly string[]): ForeignFunction
  /** The address of a C function that the process has loaded, or 0. */
  symbol(name: string): number
  /** The stack on which koffi runs a call. */
  readonly stackBytes: number
  /** Where a memory lies in the process. One that cannot grow never moves. */
  addressOf(memory: WebAssembly.Memory): number
}

/** Linux's values, from sys/mman.h. */
const [readable, writable, executable] = [1, 2, 4]

const open = (koffi: Koffi): ExecutableMemory => {
  // The process's own symbols include those of its C library, whether that is glibc or musl.
  const system = koffi.load(null)
  const mprotect = system.func('int mprotect(uintptr_t, size_t, int)')
  const dlsym = system.func('uintptr_t dlsym(uintptr_t, const char *)') as (...parameters: unknown[]) => number
  const prototypes: Partial<Record<string, unknown>> = {}
  return {
    map: (code, memory = newMemory(code.length), start = 0) => {
      new Uint8Array(memory.buffer, start, code.length).set(code)
      const allow = (access: number): boolean => mprotect(addressOf(koffi, memory) + start, code.length, access) === 0
      if (!allow(readable | executable)) return undefined
      return { address: addressOf(koffi, memory) + start, release: () => void allow(readable | writable) }
    },
    bind: (address, parameters) =>
      koffi.decode(BigInt(address), (prototypes[parameters.join()] ??= koffi.proto('void', parameters))),
    symbol: (name) => dlsym(0, name),
    stackBytes: Math.min(stackBytes, koffi.config().sync_stack_size),
    addressOf: (memory) => addressOf(koffi, memory),
  }
}

let loaded: Promise<ExecutableMemory | undefined> | undefined

const load = async (): Promise<ExecutableMemory | undefined> => {
  if (typeof process === 'undefined' || process.platform !== 'linux' || process.arch !== 'x64') return undefined
  const koffi = await loadKoffi()
  return koffi && attempt(() => open(koffi))
}

/** Undefined but on Linux for x86-64 with koffi, which is all that has been tested. */
export const loadExecutableMemory = (): Promise<ExecutableMemory | undefined> => (loaded ??= load())
