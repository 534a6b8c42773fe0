import type { Target } from '../../compiler/target.js'
import type { SystemBlas } from './dense/system-blas.js'
import type { Functions, Job } from './jobs.js'
import type { WrittenFunction } from './lines.js'
import type { SharedProgram } from './threads/team.js'

/** A program's code on its memory, with the jobs as that code runs them. */
export interface LoadedCode extends Pick<SharedProgram, 'modules' | 'native' | 'jobs'> {
  /** What the calling thread calls. */
  readonly functions: Functions
  /** No thread may be in the code, or call it afterwards. */
  release(): void
}

export interface PrintedCode {
  /** The room that its constants take in the program's memory. */
  readonly constantBytes: number
  /** `scratch` is the address of the calling thread's scratch area. */
  load(memory: WebAssembly.Memory, scratch: number, blas?: SystemBlas): Promise<LoadedCode>
}

/** Turns written functions into code for one instruction set. */
export interface Printer {
  readonly instructionSet: 'WebAssembly' | 'AVX2' | 'AVX-512'
  readonly target: Target
  print(functions: readonly WrittenFunction[], jobs: readonly Job[], constantsAddress: number): Promise<PrintedCode>
}
