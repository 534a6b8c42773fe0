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
  /** The room that it takes in the program's memory, for its constants or its machine code. */
  readonly ownBytes: number
  /** `scratch` is the address of the calling thread's scratch area. The caller holds the memory while the code is in use. */
  load(memory: WebAssembly.Memory, scratch: number, blas?: SystemBlas): Promise<LoadedCode>
}

/** Turns written functions into code for one instruction set. */
export interface Printer {
  readonly instructionSet: 'WebAssembly' | 'AVX2' | 'AVX-512'
  readonly target: Target
  /** The code's own room starts at `freeAddress`. */
  print(functions: readonly WrittenFunction[], jobs: readonly Job[], freeAddress: number): Promise<PrintedCode>
}
