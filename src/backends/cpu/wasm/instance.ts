import { assemble } from '../assembler/assemble.js'
import type { SystemBlas } from '../dense/system-blas.js'
import type { Functions } from '../jobs.js'
import { mathImports, mathImportsText } from './imports.js'

/** Compiles functions that work on an imported memory, in which the thread has its scratch area at `$scratch`. */
export const compileFunctions = (functions: string, shared: boolean): Promise<WebAssembly.Module> =>
  assemble(`(module ${mathImportsText}
    (import "host" "memory" (memory ${shared ? '0 65536 shared' : '0'})) (import "host" "scratch" (global $scratch i32))
    ${functions})`)

/** The functions that jobs call, on one memory. The helpers' script binds them in the same way. */
export const instantiate = async (
  modules: readonly WebAssembly.Module[],
  memory: WebAssembly.Memory,
  scratch: number,
  blas: SystemBlas | undefined,
): Promise<Functions> => {
  const instances = await Promise.all(
    modules.map((module) => WebAssembly.instantiate(module, { ...mathImports, host: { memory, scratch } })),
  )
  return Object.assign({ gemm: blas?.gemm }, ...instances.map(({ exports }) => exports))
}
