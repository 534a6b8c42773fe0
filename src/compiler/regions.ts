import type { Shape } from '../../dsl/tensor/shape.js'
import { arithmetic } from './arithmetic.js'
import { LoopBody } from './loop-body.js'
import type { Access, Affine, Instruction, Loop, Triangle } from './plan.js'

/** A part of a loop whose first two axes are the rows and columns of a square. The triangles leave out the diagonal. */
export type Region = Triangle | 'diagonal'

export type Orientation = 'as stored' | 'transposed'

export const opposite = { lower: 'upper', upper: 'lower' } as const

/** Half of a smaller matrix saves less than the extra steps cost. */
const smallestSize = 32

export const isSquare = (extents: Shape): boolean => extents[0] >= smallestSize && extents[0] === extents[1]

const hasStrides = ({ offset, strides }: Affine, row: number, column: number): boolean =>
  offset === 0 && strides.every((stride, axis) => stride === ([row, column][axis] ?? 0))

/**
 * If the first two axes of an access walk the rows and columns of its storage, whether as stored or transposed.
 * Each entry of that square may hold several numbers, such as the differences of two points in each column.
 */
export const orientationOf = ({ storage, offset, strides }: Access, extents: Shape): Orientation | undefined => {
  const [size, entry] = [extents[0], storage.size / extents[0] ** 2]
  const reach = strides.slice(2).reduce((end, stride, axis) => end + stride * (extents[axis + 2] - 1), offset)
  if (reach >= entry) return undefined
  if (strides[0] === size * entry && strides[1] === entry) return 'as stored'
  return strides[0] === entry && strides[1] === size * entry ? 'transposed' : undefined
}

export const withoutDeadCode = (loop: Loop): Loop => {
  const live = new Set(loop.stores.map(({ value }) => value))
  for (const place of live) {
    const line = loop.body[place]
    if (line.kind === 'apply') line.operands.forEach((operand) => live.add(operand))
  }
  const [body, places] = [new LoopBody(), new Array<number>(loop.body.length)]
  loop.body.forEach((line, place) => {
    if (!live.has(place)) return
    places[place] = body.addFrom(line, places)
  })
  return {
    ...loop,
    body: body.instructions,
    stores: loop.stores.map((store) => ({ ...store, value: places[store.value] })),
  }
}

export const hasPositions = ({ body }: Loop): boolean => body.some(({ kind }) => kind === 'position')

/** The loop as it is in one region, where every comparison of the row with the column is decided. */
export const inRegion = (loop: Loop, region: Region): Loop => {
  if (!hasPositions(loop)) return loop
  const body = new LoopBody()
  const places: number[] = []
  /** Stand-ins for the row and the column that compare as these do. */
  const rank = (line: Instruction): number | undefined => {
    if (line.kind !== 'position') return undefined
    return hasStrides(line.at, 1, 0)
      ? 0
      : hasStrides(line.at, 0, 1)
        ? { lower: -1, diagonal: 0, upper: 1 }[region]
        : undefined
  }
  const fold = (line: Instruction): number => {
    if (line.kind !== 'apply') return body.add(line)
    const { apply } = line
    const operands = line.operands.map((operand) => places[operand])
    const lines = operands.map((operand) => body.instructions[operand])
    const compares = apply === 'less' || apply === 'lessEqual' || apply === 'equal'
    const numbers = lines.map((given) => (given.kind === 'number' ? given.value : undefined))
    for (const known of compares ? [numbers, lines.map(rank)] : [numbers]) {
      if (known.every((value) => value !== undefined))
        return body.add({ kind: 'number', value: arithmetic[apply](...known) })
    }
    if (apply === 'where' && numbers[0] !== undefined) return operands[numbers[0] !== 0 ? 1 : 2]
    // x + 0 stays, since it turns −0 into +0.
    return body.add({ ...line, operands })
  }
  for (const line of loop.body) places.push(fold(line))
  const stores = loop.stores.map((store) => ({ ...store, value: places[store.value] }))
  return withoutDeadCode({ ...loop, body: body.instructions, stores })
}

/** For each store, whether it stores 0 all over a region. */
export const zerosIn = (loop: Loop, region: Region): boolean[] => {
  const { body, stores } = inRegion(loop, region)
  return stores.map(({ value }) => body[value].kind === 'number' && body[value].value === 0)
}
