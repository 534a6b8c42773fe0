import { Worker } from 'node:worker_threads'
import { describe, expect, it, vi } from 'vitest'
import { range } from '../../../../dsl/tensor/shape.js'
import { cpu, fit, Kernel, Likelihood, model, Models, Optimizer, parameters, Process, run } from '../../../index.js'
import { compileFunctions, instantiate } from '../instance.js'
import { board } from './helper-script.js'
import { runnerOf } from './runner.js'
import { Team } from './team.js'

/** Each piece counts its runs, and signs with its thread's scratch address. On a helper, `trap` fails. */
const setUp = async (called: string) => {
  const module = await compileFunctions(
    `(func (export "sign") (param $at i32)
      (i32.store (local.get $at) (i32.add (i32.load (local.get $at)) (i32.const 1)))
      (i32.store offset=4 (local.get $at) (global.get $scratch)))
    (func (export "trap") (param $at i32) (i32.store (i32.mul (global.get $scratch) (i32.const 65536)) (i32.const 0)))`,
    true,
  )
  const memory = new WebAssembly.Memory({ initial: 1, maximum: 1, shared: true })
  const functions = await instantiate([module], memory, 0, undefined)
  const jobs = range(4).map(() => range(8).map((piece) => [[called, 8 * piece] as const]))
  // The calling thread dawdles, so that helpers get a turn on a busy machine too.
  const dawdle = (at: number): void => {
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 0.2)
    functions[called](at)
  }
  const program = { modules: [module], memory, jobs, blas: undefined, scratches: [0, 1, 2] }
  return { program, functions: { [called]: dawdle }, numbers: new Int32Array(memory.buffer, 0, 16) }
}

describe('a team', () => {
  it('runs every piece exactly once, some on each helper, and its helpers end when dismissed', async () => {
    const { program, functions, numbers } = await setUp('sign')
    let living = 0
    class Counted extends Worker {
      constructor(...given: ConstructorParameters<typeof Worker>) {
        super(...given)
        living++
        this.on('exit', () => living--)
      }
    }
    const [team, signatures] = [new Team(Counted, 3), new Set<number>()]
    let runs = 0
    for (; signatures.size < 3 || runs < 200; runs++) {
      team.run(program, functions)
      range(8).forEach((piece) => signatures.add(numbers[2 * piece + 1]))
      if (runs > 20_000) break
    }
    expect([...signatures].sort()).toEqual([0, 1, 2])
    expect(range(8).map((piece) => numbers[2 * piece])).toEqual(range(8).map(() => 4 * runs))
    expect(living).toBe(2)
    team.dismiss()
    await vi.waitFor(() => expect(living).toBe(0), 60_000)
  })

  it('is not dismissed while a helper binds a program, for the process may be about to exit', async () => {
    let shared = new Int32Array()
    // It stands for a helper that takes 50 ms to load its library.
    class Binding extends Worker {
      constructor(_script, { workerData }) {
        shared = workerData.shared
        Atomics.add(shared, board.binding, 1)
        const script = `const { shared } = require('node:worker_threads').workerData
          Atomics.wait(shared, ${board.round}, 0)
          Atomics.wait(shared, ${board.failed}, 0, 50)
          Atomics.sub(shared, ${board.binding}, 1)
          Atomics.notify(shared, ${board.binding})`
        super(script, { eval: true, workerData })
      }
    }
    new Team(Binding as never, 2).dismiss()
    expect(shared[board.binding]).toBe(0)
  })

  it.each([0, 1])('does all the work when only %i of its helpers may start', async (allowed) => {
    const { program, functions, numbers } = await setUp('sign')
    class Refused extends Worker {
      constructor(...given: ConstructorParameters<typeof Worker>) {
        if (allowed-- <= 0) throw new Error('Access to this API has been restricted.')
        super(...given)
      }
    }
    const team = new Team(Refused, 3)
    team.run(program, functions)
    team.dismiss()
    expect(range(8).map((piece) => numbers[2 * piece])).toEqual(range(8).map(() => 4))
  })

  it('reports a piece that failed on a helper', async () => {
    const { program, functions } = await setUp('trap')
    const team = new Team(Worker, 3)
    expect(() => range(20_000).forEach(() => team.run(program, functions))).toThrow('failed on a helper')
    team.dismiss()
  })
})

it('keeps the helpers of two programs that take turns with different numbers of threads', async () => {
  let [started, living] = [0, 0]
  class Counted extends Worker {
    constructor(...given: ConstructorParameters<typeof Worker>) {
      super(...given)
      started++
      living++
      this.on('exit', () => living--)
    }
  }
  const setUps = [await setUp('sign'), await setUp('sign')]
  const listeners = process.listenerCount('exit')
  const runners = setUps.map(({ program, functions }, place) =>
    runnerOf(program, functions, { count: 2 + place, start: Counted }, true),
  )
  for (const runner of [...runners, ...runners]) runner.run()
  for (const runner of runners) runner.dispose()
  expect(started).toBe(1 + 2)
  expect(process.listenerCount('exit')).toBe(listeners)
  await vi.waitFor(() => expect(living).toBe(0), 60_000)
})

describe.each([true, false])('with blas: %s', (blas) => {
  const x = range(300).map((row) => range(4).map((column) => Math.sin(row * (column + 1.3))))
  const data = { x, y: x.map(([first, second]) => first * second) }

  it.each([
    ['an exact GP', model(Process.gp(Kernel.matern32({ lengthscale: [1, 2, 3, 4] })), Likelihood.gaussian()), 25],
    ['a DVIP', Models.dvip({ inputs: 4, layers: 2 }), 120],
  ])('%s is fitted to the same bits on any number of threads', async (_, subject, steps) => {
    const fitOn = async (threads: number) =>
      parameters(await run(fit(subject, data, { backend: cpu({ blas, threads }), optimizer: Optimizer.adam(), steps })))
    const alone = await fitOn(1)
    for (const threads of [2, 3]) expect(await fitOn(threads)).toEqual(alone)
  })
})

it.each([0, 1.5, 33, '2'])('refuses threads: %o', async (threads) => {
  const fitting = fit(
    Models.dvip({ inputs: 1, layers: 1 }),
    { x: [0, 1], y: [0, 1] },
    { backend: cpu({ threads } as never) },
  )
  await expect(run(fitting)).rejects.toThrow('cpu.threads')
})
