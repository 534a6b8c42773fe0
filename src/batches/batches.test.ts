import { expect, it } from 'vitest'
import { threefry } from '../../dsl/threefry.js'
import { range } from '../../dsl/tensor/shape.js'
import {
  cpu,
  type Data,
  fit,
  Kernel,
  Likelihood,
  type Model,
  model,
  Models,
  Optimizer,
  Process,
  run,
  Tasks,
} from '../index.js'
import { loadVectorWords } from './vector-words.js'

// A session knows a long array by its identity, unless it is marked as one that is filled again. These batches are long.
const x = range(2500).map((row) => 5 + 3 * Math.sin(row * row))
const y = x.map((value, row) => 10 * Math.cos(value) + Math.sin(row))
const part = (start: number, end: number) => ({ x: x.slice(start, end), y: y.slice(start, end) })

const kernel = Kernel.matern12({ lengthscale: 1, variance: 1 })
const standardized = (process: Process): Model =>
  model(process, Likelihood.gaussian({ variance: 0.3 }), { standardize: true })
const tasks = Tasks.from(
  range(60).map((task) => ({ context: part(40 * task, 40 * task + 20), target: part(40 * task + 20, 41 * task + 21) })),
)

it.each<[string, Model, Data | Tasks, number[]]>([
  ['gathered rows', standardized(Process.sparse(kernel, { inducing: [[4], [5]] })), { x, y }, [1100, 1100, 300]],
  ['row numbers', standardized(Process.nearest(kernel, { neighbours: 2 })), { x, y }, [1100, 1100, 300]],
  ['tasks', Models.cnp({ inputs: 1, width: 4 }), tasks, [25, 25, 10]],
])('the batches of one pass, as %s, give the objective of all the data', async (_, subject, data, sizes) => {
  const total = sizes.reduce((sum, size) => sum + size)
  const options = { optimizer: Optimizer.adam({ schedule: () => 0 }), steps: 2, precision: 'float64' } as const
  const [inBatches, whole] = await Promise.all(
    [sizes[0], total].map((batchSize) => run(fit(subject, data, { ...options, batchSize }))),
  )
  const mean = sizes.reduce((sum, size, step) => sum + (size / total) * inBatches.history[step], 0)
  expect(mean / whole.history[0]).toBeCloseTo(1, 12)
})

it('a backend that holds the data gets the same large batches, pass after pass', async () => {
  const subject = standardized(Process.sparse(kernel, { inducing: [[4], [5]] }))
  const [held, gathered] = await Promise.all(
    [{ ...cpu(), roomForData: async () => Infinity }, cpu()].map((backend) =>
      run(fit(subject, { x, y }, { backend, optimizer: Optimizer.adam(), steps: 6, batchSize: 1100 })),
    ),
  )
  expect(held.history.length).toBe(7)
  held.history.forEach((value, step) => expect(value / gathered.history[step]).toBeCloseTo(1, 10))
})

// The last stream has the bits of a signalling NaN, which a load of floats must keep.
it.each([0, 2 ** 32 - 1, 0x7f800001])('vectors give the words of a shuffle for stream %i', async (stream) => {
  const words = new Uint32Array(9001)
  ;(await loadVectorWords())?.(words, 12345, stream)
  expect(words).toEqual(words.map((_, place) => threefry(12345, stream, -1, place)))
})
