import { importFromNode } from './node.js'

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

/**
 * The addon that koffi wraps, from the package of this platform. The wrapper adds only deprecated names, and loads so
 * many of Node's own modules that it would be a tenth of a first step.
 */
const requireAddon = async (specifier: string): Promise<Koffi | undefined> => {
  const { createRequire } = await importFromNode<typeof import('node:module')>('module')
  const name = `@koromix/koffi-${process.platform}-${process.arch}`
  const addon = attempt(() => createRequire(import.meta.resolve(specifier))(name))
  return addon?.version?.startsWith('3.') ? addon : undefined
}

const importKoffi = async (): Promise<Koffi | undefined> => {
  if (typeof process === 'undefined') return undefined
  // A specifier that is not a literal hides the optional package from bundlers and the type checker.
  const specifier = ['koffi'].join('')
  try {
    const koffi: Koffi =
      (await requireAddon(specifier)) ?? (await import(/* @vite-ignore */ /* webpackIgnore: true */ specifier)).default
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
