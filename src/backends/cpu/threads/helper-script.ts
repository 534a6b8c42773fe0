import { stackBytes } from '../dense/system-blas.js'
import { allPieces, board, section, sectionOf } from './board.js'

/** A helper whose spinning keeps finding nothing, as when it shares a core with its leader, cuts it to this share. */
const leastSpinShare = 1 / 32

/**
 * What a helper thread runs. It is text, so that it needs no file of its own beside a bundle, and loads nothing but
 * koffi. It leads a run that is handed to it, and otherwise takes unclaimed pieces of the others' jobs.
 * Helper 0 stands in for the calling thread, whose scratch area it has, and so never helps with that thread's runs.
 */
export const helperScript = `
Promise.all(['worker_threads', 'module'].map((name) => process.getBuiltinModule?.(name) ?? import('node:' + name))).then((modules) => {
  const [{ parentPort, receiveMessageOnPort, workerData }, { createRequire }] = modules
  const { shared, thread, threads, spins, base } = workerData
  const sectionOf = (helper) => ${sectionOf(0)} + helper * ${section.length}
  const own = sectionOf(thread)
  const programs = []
  let koffi

  const loadKoffi = () => {
    if (!koffi) (koffi = createRequire(base)('koffi')).config({ sync_stack_size: ${stackBytes} })
    return koffi
  }

  const loadNative = ({ enter, base }, scratch) => {
    // koffi makes a thread's call stack only when that thread first loads a library.
    loadKoffi().load(null)
    const call = koffi.decode(BigInt(enter), koffi.proto('void', ['uintptr_t', 'uintptr_t', 'uint32_t']))
    return (entry) => call(entry, base, scratch)
  }

  const bindPiece = (functions, piece, times = 1) => {
    const calls = []
    for (let place = 0; place < piece.length; place++) {
      const [name, values] = [piece[place][0], piece[place].slice(1)]
      if (name !== 'repeat') calls.push(functions[name].bind(undefined, ...values))
      else calls.push(bindPiece(functions, piece.slice(place + 1, (place += values[1]) + 1), values[0]))
    }
    if (calls.length === 1 && times === 1) return calls[0]
    return () => {
      for (let turn = 0; turn < times; turn++) for (let call = 0; call < calls.length; call++) calls[call]()
    }
  }

  const bind = ({ modules, memory, scratch, jobs, blas, native }) => {
    const instances = modules.map((module) => new WebAssembly.Instance(module, { math: Math, host: { memory, scratch } }))
    const functions = Object.assign(
      { gemm: blas && loadKoffi().load(blas.file).func(blas.prototype), native: native && loadNative(native, scratch) },
      ...instances.map(({ exports }) => exports),
    )
    // Native code has only the memory's address, so the program holds the memory itself.
    return { memory, jobs: JSON.parse(jobs).map((pieces) => pieces.map((piece) => bindPiece(functions, piece))) }
  }

  const jobsOf = (id) => {
    while (programs.length <= id) {
      Atomics.add(shared, ${board.binding}, 1)
      try {
        if (Atomics.load(shared, ${board.ended})) return []
        // The place is taken first, so that no later program gets the number of one that could not be bound.
        programs[programs.push(undefined) - 1] = bind(receiveMessageOnPort(parentPort).message)
      } finally {
        Atomics.sub(shared, ${board.binding}, 1)
        Atomics.notify(shared, ${board.binding})
      }
    }
    return programs[id].jobs
  }

  const firstPieces = (count) => (count > 0 ? ${allPieces} >>> (32 - count) : 0) | 0

  const nextPiece = (open, count) => {
    const before = firstPieces(Math.ceil((thread * count) / threads))
    const mine = open & firstPieces(Math.ceil(((thread + 1) * count) / threads)) & ~before
    return 31 - Math.clz32(mine & -mine || open)
  }

  const runPiece = (leader, job, piece) => {
    try {
      jobsOf(shared[leader + ${section.program}])[job][piece]()
    } catch {
      Atomics.store(shared, leader + ${section.failed}, 1)
    }
  }

  // A program is bound before a piece of it is claimed, so that no leader waits for that.
  const help = (leader) => {
    for (let open; (open = Atomics.load(shared, leader + ${section.open})) && !shared[own + ${section.order}]; ) {
      const pieces = jobsOf(shared[leader + ${section.program}])[shared[leader + ${section.job}]]
      if (!pieces) return
      const piece = nextPiece(open, pieces.length)
      if (!((Atomics.and(shared, leader + ${section.open}, ~(1 << piece)) >>> piece) & 1)) continue
      runPiece(leader, shared[leader + ${section.job}], piece)
      const isLast = Atomics.sub(shared, leader + ${section.unfinished}, 1) === 1
      if (isLast && Atomics.load(shared, leader + ${section.isAsleep}))
        Atomics.notify(shared, leader + ${section.unfinished})
    }
  }

  const wake = (news) => {
    if (!Atomics.load(shared, news + 1)) return
    Atomics.store(shared, news + 1, 0)
    Atomics.add(shared, news, 1)
    Atomics.notify(shared, news)
  }

  const share = (job, open) => {
    let count = 0
    for (let left = open; left !== 0; left &= left - 1) count++
    shared[own + ${section.job}] = job
    shared[own + ${section.unfinished}] = count
    Atomics.store(shared, own + ${section.open}, open)
    wake(${board.news})
    if (thread !== 0) wake(${board.standInNews})
    help(own)
    for (let spin = 0, left; (left = Atomics.load(shared, own + ${section.unfinished})) > 0; spin++) {
      if (spin < spins) continue
      Atomics.store(shared, own + ${section.isAsleep}, 1)
      Atomics.wait(shared, own + ${section.unfinished}, left)
      Atomics.store(shared, own + ${section.isAsleep}, 0)
    }
  }

  const lead = () => {
    const jobs = jobsOf(shared[own + ${section.program}])
    const [first, open, started] = [shared[own + ${section.job}], shared[own + ${section.pieces}], performance.now()]
    Atomics.store(shared, own + ${section.order}, 0)
    for (let job = first; job < jobs.length && !Atomics.load(shared, ${board.ended}); job++) {
      if (jobs[job].length === 1) runPiece(own, job, 0)
      else share(job, firstPieces(jobs[job].length) & (job === first ? open : ${allPieces}))
    }
    parentPort.postMessage(performance.now() - started)
  }

  const leaders = []
  for (let leader = thread === 0 ? 0 : -1; leader < threads; leader++) if (leader !== thread) leaders.push(sectionOf(leader))

  const work = () => {
    if (Atomics.load(shared, own + ${section.order})) return lead(), true
    for (let place = 0; place < leaders.length; place++)
      if (Atomics.load(shared, leaders[place] + ${section.open})) return help(leaders[place]), true
    return false
  }

  const spinFor = (looks) => {
    for (let look = 0; look < looks; look += leaders.length + 1) if (work()) return true
    return false
  }

  Atomics.store(shared, own + ${section.ready}, 1)
  const news = thread === 0 ? ${board.standInNews} : ${board.news}
  for (let looks = spins; ; ) {
    const seen = Atomics.load(shared, news)
    if (Atomics.load(shared, ${board.ended})) return
    if (spinFor(looks)) looks = Math.min(spins, 2 * looks)
    else {
      looks = Math.max(Math.ceil(spins * ${leastSpinShare}), looks >> 1)
      // A leader puts a job up before it reads this word, so either it wakes this thread or this thread sees the job.
      Atomics.store(shared, news + 1, 1)
      if (!work()) Atomics.wait(shared, news, seen)
      work()
    }
  }
})`
