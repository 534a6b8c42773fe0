import { addressOf, attempt, type ForeignFunction, type Koffi, loadKoffi, stackBytes } from '../koffi.js'

/** Machine code in pages of its own, which can be run and no longer written. */
export interface MappedCode {
  readonly address: number
  /** Unmaps the pages. No thread may be in the code, or call it afterwards. */
  release(): void
}

/** Runs machine code in this process, by the System V calling convention. */
export interface ExecutableMemory {
  /** Undefined where the system refuses. */
  map(code: Uint8Array): MappedCode | undefined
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
const privateAnonymous = 0x22

const open = (koffi: Koffi): ExecutableMemory => {
  // The process's own symbols include those of its C library, whether that is glibc or musl.
  const system = koffi.load(null)
  const mmap = system.func('intptr_t mmap(uintptr_t, size_t, int, int, int, int64_t)')
  const mprotect = system.func('int mprotect(uintptr_t, size_t, int)')
  const munmap = system.func('int munmap(uintptr_t, size_t)')
  const copy = system.func('void memcpy(uintptr_t, const void *, size_t)') as (...parameters: unknown[]) => void
  const dlsym = system.func('uintptr_t dlsym(uintptr_t, const char *)') as (...parameters: unknown[]) => number
  const prototypes: Partial<Record<string, unknown>> = {}
  return {
    map: (code) => {
      const { length } = code
      const address = mmap(0, length, readable | writable, privateAnonymous, -1, 0)
      if (address === -1) return undefined
      copy(address, code, length)
      let isMapped = true
      const release = (): void => {
        if (isMapped) munmap(address, length)
        isMapped = false
      }
      if (mprotect(address, length, readable | executable) === 0) return { address, release }
      release()
      return undefined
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
