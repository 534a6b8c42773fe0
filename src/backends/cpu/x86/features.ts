import { attempt } from '../koffi.js'
import { at, Encoder, general32, r8, rbx, rcx, rdi, rdx, rsi, rax, r9 } from './encode.js'
import { type ExecutableMemory, loadExecutableMemory } from './executable-memory.js'

/** What both the processor and the operating system support. */
export interface Features {
  /** AVX2 with FMA. */
  readonly avx2: boolean
  /** AVX-512 F, DQ, BW and VL. */
  readonly avx512: boolean
}

/** eax, ebx, ecx and edx after an instruction that takes eax and ecx. */
type Query = (eax: number, ecx: number) => Uint32Array

const hasBits = (word: number, ...bits: number[]): boolean => bits.every((bit) => (word >>> bit) & 1)

/** The bits are those of Intel's manual, volume 1, chapters 14 and 15. */
export const featuresFrom = (cpuid: Query, xgetbv: Query): Features => {
  const [fma, osxsave, avx] = [12, 27, 28]
  // Without OSXSAVE, xgetbv is an invalid instruction.
  if (cpuid(0, 0)[0] < 7 || !hasBits(cpuid(1, 0)[2], fma, osxsave, avx)) return { avx2: false, avx512: false }
  const [savedState, extended] = [xgetbv(0, 0)[0], cpuid(7, 0)[1]]
  const avx2 = hasBits(savedState, 1, 2) && hasBits(extended, 5)
  return { avx2, avx512: avx2 && hasBits(savedState, 5, 6, 7) && hasBits(extended, 16, 17, 30, 31) }
}

const writeQuery = (code: Encoder, instruction: 'cpuid' | 'xgetbv'): number => {
  const start = code.length
  code.emit('mov', r8, rdx)
  code.emit('mov', r9, rbx)
  code.emit('mov', rax, rdi)
  code.emit('mov', rcx, rsi)
  code.emit(instruction)
  for (const [place, { number }] of [rax, rbx, rcx, rdx].entries())
    code.emit('mov', at(r8, 4 * place), general32[number])
  code.emit('mov', rbx, r9)
  code.emit('ret')
  return start
}

const detect = (memory: ExecutableMemory): Features | undefined => {
  const code = new Encoder()
  const starts = [writeQuery(code, 'cpuid'), writeQuery(code, 'xgetbv')]
  const mapped = memory.map(code.finish())
  if (!mapped) return undefined
  const [cpuid, xgetbv] = starts.map((start): Query => {
    const query = memory.bind(mapped.address + start, ['int', 'int', 'void *']) as (...values: unknown[]) => void
    return (eax, ecx) => {
      const registers = new Uint32Array(4)
      query(eax, ecx, registers)
      return registers
    }
  })
  const features = featuresFrom(cpuid, xgetbv)
  mapped.release()
  return features
}

let detected: Promise<Features | undefined> | undefined

/** Undefined where no machine code can be run, as in a process that may not make memory executable. */
export const loadFeatures = (): Promise<Features | undefined> =>
  (detected ??= loadExecutableMemory().then((memory) => memory && attempt(() => detect(memory))))
