import { Worker } from 'node:worker_threads'
import { describe, expect, it, vi } from 'vitest'
import { range } from '../../../../dsl/tensor/shape.js'
import { cpu, fit, Kernel, Likelihood, model, Models, Optimizer, parameters, Process, run } from '../../../index.js'
import { compileFunctions, instantiate } from '../wasm/instance.js'
import { bindJobs } from './bind.js'
import { allPieces, board, firstPieces, nextPiece, wholeRun } from './board.js'
import { runnerOf } from './runner.js'
import { Leader } from './leader.js'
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

const teamOf = (start, count) => new Team({ start, count, spins: 1000 })
const runOn = (team, program, functions) =>
  bindJobs(functions, program.jobs).forEach((pieces, job) =>
    team.leader.share(team.idOf(program), job, pieces, allPieces, Infinity),
  )
const timesRun = (numbers) => range(8).map((piece) => numbers[2 * piece])

it.each([
  [8, 2, 0, [0, 1, 2, 3, 7, 6, 5, 4]],
  [8, 2, 1, [4, 5, 6, 7, 3, 2, 1, 0]],
  [2, 8, 0, [0, 1]],
  [2, 8, 3, [1, 0]],
  [32, 32, 31, range(32).reverse()],
])('of %i pieces and %i threads, number %i takes its own first, and then the last', (count, threads, thread, order) => {
  const taken: number[] = []
  for (let open = firstPieces(count); open !== 0; open &= ~(1 << taken.at(-1)))
    taken.push(nextPiece(open, count, thread, threads))
  expect(taken).toEqual(order)
})

