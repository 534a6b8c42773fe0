import * as T from './tensor/index.js'
import type { Tensor } from './tensor/node.js'

/** Places at which a process is asked for its values. */
export interface Points {
  /** [rows, columns] */
  readonly x: Tensor
  /** [rows]: the one output that each row stands for. Without it, each row stands for every output. */
  readonly output?: Tensor
  /** [rows]: the column along which each row stands for a slope, or −1 for a value. Only for a process that `takesDerivatives`. */
  readonly derivative?: Tensor
}

/** Points with what was observed there. Values are flat: by row, and then by output. */
export interface Observations extends Points {
  readonly y: Tensor
  /** [rows]: 0 in rows that are only padding, else 1. */
  readonly mask?: Tensor
  /** Noise variances that came with the data, where `known` is 1. */
  readonly noise?: { readonly variance: Tensor; readonly known: Tensor }
  /** [rows]: a multiplier, above 0, of each row's log-likelihood. */
  readonly weights?: Tensor
  /** Shaped like `y`: the trials whose successes it counts, in place of the likelihood's own number. */
  readonly trials?: Tensor
}

/** Points whose rows each stand for one value. */
export interface Located extends Points {
  readonly output: Tensor
}

/** One row for each value, in the order of the flat values. */
export const onePerValue = ({ x, output, derivative }: Points, outputs: number): Located => {
  if (output) return { x, output, ...(derivative && { derivative }) }
  const [rows, columns] = x.shape
  return {
    x: T.reshape(T.broadcast(T.expandDims(x, 1), [rows, outputs, columns]), [rows * outputs, columns]),
    output: T.reshape(T.broadcast(T.iota(outputs), [rows, outputs]), [rows * outputs]),
    ...(derivative && {
      derivative: T.reshape(T.broadcast(T.expandDims(derivative, 1), [rows, outputs]), [rows * outputs]),
    }),
  }
}

/** What a row stands for, of a function of its point: the value, or the slope along the column `derivative`. */
export const valueOrSlope = (f: (x: Tensor) => Tensor, x: Tensor, derivative: Tensor | undefined): Tensor =>
  derivative ? T.where(T.less(derivative, 0), f(x), T.dot(T.equal(T.iota(x.shape[0]), derivative), T.grad(f)(x))) : f(x)

/** What each row stands for, of a function of its point and its output. */
export const atEachRow = (f: (x: Tensor, output: Tensor) => Tensor, points: Located): Tensor =>
  mapRows(({ x, output, derivative }) => valueOrSlope((point) => f(point, output), x, derivative), points)

/** Maps over the rows. Each of a row's tensors has lost the first axis. */
export const mapRows = (apply: (row: Located) => Tensor, { x, output, derivative }: Located): Tensor =>
  derivative
    ? T.vmap((x, output, derivative) => apply({ x, output, derivative }))(x, output, derivative)
    : T.vmap((x, output) => apply({ x, output }))(x, output)

/** From a first axis with every output of every row, the entries that the points stand for. */
export const pickOutputs = ({ x, output }: Points, values: Tensor): Tensor => {
  const [rows] = x.shape
  return output ? T.gather(values, T.add(T.mul(T.iota(rows), values.shape[0] / rows), output)) : values
}

const forEachValue = (byRow: Tensor, y: Tensor): Tensor =>
  T.reshape(T.broadcast(T.expandDims(byRow, 1), [byRow.shape[0], y.shape[0] / byRow.shape[0]]), y.shape)

/** The mask of the rows, for each of their flat observations. */
export const valueMask = ({ mask, y }: Observations): Tensor | undefined => mask && forEachValue(mask, y)

/** The weights of the rows, for each of their flat observations. */
export const valueWeights = ({ weights, y }: Observations): Tensor | undefined => weights && forEachValue(weights, y)

/** As a function of f, N(y; f, σ²)^w is a multiple of N(y; f, σ²/w). This is σ²/w. */
export const weightedNoise = (noise: Tensor, data: Observations): Tensor => {
  const weights = valueWeights(data)
  return weights ? T.div(noise, weights) : noise
}

export const maskedSum = (terms: Tensor, mask: Tensor | undefined): Tensor =>
  T.sum(mask ? T.where(mask, terms, 0) : terms)

/** The labels that some inputs stand for. Rounding keeps an inducing point on its label whatever the optimiser's units do to its last bits. */
export const labelOf = (point: Tensor): Tensor => T.floor(T.add(point, 0.5))

/** Σ weight·term over the flat observations that are no padding. */
export const weightedSum = (terms: Tensor, data: Observations): Tensor => {
  const weights = valueWeights(data)
  return maskedSum(weights ? T.mul(weights, terms) : terms, valueMask(data))
}
