// Every built-in kernel and combinator beside its formula from the manual.
import { pipe } from 'fp-ts/lib/function.js'
import { Kernel, Network, Param, Tensor } from 'stochos'
import { dot, type Matrix, type Point, tabulate, total, transposed } from './arithmetic.support.js'
import type { Params, Values } from './situations.support.js'

type Formula = (x: Point, y: Point, outputs: readonly [number, number]) => number

export interface Specimen {
  readonly name: string
  /** It depends on x − x′ alone. */
  readonly stationary: boolean
  readonly kernel: (params: Params, columns: number) => Kernel<number>
  readonly formula: (values: Values) => Formula
}

/** The matrix of a formula, by point and then by output. */
export const matrixOf = (formula: Formula, outputs: number, x: Matrix, x2: Matrix = x): number[][] => {
  const spread = (points: Matrix) =>
    points.flatMap((point) => Array.from({ length: outputs }, (_, output) => ({ point, output })))
  return tabulate(
    (first, second) => formula(first.point, second.point, [first.output, second.output]),
    spread(x),
    spread(x2),
  )
}

type OneOrEach = number | readonly number[]
const entry = (value: OneOrEach, column: number): number => (typeof value === 'number' ? value : value[column])

const radius = (x: Point, y: Point, lengthscale: OneOrEach): number =>
  Math.hypot(...x.map((value, column) => (value - y[column]) / entry(lengthscale, column)))

const profiles = {
  rbf: (r: number) => Math.exp(-(r ** 2) / 2),
  matern12: (r: number) => Math.exp(-r),
  matern32: (r: number) => (1 + Math.sqrt(3) * r) * Math.exp(-Math.sqrt(3) * r),
  matern52: (r: number) => (1 + Math.sqrt(5) * r + (5 * r ** 2) / 3) * Math.exp(-Math.sqrt(5) * r),
}

const radial = (name: keyof typeof profiles): Specimen => ({
  name,
  stationary: true,
  kernel: ({ variance, lengthscale }) => Kernel[name]({ variance, lengthscale }),
  formula:
    ({ variance, lengthscale }) =>
    (x, y) =>
      variance * profiles[name](radius(x, y, lengthscale)),
})

const periodic: Specimen = {
  name: 'periodic',
  stationary: true,
  kernel: ({ variance, lengthscale, period }) => Kernel.periodic({ variance, lengthscale, period }),
  formula:
    ({ variance, lengthscale, period }) =>
    (x, y) => {
      const terms = x.map(
        (value, column) =>
          Math.sin((Math.PI * (value - y[column])) / entry(period, column)) / entry(lengthscale, column),
      )
      return variance * Math.exp(-2 * dot(terms, terms))
    },
}

const productOver = (x: Point, factor: (value: number, column: number) => number): number =>
  x.reduce((product, value, column) => product * factor(value, column), 1)

/** The origin lies between two quarters, so no point is at its kink. */
const motion = (name: 'brownian' | 'integratedBrownian', ofTimes: (s: number, t: number) => number): Specimen => ({
  name,
  stationary: false,
  kernel: ({ variance }) => Kernel[name]({ variance, origin: Param.fixed(-0.625) }),
  formula:
    ({ variance }) =>
    (x, y) =>
      variance *
      productOver(x, (value, column) => {
        const times = [value, y[column]].map((time) => Math.max(0, time + 0.625))
        return ofTimes(Math.min(...times), Math.max(...times))
      }),
})

const oscillator: Specimen = {
  name: 'oscillator',
  stationary: true,
  kernel: ({ variance, period, alpha }) => Kernel.oscillator({ variance, period, damping: alpha }),
  formula:
    ({ variance, period, alpha: damping }) =>
    (x, y) =>
      variance *
      productOver(x, (value, column) => {
        const phase = (2 * Math.PI * Math.abs(value - y[column])) / entry(period, column)
        const rate = Math.sqrt(Math.abs(1 - damping ** 2))
        const [even, odd] = damping < 1 ? [Math.cos, Math.sin] : [Math.cosh, Math.sinh]
        return (
          Math.exp(-damping * phase) * (even(rate * phase) + damping * (rate > 0 ? odd(rate * phase) / rate : phase))
        )
      }),
}

/** The chord comes from the haversine formula. */
const sphere: Specimen = {
  name: 'sphere',
  stationary: false,
  kernel: ({ variance, alpha }, columns) =>
    pipe(Kernel.sphere({ variance, lengthscale: alpha }), Kernel.select([0, columns - 1])),
  formula:
    ({ variance, alpha }) =>
    (x, y) => {
      const degree = Math.PI / 180
      const haversine = (column: number): number => Math.sin(((x[column] - y[column]) * degree) / 2) ** 2
      const ofArc = haversine(0) + Math.cos(x[0] * degree) * Math.cos(y[0] * degree) * haversine(x.length - 1)
      return variance * profiles.matern32((2 * Math.sqrt(ofArc)) / degree / alpha)
    },
}