describe('a team', () => {
  it.each([0, 1000])('loses no piece and no sleeper in many short jobs, with %i spins', async (spins) => {
    const { program, numbers } = await setUp('sign')
    const team = new Team({ start: Worker, count: 3, spins })
    const functions = await instantiate(program.modules, program.memory, 0, undefined)
    let runs = 0
    for (let helped = 0; helped < 500 && runs < 200_000; runs++) {
      runOn(team, program, functions)
      if (numbers[15] !== 0 || numbers[7] !== 0) helped++
    }
    team.dismiss()
    expect(timesRun(numbers)).toEqual(range(8).map(() => 4 * runs))
  })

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
    const [team, signatures] = [teamOf(Counted, 3), new Set<number>()]
    let runs = 0
    for (; signatures.size < 3 || runs < 200; runs++) {
      runOn(team, program, functions)
      range(8).forEach((piece) => signatures.add(numbers[2 * piece + 1]))
      if (runs > 20_000) break
    }
    expect([...signatures].sort()).toEqual([0, 1, 2])
    expect(timesRun(numbers)).toEqual(range(8).map(() => 4 * runs))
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
          Atomics.wait(shared, ${board.news}, 0)
          Atomics.wait(shared, ${board.sections}, 0, 50)
          Atomics.sub(shared, ${board.binding}, 1)
          Atomics.notify(shared, ${board.binding})`
        super(script, { eval: true, workerData })
      }
    }
    teamOf(Binding, 2).dismiss()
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
    const team = teamOf(Refused, 3)
    runOn(team, program, functions)
    team.dismiss()
    expect(timesRun(numbers)).toEqual(range(8).map(() => 4))
  })

  it('gives back the pieces that are left at the deadline, and a helper runs just those and the later jobs', async () => {
    const { program, functions, numbers } = await setUp('sign')
    const team = teamOf(Worker, 1)
    const pieces = team.leader.share(team.idOf(program), 0, bindJobs(functions, program.jobs)[0], allPieces, 0)
    expect([pieces, timesRun(numbers)]).toEqual([0b11111110, [1, 0, 0, 0, 0, 0, 0, 0]])
    await team.handOver(program, { job: 0, pieces })
    team.dismiss()
    expect(timesRun(numbers)).toEqual(range(8).map(() => 4))
  })

  it('finishes more runs than it has helpers, and those that it holds when it retires', async () => {
    const setUps = await Promise.all(range(7).map(() => setUp('sign')))
    const team = teamOf(Worker, 3)
    const repeat = async ({ program }) => {
      for (let run = 0; run < 200; run++) await team.handOver(program, wholeRun)
    }
    await Promise.all(setUps.map(repeat))
    const last = setUps.map(({ program }) => team.handOver(program, wholeRun))
    team.retire()
    await Promise.all(last)
    for (const { numbers } of setUps) expect(timesRun(numbers)).toEqual(range(8).map(() => 4 * 201))
  })

  it('gives a run back untouched, with a warning, if no helper can load the program', async () => {
    const { program, numbers } = await setUp('sign')
    const warn = vi.spyOn(process, 'emitWarning').mockImplementation(() => undefined)
    const team = teamOf(Worker, 2)
    const broken = { ...program, blas: { file: 'no-such-library', prototype: '' } }
    expect(await team.handOver(broken, wholeRun)).toBeUndefined()
    team.dismiss()
    expect(timesRun(numbers)).toEqual(range(8).map(() => 0))
    expect(warn).toHaveBeenCalledWith(expect.stringContaining('lost a helper thread'))
    warn.mockRestore()
  })

  it('reports a piece that failed in a run that was handed over', async () => {
    const { program } = await setUp('trap')
    const team = teamOf(Worker, 1)
    await expect(team.handOver({ ...program, scratches: [1] }, wholeRun)).rejects.toThrow('failed on a helper')
    team.dismiss()
  })

  it('reports a piece that failed on a helper', async () => {
    const { program, functions } = await setUp('trap')
    const team = teamOf(Worker, 3)
    expect(() => range(20_000).forEach(() => runOn(team, program, functions))).toThrow('failed on a helper')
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
    runnerOf(
      { ...program, staysOnCaller: true },
      functions,
      { count: 2 + place, start: Counted, spins: 1000 },
      2 ** 25,
    ),
  )
  for (const runner of [...runners, ...runners]) await runner.run(false)
  for (const runner of runners) runner.dispose()
  expect(started).toBe(1 + 2)
  expect(process.listenerCount('exit')).toBe(listeners)
  await vi.waitFor(() => expect(living).toBe(0), 60_000)
})

it.each([
  { tick: 0.001, sharedRuns: 1 },
  { tick: 0.1, sharedRuns: 3 },
])(
  'shares $sharedRuns of three runs on a clock that moves by $tick ms at each reading',
  async ({ tick, sharedRuns }) => {
    const { program, functions, numbers } = await setUp('sign')
    const runner = runnerOf(program, functions, { count: 2, start: Worker, spins: 0 }, 2 ** 25)
    let clock = 0
    const now = vi.spyOn(performance, 'now').mockImplementation(() => (clock += tick))
    const share = vi.spyOn(Leader.prototype, 'share')
    for (let runs = 0; runs < 3; runs++) await runner.run(false)
    const shared = share.mock.calls.length / program.jobs.length
    for (const spy of [now, share]) spy.mockRestore()
    runner.dispose()
    expect([shared, timesRun(numbers)]).toEqual([sharedRuns, range(8).map(() => 12)])
  },
)

describe('a long run', () => {
  /** Each piece on the calling thread outlasts a slice, and notes the turns that the event loop has had. */
  const slowly = async (threads, bytes) => {
    const { program, functions, numbers } = await setUp('sign')
    const turnsAtPiece = []
    let [turns, isOver] = [0, false]
    const count = () => isOver || (turns++, setImmediate(count))
    const sign = (at) => {
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 30)
      turnsAtPiece.push(turns)
      functions.sign(at)
    }
    const runner = runnerOf(program, { sign }, threads, bytes)
    count()
    await runner.run(false)
    isOver = true
    runner.dispose()
    expect(timesRun(numbers)).toEqual(range(8).map(() => 4))
    return turnsAtPiece
  }
  function Refused() {
    throw new Error('Access to this API has been restricted.')
  }

  it('over much memory never touches the calling thread', async () => {
    expect(await slowly({ count: 2, spins: 0, start: Worker }, 2 ** 27)).toEqual([])
  })

  it.each([undefined, Refused])('lets the event loop turn between slices if there is no helper', async (start) => {
    expect(new Set(await slowly({ count: 1, spins: 0, start }, 2 ** 27)).size).toBe(32)
  })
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
