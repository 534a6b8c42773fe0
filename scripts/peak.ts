// peak.ts START: prints the float64 GFLOP/s of one core in a loop of multiply-adds alone, or 0 where no machine code can run.
// It begins at START, a `Date.now()`, so that a copy on each core measures all of them at work together.
import { setTimeout } from 'node:timers/promises'
import { medianOf } from '../dsl/averages.js'
import { Encoder, newLabel, rdi, type Register, ymm, zmm } from '../src/backends/cpu/x86/encode.js'
import { type ExecutableMemory, loadExecutableMemory } from '../src/backends/cpu/x86/executable-memory.js'
import { loadFeatures } from '../src/backends/cpu/x86/features.js'

/** Enough independent sums for two units with a latency of up to six cycles. */
const sums = 12
const turns = 2e6
const windowMs = 1000

const gflopsOf = (memory: ExecutableMemory, vectors: readonly Register[]): number => {
  const [code, top] = [new Encoder(), newLabel()]
  for (const register of ymm.slice(0, sums + 1)) code.emit('vxorpd', register, register, register)
  code.align(32)
  code.place(top)
  for (const sum of vectors.slice(0, sums)) code.emit('vfmadd231pd', sum, vectors[sums], vectors[sums])
  code.emit('dec', rdi)
  code.emit('jne', top)
  code.emit('vzeroupper')
  code.emit('ret')
  const mapped = memory.map(code.finish())
  if (!mapped) return 0
  const loop = memory.bind(mapped.address, ['int64_t'])
  const times: number[] = []
  for (const end = performance.now() + windowMs; performance.now() < end;) {
    const started = performance.now()
    loop(turns)
    times.push(performance.now() - started)
  }
  mapped.release()
  return (2 * (vectors[0].bytes / 8) * sums * turns) / medianOf(times) / 1e6
}

const [memory, features] = await Promise.all([loadExecutableMemory(), loadFeatures()])
await setTimeout(Math.max(0, Number(process.argv[2] ?? 0) - Date.now()))
console.log(memory && features?.avx2 ? gflopsOf(memory, features.avx512 ? zmm : ymm) : 0)
