import { describe, expect, it } from 'vitest'
import * as T from '../../dsl/tensor/index.js'
import { acquire, cacheLimits } from './cache.js'

const programOf = (number) => ({ precision: 'float64', outputs: { result: T.constant(number) }, updates: {} })

/** A backend that only counts, whose programs each claim so many bytes. */
const counting = (bytes = 0) => {
  const counts = { compiled: 0, live: 0 }
  const compile = async () => {
    counts.compiled++
    counts.live++
    return { bytes, dispose: () => counts.live-- }
  }
  const backend = { role: 'backend', name: 'counting', compile }
  return { counts, backend, use: async (number) => (await acquire(backend, programOf(number))).release() }
}

describe('the program cache', () => {
  it('compiles equal programs once', async () => {
    const { counts, use } = counting()
    for (const number of [1, 2, 1, 2, 1]) await use(number)
    expect(counts).toEqual({ compiled: 2, live: 2 })
  })

  it('drops the least recently used past its count', async () => {
    const { counts, use } = counting()
    for (let number = 1; number <= 100; number++) for (const used of [number, 0]) await use(used)
    expect(counts).toEqual({ compiled: 101, live: cacheLimits.programs })
  })

  it.each([
    [0.4, 2],
    [1.1, 0],
  ])('keeps within its bytes programs of %f of them', async (share, live) => {
    const { counts, use } = counting(share * cacheLimits.bytes)
    for (const number of [1, 2, 3, 4]) await use(number)
    expect(counts.live).toBe(live)
  })

  it('never gives one program to two callers', async () => {
    const { counts, backend, use } = counting()
    await use(1)
    const entries = await Promise.all([acquire(backend, programOf(1)), acquire(backend, programOf(1))])
    expect(entries[0].executable).not.toBe(entries[1].executable)
    entries.forEach((entry) => entry.release())
    expect(counts).toEqual({ compiled: 2, live: 1 })
  })
})
