import { describe, expect, it } from 'vitest'
import { differentiate } from '../../../dsl/tensor/differentiate.js'
import * as T from '../../../dsl/tensor/index.js'
import { input, tensorOf } from '../../../dsl/tensor/node.js'
import { range } from '../../../dsl/tensor/shape.js'
import { cpu } from '../../../src/backends/cpu/index.js'
import { interpret } from '../../../src/backends/reference/interpret.js'
import { showPlan } from '../../../src/compiler/plan.js'
import { planFor } from '../../../src/compiler/planning.js'
import { simplify } from '../../../src/compiler/simplify.js'
import { cases, positiveDefinite } from './cases.support.js'
import { execute, expectAgreement, expectClose, graphOf, withGradients } from './harness.support.js'
import { scanCases } from './scan-cases.support.js'

const mapLists = (tree, apply) => (Array.isArray(tree) ? tree.map((item) => mapLists(item, apply)) : apply(tree))

/** What a scan means, on lists of tensors. */
const unrolled = (step, start, inputs, { reverse = false } = {}) => {
  const rows = range([inputs].flat()[0].shape[0])
  let state = mapLists(start, (x) => tensorOf('scan', x))
  if (rows.length === 0) return [state, T.zeros([0, ...state.shape])]
  const outputs = []
  for (const row of reverse ? rows.toReversed() : rows)
    [state, outputs[row]] = mapLists(
      step(
        state,
        mapLists(inputs, (x) => T.at(x, row)),
      ),
      (x) => tensorOf('scan', x),
    )
  const stack = (trees) =>
    Array.isArray(trees[0]) ? trees[0].map((_, place) => stack(trees.map((tree) => tree[place]))) : T.stack(trees)
  return [state, stack(outputs)]
}

describe('a scan equals its unrolled loop, in value and gradient', () => {
  it.each(Object.keys(scanCases(T.scan)))('%s', (name) => {
    const [actual, expected] = [T.scan, unrolled].map((scan) => {
      const { shapes, build } = scanCases(scan as typeof T.scan)[name]
      const graph = withGradients(graphOf(shapes, build))
      return interpret(graph.results, graph.feeds)
    })
    expect(actual.length).toBe(expected.length)
    // The two differ only in the order of some sums, of at most a few thousand terms near 1.
    expected.forEach((values, place) => expectClose(actual[place], values, 1e-11, `result ${place},`))
  })
})

describe('cpu() runs any step', () => {
  const asStep =
    (build) =>
    (...inputs) =>
      T.scan(
        (state, rows) => [state, [build(...rows)].flat()],
        0,
        inputs.map((x) => T.stack([x, T.mul(0.5, x)])),
      )[1]
  const others = Object.entries(cases).filter(([name]) => !/^scan|large|digamma/.test(name))

  it.each(others)('%s', (_, { shapes, build }) =>
    expectAgreement(cpu(), 'float64', withGradients(graphOf(shapes, asStep(build)))),
  )

  it('gives the same bits for any number of threads, over many jobs', async () => {
    const wander = (width) => (rows) =>
      T.scan((state, x) => [T.sin(T.add(T.sum(state), state, x)), null], T.zeros([width]), rows, { reverse: true })[0]
    const graph = graphOf([[9, 40_001]], (x) => T.vmap(wander(1))(x))
    const [one, two] = await Promise.all([1, 2].map((threads) => execute(cpu({ threads }), 'float64', graph)))
    expect(two).toEqual(one)
  })

  it('repeats calls of the matrix routines in a helper as on the calling thread', async () => {
    const step = (state, x) => [T.cholesky(T.add(positiveDefinite(state), T.square(x))), null]
    const outputs = { end: T.scan(step, T.eye(40), T.sin(T.iota(4000)))[0] }
    const ends = []
    for (const threads of [1, 2]) {
      const executable = await cpu({ threads }).compile({ precision: 'float64', outputs, updates: {} })
      // A program that was slow in its last run goes to a helper.
      for (let run = 0; run < threads ** 2; run++) ends.push((await executable.run(true)).end)
      executable.dispose()
    }
    expect(ends[0][0]).toBeGreaterThan(1)
    for (const end of ends) expect(end).toEqual(ends[0])
  })

  it.each([1, 300])('takes each row of a long scan once and in order, with a state of %i', async (width) => {
    const length = 2 ** 23 / (width === 1 ? 8 : 512) + 3
    const count = (reverse) =>
      T.scan(
        (next, row) => [T.add(next, T.mul(reverse ? -1 : 1, T.equal(next, row))), null],
        T.broadcast(reverse ? length - 1 : 0, [width]),
        T.iota(length),
        { reverse },
      )[0]
    const [up, down] = await execute(
      cpu(),
      'float64',
      graphOf([], () => [count(false), count(true)]),
    )
    expect([up[width - 1], down[0]]).toEqual([length, -1])
  })
})

describe('the plan of a scan', () => {
  const planOf = (length, width, withGradient) => {
    const rate = input('rate', [])
    const [end] = T.scan(
      (state, x) => [T.tanh(T.add(T.mul(rate, state), x)), T.exp(state)],
      T.zeros([width]),
      input('rows', [length]),
    )
    const value = T.sum(end)
    return planFor(
      simplify({
        precision: 'float64',
        outputs: { value: withGradient ? differentiate(value, [rate])[0] : value },
        updates: {},
      }),
    )
  }

  it.each([2, 500])('has as many lines for a million steps as for ten, with a state of %i', (width) => {
    const [short, long] = [10, 1e6].map((length) => showPlan(planOf(length, width, true)).split('\n').length)
    expect(long).toBe(short)
  })

  it('stores states only for a gradient, and no output that is unread', () => {
    const storesOf = (withGradient) =>
      planOf(10, 2, withGradient).steps.flatMap((step) => (step.kind === 'scan' ? step.stores.length : []))
    expect([storesOf(false), storesOf(true)]).toEqual([[0], [2, 0]])
  })

  it('has no work for the zeros and ones of a matrix', () => {
    const shift = T.stack([T.constant([0, 1]), T.stack([input('rate', []), T.constant(0)])])
    const [state] = T.scan((last) => [T.matmul(shift, last), null], input('start', [2]), T.iota(10))
    const plan = showPlan(planFor(simplify({ precision: 'float64', outputs: { state }, updates: {} })))
    expect(plan.match(/= (mul|add)/g)).toEqual(['= mul'])
  })
})
