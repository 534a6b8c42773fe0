import { describe, expect, it } from 'vitest'
import { newMemory } from '../memory.js'
import { at, Encoder, rdi, rsi } from './encode.js'
import { loadExecutableMemory, pageBytes } from './executable-memory.js'
import { permissionsAt } from './permissions.support.js'

describe.skipIf(process.platform !== 'linux' || process.arch !== 'x64')('executable memory', () => {
  it('runs code from pages of a memory, which alone cannot be written until they are released', async () => {
    const executable = await loadExecutableMemory()
    const code = new Encoder()
    code.emit('mov', at(rdi, 8), rsi)
    code.emit('ret')
    const memory = newMemory(3 * pageBytes)
    const mapped = executable?.map(code.finish(), memory, pageBytes)
    if (!executable || !mapped) throw new Error('The code was not mapped')
    executable.bind(mapped.address, ['uintptr_t', 'int64_t'])(executable.addressOf(memory), -(2 ** 40))
    expect(new BigInt64Array(memory.buffer)[1]).toBe(-(2n ** 40n))
    expect([-1, 0, pageBytes].map((bytes) => permissionsAt(mapped.address + bytes))).toEqual(['rw-p', 'r-xp', 'rw-p'])
    mapped.release()
    expect(permissionsAt(mapped.address)).toBe('rw-p')
  })

  it('gives nothing where the system refuses', async () => {
    const withinPage = 1
    expect((await loadExecutableMemory())?.map(new Uint8Array(1), newMemory(pageBytes), withinPage)).toBeUndefined()
  })
})
