export type ForeignFunction = (...parameters: number[]) => number

/** The part of koffi that is used here, so that this module compiles without the package. */
export interface Koffi {
  config(settings?: { sync_stack_size: number }): { sync_stack_size: number }
  address(view: ArrayBufferView): bigint
  load(file: string | null): { func(prototype: string): ForeignFunction }
  proto(result: string, parameters: readonly string[]): unknown
  decode(address: bigint, type: unknown): ForeignFunction
}

/** OpenBLAS's threaded routines keep large job tables on the stack, and expect the 8 MiB of a main thread. */
export const stackBytes = 8 * 2 ** 20

export const attempt = <Result>(action: () => Result): Result | undefined => {
  try {
    return action()
  } catch {
    return undefined
  }
}

const importKoffi = async (): Promise<Koffi | undefined> => {
  if (typeof process === 'undefined') return undefined
  // A specifier that is not a literal hides the optional package from bundlers and the type checker.
  const specifier = ['koffi'].join('')
  try {
    const koffi: Koffi = (await import(/* @vite-ignore */ /* webpackIgnore: true */ specifier)).default
    // koffi refuses new settings once any library is loaded.
    if (koffi.config().sync_stack_size < stackBytes) attempt(() => koffi.config({ sync_stack_size: stackBytes }))
    return koffi
  } catch {
    return undefined
  }
}

let loaded: Promise<Koffi | undefined> | undefined

/** The optional package that calls native code, if it is installed and the host can load it. */
export const loadKoffi = (): Promise<Koffi | undefined> => (loaded ??= importKoffi())

/** Where a memory lies in the process. One that cannot grow never moves. */
export const addressOf = (koffi: Koffi, { buffer }: WebAssembly.Memory): number =>
  Number(koffi.address(new Uint8Array(buffer)))
