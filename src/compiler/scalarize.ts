import { postOrder } from '../../dsl/graph.js'
import { lookup } from '../../dsl/lookup.js'
import type { Elementwise, Tensor } from '../../dsl/tensor/node.js'
import { range, type Shape, sizeOf, stridesOf } from '../../dsl/tensor/shape.js'
import { arithmetic, reductions } from './arithmetic.js'
import { LoopBody } from './loop-body.js'
import { beforeStretching, fixedAt, flatten, type Position, throughView } from './positions.js'
import { cholesky, choleskyInverse, multiply, solve } from './scalar-matrices.js'

/** A tensor as straight-line code: for each of its numbers, in row-major order, the place of an instruction. */
export type Elements = readonly number[]

/** A loop body that folds constants as it grows. A product with a constant 0 is 0, so a sparse matrix costs only its entries. */
export class FoldingBody extends LoopBody {
  number(value: number): number {
    return this.add({ kind: 'number', value })
  }

  constantAt(place: number): number | undefined {
    const line = this.instructions[place]
    return line?.kind === 'number' ? line.value : undefined
  }

  apply(apply: Elementwise, ...operands: number[]): number {
    const known = operands.map((operand) => this.constantAt(operand))
    if (known.every((value) => value !== undefined)) return this.number(arithmetic[apply](...known))
    const [first, second, third] = operands
    if (apply === 'where' && known[0] !== undefined) return known[0] !== 0 ? second : third
    if (apply === 'where' && second === third) return second
    if ((apply === 'mul' && known.includes(0)) || (apply === 'div' && known[0] === 0)) return this.number(0)
    if (apply === 'sub' && known[0] === 0) return this.apply('neg', second)
    const neutral = apply === 'add' || apply === 'sub' ? 0 : apply === 'mul' || apply === 'div' ? 1 : NaN
    const commutes = apply === 'add' || apply === 'mul'
    if (known[1] === neutral) return first
    if (known[0] === neutral && commutes) return second
    return this.add({ kind: 'apply', apply, operands: commutes ? operands.toSorted((a, b) => a - b) : operands })
  }

  /** Terms are combined in pairs, which shortens the chain that the next step waits for. */
  combine(apply: 'add' | 'maximum', terms: Elements): number {
    if (terms.length < 2) return terms[0] ?? this.number(0)
    const half = Math.ceil(terms.length / 2)
    return this.apply(apply, this.combine(apply, terms.slice(0, half)), this.combine(apply, terms.slice(half)))
  }
}

export const positionsOf = (shape: Shape): Position[] => {
  const strides = stridesOf(shape)
  return range(sizeOf(shape)).map((place) =>
    shape.map((extent, axis) => fixedAt(Math.floor(place / strides[axis]) % extent)),
  )
}

const elementsOf = (body: FoldingBody, current: Tensor, given: readonly Elements[]): Elements => {
  const { operation, operands, shape } = current
  const read = (operand: number, at: Position): number => given[operand][flatten(at, operands[operand].shape, 0).offset]
  const tabulate = (element: (at: Position) => number): Elements => positionsOf(shape).map(element)
  /** The term where the position that is read from operand 1 is this one, and else 0. */
  const ifChosen = (at: Position, chosen: number, term: number): number =>
    body.apply('where', body.apply('equal', read(1, at), body.number(chosen)), term, body.number(0))
  const perMatrix = (routine: (...matrices: Elements[]) => Elements): Elements => {
    const count = sizeOf(shape.slice(0, -2))
    const part = (all: Elements, index: number): Elements =>
      all.slice((index * all.length) / count, ((index + 1) * all.length) / count)
    return range(count).flatMap((index) => routine(...given.map((all) => part(all, index))))
  }
  const [rows, columns] = shape.slice(-2)

  switch (operation.kind) {
    case 'scalar':
      return [body.number(operation.value)]
    case 'constant':
      return Array.from(operation.data, (value) => body.number(value))
    case 'iota':
      return range(shape[0]).map((value) => body.number(value))
    case 'map':
      return tabulate((at) =>
        body.apply(operation.apply, ...operands.map((x, operand) => read(operand, beforeStretching(at, x.shape)))),
      )
    case 'reduce': {
      const terms = range(sizeOf(shape)).map((): number[] => [])
      for (const at of positionsOf(operands[0].shape)) {
        const kept = at.filter((_, axis) => !operation.axes.includes(axis))
        terms[flatten(kept, shape, 0).offset].push(read(0, at))
      }
      return terms.map((own) => body.combine(reductions[operation.combine].apply, own))
    }
    case 'reshape':
      return given[0]
    case 'concat': {
      const { axis } = operation
      const sources = operands.flatMap((x, operand) => range(x.shape[axis]).map((along) => ({ operand, along })))
      return tabulate((at) =>
        read(sources[at[axis].offset].operand, at.with(axis, fixedAt(sources[at[axis].offset].along))),
      )
    }
    case 'gather': {
      const [{ axis }, rank] = [operation, operands[1].shape.length]
      const termAt = (at: Position, row: number): number =>
        ifChosen(at.slice(axis, axis + rank), row, read(0, at.toSpliced(axis, rank, fixedAt(row))))
      return tabulate((at) =>
        body.combine(
          'add',
          range(operands[0].shape[axis]).map((row) => termAt(at, row)),
        ),
      )
    }
    case 'scatterAdd': {
      const { axis } = operation
      const termAt = (at: Position, from: Position): number =>
        ifChosen(from, at[axis].offset, read(0, at.toSpliced(axis, 1, ...from)))
      return tabulate((at) =>
        body.combine(
          'add',
          positionsOf(operands[1].shape).map((from) => termAt(at, from)),
        ),
      )
    }
    case 'matmul':
      return perMatrix((left, right) => multiply(body, left, right, rows, columns))
    case 'cholesky':
      return perMatrix((matrix) => cholesky(body, matrix, rows))
    case 'solve':
      return perMatrix((factor, right) => solve(body, factor, right, rows, operation.transposed))
    case 'choleskyInverse':
      return perMatrix((factor) => choleskyInverse(body, factor, rows))
    default:
      return tabulate((at) => read(0, throughView(current, at)))
  }
}

/** Writes simplified tensors with no scan as one instruction for each number. `leaves` are the tensors that are given. */
export const scalarize = (
  body: FoldingBody,
  roots: readonly Tensor[],
  leaves: ReadonlyMap<Tensor, Elements>,
): Elements[] => {
  const elements = new Map(leaves)
  for (const current of postOrder(roots, (x) => (leaves.has(x) ? [] : x.operands))) {
    if (leaves.has(current)) continue
    const given = current.operands.map((operand) => lookup(elements, operand))
    elements.set(current, elementsOf(body, current, given))
  }
  return roots.map((root) => lookup(elements, root))
}
