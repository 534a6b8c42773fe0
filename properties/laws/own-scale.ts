// Generated points lie mostly about 1 apart. These cases lie at the distances over which a given kernel changes.
import { folded, lattice } from '../generators/points.js'
import { type Case, type Declared, withInputs } from '../search/case.js'
import { sideOf } from '../search/matrices.js'
import { hashed, mapRecord, mapTable, range, type Table } from '../search/numbers.js'
import type { Read } from '../search/rounding.js'
import type { Source } from './options.js'

const unvaried = (x: Table, declared: Declared, seed: number): Case => ({
  inputs: { x },
  declared,
  parameters: mapRecord(declared, ({ value }) => value),
  seed,
})

const widest = ({ widths }: Source): [number, Declared] => [...widths].reduce((a, b) => (b[0] > a[0] ? b : a))

const scaled = (x: Table, by: number, source: Source): Table => mapTable(x, (at) => folded(at * by, source.range))

/** The least power of 4, from 4⁻⁷ to 4⁷, at which the correlation with the origin is below a half. 1 if there is none. */
export const correlationLengthOf = async (read: Read, source: Source): Promise<number> => {
  const [columns, declared] = widest(source)
  const distances = [0, ...range(15).map((power) => 4 ** (power - 7))]
  const x = distances.map((distance) => range(columns).map(() => distance / Math.sqrt(columns)))
  const matrix = await read(unvaried(scaled(x, 1, source), declared, source.seed))
  const side = sideOf(matrix)
  const isFar = (_: number, point: number): boolean => {
    const place = (point * side) / x.length
    return matrix[place] < 0.5 * Math.sqrt(matrix[0] * matrix[place * side + place])
  }
  return distances.find(isFar) || 1
}

/** The same cases, with every other one of each width rescaled to the correlation length. */
export const rescaled = (cases: readonly Case[], length: number, source: Source): Case[] =>
  cases.map((one, index) =>
    Math.floor(index / source.widths.size) % 2 === 0
      ? one
      : withInputs(one, { x: scaled(one.inputs.x, length, source) }),
  )

/**
 * Corners of a cube in the most columns, at sides that rise evenly from an eighth of the correlation length to twice it.
 * A radial kernel that is valid in few columns alone may fail in a narrow band of sides, which random ones miss.
 */
export const cubes = (count: number, most: number, length: number, source: Source): Case[] => {
  const [[columns, declared], phase] = [widest(source), hashed(source.seed, 0)]
  const corners = lattice(2, columns, most)
  return range(count).map((step) =>
    unvaried(scaled(corners, (length / 8) * 16 ** ((step + phase) / count), source), declared, step),
  )
}
