// The papers' layers in plain JavaScript, read from a model's parameters. They share no code with the library.
import { total } from '../support/textbook.support.js'

export type Values = Record<string, unknown>
type Vector = readonly number[]
type Matrix = readonly Vector[]

export const dot = (first: Vector, second: Vector): number => total(first.map((value, place) => value * second[place]))

const transposed = (matrix: Matrix): number[][] => matrix[0].map((_, column) => matrix.map((row) => row[column]))
const times = (matrix: Matrix, vector: Vector): number[] => matrix.map((row) => dot(row, vector))
const product = (first: Matrix, second: Matrix): number[][] => first.map((row) => times(transposed(second), row))
const logDiagonal = (matrix: Matrix): number => total(matrix.map((row, place) => Math.log(Math.abs(row[place]))))

const cholesky = (matrix: Matrix): number[][] => {
  const lower = matrix.map((row) => row.map(() => 0))
  lower.forEach((row, i) => {
    for (let j = 0; j <= i; j++) {
      const rest = matrix[i][j] - dot(row, lower[j])
      row[j] = i === j ? Math.sqrt(rest) : rest / lower[j][j]
    }
  })
  return lower
}

/** (L·Lᵀ)⁻¹·b. */
const solved = (lower: Matrix, b: Vector): number[] => {
  const [half, whole, upper] = [b.map(() => 0), b.map(() => 0), transposed(lower)]
  b.forEach((value, i) => (half[i] = (value - dot(lower[i], half)) / lower[i][i]))
  for (let i = b.length - 1; i >= 0; i--) whole[i] = (half[i] - dot(upper[i], whole)) / upper[i][i]
  return whole
}

/** The values under one path, by the rest of their names. */
export const under = (values: Values, path: string): Values =>
  Object.fromEntries(
    Object.entries(values).flatMap(([name, value]) =>
      name.startsWith(`${path}.`) ? [[name.slice(path.length + 1), value]] : [],
    ),
  )

export interface Marginal {
  readonly mean: number
  readonly variance: number
}

export interface PlainLayer {
  /** For each output. */
  at(x: Vector): Marginal[]
  between(first: Vector, second: Vector, output: number): number
  readonly divergence: number
}

const weightsOf = ({ posteriorMean, posteriorFactor }: Values): { u: Vector; c: Matrix }[] =>
  (posteriorMean as Matrix).map((u, output) => {
    const entries = [...(posteriorFactor as Matrix)[output]]
    return { u, c: u.map((_, row) => [...entries.splice(0, row + 1), ...u.slice(row + 1).fill(0)]) }
  })

/** The frozen functions of a VIP layer on a constrained tanh network with these widths, as [functions, outputs]. */
export const networkFunctions =
  (layer: Values, widths: Vector) =>
  (x: Vector): Vector[] =>
    (layer.draws as Matrix).map((draws) => {
      const unused = [...draws]
      return widths.reduce((before: Vector, width, depth) => {
        const map = under(layer, `prior.network.layers[${2 * depth}]`) as Record<string, number>
        const input = depth === 0 ? before : before.map(Math.tanh)
        const weights = input.map(() => unused.splice(0, width).map((e) => map.weightMean + map.weightDeviation * e))
        const sums = times(transposed(weights), input)
        return unused.splice(0, width).map((e, unit) => sums[unit] + map.biasMean + map.biasDeviation * e)
      }, x)
    })

/** The mean m of some functions' values, and φ = (F − m)/√(S − 1). */
export const centred = (values: Vector): { m: number; phi: number[] } => {
  const m = total(values) / values.length
  return { m, phi: values.map((value) => (value - m) / Math.sqrt(values.length - 1)) }
}

export const vipLayer = (layer: Values, widths: Vector): PlainLayer => {
  const [q, functions] = [weightsOf(layer), networkFunctions(layer, widths)]
  const basis = (x: Vector, output: number) => centred(functions(x).map((values) => values[output] ?? values[0]))
  const spread = (x: Vector, output: number): number[] => times(transposed(q[output].c), basis(x, output).phi)
  const between: PlainLayer['between'] = (first, second, output) => dot(spread(first, output), spread(second, output))
  return {
    between,
    at: (x) =>
      q.map(({ u }, output) => {
        const { m, phi } = basis(x, output)
        return { mean: m + dot(phi, u), variance: between(x, x, output) }
      }),
    divergence: total(q.map(({ u, c }) => (dot(c.flat(), c.flat()) + dot(u, u) - u.length) / 2 - logDiagonal(c))),
  }
}

/** A sparse GP with an `rbf` kernel, not whitened: q is over the values at Z, which are chol(K) times the weights. */
export const sparseLayer = (layer: Values, jitter: number = 1e-6): PlainLayer => {
  const [z, variance] = [layer.inducingPoints as Matrix, layer['kernel.variance'] as number]
  const scales = [layer['kernel.lengthscale']].flat() as Vector
  const k = (first: Vector, second: Vector): number =>
    variance * Math.exp(-0.5 * total(first.map((value, d) => ((value - second[d]) / (scales[d] ?? scales[0])) ** 2)))
  const gram = z.map((first, i) => z.map((second, j) => k(first, second) * (i === j ? 1 + jitter : 1)))
  const lower = cholesky(gram)
  const q = weightsOf(layer).map(({ u, c }) => ({ u: times(lower, u), c: product(lower, c) }))
  const weighing = (x: Vector): number[] =>
    solved(
      lower,
      z.map((point) => k(point, x)),
    )
  const between: PlainLayer['between'] = (first, second, output) => {
    const [a, b, upper] = [weighing(first), weighing(second), transposed(q[output].c)]
    return k(first, second) - dot(a, times(gram, b)) + dot(times(upper, a), times(upper, b))
  }
  const form = (vector: Vector): number => dot(vector, solved(lower, vector))
  return {
    between,
    at: (x) => q.map(({ u }, output) => ({ mean: dot(weighing(x), u), variance: between(x, x, output) })),
    divergence: total(
      q.map(
        ({ u, c }) => (total(transposed(c).map(form)) + form(u) - z.length) / 2 + logDiagonal(lower) - logDiagonal(c),
      ),
    ),
  }
}

/** A layer with its skip and noise. */
export const innerLayer = ({ noise, projection }: Values, layer: PlainLayer): Omit<PlainLayer, 'between'> => ({
  divergence: layer.divergence,
  at: (x) =>
    layer.at(x).map(({ mean, variance }, output) => ({
      mean: mean + (projection ? dot((projection as Matrix)[output], x) : (x[output] ?? 0)),
      variance: variance + (typeof noise === 'number' ? noise : (noise as Vector)[output]),
    })),
})

/** E log N(y; f, noise). */
export const gaussianTerm = (y: number, { mean, variance }: Marginal, noise: number): number =>
  -0.5 * Math.log(2 * Math.PI * noise) - ((y - mean) ** 2 + variance) / (2 * noise)
