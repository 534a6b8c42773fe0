// The associative form of the filter and the smoother (Särkkä and García-Fernández, 2021), in blocks of rows. Each block is
// summarised as a function of the state at its edge, all blocks at once, and one short scan then joins the summaries.
// For n rows, the longest chain of steps is about 3√n.
import { epsilonInput } from '../tensor/factorize.js'
import * as T from '../tensor/index.js'
import { input, type Tensor } from '../tensor/node.js'
import { mapTensors, vmapTree } from '../tensor/vmap.js'
import { countOf, type Row } from './rows.js'
import * as State from './state.js'
import type { System } from './system.js'

/** With fewer rows, the blocks would save less time than their longer program takes to compile. */
const leastRows = 2 ** 10

/** The rows of a block, as a multiple of `unit`. Undefined where the rows are better taken in turn. */
export const blockLength = ({ parallel }: System, rows: Row, unit: number = 1): number | undefined =>
  parallel && countOf(rows) >= leastRows ? unit * Math.ceil(Math.sqrt(countOf(rows)) / unit) : undefined

/** A vector and a symmetric matrix over the state: the filter's m and P, or the smoother's λ and Λ. */
export type Moments = readonly [State.Vector, State.Symmetric]

/** The same, as [size] and [size, size]. */
type Dense = readonly [vector: Tensor, matrix: Tensor]

const denseOf = ([vector, matrix]: Moments): Dense => [T.concat(vector), State.denseMatrix(matrix)]

const momentsOf = (system: System, [vector, matrix]: Dense): Moments => {
  const { copies } = system
  const blocks = State.unpacked(matrix, copies).map((rows) => State.unpacked(T.transpose(rows), copies))
  return [State.unpacked(vector, copies), State.symmetricOf(system, (row, column) => T.transpose(blocks[row][column]))]
}

/** A block takes the moments (z, 0) at one edge to (z·slopes + offset, spread) at the other. */
interface Propagator {
  readonly slopes: Tensor
  readonly offset: Tensor
  readonly spread: Tensor
}

/**
 * A pass over a block is linear in its first vector and its data, so it is run from each unit vector with the data times 0,
 * and last from 0 with the data times 1. `outputs` has what each of those passes gave beside its moments.
 */
const propagatorOf = <Outputs>(
  system: System,
  pass: (first: Moments, share: Tensor) => readonly [Moments, Outputs],
): { propagator: Propagator; outputs: Outputs } => {
  const size = State.sizeOf(system)
  const { last, outputs } = vmapTree(
    (unit: Tensor) => {
      const first = [State.unpacked(unit, system.copies), State.symmetricOf(system, () => 0)] as const
      const [moments, outputs] = pass(first, T.at(unit, size))
      return { last: denseOf(moments), outputs }
    },
    T.eye(size + 1),
  )
  const [vectors, matrices] = last
  return {
    propagator: { slopes: T.slice(vectors, 0, size), offset: T.at(vectors, size), spread: T.at(matrices, size) },
    outputs,
  }
}

const through = ({ slopes, offset, spread }: Propagator, [vector, matrix]: Dense): Dense => [
  T.add(T.matmul(vector, slopes), offset),
  T.add(T.matmul(T.transpose(slopes), T.matmul(matrix, slopes)), spread),
]

/** The rows of a block have the log-density −½·zᵀJz − gᵀz, plus a constant, given the state z before it. */
interface Evidence {
  /** J */
  readonly precision: Tensor
  /** g */
  readonly slope: Tensor
}

/** The Cholesky factor, or NaN if there is none, which the guard on the rows' variances answers with jitter. */
const factorOf = (matrix: Tensor): Tensor => {
  const factor = T.cholesky(matrix)
  return T.where(T.less(0, T.min(T.diagonal(factor))), factor, NaN)
}

/**
 * The state given a block too. With P = LLᵀ, its covariance is P′ = L·(I + LᵀJL)⁻¹·Lᵀ, and its mean m − P′·(Jm + g).
 * J may be singular. So may P, whose diagonal therefore grows by its rounding error, or stands at 1 for the factor if it is 0.
 */
const givenBlock = ([mean, covariance]: Dense, { precision, slope }: Evidence): Dense => {
  const [size] = mean.shape
  const variances = T.stopGradient(T.diagonal(covariance))
  const varies = T.less(0, variances)
  const nugget = T.where(varies, T.mul(size, input(epsilonInput, []), variances), 1)
  const root = T.mul(factorOf(T.add(covariance, T.diagonalMatrix(nugget))), varies)
  const inner = T.add(T.eye(size), T.matmul(T.transpose(root), T.matmul(precision, root)))
  const half = T.solveTriangular(factorOf(inner), T.transpose(root))
  const posterior = T.matmul(T.transpose(half), half)
  return [T.sub(mean, T.matmul(posterior, T.add(T.matmul(precision, mean), slope))), posterior]
}

/** The filter over one block, from the moments at a time: its last moments, and each row's error with its variance. */
export type Forward = (
  time: Tensor,
  first: Moments,
  rows: Row,
) => readonly [Moments, { error: Tensor; variance: Tensor }]

/** For rows as [blocks, length], the time and the filter's moments before each block, from those before the first. */
export const beforeBlocks = (
  system: System,
  start: Tensor,
  first: Moments,
  blocks: Row,
  forward: Forward,
): { time: Tensor; moments: Moments } => {
  const [count, length] = blocks.time.shape
  const time = T.concat([T.expandDims(start, 0), T.slice(T.at(blocks.time, length - 1, 1), 0, count - 1)])
  const summarize = ([from, rows]: readonly [Tensor, Row]): Propagator & Evidence => {
    const { propagator, outputs } = propagatorOf(system, (moments, share) =>
      forward(from, moments, { ...rows, value: T.mul(share, rows.value) }),
    )
    const [size] = propagator.offset.shape
    const { error, variance } = mapTensors(outputs, (field) => T.at(field, size))
    const ofUnits = T.slice(outputs.error, 0, size)
    const weighted = T.mul(ofUnits, T.where(T.less(0, variance), T.div(rows.mask, variance), NaN))
    return { ...propagator, precision: T.matmul(weighted, T.transpose(ofUnits)), slope: T.matmul(weighted, error) }
  }
  const [, before] = T.scan(
    (state: Dense, summary: Propagator & Evidence): [Dense, Dense] => [
      through(summary, givenBlock(state, summary)),
      state,
    ],
    denseOf(first),
    vmapTree(summarize, [time, blocks] as const),
  )
  return { time, moments: vmapTree((dense: Dense) => momentsOf(system, dense), before) }
}

/** The smoother's moments after each of some blocks. `backward` takes them through one block, with its errors times `share`. */
export const afterBlocks = <Block>(
  system: System,
  blocks: Block,
  backward: (last: Moments, block: Block, share: Tensor) => Moments,
): Moments => {
  const propagators = vmapTree(
    (block: Block) => propagatorOf(system, (moments, share) => [backward(moments, block, share), null]).propagator,
    blocks,
  )
  const [, after] = T.scan(
    (state: Dense, propagator: Propagator): [Dense, Dense] => [through(propagator, state), state],
    denseOf([State.zeroVector(system), State.symmetricOf(system, () => 0)]),
    propagators,
    { reverse: true },
  )
  return vmapTree((dense: Dense) => momentsOf(system, dense), after)
}
