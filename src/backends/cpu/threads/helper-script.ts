import { stackBytes } from '../dense/system-blas.js'
import { mathImports } from '../math/index.js'
import { allPieces, board, section, sectionOf } from './board.js'

/**
 * What a helper thread runs. It is text, so that it needs no file of its own beside a bundle, and loads nothing but
 * the system's BLAS. It leads a run that is handed to it, and otherwise takes unclaimed pieces of the others' jobs.
 * Helper 0 stands in for the calling thread, whose scratch area it has, and so never helps with that thread's runs.
 */
export const helperScript = `
import('node:worker_threads').then(async ({ parentPort, receiveMessageOnPort, workerData }) => {
  const { createRequire } = await import('node:module')
  const { shared, thread, threads, spins, base } = workerData
  const { board, section } = ${JSON.stringify({ board, section })}
  const sectionOf = (helper) => ${sectionOf(0)} + helper * section.length
  const own = sectionOf(thread)
  const math = Object.fromEntries(${JSON.stringify(Object.keys(mathImports.math))}.map((name) => [name, Math[name]]))
  const programs = []
  let koffi

  const loadGemm = ({ file, prototype }) => {
    if (!koffi) (koffi = createRequire(base)('koffi')).config({ sync_stack_size: ${stackBytes} })
    return koffi.load(file).func(prototype)
  }

  const bind = ({ modules, memory, scratch, jobs, blas }) => {
    const instances = modules.map((module) => new WebAssembly.Instance(module, { math, host: { memory, scratch } }))
    const functions = Object.assign({ gemm: blas && loadGemm(blas) }, ...instances.map(({ exports }) => exports))
    return { jobs: JSON.parse(jobs), functions }
  }

  const programOf = (id) => {
    while (programs.length <= id) {
      Atomics.add(shared, board.binding, 1)
      try {
        if (Atomics.load(shared, board.ended)) return { jobs: [] }
        programs.push(bind(receiveMessageOnPort(parentPort).message))
      } finally {
        Atomics.sub(shared, board.binding, 1)
        Atomics.notify(shared, board.binding)
      }
    }
    return programs[id]
  }

  const makeCalls = (functions, piece) => {
    for (let place = 0; place < piece.length; place++) {
      const [name, ...values] = piece[place]
      if (name !== 'repeat') functions[name](...values)
      else {
        const repeated = piece.slice(place + 1, (place += values[1]) + 1)
        for (let turn = 0; turn < values[0]; turn++) makeCalls(functions, repeated)
      }
    }
  }

  const runPiece = (leader, functions, piece) => {
    try {
      makeCalls(functions, piece)
    } catch {
      Atomics.store(shared, leader + section.failed, 1)
    }
  }

  const help = (leader) => {
    const round = Atomics.load(shared, leader + section.round)
    if (round === 0) return
    const { jobs, functions } = programOf(Atomics.load(shared, leader + section.program))
    const pieces = jobs[Atomics.load(shared, leader + section.job)] ?? []
    for (let turn = 0; turn < pieces.length && !Atomics.load(shared, own + section.order); turn++) {
      const piece = (turn + Math.floor((thread * pieces.length) / threads)) % pieces.length
      if (Atomics.compareExchange(shared, leader + section.claims + piece, round, 0) !== round) continue
      runPiece(leader, functions, pieces[piece])
      Atomics.add(shared, leader + section.finished, 1)
      Atomics.notify(shared, leader + section.finished)
    }
  }

  let round = 0
  const share = (job, pieces, open) => {
    round = (round % 2 ** 30) + 1
    Atomics.store(shared, own + section.job, job)
    Atomics.store(shared, own + section.finished, 0)
    let count = 0
    for (let piece = 0; piece < pieces.length; piece++) {
      if (!((open >>> piece) & 1)) continue
      Atomics.store(shared, own + section.claims + piece, round)
      count++
    }
    Atomics.store(shared, own + section.round, round)
    for (const news of thread === 0 ? [board.news] : [board.news, board.standInNews]) {
      Atomics.add(shared, news, 1)
      Atomics.notify(shared, news)
    }
    help(own)
    for (let spin = 0, finished; (finished = Atomics.load(shared, own + section.finished)) < count; spin++)
      if (spin >= spins) Atomics.wait(shared, own + section.finished, finished)
  }

  const lead = () => {
    const { jobs, functions } = programOf(shared[own + section.program])
    const [first, open, started] = [shared[own + section.job], shared[own + section.pieces], performance.now()]
    Atomics.store(shared, own + section.order, 0)
    for (let job = first; job < jobs.length && !Atomics.load(shared, board.ended); job++) {
      if (jobs[job].length === 1) runPiece(own, functions, jobs[job][0])
      else share(job, jobs[job], job === first ? open : ${allPieces})
    }
    parentPort.postMessage(performance.now() - started)
  }

  Atomics.store(shared, own + section.ready, 1)
  for (const news = thread === 0 ? board.standInNews : board.news; ; ) {
    const seen = Atomics.load(shared, news)
    if (Atomics.load(shared, board.ended)) return
    if (Atomics.load(shared, own + section.order)) lead()
    for (let leader = thread === 0 ? 0 : -1; leader < threads; leader++) if (leader !== thread) help(sectionOf(leader))
    for (let spin = 0; Atomics.load(shared, news) === seen; spin++) if (spin >= spins) Atomics.wait(shared, news, seen)
  }
})`
