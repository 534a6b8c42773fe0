// A state-space form writes a Gaussian process as f(t) = loading(t)·z(t), where the state z is a Markov process.
// For s ≤ t, k(s, t) = loading(t)ᵀ·transition(s, t)·covariance(s)·loading(s). A sum of kernels is a list of such blocks.
import * as T from '../tensor/index.js'
import { type Operand, type Tensor, tensorOf } from '../tensor/node.js'
import { sizeOf } from '../tensor/shape.js'
import { congruent, entrywise, kronecker, type Matrix, minus, plus, scaled, times } from './matrix.js'

/**
 * One independent part of a kernel's state-space form. Times are tensors of shape []. A matrix is a list of rows, whose
 * entries are numbers or tensors of shape [].
 */
export interface StateSpaceBlock {
  /** The prior covariance of the state at a time. */
  covariance(time: Tensor): readonly (readonly Operand[])[]
  /** The matrix A with E[z(to) | z(from)] = A·z(from), for from ≤ to. */
  transition(from: Tensor, to: Tensor): readonly (readonly Operand[])[]
  /** The covariance of z(to) given z(from). Default: covariance(to) − A·covariance(from)·Aᵀ. Give it where that cancels. */
  noise?(from: Tensor, to: Tensor): readonly (readonly Operand[])[]
  /**
   * The weight in f of each entry of the state. Default: 1 for the first and 0 for the rest. Weights of shape [copies]
   * stand for that many independent copies of the state, which are added.
   */
  loading?(time: Tensor): readonly Operand[]
}

export type Block = Required<StateSpaceBlock>

/** The block with its defaults filled in. */
export const completed = ({ covariance, transition, noise, loading }: StateSpaceBlock): Block => ({
  covariance,
  transition,
  noise: noise ?? ((from, to) => entrywise(minus, covariance(to), congruent(transition(from, to), covariance(from)))),
  loading: loading ?? ((time) => covariance(time).map((_, place) => (place === 0 ? 1 : 0))),
})

const lengthOf = (weight: Operand): number => (typeof weight === 'number' ? 1 : sizeOf(weight.shape))

export const copiesIn = (loading: readonly Operand[]): number => Math.max(1, ...loading.map(lengthOf))

/** A random number with this variance, which never changes, and has the weight 1 unless a `loading` is given. */
export const unchanging = (variance: Operand, loading?: Block['loading']): Block =>
  completed({ covariance: () => [[variance]], transition: () => [[1]], noise: () => [[0]], loading })

/** The block of variance·k. */
export const scaledBlock = (variance: Operand, block: Block): Block => ({
  ...block,
  covariance: (time) => scaled(variance, block.covariance(time)),
  noise: (from, to) => scaled(variance, block.noise(from, to)),
})

/** Each weight of one loading times each of another, with a copy for each pair of their copies. */
const loadingOfProduct = (first: readonly Operand[], second: readonly Operand[]): Operand[] => {
  const [outer, inner] = [first, second].map(copiesIn)
  const product = (left: Operand, right: Operand): Operand => {
    if (outer === 1 || inner === 1 || left === 0 || right === 0) return times(left, right)
    const column = T.reshape(tensorOf('loading', left), [lengthOf(left), 1])
    return T.reshape(T.broadcast(T.mul(column, right), [outer, inner]), [outer * inner])
  }
  return first.flatMap((left) => second.map((right) => product(left, right)))
}

/** The block of k₁·k₂: Kronecker products throughout. Its noise is Q₁ ⊗ P₂ + (P₁ − Q₁) ⊗ Q₂, with each P at the later time. */
const productOfBlocks = (first: Block, second: Block): Block => ({
  covariance: (time) => kronecker(first.covariance(time), second.covariance(time)),
  transition: (from, to) => kronecker(first.transition(from, to), second.transition(from, to)),
  noise: (from, to): Matrix => {
    const own = first.noise(from, to)
    const carried = entrywise(minus, first.covariance(to), own)
    return entrywise(plus, kronecker(own, second.covariance(to)), kronecker(carried, second.noise(from, to)))
  },
  loading: (time) => loadingOfProduct(first.loading(time), second.loading(time)),
})

/** The blocks of a product of sums: one for each way to take a block from every factor. */
export const productOfForms = (forms: readonly (readonly Block[])[]): readonly Block[] =>
  forms.length === 0
    ? [unchanging(1)]
    : forms.reduce((earlier, form) => earlier.flatMap((first) => form.map((second) => productOfBlocks(first, second))))

/** The block of g(t)·g(t′)·k. */
export const weightedBlock = (weightAt: (time: Tensor) => Operand, block: Block): Block => ({
  ...block,
  loading: (time) => block.loading(time).map((weight) => times(weightAt(time), weight)),
})
