import { describe, it } from 'vitest'
import { Implicit, Network, run, sample, Tensor } from '../../src/index.js'
import { expectClose } from '../support/expectations.support.js'
import { average, total } from '../support/textbook.support.js'
import { dot } from './formulas.support.js'
import { interpreted, normalRows } from './models.support.js'

const upTo = (count: number): number[] => Array.from({ length: count }, (_, place) => place)

/** The network's features at each point, which must have this shape, are compared through one random projection. */
const expectFeatures = async (network: Network, x: number[][], shape: number[], plain: (x: number[]) => number[]) => {
  const [direction] = normalRows(1, plain(x[0]).length, 'direction')
  const projection = Network.fromFunction((features) => {
    expectClose(features.shape, shape)
    return Tensor.dot(Tensor.reshape(features, [direction.length]), Tensor.constant(direction))
  })
  const [found] = await run(sample(Implicit.fromNetwork(Network.compose(network, projection)), x, interpreted))
  expectClose(
    found,
    x.map((point) => dot(plain(point), direction)),
  )
}

describe('dense networks', () => {
  const [weights, [bias]] = [normalRows(2, 3, 'weights'), normalRows(1, 3, 'bias')]

  it.each([
    ['tanh', Math.tanh],
    ['relu', (value: number) => Math.max(0, value)],
    ['sigmoid', (value: number) => 1 / (1 + Math.exp(-value))],
    ['softplus', (value: number) => Math.log(1 + Math.exp(value))],
  ] as const)('apply an affine map and then %s', (name, activation) =>
    expectFeatures(
      Network.compose(Network.affine({ outputs: 3, weights, bias }), Network[name]()),
      normalRows(4, 2, 'points'),
      [3],
      ([first, second]) => bias.map((b, unit) => activation(b + first * weights[0][unit] + second * weights[1][unit])),
    ),
  )
})

describe('on images of 5 × 7 pixels with two channels', () => {
  const [height, width, channels] = [5, 7, 2]
  const [image, images] = [Network.image({ height, width, channels }), normalRows(2, 70, 'images')]
  const pixel = (x: number[], row: number, column: number, channel: number): number =>
    row < 0 || row >= height || column < 0 || column >= width ? 0 : x[(row * width + column) * channels + channel]
  const everywhere = ([rows, columns, depth]: number[], value: (...place: number[]) => number): number[] =>
    upTo(rows).flatMap((row) => upTo(columns).flatMap((column) => upTo(depth).map((own) => value(row, column, own))))

  it.each([
    [3, 1, 0, [3, 5, 3]],
    [2, 2, 0, [2, 3, 3]],
    [3, 2, 1, [3, 4, 3]],
    [1, 3, 2, [3, 4, 3]],
    [5, 1, 0, [1, 3, 3]],
  ])('a convolution of size %d, stride %d and padding %d equals plain loops', (size, stride, padding, shape) => {
    const weights = upTo(size).map((i) => upTo(size).map((j) => normalRows(channels, 3, `weights ${i} ${j}`)))
    const bias = [0.1, -0.2, 0.3]
    const convolution = Network.convolution({ channels: 3, size, stride, padding, weights, bias })
    return expectFeatures(Network.compose(image, convolution), images, shape, (x) =>
      everywhere(shape, (row, column, filter) => {
        const term = (i: number, j: number, channel: number): number =>
          weights[i][j][channel][filter] * pixel(x, row * stride + i - padding, column * stride + j - padding, channel)
        return bias[filter] + total(everywhere([size, size, channels], term))
      }),
    )
  })

  it.each([
    ['max', 2, [2, 3, 2]],
    ['mean', 2, [2, 3, 2]],
    ['max', 3, [1, 2, 2]],
  ] as const)('%s pooling of size %d equals plain loops', (by, size, shape) =>
    expectFeatures(Network.compose(image, Network.pooling({ by, size })), images, [...shape], (x) =>
      everywhere([...shape], (row, column, channel) => {
        const block = everywhere([size, size, 1], (i, j) => pixel(x, row * size + i, column * size + j, channel))
        return by === 'max' ? Math.max(...block) : average(block)
      }),
    ),
  )
})
