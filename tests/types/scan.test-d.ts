import { Tensor } from '../../src/index.js'

const rows = Tensor.iota(3)

export const sums: [Tensor, Tensor] = Tensor.scan((total, x) => [Tensor.add(total, x), total], 0, rows)

const [state, outputs] = Tensor.scan(
  ({ mean, count }, [x, weight]) => [
    { mean: Tensor.add(mean, Tensor.mul(x, weight)), count: 1 },
    { mean, count, one: 1 },
  ],
  { mean: Tensor.zeros([]), count: 0 },
  [rows, rows],
)
export const parts: Tensor[] = [state.count, state.mean, outputs.mean, outputs.one]
export const nothing: null = Tensor.scan((x) => [x, null], 0, rows)[1]

// @ts-expect-error The next state lacks a part of the start.
Tensor.scan(({ mean }) => [{ mean }, null], { mean: 0, count: 0 }, rows)
// @ts-expect-error A step returns a pair.
Tensor.scan((x) => x, 0, rows)
