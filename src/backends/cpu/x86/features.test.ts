import { readFileSync } from 'node:fs'
import { describe, expect, it } from 'vitest'
import { featuresFrom, loadFeatures } from './features.js'

describe('features', () => {
  it.skipIf(process.platform !== 'linux' || process.arch !== 'x64')('are those that Linux reports', async () => {
    const flags = /^flags\s*: (.*)$/m.exec(readFileSync('/proc/cpuinfo', 'utf8'))?.[1].split(' ') ?? []
    const has = (...names: string[]): boolean => names.every((name) => flags.includes(name))
    expect(await loadFeatures()).toEqual({
      avx2: has('avx2', 'fma'),
      avx512: has('avx512f', 'avx512dq', 'avx512bw', 'avx512vl'),
    })
  })

  it('leave out registers that the operating system does not save', () => {
    const everything = (): Uint32Array => new Uint32Array(4).fill(2 ** 32 - 1)
    const saving = (state: number) => featuresFrom(everything, () => Uint32Array.of(state))
    expect(saving(0xe7)).toEqual({ avx2: true, avx512: true })
    expect(saving(0x07)).toEqual({ avx2: true, avx512: false })
    expect(saving(0x03)).toEqual({ avx2: false, avx512: false })
  })
})
