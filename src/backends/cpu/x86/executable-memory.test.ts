import { readFileSync } from 'node:fs'
import { describe, expect, it } from 'vitest'
import { at, Encoder, rdi, rsi } from './encode.js'
import { loadExecutableMemory } from './executable-memory.js'

const permissionsAt = (address: number): string | undefined =>
  [...readFileSync('/proc/self/maps', 'utf8').matchAll(/^(\w+)-(\w+) (\S+)/gm)].find(
    ([, start, end]) => parseInt(start, 16) <= address && address < parseInt(end, 16),
  )?.[3]

describe.skipIf(process.platform !== 'linux' || process.arch !== 'x64')('executable memory', () => {
  it('runs code on a WebAssembly memory, from pages that cannot be written and that it gives back', async () => {
    const executable = await loadExecutableMemory()
    const code = new Encoder()
    code.emit('mov', at(rdi, 8), rsi)
    code.emit('ret')
    const mapped = executable?.map(code.finish())
    if (!executable || !mapped) throw new Error('The code was not mapped')
    const memory = new WebAssembly.Memory({ initial: 1, maximum: 1 })
    executable.bind(mapped.address, ['uintptr_t', 'int64_t'])(executable.addressOf(memory), -(2 ** 40))
    expect(new BigInt64Array(memory.buffer)[1]).toBe(-(2n ** 40n))
    expect(permissionsAt(mapped.address)).toBe('r-xp')
    mapped.release()
    expect(permissionsAt(mapped.address)).not.toBe('r-xp')
  })

  it('gives nothing where the system refuses', async () => {
    expect((await loadExecutableMemory())?.map(new Uint8Array(0))).toBeUndefined()
  })
})