const linear: Specimen = {
  name: 'linear',
  stationary: false,
  kernel: ({ slopeVariance }) => Kernel.linear({ variance: slopeVariance }),
  formula:
    ({ slopeVariance }) =>
    (x, y) =>
      total(x.map((value, column) => entry(slopeVariance, column) * value * y[column])),
}

const polynomial = (degree: number): Specimen => ({
  name: `polynomial of degree ${degree}`,
  stationary: false,
  kernel: ({ variance, offset }) => Kernel.polynomial({ variance, offset, degree }),
  formula:
    ({ variance, offset }) =>
    (x, y) =>
      variance * (dot(x, y) + offset) ** degree,
})

/** The points are quarters, so four times them are labels. */
const categorical: Specimen = {
  name: 'categorical',
  stationary: false,
  kernel: ({ variance, lengthscale }) =>
    Kernel.warp((point) => Tensor.mul(4, point))(Kernel.categorical({ variance, lengthscale })),
  formula:
    ({ variance, lengthscale }) =>
    (x, y) => {
      const lengthscales = x.map((_, column) => (Array.isArray(lengthscale) ? lengthscale[column] : lengthscale))
      return variance * Math.exp(-total(x.map((value, column) => (value === y[column] ? 0 : 1 / lengthscales[column]))))
    },
}

const white: Specimen = {
  name: 'white',
  stationary: true,
  kernel: ({ variance }) => Kernel.white({ variance }),
  formula:
    ({ variance }) =>
    (x, y, [first, second]) =>
      first === second && x.every((value, column) => value === y[column]) ? variance : 0,
}

const arcCosine = (order: 0 | 1 | 2): Specimen => ({
  name: `arcCosine of order ${order}`,
  stationary: false,
  kernel: ({ variance, lengthscale, offset }) => Kernel.arcCosine({ variance, lengthscale, bias: offset, order }),
  formula:
    ({ variance, lengthscale, offset }) =>
    (x, y) => {
      const [u, v] = [x, y].map((point) => [
        ...point.map((value, column) => value / entry(lengthscale, column)),
        Math.sqrt(offset),
      ])
      // Lagrange's identity gives ‖u‖‖v‖·sin θ, since acos would lose half the digits near θ = 0.
      const area = Math.hypot(...u.flatMap((_, i) => u.slice(0, i).map((_, j) => u[i] * v[j] - u[j] * v[i])))
      const angle = Math.atan2(area, dot(u, v))
      const [sin, cos, rest] = [Math.sin(angle), Math.cos(angle), Math.PI - angle]
      const angular = [rest, sin + rest * cos, 3 * sin * cos + rest * (1 + 2 * cos ** 2)][order]
      return (variance * (Math.hypot(...u) * Math.hypot(...v)) ** order * angular) / Math.PI
    },
})

const [rbf, matern12, matern32] = [radial('rbf'), radial('matern12'), radial('matern32')]

const joined = (name: 'sum' | 'product', ...parts: Specimen[]): Specimen => ({
  name: `${name} of ${parts.map((part) => part.name).join(', ')}`,
  stationary: parts.every((part) => part.stationary),
  kernel: (params, columns) => Kernel[name](...parts.map((part) => part.kernel(params, columns))),
  formula: (values) => (x, y, outputs) =>
    parts
      .map((part) => part.formula(values)(x, y, outputs))
      .reduce((first, second) => (name === 'sum' ? first + second : first * second)),
})

const changing = (
  name: string,
  options: (params: Params, columns: number) => Parameters<typeof Kernel.changePoint>[2],
  share: (values: Values, point: Point) => number,
  before: Specimen = rbf,
): Specimen => ({
  name,
  stationary: false,
  kernel: (params, columns) =>
    Kernel.changePoint(before.kernel(params, columns), periodic.kernel(params, columns), options(params, columns)),
  formula: (values) => (x, y, outputs) => {
    const [s, t] = [share(values, x), share(values, y)]
    return (1 - s) * (1 - t) * before.formula(values)(x, y, outputs) + s * t * periodic.formula(values)(x, y, outputs)
  },
})

const logistic = (value: number): number => 1 / (1 + Math.exp(-value))

