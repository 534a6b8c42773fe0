import { webAssembly } from '../../../compiler/target.js'
import { atAddress } from '../dense/blas.js'
import { compileFunctions, instantiate } from './instance.js'
import type { Printer } from '../printer.js'
import { ConstantPool } from './constant-pool.js'
import { printWebAssembly } from './print.js'

export const webAssemblyPrinter: Printer = {
  instructionSet: 'WebAssembly',
  target: webAssembly,
  print: async (written, jobs, freeAddress) => {
    const pool = new ConstantPool(freeAddress)
    const text = written.map((each) => printWebAssembly(each, pool)).join('\n')
    return {
      ownBytes: pool.bytes,
      load: async (memory, scratch, blas) => {
        pool.writeTo(memory)
        const modules = [await compileFunctions(text, !(memory.buffer instanceof ArrayBuffer))]
        const functions = await instantiate(modules, memory, scratch, blas)
        return {
          modules,
          jobs: blas ? atAddress(jobs, blas.addressOf(memory)) : jobs,
          functions,
          release: () => undefined,
        }
      },
    }
  },
}
