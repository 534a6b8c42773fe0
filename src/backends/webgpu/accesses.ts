import { type Shape, stridesOf } from '../../../dsl/tensor/shape.js'
import type { Access, Affine, Instruction, Storage } from '../../compiler/plan.js'
import { memoryAt } from './address.js'
import type { Line } from './body.js'
import { literal } from './numbers.js'
import type { Shader } from './shader.js'

export type AddressOf = (storage: Storage) => number

/** Defines the position along each of some axes, as `i0` and so on, from a place among all their positions. */
export const positionsAlong = (flat: string, axes: readonly number[], extents: Shape): string =>
  stridesOf(axes.map((axis) => extents[axis]))
    .map((step, place) => `let i${axes[place]} = ${flat} / ${step}u${place ? ` % ${extents[axes[place]]}u` : ''};`)
    .join('\n')

const indexOf = ({ offset, strides }: Affine): string =>
  [`${offset}u`, ...strides.flatMap((stride, axis) => (stride === 0 ? [] : `i${axis} * ${stride}u`))].join(' + ')

export interface Addressing {
  /** The number in memory at the current position, or some `further` on. */
  placeOf(at: Access, further?: string): string
  /** An instruction's value is named by its place, as `v0` and so on. */
  lineOf(line: Instruction, place: number): Line
}

/** Prints the accesses and instructions of one job. The address of each storage is one of the job's words. */
export const addressing = (shader: Shader, addressOf: AddressOf): Addressing => {
  const starts = new Map<Storage, string>()
  const placeOf = (at: Access, further: string = ''): string => {
    if (!starts.has(at.storage)) starts.set(at.storage, shader.given(addressOf(at.storage)))
    return `${memoryAt(addressOf(at.storage))}[${starts.get(at.storage)} + ${indexOf(at)}${further}]`
  }
  const lineOf = (line: Instruction, place: number): Line => {
    const name = `v${place}`
    switch (line.kind) {
      case 'number':
        return { name, given: literal(line.value) }
      case 'position':
        return { name, given: `f32(${indexOf(line.at)})` }
      case 'load':
        return { name, given: placeOf(line.at) }
      case 'apply':
        return { name, apply: line.apply, operands: line.operands.map((operand) => `v${operand}`) }
    }
  }
  return { placeOf, lineOf }
}
