// The blocks of a kernel, joined into one linear system.
import { derivativeAtZero } from '../tensor/differentiate.js'
import * as T from '../tensor/index.js'
import { input, isTensor, type Operand, type Tensor } from '../tensor/node.js'
import { sameShape } from '../tensor/shape.js'
import { type Block, copiesIn } from './block.js'
import { applied, blockDiagonal, type Matrix, times, total, transposed } from './matrix.js'

/** A time, and what is read there: the function's value or, if `derivative` is 0 or more, its slope. */
export interface Reading {
  readonly time: Tensor
  readonly derivative?: Tensor
}

/** The weights of what is read, for each entry of the state. Each is a number, or has shape [] or [copies]. */
export type Loading = (reading: Reading) => readonly Operand[]

export interface System {
  /** For each entry of the state, the number of its copies. */
  readonly copies: readonly number[]
  covariance(time: Tensor): Matrix
  transition(from: Tensor, to: Tensor): Matrix
  noise(from: Tensor, to: Tensor): Matrix
  readonly loading: Loading
  /** Set if long series are to be taken in blocks, side by side. */
  readonly parallel?: boolean
}

/** d/dε at 0 of the weights with which the state now predicts f(time + ε). */
const slopeLoading = (block: Block, time: Tensor): Operand[] => {
  const ahead = (step: Tensor): Operand[] => {
    const later = T.add(time, step)
    return applied(transposed(block.transition(time, later)), block.loading(later))
  }
  return ahead(T.zeros([])).map((weight, entry) =>
    isTensor(weight) ? derivativeAtZero(weight.shape, (step) => ahead(step)[entry]) : 0,
  )
}

const loadingOf = (block: Block, { time, derivative }: Reading): readonly Operand[] => {
  const ofValue = block.loading(time)
  if (!derivative) return ofValue
  return slopeLoading(block, time).map((ofSlope, entry) =>
    ofSlope === 0 && ofValue[entry] === 0 ? 0 : T.where(T.less(derivative, 0), ofValue[entry], ofSlope),
  )
}

export const systemOf = (blocks: readonly Block[], parallel?: boolean): System => ({
  parallel,
  copies: blocks.flatMap((block) => block.loading(T.zeros([])).map((_, __, loading) => copiesIn(loading))),
  covariance: (time) => blockDiagonal(blocks.map((block) => block.covariance(time))),
  transition: (from, to) => blockDiagonal(blocks.map((block) => block.transition(from, to))),
  noise: (from, to) => blockDiagonal(blocks.map((block) => block.noise(from, to))),
  loading: (reading) => blocks.flatMap((block) => loadingOf(block, reading)),
})

/** A test of whether two expressions apply the same operations to the same inputs. */
const expressionEquality = (): ((first: Operand, second: Operand) => boolean) => {
  const matched = new Map<Tensor, Tensor>()
  const same = (first: Operand, second: Operand): boolean => {
    if (first === second) return true
    if (!isTensor(first) || !isTensor(second) || first.operation.kind === 'input') return false
    if (matched.get(first) === second) return true
    const isSame =
      sameShape(first.shape, second.shape) &&
      first.operands.length === second.operands.length &&
      JSON.stringify(first.operation) === JSON.stringify(second.operation) &&
      first.operands.every((operand, place) => same(operand, second.operands[place]))
    if (isSame) matched.set(first, second)
    return isSame
  }
  return same
}

/** The loading of some of a system's blocks, which are recognised by their expressions. Undefined if one is not among them. */
export const loadingOfPart = (whole: readonly Block[], part: readonly Block[]): Loading | undefined => {
  const [from, to, same] = [input('from', []), input('to', []), expressionEquality()]
  const entriesOf = (block: Block): Operand[] =>
    [block.covariance(from), block.transition(from, to), block.loading(to)].flat(2)
  const candidates = whole.map(entriesOf)
  const chosen = new Set<number>()
  for (const wanted of part.map(entriesOf)) {
    const matches = (entries: readonly Operand[], place: number): boolean =>
      !chosen.has(place) && entries.length === wanted.length && entries.every((entry, at) => same(entry, wanted[at]))
    chosen.add(candidates.findIndex(matches))
  }
  if (chosen.has(-1)) return undefined
  return (reading) =>
    whole.flatMap((block, place) =>
      chosen.has(place) ? loadingOf(block, reading) : block.loading(reading.time).map(() => 0),
    )
}

/** Σ over the entries and their copies of the products of two lists of weights or values. */
export const inner = ({ copies }: System, first: readonly Operand[], second: readonly Operand[]): Tensor =>
  T.sum(
    total(
      copies.map((count, entry) => {
        const product = times(first[entry], second[entry])
        return product === 0 ? 0 : T.sum(T.broadcast(product, [count]))
      }),
    ),
  )

/** A weighted sum of the state at a time, with its covariance with that state. */
export interface Functional {
  readonly time: Tensor
  readonly weights: readonly Operand[]
  readonly cross: readonly Operand[]
}

export const underPrior = (system: System, reading: Reading, loading: Loading = system.loading): Functional => {
  const weights = loading(reading)
  return { time: reading.time, weights, cross: applied(system.covariance(reading.time), weights) }
}

export const varianceOf = (system: System, { weights, cross }: Functional): Tensor => inner(system, weights, cross)

/** The covariance of two functionals in either order: the later one's weights·A·the earlier one's cross. */
export const covarianceOf = (system: System, one: Functional, other: Functional): Tensor => {
  const inOrder = T.lessEqual(one.time, other.time)
  const either = (first: readonly Operand[], second: readonly Operand[]): Operand[] =>
    first.map((entry, place) => (entry === second[place] ? entry : T.where(inOrder, entry, second[place])))
  const transition = system.transition(T.where(inOrder, one.time, other.time), T.where(inOrder, other.time, one.time))
  return inner(system, either(other.weights, one.weights), applied(transition, either(one.cross, other.cross)))
}
