import { execFile } from 'node:child_process'
import { mkdirSync, mkdtempSync, rmSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { promisify } from 'node:util'
import { runInNewContext } from 'node:vm'
import { buildSync } from 'esbuild'
import { afterAll, expect, it } from 'vitest'
import { loadSystemBlas } from '../../src/backends/cpu/dense/system-blas.js'
import { cpu } from '../../src/index.js'

mkdirSync('output', { recursive: true })
const folder = mkdtempSync(resolve('output', 'surroundings-'))
afterAll(() => rmSync(folder, { recursive: true }))

const blas = await loadSystemBlas('float64')

const preamble = `
import { condition, cpu, fit, Kernel, Likelihood, load, model, observe, Optimizer, parameters, predict, Process, run, save } from './src/index.ts'
const gp = model(Process.gp(Kernel.matern52()), Likelihood.gaussian())
const rows = (count, from = 0) => {
  const x = Array.from({ length: count }, (_, row) => (from + row) / 50)
  return { x, y: x.map(Math.sin) }
}
const withBlas = { backend: cpu({ native: false }) }
const fitted = async (count, steps, options) =>
  JSON.stringify(parameters(await run(fit(gp, rows(count), { optimizer: Optimizer.adam(), steps, ...options }))))
`
const bundled = (code, options) =>
  buildSync({ stdin: { contents: preamble + code, resolveDir: '.' }, bundle: true, logLevel: 'error', ...options })

/** Bundles a program, runs it in a process of its own, and reads what it prints as JSON. */
const printedBy = async (name, code, flags = []) => {
  const outfile = join(folder, name)
  bundled(code, { outfile, platform: 'node', format: name.endsWith('.cjs') ? 'cjs' : 'esm', external: ['koffi'] })
  const env = { ...process.env, OPENBLAS_NUM_THREADS: '2' }
  const { stdout, stderr } = await promisify(execFile)(process.execPath, [...flags, outfile], { env })
  expect(stderr).toBe('')
  return JSON.parse(stdout)
}

it.skipIf(!blas?.withoutOwnThreads)(
  "fits on two threads keep their bits, and leave OpenBLAS's count as it was",
  async () => {
    const { before, after, alone, together } = await printedBy(
      'workers.mjs',
      `import { once } from 'node:events'
    import { isMainThread, parentPort, Worker } from 'node:worker_threads'
    import koffi from 'koffi'
    const thrice = async () => [await fitted(500, 20, withBlas), await fitted(500, 20, withBlas), await fitted(500, 20, withBlas)]
    if (isMainThread) {
      const alone = await fitted(500, 20, withBlas)
      const count = koffi.load('${blas?.file}').func('int openblas_get_num_threads()')
      const before = count()
      const worker = new Worker(new URL(import.meta.url))
      await once(worker, 'message')
      const together = await Promise.all([thrice(), once(worker, 'message').then(([fits]) => fits)])
      console.log(JSON.stringify({ before, after: count(), alone, together: together.flat() }))
    } else {
      parentPort.postMessage('started')
      parentPort.postMessage(await thrice())
    }`,
    )
    expect([before, after]).toEqual([2, 2])
    expect(together).toEqual(new Array(6).fill(alone))
  },
)

it.skipIf(!blas?.withoutOwnThreads)("OpenBLAS's count is put back after a worker is terminated in a run", async () => {
  const counts = await printedBy(
    'terminated.mjs',
    `import { once } from 'node:events'
    import { isMainThread, parentPort, Worker } from 'node:worker_threads'
    import koffi from 'koffi'
    import { loadSystemBlas } from './src/backends/cpu/dense/system-blas.ts'
    if (isMainThread) {
      await fitted(500, 1, withBlas)
      const count = koffi.load('${blas?.file}').func('int openblas_get_num_threads()')
      const worker = new Worker(new URL(import.meta.url))
      await once(worker, 'message')
      const during = count()
      await worker.terminate()
      await fitted(500, 1, withBlas)
      console.log(JSON.stringify([during, count()]))
    } else {
      const { withoutOwnThreads } = await loadSystemBlas('float64')
      await withoutOwnThreads(() => (parentPort.postMessage('running'), once(parentPort, 'message')))
    }`,
  )
  expect(counts).toEqual([1, 2])
})

it.skipIf((await cpu().instructionSet()) === 'WebAssembly')('a worker leaves no machine code behind', async () => {
  const [before, during, after] = await printedBy(
    'left-behind.mjs',
    `import { once } from 'node:events'
    import { readFileSync } from 'node:fs'
    import { isMainThread, parentPort, Worker } from 'node:worker_threads'
    const countCode = () => readFileSync('/proc/self/maps', 'utf8').match(/r-xp 0+ 00:00 0 *$/gm)?.length ?? 0
    if (isMainThread) {
      const before = countCode()
      const worker = new Worker(new URL(import.meta.url))
      await once(worker, 'message')
      const during = countCode()
      await worker.terminate()
      console.log(JSON.stringify([before, during, countCode()]))
    } else {
      await fitted(5, 1)
      parentPort.postMessage('fitted')
      await fitted(5, 1e9)
    }`,
  )
  expect(during).toBeGreaterThan(before)
  expect(after).toBe(before)
})

it('helper threads lead the long runs of a CommonJS bundle', async () => {
  const led = await printedBy(
    'bundle.cjs',
    `let led = 0
    process.on('worker', (worker) => worker.prependListener('message', () => led++))
    fitted(3000, 1, { backend: cpu({ threads: 2 }) }).then(() => console.log(led))`,
  )
  expect(led).toBeGreaterThan(0)
})

it('the event loop turns within each large run of fit, load, observe and predict', async () => {
  const turnsByVerb = await printedBy(
    'turns.mjs',
    `let [turns, within] = [0, []]
    const timer = setInterval(() => turns++, 0)
    const compile = async (program) => {
      const executable = await cpu({ threads: 2 }).compile(program)
      const run = async () => {
        const before = turns
        return executable.run().finally(() => executable.bytes > 2 ** 26 && within.push(turns - before))
      }
      return { ...executable, run }
    }
    const [options, turnsByVerb] = [{ backend: { ...cpu(), compile } }, []]
    const counted = (verb) => run(verb).finally(() => turnsByVerb.push(Math.min(...within.splice(0))))
    const first = await counted(fit(gp, rows(3000), { ...options, optimizer: Optimizer.adam(), steps: 1 }))
    const loaded = await counted(load(save(first), options))
    await counted(predict(await counted(observe(loaded, rows(64, 3000))), rows(512).x))
    clearInterval(timer)
    console.log(JSON.stringify(turnsByVerb))`,
  )
  expect(turnsByVerb).toHaveLength(4)
  for (const turns of turnsByVerb) expect(turns).toBeGreaterThan(1)
})

it('fits that run side by side leave the calling thread, and give the same bits as in turn', async () => {
  const { inTurn, together, led } = await printedBy(
    'side-by-side.mjs',
    `const fits = [400, 400, 410].map((count) => () => fitted(count, 200, { backend: cpu({ threads: 2 }) }))
    let led = 0
    process.on('worker', (worker) => worker.prependListener('message', () => led++))
    const together = await Promise.all(fits.map((one) => one()))
    const outcome = { together, led, inTurn: [await fits[0](), await fits[1](), await fits[2]()] }
    console.log(JSON.stringify(outcome))`,
  )
  expect(together).toEqual(inTurn)
  expect(led).toBeGreaterThan(200)
})

it('a loop of condition and predict holds no earlier factor, though the event loop never turns', async () => {
  const factors = await printedBy(
    'loop.mjs',
    `const held = () => (gc(), gc(), process.memoryUsage().arrayBuffers)
    const round = async (from) => run(predict(await run(condition(gp, rows(300, from))), [0]))
    await round(0)
    // With the clock stopped, no turn is ever due.
    performance.now = () => 0
    const before = held()
    for (let from = 1; from <= 40; from++) await round(from)
    console.log((held() - before) / (8 * 300 ** 2))`,
    ['--expose-gc'],
  )
  expect(factors).toBeLessThan(3)
})

it('a host that forbids WebAssembly is told the remedy', async () => {
  const [{ text }] = bundled('globalThis.outcome = fit(gp, rows(5))()', { write: false }).outputFiles
  const host = { TextEncoder, TextDecoder, performance, setTimeout }
  runInNewContext(text, host, { contextCodeGeneration: { wasm: false } })
  const { left } = await host.outcome
  expect([left.name, left.message]).toEqual(['BackendError', expect.stringContaining("'wasm-unsafe-eval'")])
})
