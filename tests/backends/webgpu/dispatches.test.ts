import { expect, it } from 'vitest'
import * as T from '../../../dsl/tensor/index.js'
import { input } from '../../../dsl/tensor/node.js'
import { place } from '../../../src/backends/webgpu/place.js'
import { print } from '../../../src/backends/webgpu/print.js'
import { cpu, Optimizer } from '../../../src/index.js'
import { gpuWorkloads } from '../../../bench/workloads.js'
import { wide } from '../scans.support.js'

it.each([
  ['dknp', 65],
  ['dvip', 65],
  ['gp', 600],
])('plans a step of %s on webgpu() in at most %i dispatches', async (name, most) => {
  const { size, rate, make } = gpuWorkloads[name]
  let dispatches = Infinity
  const compile = async (program) => {
    if (Object.keys(program.updates).length === 0) return cpu().compile(program)
    dispatches = [...print(place(program, 2 ** 31)).submissions()].flatMap((some) => some.dispatches).length
    throw new Error('planned')
  }
  const backend = { role: 'backend', name: 'planner', precision: 'float32', roomForData: async () => 2 ** 29, compile }
  const fitting = make(size).fit({ backend: backend as never, optimizer: Optimizer.adam({ rate }), steps: 1 })
  await expect(fitting).rejects.toThrow('planned')
  expect(dispatches).toBeLessThanOrEqual(most)
})

it.each([1, wide])('has the same shaders for any length of a scan of %i numbers, in short submissions', (width) => {
  const [short, long] = [1e5, 2e6].map((length) => {
    const [last] = T.scan((state, row) => [T.tanh(T.add(state, row)), null], T.zeros([width]), input('rows', [length]))
    return print(place({ precision: 'float32', outputs: { last }, updates: {} }, 2 ** 31))
  })
  expect(long.dispatches.map(({ code }) => code)).toEqual(short.dispatches.map(({ code }) => code))
  const [first] = long.submissions()
  expect(first.isLast).toBe(false)
})