const deep = (activation: 'tanh' | 'relu'): Specimen => ({
  name: `warp by a network with ${activation}`,
  stationary: false,
  kernel: ({ weights, bias, pair }) => {
    // Pre-activations are multiples of 1/400, so the lift keeps them clear of the kink of relu.
    const lift = Network.fromFunction((point) => Tensor.add(point, 1 / 800))
    const network = Network.compose(Network.affine({ outputs: 2, weights, bias }), lift, Network[activation]())
    return pipe(Kernel.matern32({ lengthscale: pair }), Kernel.warp(network))
  },
  formula:
    ({ weights, bias, pair }) =>
    (x, y) => {
      const activate = activation === 'tanh' ? Math.tanh : (value: number) => Math.max(0, value)
      const features = (point: Point) =>
        transposed(weights).map((column, unit) => activate(dot(point, column) + bias[unit] + 1 / 800))
      return profiles.matern32(radius(features(x), features(y), pair))
    },
})

const coregionalized = (rank: 0 | 3): Specimen => ({
  name: `coregionalize of rank ${rank}`,
  stationary: true,
  kernel: (params, columns) =>
    Kernel.coregionalize<number>({
      outputs: 2,
      rank,
      variance: params.pair,
      ...(rank > 0 && { mixing: params.mixing }),
    })(matern32.kernel(params, columns)),
  formula:
    (values) =>
    (x, y, [a, b]) => {
      const shared = rank > 0 ? dot(values.mixing[a], values.mixing[b]) : 0
      return (shared + (a === b ? values.pair[a] : 0)) * matern32.formula(values)(x, y, [a, b])
    },
})

export const specimens: readonly Specimen[] = [
  rbf,
  matern12,
  matern32,
  radial('matern52'),
  {
    name: 'rationalQuadratic',
    stationary: true,
    kernel: ({ variance, lengthscale, alpha }) => Kernel.rationalQuadratic({ variance, lengthscale, alpha }),
    formula:
      ({ variance, lengthscale, alpha }) =>
      (x, y) =>
        variance * (1 + radius(x, y, lengthscale) ** 2 / (2 * alpha)) ** -alpha,
  },
  periodic,
  linear,
  ...[1, 2, 3].map(polynomial),
  {
    name: 'constant',
    stationary: true,
    kernel: ({ variance }) => Kernel.constant({ variance }),
    formula:
      ({ variance }) =>
      () =>
        variance,
  },
  white,
  categorical,
  motion('brownian', (s) => s),
  motion('integratedBrownian', (s, t) => (s ** 2 * (3 * t - s)) / 6),
  oscillator,
  sphere,
  {
    name: 'spectralMixture',
    stationary: true,
    kernel: ({ frequencies, pair, lengthscales }) =>
      Kernel.spectralMixture({ frequency: frequencies, variance: pair, lengthscale: lengthscales }),
    formula:
      ({ frequencies, pair, lengthscales }) =>
      (x, y) =>
        total(
          pair.map((variance, part) => {
            const cycles = total(x.map((value, column) => entry(frequencies[part], column) * (value - y[column])))
            return variance * profiles.rbf(radius(x, y, lengthscales[part])) * Math.cos(2 * Math.PI * cycles)
          }),
        ),
  },
  arcCosine(0),
  arcCosine(1),
  arcCosine(2),
  joined('sum', rbf, periodic, linear),
  joined('product', matern12, periodic, rbf),
  {
    name: 'scale',
    stationary: true,
    kernel: (params, columns) => Kernel.scale(params.alpha)(rbf.kernel(params, columns)),
    formula: (values) => (x, y, outputs) => values.alpha * rbf.formula(values)(x, y, outputs),
  },
  {
    name: 'select',
    stationary: true,
    kernel: ({ pair }, columns) => pipe(Kernel.rbf({ lengthscale: pair }), Kernel.select([columns - 1, 0])),
    formula:
      ({ pair }) =>
      (x, y) =>
        profiles.rbf(radius([x[x.length - 1], x[0]], [y[y.length - 1], y[0]], pair)),
  },
  {
    name: 'warp by a function',
    stationary: false,
    kernel: (params, columns) => pipe(matern12.kernel(params, columns), Kernel.warp(Tensor.exp)),
    formula: (values) => (x, y, outputs) => matern12.formula(values)(x.map(Math.exp), y.map(Math.exp), outputs),
  },
  deep('tanh'),
  deep('relu'),
  changing(
    'changePoint along the last column',
    ({ location, width }, columns) => ({ location, width, column: columns - 1 }),
    ({ location, width }, point) => logistic((point[point.length - 1] - location) / width),
  ),
  changing(
    'abrupt changePoint',
    () => ({ location: Param.fixed(0.25), width: Param.fixed(0) }),
    (_, [first]) => Number(first >= 0.25),
  ),
  coregionalized(0),
  coregionalized(3),
  joined('sum', coregionalized(3), coregionalized(0), periodic, white),
  changing(
    'changePoint with two outputs',
    ({ location }) => ({ location, width: Param.fixed(1) }),
    ({ location }, [first]) => logistic(first - location),
    coregionalized(3),
  ),
]
