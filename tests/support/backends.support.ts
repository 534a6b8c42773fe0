import type { Backend } from '../../src/backends/backend.js'
import { cpu } from '../../src/backends/cpu/index.js'
import { reference } from '../../src/backends/reference/index.js'
import { absence } from '../backends/tensorflow/available.support.js'
import { tensorflow } from '../../src/tensorflow/index.js'

/** The long suites repeat the quick ones for the sake of the system's BLAS, which only WebAssembly calls. */
const cpuBackends: readonly Backend[] =
  process.env.MODE === 'long' ? [cpu({ native: false })] : [cpu(), cpu({ blas: false })]

/** The backends that are held to `reference()`. */
export const fastBackends: readonly Backend[] = [...cpuBackends, ...(absence ? [] : [tensorflow()])]

export const allBackends: readonly Backend[] = [reference(), ...fastBackends]

/** The backends whose limit on memory is the same on every machine. */
export const fixedMemoryBackends: readonly Backend[] = [reference(), ...cpuBackends]
