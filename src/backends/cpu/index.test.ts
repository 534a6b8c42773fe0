import { afterEach, describe, expect, it, vi } from 'vitest'
import * as T from '../../../dsl/tensor/index.js'
import { gatherAt, scatterAddAt } from '../../../dsl/tensor/indexing.js'
import { input, type Tensor } from '../../../dsl/tensor/node.js'
import type { Backend, Executable } from '../backend.js'
import { cpu } from './index.js'
import { loadExecutableMemory } from './x86/executable-memory.js'
import { loadNativePrinters } from './x86/index.js'
import { permissionsAt } from './x86/permissions.support.js'

const [nativePrinter] = await loadNativePrinters()
const native = cpu({ blas: false, native: true })

const compiled = (backend: Backend, outputs: Record<string, Tensor>): Promise<Executable> =>
  backend.compile({ precision: 'float64', outputs, updates: {} })

const x = input('x', [3])

const expectSquares = async (executable: Executable): Promise<void> => {
  executable.write('x', Float64Array.of(1, 2, 3))
  expect([...(await executable.run()).y]).toEqual([1, 4, 9])
}

afterEach(() => void vi.restoreAllMocks())

it('has one backend and one name for each choice of blas and native', () => {
  const choices = [true, false].flatMap((blas) => [true, false].map((native) => cpu({ blas, native })))
  expect(choices.map(({ name }) => name)).toEqual([
    'cpu()',
    'cpu({ native: false })',
    'cpu({ blas: false, native: true })',
    'cpu({ blas: false })',
  ])
  expect(cpu()).toBe(choices[0])
  expect(cpu({ blas: false })).toBe(choices[3])
})

it('keeps to WebAssembly when told to', async () => {
  const pure = cpu({ blas: false })
  const answers = [pure.instructionSet(), pure.linearAlgebra(), cpu({ native: false }).instructionSet()]
  expect(await Promise.all(answers)).toEqual(['WebAssembly', 'WebAssembly', 'WebAssembly'])
})

it('runs WebAssembly, and says so, in a process that refuses executable memory', async () => {
  vi.resetModules()
  const memory = await (await import('./x86/executable-memory.js')).loadExecutableMemory()
  if (memory) vi.spyOn(memory, 'map').mockReturnValue(undefined)
  const refused = (await import('./index.js')).cpu()
  expect(await refused.instructionSet()).toBe('WebAssembly')
  await expectSquares(await compiled(refused, { y: T.square(x) }))
})

it('names the remedy where there is no WebAssembly', async () => {
  vi.stubGlobal('WebAssembly', undefined)
  const outcome = compiled(cpu(), { y: T.square(x) }).finally(vi.unstubAllGlobals)
  await expect(outcome).rejects.toMatchObject({ _tag: 'BackendError', message: expect.stringContaining('--jitless') })
})

it.each([native, cpu({ blas: false })])(
  'keeps positions that are out of range within the table on $name',
  async (backend) => {
    const positions = input('positions', [6])
    const executable = await compiled(backend, {
      gathered: gatherAt(x, positions, 0),
      scattered: scatterAddAt(T.add(T.iota(6), 1), positions, 3, 0),
    })
    executable.write('x', Float64Array.of(1, 2, 3))
    executable.write('positions', Float64Array.of(NaN, -1, 3, 2 ** 29, 1e300, -Infinity))
    const { gathered, scattered } = await executable.run()
    for (const value of gathered) expect([1, 2, 3]).toContain(value)
    expect(scattered[0] + scattered[1] + scattered[2]).toBe(21)
  },
)

describe.skipIf(!nativePrinter)('machine code', () => {
  const withAddress = async (backend: Backend, y: Tensor): Promise<[Executable, number]> => {
    const map = vi.spyOn(
      (await loadExecutableMemory()) as NonNullable<Awaited<ReturnType<typeof loadExecutableMemory>>>,
      'map',
    )
    return [await compiled(backend, { y }), map.mock.results[0].value.address]
  }

  it('is the default, and compiles no WebAssembly', async () => {
    const { instructionSet } = nativePrinter
    expect([await cpu().instructionSet(), await native.linearAlgebra()]).toEqual([instructionSet, instructionSet])
    const spies = [vi.spyOn(WebAssembly, 'compile'), vi.spyOn(WebAssembly, 'Module')]
    await expectSquares(await compiled(cpu(), { y: T.square(x), factor: T.cholesky(input('matrix', [70, 70])) }))
    for (const spy of spies) expect(spy).not.toHaveBeenCalled()
  })

  it('runs a program with nothing to compute', async () => {
    const executable = await compiled(native, { empty: T.exp(input('none', [0, 4])) })
    expect((await executable.run()).empty).toHaveLength(0)
  })

  it('cannot be written, cannot be run once its program is disposed, and is not entered then', async () => {
    const [executable, address] = await withAddress(native, T.square(x))
    expect(permissionsAt(address)).toBe('r-xp')
    executable.dispose()
    expect(permissionsAt(address)).toBe('rw-p')
    await expect(executable.run()).rejects.toThrow('disposed')
  })

  it.each([1, 2])('outlasts a run on %d threads that is disposed on its way', async (threads) => {
    // Far more work than one slice, so that the run gives way before it ends.
    const [last] = T.scan((state, row) => [T.cos(T.add(state, row)), []], T.sum(x), input('rows', [2 ** 22]))
    const [executable, address] = await withAddress(cpu({ threads }), last)
    const running = executable.run()
    executable.dispose()
    expect(permissionsAt(address)).toBe('r-xp')
    // This program is as large, and would take over the memory if it were spare.
    const next = await compiled(cpu({ threads }), { y: T.sum(input('rows', [2 ** 22])) })
    next.write('rows', new Float64Array(2 ** 22).fill(1))
    expect((await next.run()).y[0]).toBe(2 ** 22)
    expect((await running).y[0]).toBeCloseTo(0.7390851332151607, 12)
    expect(permissionsAt(address)).toBe('rw-p')
  })
})
