import fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import { differentiate } from '../../../dsl/tensor/differentiate.js'
import * as T from '../../../dsl/tensor/index.js'
import type { Backend } from '../../../src/backends/backend.js'
import { backendWith } from '../../../src/backends/cpu/index.js'
import { webAssemblyPrinter } from '../../../src/backends/cpu/wasm/index.js'
import { loadNativePrinters } from '../../../src/backends/cpu/x86/index.js'
import { interpret } from '../../../src/backends/reference/interpret.js'
import { showPlan } from '../../../src/compiler/plan.js'
import { planFor } from '../../../src/compiler/planning.js'
import { type Schedule } from '../../../src/compiler/schedule.js'
import { simplify } from '../../../src/compiler/simplify.js'
import { avx2, type Target } from '../../../src/compiler/target.js'
import { expectAgreement, expectClose, graphOf, precisions, withGradients } from './harness.support.js'
import { blockRecipes, graphFrom } from './random-programs.support.js'
import { scheduleInterpreter } from './schedule.support.js'
import { randomPrograms } from './suite.support.js'

/** Pieces are so cheap on these targets that small programs meet every pass. */
const targets: Readonly<Record<string, Target>> = {
  'vectors of 2': { ...avx2, vectorBytes: 16, leastPieceWork: 40 },
  'vectors of 8, and little memory': { ...avx2, vectorBytes: 64, leastPieceWork: 100, spareBytes: 2 ** 14 },
}

const printers = [...(await loadNativePrinters()), webAssemblyPrinter]

it.each(printers.map((printer) => [printer.instructionSet, printer] as const))(
  'gives the values of reference() in %s, where tiny pieces put random programs into blocks',
  (name, printer) => {
    const tools = { printer: { ...printer, target: { ...printer.target, leastPieceWork: 40 } }, blas: false }
    const backend = backendWith(name, async () => tools, 1)
    const property = fc.asyncProperty(blockRecipes, fc.constantFrom(...precisions), (recipe, precision) =>
      expectAgreement(backend, precision, withGradients(graphFrom(recipe))),
    )
    return fc.assert(property, { ...randomPrograms, numRuns: Math.ceil(randomPrograms.numRuns / 2) })
  },
  600_000,
)

describe.each(Object.entries(targets))('the schedule for %s', (_, target) => {
  it('gives the values of reference() for random programs, with no two pieces in conflict', async () => {
    const seen = { chains: 0, shorterLastBlocks: 0, layouts: 0 }
    const backend = scheduleInterpreter(target, ({ stages }: Schedule) => {
      const parts = stages.flatMap((stage) => ('kind' in stage ? [] : stage.flat()))
      if (parts.some(({ block, steps }) => block > 0 && steps.length > 2)) seen.chains++
      const firsts = new Set(parts.filter(({ block }) => block === 0).map(({ steps }) => steps))
      if (parts.some(({ steps }) => !firsts.has(steps))) seen.shorterLastBlocks++
    }) as Backend
    const property = fc.asyncProperty(blockRecipes, (recipe) => {
      const graph = withGradients(graphFrom(recipe))
      const program = simplify({ precision: 'float64', outputs: { ...graph.results } as never, updates: {} })
      const [own, plain] = [target, { ...target, leastPieceWork: Infinity }].map((some) =>
        showPlan(planFor(program, some)),
      )
      if (own !== plain) seen.layouts++
      return expectAgreement(backend, 'float64', graph)
    })
    const numRuns = Math.ceil(randomPrograms.numRuns / 2)
    await fc.assert(property, { ...randomPrograms, numRuns })
    for (const count of Object.values(seen)) expect(count).toBeGreaterThan(numRuns / 20)
  }, 600_000)

  it('trains a small network, whose new weights are written over the old', async () => {
    const { inputs, feeds, results } = graphOf(
      [
        [45, 3],
        [4, 3, 5],
        [4, 1, 5],
        [5, 2],
      ],
      (x, first, bias, second) => T.mean(T.square(T.matmul(T.tanh(T.add(T.matmul(x, first), bias)), second))),
    )
    const weights = inputs.slice(1)
    const next = differentiate(results[0], weights).map((gradient, place) => T.sub(weights[place], gradient))
    const names = [...feeds.keys()].slice(1)
    const updates = Object.fromEntries(names.map((name, place) => [name, next[place]]))
    const executable = await scheduleInterpreter(target, () => {}).compile({
      precision: 'float64',
      outputs: {},
      updates,
    })
    feeds.forEach((data, name) => executable.write(name, data))
    const expected = new Map(feeds)
    for (let step = 0; step < 2; step++) {
      await executable.run()
      interpret(next, expected).forEach((data, place) => expected.set(names[place], data))
    }
    for (const name of names) expectClose(await executable.read(name), expected.get(name) as Float64Array, 1e-13, name)
  })
})
