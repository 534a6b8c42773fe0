import { mathImports } from '../math/index.js'

/** The places in the integers that all threads share. The busy ones have cache lines of their own. */
export const board = { round: 0, program: 1, job: 2, failed: 3, binding: 4, finished: 16, claims: 32 } as const

/** The round that tells the helpers to end. */
export const lastRound = -1

/** How often a thread looks for news before it sleeps: about half a millisecond, which outlasts the gap between steps. */
export const spins = 60_000

/**
 * What a helper thread runs. It is text, so that it needs no file of its own beside a bundle, and loads nothing but
 * the system's BLAS. It waits for a new round, and takes each piece of that round's job that is still unclaimed.
 */
export const helperScript = `
import('node:worker_threads').then(async ({ parentPort, receiveMessageOnPort, workerData }) => {
  const { createRequire } = await import('node:module')
  const { shared, thread, threads, base } = workerData
  const math = Object.fromEntries(${JSON.stringify(Object.keys(mathImports.math))}.map((name) => [name, Math[name]]))
  const programs = []

  const bind = ({ modules, memory, scratch, jobs, blas }) => {
    const gemm = blas && createRequire(base)('koffi').load(blas.file).func(blas.prototype)
    const instances = modules.map((module) => new WebAssembly.Instance(module, { math, host: { memory, scratch } }))
    return { jobs, functions: Object.assign({ gemm }, ...instances.map(({ exports }) => exports)) }
  }

  for (let seen = 0; ; ) {
    for (let spin = 0; Atomics.load(shared, ${board.round}) === seen; spin++) if (spin > ${spins}) Atomics.wait(shared, ${board.round}, seen)
    seen = Atomics.load(shared, ${board.round})
    if (seen === ${lastRound}) return
    const [program, job] = [Atomics.load(shared, ${board.program}), Atomics.load(shared, ${board.job})]
    while (programs.length <= program) {
      Atomics.add(shared, ${board.binding}, 1)
      try {
        if (Atomics.load(shared, ${board.round}) === ${lastRound}) return
        programs.push(bind(receiveMessageOnPort(parentPort).message))
      } finally {
        Atomics.sub(shared, ${board.binding}, 1)
        Atomics.notify(shared, ${board.binding})
      }
    }
    const { jobs, functions } = programs[program]
    const pieces = jobs[job] ?? []
    for (let turn = 0; turn < pieces.length; turn++) {
      const piece = (turn + Math.floor((thread * pieces.length) / threads)) % pieces.length
      if (Atomics.compareExchange(shared, ${board.claims} + piece, seen, 0) !== seen) continue
      try {
        for (const [name, ...values] of pieces[piece]) functions[name](...values)
      } catch {
        Atomics.store(shared, ${board.failed}, 1)
      }
      Atomics.add(shared, ${board.finished}, 1)
      Atomics.notify(shared, ${board.finished})
    }
  }
}).catch(() => undefined)`
